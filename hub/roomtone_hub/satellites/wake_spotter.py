"""The wake word, on the hub, for a satellite that streams all the time."""

import asyncio
from collections.abc import Callable
from typing import NoReturn

import numpy as np

from roomtone_hub.turn.satellite import Cause, Microphone
from roomtone_models.audio import RATE, Samples
from roomtone_models.wake_word import WakeWord

PRE_ROLL_SAMPLES = 3 * RATE // 2
STEP_SAMPLES = RATE * 80 // 1000  # what openWakeWord takes at a time
MAX_BACKLOG_SAMPLES = 10 * RATE  # when the detector falls further behind, the oldest is dropped


class WakeSpotter:
    def __init__(self, new_detector: Callable[[], WakeWord]) -> None:
        self._new_detector = new_detector
        self._audio: Samples = np.zeros(0, np.int16)
        self._unheard = 0  # samples at the end of the audio
        self._arrived = asyncio.Event()

    def add(self, samples: Samples) -> None:
        self._unheard = min(self._unheard + len(samples), MAX_BACKLOG_SAMPLES)
        self._audio = np.concatenate([self._audio, samples])[-self._unheard - PRE_ROLL_SAMPLES :]
        if self._unheard >= STEP_SAMPLES:
            self._arrived.set()

    async def run(self, woke: Callable[[Microphone], None]) -> NoReturn:
        await self._arrived.wait()  # most satellites never need the model
        detector = await asyncio.to_thread(self._new_detector)
        while True:
            while self._unheard < STEP_SAMPLES:
                self._arrived.clear()
                await self._arrived.wait()
            step = self._audio[-self._unheard :][:STEP_SAMPLES]
            self._unheard -= STEP_SAMPLES
            if await asyncio.to_thread(detector.score, step) >= detector.threshold:
                detector.reset()
                woke(self._hand_over(detector.phrase))

    def _hand_over(self, wake_word: str) -> Microphone:
        audio = self._audio[-self._unheard - PRE_ROLL_SAMPLES :]
        pre_roll_ms = 1000 * (len(audio) - self._unheard) // RATE
        microphone = Microphone(Cause.WAKE_WORD, wake_word, pre_roll_ms)
        microphone.add(audio)
        self._audio, self._unheard = audio[:0], 0
        return microphone
