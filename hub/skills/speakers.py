"""What skills may ask of the satellites, without knowing anything of audio."""

from dataclasses import dataclass
from typing import Literal, Protocol

TimerChangeKind = Literal["started", "updated", "cancelled", "finished"]


@dataclass(frozen=True)
class TimerChange:
    kind: TimerChangeKind
    id: str
    name: str | None
    total_seconds: int
    seconds_left: int
    is_active: bool  # it is counting down


class Speakers(Protocol):
    async def ring(self, room: str, text: str) -> None:
        """Wait, for ever if need be, until the room has heard it once or someone dismissed it."""

    def hush(self, room: str) -> None:
        """Stop whatever is playing or ringing in the room."""

    def show_timer(self, room: str, change: TimerChange) -> None:
        """Tell the room's satellites, which may have a light or a display for it."""
