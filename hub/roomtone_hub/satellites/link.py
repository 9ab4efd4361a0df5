"""What the switchboard needs of a connected device, beyond what a turn does."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from typing import NoReturn, Protocol, runtime_checkable

from roomtone_hub.home.speakers import TimerChange
from roomtone_hub.music.room_playback import Obstacle, Output
from roomtone_hub.turn.satellite import Microphone, Satellite
from roomtone_models.audio import Audio, Samples
from roomtone_protocols.wire.framing import Event, ProtocolError

CHUNK_S = 0.1
MAX_OPENINGS = 20
MAX_OPENINGS_WITHIN_S = 2


class Link(Satellite, Protocol):
    kind: str
    muted: bool
    fault: str | None

    async def run(self, begin_turn: Callable[[Microphone], None]) -> NoReturn:
        """Read the device's events, until the link fails with one of `LINK_ERRORS`."""

    def show_timer(self, change: TimerChange) -> None: ...


class Channel(Protocol):
    """What carries a link's events, as `Connection` does."""

    async def receive(self) -> Event: ...

    def send(self, event: Event) -> None: ...


# It runs until the link fails with one of `LINK_ERRORS`.
Converse = Callable[[Link], Awaitable[NoReturn]]


@runtime_checkable
class HasSensors(Protocol):
    """A link with sensors. The switchboard sets this before it runs the link."""

    # It takes the quantity and the value. A reading goes stale unless it is repeated each minute.
    on_reading: Callable[[object, object], None]


@runtime_checkable
class PlaysMusic(Protocol):
    """A link of a kind that can play music."""

    @property
    def music(self) -> Output | Obstacle: ...


def in_chunks(audio: Audio) -> Iterator[Samples]:
    size = round(CHUNK_S * audio.rate)
    for start in range(0, len(audio.samples), size):
        yield audio.samples[start : start + size]


def rationed(begin_turn: Callable[[Microphone], None]) -> Callable[[Microphone], None]:
    """End the link of a device that wakes faster than any person could make it."""
    recent: list[float] = []

    def begin(microphone: Microphone) -> None:
        now = asyncio.get_running_loop().time()
        recent[:] = [*recent[-MAX_OPENINGS:], now]
        if len(recent) > MAX_OPENINGS and now - recent[0] < MAX_OPENINGS_WITHIN_S:
            raise ProtocolError(f"it woke over {MAX_OPENINGS} times in {MAX_OPENINGS_WITHIN_S} s")
        begin_turn(microphone)

    return begin
