"""What a command to the music will do and say."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from roomtone_hub.actions.skill import Outcome
from roomtone_hub.music.terms import Undo

Action = Callable[[], Awaitable[Undo | None]]


class MusicDecision(NamedTuple):
    outcome: Outcome  # if every action works
    actions: Sequence[Action] = ()

    async def carry_out(self) -> Outcome:
        undos = [await action() for action in self.actions]

        async def undo() -> bool:
            return all([await one() for one in reversed(undos) if one])

        return replace(self.outcome, undo=undo) if undos and all(undos) else self.outcome
