"""What "cancel that" needs of the skill that remembers what was last done."""

from typing import Protocol

from roomtone_hub.actions.skill import Outcome

UNDO_WITHIN_S = 300


class Retractor(Protocol):
    def is_still_the_topic(self, place: str) -> bool: ...

    def retraction_text(self, place: str, within_s: float, of_any: bool = False) -> str: ...

    async def retract(self, place: str, foreseen: Outcome) -> Outcome: ...
