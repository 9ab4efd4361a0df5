"""What plays where. A room hears one stream at most, on each of its speakers that can."""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection, Iterable
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from roomtone_hub.music.stream import AudioSource, Notifier, Run, Stream, StreamState
from roomtone_hub.support.tasks import Tasks


class Obstacle(StrEnum):
    """Why a room cannot play music."""

    NO_SPEAKER = "no_speaker"  # no satellite is connected there
    SPEECH_ONLY = "speech_only"  # such as a Wyoming satellite, or ESPHome with no media player


class Output(Protocol):
    async def play(self, stream: Stream, run: Run, gain: Callable[[], float]) -> None:
        """Sound the run's pieces, until it or the speaker stops. Cancelling this silences it."""


@dataclass(eq=False)
class _Speaker:
    room: str
    output: Output | Obstacle
    gain: Callable[[], float]
    gave_up_on: Run | None = None


class RoomPlayback:
    def __init__(self) -> None:
        self.watchers: list[Callable[[Stream], None]] = []  # told when a stream may have changed
        self._streams: list[Stream] = []
        self._speakers: list[_Speaker] = []
        self._pumps = Tasks()
        self._news = Notifier()

    def play(self, source: AudioSource, rooms: Iterable[str]) -> Stream:
        """Take the rooms from whatever they play. The source stays the caller's to close."""
        stream = Stream(source, self._changed)
        self._streams.append(stream)
        self._pumps.start(stream.pump())
        stream.regroup(rooms)
        return stream

    def streams(self) -> list[Stream]:
        """Those that are playing or paused, oldest first."""
        return list(self._streams)

    def stream_in(self, room: str) -> Stream | None:
        return next((stream for stream in self._streams if room in stream.rooms), None)

    def rooms(self) -> list[str]:
        """Those that can play music now."""
        return sorted({each.room for each in self._speakers if not self.obstacle(each.room)})

    def obstacle(self, room: str) -> Obstacle | None:
        outputs = [speaker.output for speaker in self._speakers if speaker.room == room]
        obstacles = [output for output in outputs if isinstance(output, Obstacle)]
        if len(obstacles) < len(outputs):
            return None
        return obstacles[0] if obstacles else Obstacle.NO_SPEAKER

    async def until_playable(self, rooms: Collection[str]) -> None:
        await self._news.until(lambda: not any(map(self.obstacle, rooms)))

    def pause_in(self, room: str) -> None:
        if stream := self.stream_in(room):
            stream.pause()

    @asynccontextmanager
    async def connected(
        self, room: str, output: Output | Obstacle, gain: Callable[[], float]
    ) -> AsyncIterator[None]:
        """While this lasts, the speaker plays whatever its room does."""
        speaker = _Speaker(room, output, gain)
        self._speakers.append(speaker)
        self._news.tell()
        try:
            async with aclosing(Tasks()) as following:
                if not isinstance(output, Obstacle):
                    following.start(self._follow(speaker, output))
                yield
        finally:
            self._speakers.remove(speaker)

    async def aclose(self) -> None:
        await self._pumps.aclose()

    async def _follow(self, speaker: _Speaker, output: Output) -> None:
        def current() -> Run | None:
            stream = self.stream_in(speaker.room)
            return stream.run if stream else None

        while True:
            stream, run = self.stream_in(speaker.room), current()
            async with aclosing(Tasks()) as playing:
                if stream and run:
                    playing.start(self._play(speaker, output, stream, run))
                await self._news.until(lambda: current() is not run)  # noqa: B023

    async def _play(self, speaker: _Speaker, output: Output, stream: Stream, run: Run) -> None:
        """Someone may have stopped it at the device, so it is not started again unasked."""
        await output.play(stream, run, lambda: max(speaker.gain(), stream.least_gain))
        speaker.gave_up_on = run
        still_heard = any(
            each.gave_up_on is not run and not isinstance(each.output, Obstacle)
            for each in self._speakers
            if each.room in stream.rooms
        )
        if stream.run is run and not still_heard:
            stream.is_dropped = True
            stream.pause()

    def _changed(self, stream: Stream) -> None:
        if stream.state is StreamState.ENDED:
            self._streams.remove(stream)
        else:
            for other in self.streams():
                if other is not stream and other.rooms & stream.rooms:
                    other.regroup(other.rooms - stream.rooms)
        self._news.tell()
        for watcher in self.watchers:
            asyncio.get_running_loop().call_soon(watcher, stream)
