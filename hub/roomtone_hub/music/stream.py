"""One source, paced by the hub's clock.

Only that clock moves a stream on. Speakers read from it and are never waited for, so a slow one
holds up nobody, and the stream keeps no more than its lead.
"""

import asyncio
import logging
import math
from collections import deque
from collections.abc import AsyncGenerator, Callable, Iterable
from contextlib import suppress
from enum import StrEnum
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from roomtone_protocols.wire.link import MUSIC_LEAD_MS

log = logging.getLogger(__name__)

RATE = 44_100
FRAME_BYTES = 4  # left and right, 16-bit little-endian
PIECE_FRAMES = RATE // 10
LEAD_S = MUSIC_LEAD_MS / 1000
START_S = 0.35  # for the first piece to reach every speaker, and pass through its buffers
DRY_S = 0.15  # with less than this in hand, the speakers are running dry
RESTART_S = 1.0  # a source that ran dry may be live, and can get ahead in no other way
GATHER_UNTIL_S = 0.7  # before it is due: until then, small reads may add up to a whole piece
OVERLAP_S = 0.2  # heard again after a pause, as a button stops its speaker before the hub knows
AUDIBLE = 100  # a peak of -50 dB


class AudioSource(Protocol):
    async def read(self, frames: int) -> bytes:
        """Return from 1 to `frames` frames, waiting if need be, or nothing at the end."""


class StreamState(StrEnum):
    PLAYING = "playing"
    PAUSED = "paused"
    ENDED = "ended"


class Chunk(NamedTuple):
    at: float  # when its first frame is to be in the air, on the loop's clock
    frames: NDArray[np.int16]  # a row for each, of two channels
    follows: bool  # straight on from the piece before


class Run(NamedTuple):
    """A stretch of playing without a break. It ties the source's frames to the clock."""

    frame: int
    at: float

    def time_of(self, frame: int) -> float:
        return self.at + (frame - self.frame) / RATE

    def frame_at(self, time: float) -> int:
        return self.frame + max(0, round((time - self.at) * RATE))


class Notifier:
    """Wakes everyone who is waiting for something to change."""

    def __init__(self) -> None:
        self._event = asyncio.Event()

    def tell(self) -> None:
        self._event.set()
        self._event = asyncio.Event()

    async def until(self, holds: Callable[[], object]) -> None:
        while not holds():
            await self._event.wait()


class Stream:
    """Every call takes effect at once, and does nothing once the stream has ended."""

    def __init__(self, source: AudioSource, changed: Callable[["Stream"], None]) -> None:
        self.source = source
        self.rooms: frozenset[str] = frozenset()
        self.state = StreamState.PLAYING
        self.error: Exception | None = None  # what the source raised, if that ended it
        self.run: Run | None = None
        self.read_frames = 0  # all that the source has given
        self.sounded_at = -math.inf  # when a speaker last took a piece that was not silent
        self.is_dropped = False  # every speaker gave up on it
        self.least_gain = 0.0
        self._changed = changed
        self._news = Notifier()
        self._clock = asyncio.get_running_loop().time
        self._kept: deque[tuple[int, NDArray[np.int16]]] = deque()  # each with its first frame
        self._heard = 0  # at least
        self._exhausted = False
        self._step: asyncio.Task[None] | None = None

    @property
    def heard_frames(self) -> int:
        """How far the rooms have got, on the scale of `read_frames`. It never goes back."""
        playing = self.run.frame_at(self._clock()) if self.run else 0
        return min(max(playing, self._heard), self.read_frames)

    @property
    def has_failed(self) -> bool:
        """Whether it fell silent with nobody asking for that."""
        return self.is_dropped or (self.state is StreamState.ENDED and self._exhausted)

    def pause(self) -> None:
        if self.state is StreamState.PLAYING:
            self._break_off(StreamState.PAUSED)

    def resume(self) -> None:
        if self.state is StreamState.PAUSED:
            self.state, self.is_dropped = StreamState.PLAYING, False
            if self._kept:
                again = max(self._kept[0][0], self._heard - round(OVERLAP_S * RATE))
                self.run = Run(again, self._clock() + START_S)
            self._tell()

    def flush(self) -> None:
        """Drop what has been read but not heard, and cancel a read that is under way."""
        if self.state is not StreamState.ENDED:
            self._heard, self._exhausted = self.read_frames, False
            self._kept.clear()
            self._break_off(self.state)
            if self._step:
                self._step.cancel()

    def regroup(self, rooms: Iterable[str]) -> None:
        """Play in just these rooms, taking them from other streams. With none, it ends."""
        if self.state is not StreamState.ENDED:
            self.rooms = frozenset(rooms)
            if self.rooms:
                self._tell()
            else:
                self.stop()

    def stop(self) -> None:
        if self.state is not StreamState.ENDED:
            self._kept.clear()
            self._break_off(StreamState.ENDED)
            if self._step:
                self._step.cancel()

    async def ended(self) -> None:
        """Return once the last of it has been heard, or it was stopped or lost its last room."""
        await self._news.until(lambda: self.state is StreamState.ENDED)

    async def pieces(self, run: Run, notice_s: float) -> AsyncGenerator[Chunk]:
        """Yield what is still to be heard, leaving out what a slow reader has missed."""
        frame, follows = run.frame_at(self._clock() + notice_s), False
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout_at(run.time_of(frame) - GATHER_UNTIL_S):
                    await self._read_up_to(frame + PIECE_FRAMES, run)
            await self._read_up_to(frame + 1, run)
            if self.run is not run:
                return
            if run.time_of(frame) < self._clock():
                frame, follows = run.frame_at(self._clock() + START_S), False
                continue
            frames = self._piece_from(frame)
            if frames.max() > AUDIBLE:
                self.sounded_at = self._clock()
            yield Chunk(run.time_of(frame), frames, follows)
            frame, follows = frame + len(frames), True

    async def pump(self) -> None:
        """Read the source until the stream ends."""
        try:
            while self.state is not StreamState.ENDED:
                self._step = asyncio.create_task(self._advance(), name="music source")
                await asyncio.wait([self._step])
        finally:
            self.stop()
            if self._step:
                await asyncio.wait([self._step])

    async def _read_up_to(self, frame: int, run: Run) -> None:
        await self._news.until(lambda: self.run is not run or self.read_frames >= frame)

    def _piece_from(self, frame: int) -> NDArray[np.int16]:
        end = frame + PIECE_FRAMES
        return np.concatenate(
            [
                kept[max(0, frame - first) : end - first]
                for first, kept in self._kept
                if frame - len(kept) < first < end
            ]
        )

    async def _advance(self) -> None:
        """Runs until the end, or until a flush cancels it."""
        while self.state is not StreamState.ENDED:
            await self._news.until(lambda: self.state is StreamState.PLAYING)
            ahead_s = self.run.time_of(self.read_frames) - self._clock() if self.run else 0
            spare_s = ahead_s if self._exhausted else ahead_s - LEAD_S + PIECE_FRAMES / RATE
            if spare_s > 0.001:
                await asyncio.sleep(spare_s)
            elif self._exhausted:
                self.stop()
            else:
                self._keep(await self._read())

    async def _read(self) -> NDArray[np.int16]:
        """A source that never waits must not starve the loop."""
        await asyncio.sleep(0)
        try:
            return np.frombuffer(await self.source.read(PIECE_FRAMES), "<i2").reshape(-1, 2)
        except Exception as error:
            log.exception("A source of music failed")
            self.error = error
            return np.zeros((0, 2), np.int16)

    def _keep(self, frames: NDArray[np.int16]) -> None:
        if not len(frames):
            self._exhausted = True
            return
        first, now = self.read_frames, self._clock()
        ran_dry = self.run is not None and self.run.time_of(first) < now + DRY_S
        self._heard = self.heard_frames
        stale = self._heard - round(OVERLAP_S * RATE)
        while self._kept and self._kept[0][0] + len(self._kept[0][1]) < stale:
            self._kept.popleft()
        self._kept.append((first, frames))
        self.read_frames += len(frames)
        if self.state is StreamState.PLAYING and (ran_dry or not self.run):
            self.run = Run(self._heard, now + (RESTART_S if ran_dry else START_S))
            self._changed(self)
        self._news.tell()

    def _break_off(self, state: StreamState) -> None:
        self._heard, self.run, self.state = self.heard_frames, None, state
        self._tell()

    def _tell(self) -> None:
        self._news.tell()
        self._changed(self)
