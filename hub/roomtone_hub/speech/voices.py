"""The voices of personas, beside the house's own."""

import asyncio
import logging
from collections.abc import Callable

from roomtone_hub.speech.engines import Voice
from roomtone_hub.speech.synthesis import Speech
from roomtone_hub.support.tasks import Tasks

log = logging.getLogger(__name__)

MOST_LOADED = 2  # each takes about 100 MiB


class Voices:
    def __init__(self, usual: Speech, load: Callable[[str], Voice] | None) -> None:
        self.usual, self._load, self._tasks = usual, load, Tasks()
        self._loaded: dict[str, Speech] = {}  # the least recently used first
        self._tried: set[str] = set()  # those that are loading, or failed to

    def speech(self, voice: str | None) -> Speech:
        """The usual voice stands in until another has loaded, which may take a download."""
        if voice in self._loaded:
            self._loaded[voice] = self._loaded.pop(voice)
            return self._loaded[voice]
        if voice and self._load and voice not in self._tried:
            self._tried.add(voice)
            self._tasks.start(self._add(voice, self._load))
        return self.usual

    async def aclose(self) -> None:
        await self._tasks.aclose()

    async def _add(self, voice: str, load: Callable[[str], Voice]) -> None:
        try:
            loaded = await asyncio.to_thread(load, voice)
            self._loaded[voice] = Speech(loaded, self.usual.language, self._tasks)
        except Exception as error:
            log.error("A persona keeps the usual voice. %s", error)
            return
        self._tried.remove(voice)
        if len(self._loaded) > MOST_LOADED:
            del self._loaded[next(iter(self._loaded))]
