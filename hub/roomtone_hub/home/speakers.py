"""What skills may ask of the satellites, without knowing anything of audio."""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal, NamedTuple, Protocol

from roomtone_hub.home.alarm_relay import AlarmRelay
from roomtone_hub.home.calls import Calls, NoCalls

REPLY_WITHIN_S = 600

# The id of the timer or the appointment that this task was started for. Its ring takes that id.
FALLEN_DUE: ContextVar[str] = ContextVar("fallen_due")

TimerChangeKind = Literal["started", "updated", "cancelled", "finished"]
Moved = Callable[[str], str]  # is told where a ring sounds instead, and gives the words for there


@dataclass(frozen=True)
class TimerChange:
    kind: TimerChangeKind
    id: str
    name: str | None
    total_seconds: int
    seconds_left: int
    is_active: bool  # it is counting down


class Volume(NamedTuple):
    percent: int
    muted: bool = False
    is_relative: bool = False  # 100 is only as loud as the device itself is set


class Silence(StrEnum):
    """Why an announcement would not be made in a room."""

    NO_SPEAKER = "no_speaker"
    MUTED = "muted"
    QUIET_HOURS = "quiet_hours"
    DO_NOT_DISTURB = "do_not_disturb"


class Senders:
    """Where each room's last announcement came from, for a reply."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._last: dict[str, tuple[str | None, float]] = {}

    def note(self, rooms: Iterable[str], sender: str | None) -> None:
        """With no `sender` it came from a chat or a routine, where no reply would be heard."""
        self._last |= {room: (sender, self._clock()) for room in rooms if room != sender}

    def of(self, room: str) -> str | None:
        sender, at = self._last.get(room, (None, 0))
        return sender if self._clock() - at <= REPLY_WITHIN_S else None


class Speakers(Protocol):
    alarm_relay: AlarmRelay
    calls: Calls

    async def announce(self, room: str, text: str, *, in_quiet_hours: bool = False) -> bool:
        """Say something in a room once it is free. Return whether it was heard to the end."""

    def silence(self, room: str) -> Silence | None: ...

    def occupied_rooms(self) -> list[str]:
        """Those where a presence sensor sees someone now."""

    def volume(self, room: str) -> Volume | None:
        """None, if the room has no speaker connected."""

    async def set_volume(self, room: str, percent: int | None, muted: bool) -> None:
        """Keep it, then apply it. With no percent, the level stays. Raises `StoreError`."""

    async def set_do_not_disturb(self, room: str, on: bool) -> None:
        """Raises `StoreError`."""

    def room_to_ring(self, room: str) -> str | None:
        """That room if it has a speaker connected, or else the best other. None, if none has."""

    async def ring(
        self, room: str, text: str, alarm: str | None = None, moved: Moved | None = None
    ) -> None:
        """Wait, for ever if need be, until it has been heard once, or noticed and dismissed.

        If the room stays without a speaker, it rings in another. With the key of an `alarm` it
        goes on for minutes, unless a satellite has rung that itself.
        """

    def was_busy(self, room: str) -> bool:
        """Whether a "stop" there has a reply, a ring or a question to end."""

    def hush(self, room: str) -> None:
        """Stop whatever is playing or ringing in the room, and its rings in other rooms."""

    def show_timer(self, room: str, change: TimerChange) -> None:
        """Tell the room's satellites, which may have a light or a display for it."""


class SilentSpeakers:
    """For a dry run: every room has a speaker at half volume, and nothing is ever played."""

    def __init__(self) -> None:
        self.alarm_relay, self.calls = AlarmRelay(), NoCalls()

    def volume(self, room: str) -> Volume:
        return Volume(50)

    def silence(self, room: str) -> None:
        return None
