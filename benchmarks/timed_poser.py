"""Saying something to a `Poser`, and timing its reply."""

import asyncio
import time
from typing import NamedTuple

import numpy as np

from benchmarks.own_link import WAKE_TO_CLIP_S
from benchmarks.poser import NOISE, Poser
from roomtone_models.audio import RATE, Samples, from_float, to_float
from roomtone_sim.people import Clip
from roomtone_sim.sound import Wave, silence

WAKE_WORD = "hey jarvis"
LOST_AFTER_S = 10


class Heard(NamedTuple):
    words: str
    after_ms: int  # from the true end of speech to the first audible block


class TimedPoser(Poser):
    def __init__(self) -> None:
        super().__init__(WAKE_WORD, lambda text: self._replies.put_nowait((text, time.monotonic())))
        self._replies: asyncio.Queue[tuple[str, float]] = asyncio.Queue()

    async def reply_to(self, wake_word: Clip, clip: Clip) -> Heard | None:
        """None if there was none, or it came before the speech had ended."""
        self._replies = asyncio.Queue()
        command = np.concatenate([silence(WAKE_TO_CLIP_S), clip.wave[clip.speech.start :]])
        self.wake(_in_noise(wake_word.wave), _in_noise(command))
        ends_at = time.monotonic() + WAKE_TO_CLIP_S + (clip.speech.stop - clip.speech.start) / RATE
        try:
            async with asyncio.timeout(ends_at + LOST_AFTER_S - time.monotonic()):
                words, heard_at = await self._replies.get()
        except TimeoutError:
            return None
        return Heard(words, round(1000 * (heard_at - ends_at))) if heard_at >= ends_at else None


def _in_noise(wave: Wave) -> Samples:
    return from_float(wave + to_float(np.resize(NOISE, len(wave))))
