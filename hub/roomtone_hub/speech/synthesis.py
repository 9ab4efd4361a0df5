"""Replies as sound: put in spoken form, synthesised a clause ahead, and cached."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable

import numpy as np

from roomtone_hub.language.clauses import split_clauses
from roomtone_hub.language.language import Language
from roomtone_hub.language.spoken_form import spoken_form
from roomtone_hub.speech.engines import SpeechCache, Voice
from roomtone_hub.speech.sounds import silence
from roomtone_hub.support.errors import SpeechFailed
from roomtone_hub.support.tasks import Tasks
from roomtone_models.audio import FULL_SCALE, Audio

log = logging.getLogger(__name__)

CACHE_BYTES = 16 * 1024 * 1024  # about six minutes of speech
AUDIBLE = FULL_SCALE // 200
ONSET_S = 0.002  # kept ahead of the first audible sample, so that no consonant is clipped
BETWEEN_CLAUSES_S = 0.15


class Speech:
    def __init__(
        self,
        voice: Voice,
        language: Language,
        tasks: Tasks | None = None,
        cache: SpeechCache | None = None,
    ) -> None:
        self._voice, self.language, self._tasks = voice, language, tasks or Tasks()
        self._cache = {} if cache is None else cache
        self._in_progress: dict[str, asyncio.Task[Audio | None]] = {}

    def prepare(self, text: str) -> None:
        """Start on a reply that is likely to be wanted."""
        for clause in self._clauses(text)[:1]:
            self._start(clause)

    async def cache_ahead(
        self, texts: Iterable[str], quiet: Callable[[], Awaitable[object]]
    ) -> None:
        """Fill the cache, only ever while `quiet` lets us have the processor."""
        for text in texts:
            for clause in self._clauses(text):
                await quiet()
                if synthesis := self._start(clause):
                    await asyncio.shield(synthesis)

    async def stream(self, text: str) -> AsyncGenerator[Audio]:
        clauses = self._clauses(text)
        for number, clause in enumerate(clauses):
            audio = await self._audio(clause)
            for following in clauses[number + 1 : number + 2]:
                self._start(following)
            if number:
                yield silence(BETWEEN_CLAUSES_S, audio.rate)
            yield audio

    async def once(self, clause: str) -> Audio:
        """For words that will not come again, and would push the usual replies from the cache."""
        if audio := await self._said(clause):
            return audio
        raise SpeechFailed("the reply could not be synthesised")

    async def aclose(self) -> None:
        await self._tasks.aclose()

    async def _audio(self, clause: str) -> Audio:
        if synthesis := self._start(clause):
            if audio := await asyncio.shield(synthesis):  # another room may want it too
                return audio
            raise SpeechFailed("the reply could not be synthesised")
        key = (self._voice.name, clause)
        self._cache[key] = self._cache.pop(key)
        return self._cache[key]

    def _start(self, clause: str) -> asyncio.Task[Audio | None] | None:
        if (self._voice.name, clause) in self._cache:
            return None
        if clause not in self._in_progress:
            self._in_progress[clause] = self._tasks.start(self._synthesise(clause))
        return self._in_progress[clause]

    async def _said(self, clause: str) -> Audio | None:
        try:
            return _without_leading_silence(await self._voice.say(clause))
        except Exception:
            log.exception("Speech synthesis failed")
            return None

    async def _synthesise(self, clause: str) -> Audio | None:
        try:
            if not (audio := await self._said(clause)):
                return None
        finally:
            del self._in_progress[clause]
        self._cache[self._voice.name, clause] = audio
        while sum(kept.samples.nbytes for kept in self._cache.values()) > CACHE_BYTES:
            del self._cache[next(iter(self._cache))]
        return audio

    def clauses_to_say(self, text: str) -> list[tuple[str, str]]:
        """Each as it is written, and as it is spoken."""
        clauses = split_clauses(text, self.language)
        return [(one, spoken) for one in clauses if (spoken := spoken_form(one, self.language))]

    def _clauses(self, text: str) -> list[str]:
        return [spoken for _, spoken in self.clauses_to_say(text)]


def _without_leading_silence(audio: Audio) -> Audio:
    first = int(np.argmax(np.abs(audio.samples) > AUDIBLE)) if len(audio.samples) else 0
    return Audio(audio.samples[max(0, first - round(ONSET_S * audio.rate)) :], audio.rate)
