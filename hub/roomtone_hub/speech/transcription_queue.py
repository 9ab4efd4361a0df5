"""One queue for all rooms: a finished turn goes before a guess, and a stale guess never runs."""

import asyncio
import copy
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import TypeVar

from roomtone_hub.speech.engines import Transcriber
from roomtone_models.audio import Samples

Result = TypeVar("Result")
Awaited = Callable[[], bool]  # whether the speaker has finished, and so waits on these words


def _yes() -> bool:
    return True


class TranscriptionQueue:
    def __init__(self, transcriber: Transcriber, at_once: int = 1) -> None:
        self._transcriber = transcriber
        self._places = _Places(at_once)
        self._thread = ThreadPoolExecutor(1, "second-hearing")  # stale work cannot pile up on one

    def using(self, transcriber: Transcriber) -> "TranscriptionQueue":
        """The same queue, for another language."""
        other = copy.copy(self)
        other._transcriber = transcriber
        return other

    async def transcribe(
        self, samples: Samples, starts_with: str = "", expect: str = "", is_awaited: Awaited = _yes
    ) -> str:
        async with self._places.taken(is_awaited):
            return await self._transcriber.transcribe(samples, starts_with, expect)

    async def run(self, work: Callable[[], Result]) -> Result:
        async with self._places.taken(lambda: False):  # it must not hold up a plain command
            return await asyncio.get_running_loop().run_in_executor(self._thread, work)


class _Places:
    def __init__(self, count: int) -> None:
        self._free_places = count
        self._waiting: dict[asyncio.Event, Awaited] = {}

    @asynccontextmanager
    async def taken(self, is_awaited: Awaited) -> AsyncIterator[None]:
        admitted = asyncio.Event()
        self._waiting[admitted] = is_awaited
        self._admit()
        try:
            await admitted.wait()
            yield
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
