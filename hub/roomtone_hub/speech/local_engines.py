"""The models on this machine, each on threads of its own so that the loop never waits."""

import asyncio
import copy
import logging
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from roomtone_hub.config import Config
from roomtone_hub.config.language import DEFAULT_LANGUAGE
from roomtone_models.audio import Audio, Samples
from roomtone_models.errors import ModelError
from roomtone_models.espeak import PROGRAM, Espeak, espeak_voice
from roomtone_models.memory import release_freed_memory
from roomtone_models.piper import Piper, speaks
from roomtone_models.piper_voices import piper_voice_for
from roomtone_models.whisper import Whisper

log = logging.getLogger(__name__)

# Threads beyond the cores that we may use would spin while they wait for each other.
_CORES = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
THREADS = min(_CORES, 4)  # more gain nothing on models this small
# Whisper's decoder keeps only one core busy, so a second room need not wait for the first.
TRANSCRIPTIONS_AT_ONCE = min(_CORES, 2)

Hint = Callable[[], list[str]]
Synthesize = Callable[[str], Audio]


def whisper_model(config: Config) -> str:
    """A size such as "base.en" loses its ending in a house that has another language."""
    model = config.speech_to_text.model
    is_a_size = "/" not in model and config.languages != [DEFAULT_LANGUAGE]
    return model.removesuffix(f".{DEFAULT_LANGUAGE}") if is_a_size else model


class LocalTranscriber:
    """It hears the house's language."""

    def __init__(self, config: Config, hint: Hint) -> None:
        model = Whisper(whisper_model(config), THREADS, config.speech_to_text.device)
        self._whisper, self._hint = model.in_language(config.language), hint
        self._threads = ThreadPoolExecutor(TRANSCRIPTIONS_AT_ONCE, "whisper")

    def in_language(self, code: str, hint: Hint) -> "LocalTranscriber":
        """With the same model and threads."""
        other = copy.copy(self)
        other._whisper, other._hint = self._whisper.in_language(code), hint
        return other

    async def transcribe(self, samples: Samples, starts_with: str = "", expect: str = "") -> str:
        cancelled = threading.Event()
        hint = [*self._hint(), expect.title()] if expect else self._hint()
        job = (samples, hint, starts_with.title(), lambda: not cancelled.is_set())
        try:
            loop = asyncio.get_running_loop()
            return await loop.run_in_executor(self._threads, self._whisper.transcribe, *job)
        finally:
            cancelled.set()


class LocalVoice:
    def __init__(self, config: Config, code: str, persona: str | None = None) -> None:
        """The voice of a language, or a persona's if that speaks it."""
        self.stands_in = ""  # why it is only espeak-ng
        if persona and not _speaks(config, persona, code):
            raise ModelError(f'The voice {persona} is not for the language "{code}".')
        chosen = persona or chosen_voice(config, code)
        self.name = f"{config.speech.engine} {chosen} {code}"
        try:
            self._synthesize = _load(config, code, chosen)
        except ModelError as error:
            if chosen or code == DEFAULT_LANGUAGE:
                raise
            self._synthesize = self._espeak(code, error)
        self._thread = ThreadPoolExecutor(1, "voice")

    async def say(self, text: str) -> Audio:
        loop = asyncio.get_running_loop()
        audio = await loop.run_in_executor(self._thread, self._synthesize, text)
        self._thread.submit(release_freed_memory)  # while the audio is already on its way
        return audio

    def _espeak(self, code: str, why: ModelError) -> Synthesize:
        try:
            espeak = Espeak(espeak_voice(code))
        except ModelError as error:
            raise ModelError(f'Nothing can speak "{code}". {why} {error}') from why
        self.stands_in = f'{PROGRAM} speaks "{code}", and sounds like a robot. {why}'
        log.warning("%s", self.stands_in)
        return espeak.synthesize


def chosen_voice(config: Config, code: str) -> str | None:
    """The one that the config names for a language."""
    voice = config.speech.voice
    return config.speech.voices.get(code) or (voice if _speaks(config, voice, code) else None)


def _speaks(config: Config, voice: str | None, code: str) -> bool:
    """A Piper voice's name says what it speaks. Any other file is for the house's language."""
    if voice and config.speech.engine == "supertonic":
        from roomtone_models.supertonic import has_language

        return has_language(code)
    return bool(voice and speaks(voice, code, if_unknown=code == config.language))


def _load(config: Config, code: str, voice: str | None) -> Synthesize:
    if config.speech.engine == "supertonic":
        from roomtone_models.supertonic import DEFAULT_VOICE, Supertonic, has_language  # an extra

        if has_language(code):
            return Supertonic(voice or DEFAULT_VOICE, language_code=code).synthesize
    if not (voice := voice or piper_voice_for(code)):
        raise ModelError("Piper has no voice for it.")
    return Piper(voice, THREADS).synthesize
