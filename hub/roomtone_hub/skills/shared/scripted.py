"""Sentences that the owner wrote to be carried out, for a routine or a custom sentence."""

from collections.abc import Callable
from typing import Protocol

from roomtone_hub.understanding.plan import Plan, Step

Planning = Callable[[str, str], Plan]  # takes the words and the room


class Unusable(Exception):
    """A sentence of the owner's gives no steps; the message gives the cure."""

    def __init__(self, sentence: str, problem: str, not_understood: bool = False) -> None:
        super().__init__(f'"{sentence}" {problem}')
        self.sentence, self.not_understood = sentence, not_understood


class ScriptReader(Protocol):
    planning: Planning

    def steps_of(self, sentence: str, room: str) -> list[Step]:
        """Raises `Unusable`."""
