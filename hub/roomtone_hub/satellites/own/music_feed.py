"""Music for one of our own satellites (docs/internals/satellite.md).

A probe of its clock goes before each chunk, and the answer also shows that all earlier chunks have
left the link. Few are ever unanswered, so speech waits behind little music, and a satellite that
has stalled is sent nothing.
"""

import asyncio
import math
from collections import deque
from collections.abc import Callable
from contextlib import aclosing

import numpy as np
import soxr

from roomtone_hub.music.remote_clock import RemoteClock
from roomtone_hub.music.stream import RATE, START_S, Notifier, Run, Stream
from roomtone_models.audio import from_float
from roomtone_protocols.wire import link
from roomtone_protocols.wire.framing import Event

MAX_UNANSWERED = 4
FIRST_PROBES = 8  # for a clock that has not been read lately
FIRST_PROBES_EVERY_S = 0.01
STALE_AFTER_S = 10


class MusicFeed:
    def __init__(self, send: Callable[[Event], None], rate: int) -> None:
        self._send, self._rate = send, rate
        self._now = asyncio.get_running_loop().time
        self._clock = RemoteClock()
        self._unanswered: deque[tuple[int, float]] = deque()  # each probe, and when it was sent
        self._answers = Notifier()
        self._answered_at = -math.inf
        self._probe = self._take = 0

    def answered(self, probe: int, read_us: int) -> None:
        if self._unanswered and self._unanswered[0][0] == probe:
            self._answered_at = self._now()
            self._clock.note(self._unanswered.popleft()[1], read_us, self._answered_at)
            self._answers.tell()

    async def play(self, stream: Stream, run: Run, gain: Callable[[], float]) -> None:
        try:
            await self._read_clock()
            async with aclosing(stream.pieces(run, START_S / 2)) as pieces:
                async for piece in pieces:
                    if not piece.follows:
                        self._take += 1
                        resampler, at = soxr.ResampleStream(RATE, self._rate, 1), piece.at
                    left, right = piece.frames.T
                    mono = (left.astype(np.float32) + right) / np.float32(2 * 32768)
                    samples = from_float(resampler.resample_chunk(mono))
                    await self._answers.until(lambda: len(self._unanswered) < MAX_UNANSWERED)
                    self._send_chunk(samples.tobytes(), at, gain())
                    at += len(samples) / self._rate
        finally:
            self._send(Event(link.MUSIC_STOP))

    async def _read_clock(self) -> None:
        if self._now() - self._answered_at > STALE_AFTER_S:
            await self._answers.until(lambda: len(self._unanswered) < MAX_UNANSWERED)
            for _ in range(FIRST_PROBES):
                self._send_probe()
                await asyncio.sleep(FIRST_PROBES_EVERY_S)
            await self._answers.until(lambda: len(self._unanswered) < MAX_UNANSWERED)

    def _send_probe(self) -> None:
        self._probe += 1
        self._unanswered.append((self._probe, self._now()))
        self._send(Event(link.CLOCK, {"probe": self._probe}))

    def _send_chunk(self, audio: bytes, at: float, gain: float) -> None:
        self._send_probe()
        fields = {
            "take": self._take,
            "at_us": self._clock.reading_us(at),
            "gain": round(gain * link.MUSIC_FULL_GAIN),
        }
        self._send(Event(link.MUSIC_CHUNK, fields, audio))
