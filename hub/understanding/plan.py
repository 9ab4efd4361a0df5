"""What a sentence asks for. A Plan is a value: making one changes nothing."""

from dataclasses import dataclass
from enum import StrEnum


class Completeness(StrEnum):
    """How likely the speaker is to say more, which decides how long a pause ends the turn."""

    CLOSED = "closed"  # "turn on the kitchen lights"
    COULD_GO_ON = "could go on"  # "turn on the lights", and any free text
    UNFINISHED = "unfinished"  # "set a timer for"


@dataclass(frozen=True)
class Step:
    intent: str
    targets: tuple[str, ...] = ()
    percent: int | None = None
    seconds: int | None = None
    name: str | None = None
    missing: str | None = None  # the slot to ask for; such a step changes nothing

    def as_json(self) -> dict[str, object]:
        return {key: value for key, value in vars(self).items() if value not in (None, ())}


@dataclass(frozen=True)
class Plan:
    text: str
    room: str
    steps: tuple[Step, ...]  # none if the words were not understood
    completeness: Completeness
    route: str  # what understood the words, or "none"
    reason: str  # why, for someone who reads the trace
    continues: bool = False  # it answers the hub's question or amends the last command
