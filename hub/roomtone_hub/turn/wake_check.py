"""A second opinion on a wake that the satellite doubts."""

import asyncio
from functools import partial

import numpy as np

from roomtone_hub.speech.transcription_queue import TranscriptionQueue
from roomtone_hub.turn import words
from roomtone_hub.turn.listener import STALLED_AFTER_S
from roomtone_hub.turn.satellite import Microphone
from roomtone_hub.turn.utterance import REST_OF_WAKE_WORD_MS, frames_in
from roomtone_models.transcript import Transcript


async def wake_word_was_said(microphone: Microphone, queue: TranscriptionQueue) -> bool:
    """Listen to the pre-roll, and leave the audio for whoever listens next."""
    needed = frames_in(microphone.pre_roll_ms + REST_OF_WAKE_WORD_MS)
    try:
        async with asyncio.timeout(STALLED_AFTER_S):
            while len(microphone.frames) < needed:
                await microphone.news.wait()
                microphone.news.clear()
    except TimeoutError:
        return False
    pre_roll = np.concatenate(list(microphone.frames)[:needed])
    text = await queue.transcribe(pre_roll, expect=microphone.wake_word)
    if words.mentions(text, microphone.wake_word):
        return True
    if not text or not isinstance(text, Transcript) or not text.scorer:
        return False
    # A name is often written as more common words, so ask the audio about the name itself.
    name = microphone.wake_word.title()
    as_written, as_name = await queue.run(partial(text.scorer.score, [text, f"{name}."], [name]))
    return as_name >= as_written
