"""One queue for all rooms: a finished turn goes before a guess, and a stale guess never runs."""

import asyncio
from collections.abc import Callable

from hub.turn.engines import Transcriber
from models.audio import Samples


class TranscriptionQueue:
    def __init__(self, transcriber: Transcriber, at_once: int = 1) -> None:
        self._transcriber = transcriber
        self._free_places = at_once
        self._waiting: dict[asyncio.Event, Callable[[], bool]] = {}

    async def transcribe(
        self,
        samples: Samples,
        starts_with: str = "",
        is_awaited: Callable[[], bool] = lambda: True,
    ) -> str:
        """`is_awaited` tells whether someone now waits on these words. Cancel a stale guess."""
        admitted = asyncio.Event()
        self._waiting[admitted] = is_awaited
        self._admit()
        try:
            await admitted.wait()
            return await self._transcriber.transcribe(samples, starts_with)
        finally:
            self._waiting.pop(admitted, None)
            self._free_places += admitted.is_set()
            self._admit()

    def _admit(self) -> None:
        while self._free_places and self._waiting:
            first = max(self._waiting, key=lambda job: self._waiting[job]())  # the oldest of equals
            del self._waiting[first]
            self._free_places -= 1
            first.set()
