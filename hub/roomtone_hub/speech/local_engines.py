"""The models on this machine, each on a thread of its own so that the loop never waits."""

import asyncio
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from roomtone_hub.config import Config
from roomtone_models.audio import Audio, Samples
from roomtone_models.memory import release_freed_memory
from roomtone_models.piper import DEFAULT_VOICE, Piper
from roomtone_models.whisper import Whisper

# Threads beyond the cores that we may use would spin while they wait for each other.
_CORES = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
THREADS = min(_CORES, 4)  # more gain nothing on models this small


class LocalTranscriber:
    def __init__(self, config: Config, hint: Callable[[], list[str]]) -> None:
        self._whisper = Whisper(config.speech_to_text.model, THREADS, config.speech_to_text.device)
        self._hint = hint
        self._thread = ThreadPoolExecutor(1, "whisper")

    async def transcribe(self, samples: Samples, starts_with: str = "", expect: str = "") -> str:
        cancelled = threading.Event()
        hint = [*self._hint(), expect.title()] if expect else self._hint()
        job = (samples, hint, starts_with.title(), lambda: not cancelled.is_set())
        try:
            loop = asyncio.get_running_loop()
            return await loop.run_in_executor(self._thread, self._whisper.transcribe, *job)
        finally:
            cancelled.set()


class LocalVoice:
    def __init__(self, config: Config, voice: str | None = None) -> None:
        engine, voice = config.speech.engine, voice or config.speech.voice
        self.name = f"{engine} {voice}"
        self._synthesize: Callable[[str], Audio]
        if engine == "supertonic":
            from roomtone_models.supertonic import Supertonic  # an extra

            self._synthesize = (Supertonic(voice) if voice else Supertonic()).synthesize
        else:
            self._synthesize = Piper(voice or DEFAULT_VOICE, THREADS).synthesize
        self._thread = ThreadPoolExecutor(1, "voice")

    async def say(self, text: str) -> Audio:
        loop = asyncio.get_running_loop()
        audio = await loop.run_in_executor(self._thread, self._synthesize, text)
        self._thread.submit(release_freed_memory)  # while the audio is already on its way
        return audio
