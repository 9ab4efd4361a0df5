"""Sending speech to a speaker that does not report how far it has got."""

import asyncio
from collections.abc import AsyncIterator

from models.audio import Audio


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
