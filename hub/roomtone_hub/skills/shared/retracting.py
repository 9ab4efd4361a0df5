"""What "cancel that" needs of the skill that remembers what was last done."""

from typing import Protocol

UNDO = "undo"
RETRACTION = "retraction"  # the slot of an undo that is for "cancel that", with what to say
UNDO_WITHIN_S = 300


class Retractor(Protocol):
    def is_still_the_topic(self, place: str) -> bool: ...

    def retraction_text(self, place: str, within_s: float, of_any: bool = False) -> str: ...
