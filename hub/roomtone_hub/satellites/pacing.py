"""Sending speech to a speaker that does not report how far it has got."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager

from roomtone_hub.speech.sounds import silence
from roomtone_hub.support.read_ahead import ReadAhead
from roomtone_hub.support.tasks import Tasks
from roomtone_hub.turn.satellite import Line
from roomtone_models.audio import Audio

FILLER_S = 0.1
ASK_EVERY_S = 0.25


class Pacer:
    def __init__(self, lead_s: float, piece_s: float) -> None:
        self.lead_s, self._piece_s = lead_s, piece_s
        self.drained_at = 0.0  # the earliest that all the pieces so far can have played

    async def pieces(self, audio: Audio) -> AsyncIterator[Audio]:
        """Yield each piece once the speaker, with it, has no more than the lead left to play."""
        size = round(self._piece_s * audio.rate)
        for start in range(0, len(audio.samples), size):
            piece = Audio(audio.samples[start : start + size], audio.rate)
            now = asyncio.get_running_loop().time()
            self.drained_at = max(self.drained_at, now) + piece.seconds
            await asyncio.sleep(self.drained_at - self.lead_s - now)
            yield piece


@asynccontextmanager
async def following(line: Line, is_playing: Callable[[], Awaitable[bool]]) -> AsyncIterator[None]:
    """Keep asking the device while it plays, until its answers show that the line was noticed."""
    clock = asyncio.get_running_loop().time

    async def follow() -> None:
        began_at = clock()
        while not line.noticed:
            await asyncio.sleep(ASK_EVERY_S)
            asked_at = clock()
            if await is_playing():
                line.has_sounded_for(asked_at - began_at)

    async with aclosing(Tasks()) as tasks:
        tasks.start(follow())
        yield


async def unbroken(speech: AsyncGenerator[Audio]) -> AsyncGenerator[Audio]:
    """Fill the gaps with silence, for a device that gives up on a stream that has run dry."""
    clock, drained_at, rate = asyncio.get_running_loop().time, 0.0, None
    async with aclosing(Tasks()) as tasks:
        ahead = ReadAhead(speech, tasks, most=1)
        while True:
            try:
                async with asyncio.timeout_at(drained_at if rate else None):
                    audio = await anext(ahead, None)
            except TimeoutError:
                audio = silence(FILLER_S, rate or 0)
            if audio is None:
                return
            drained_at, rate = max(drained_at, clock()) + audio.seconds, audio.rate
            yield audio
