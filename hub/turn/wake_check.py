"""A second opinion on a wake that the satellite doubts."""

import asyncio

import numpy as np

from hub.turn import words
from hub.turn.listener import STALLED_AFTER_S
from hub.turn.satellite import Microphone
from hub.turn.transcription_queue import TranscriptionQueue
from hub.turn.utterance import frames_in

REST_OF_THE_WORD_MS = 200  # a detector may fire before the wake word is over


async def wake_word_was_said(microphone: Microphone, queue: TranscriptionQueue) -> bool:
    """Listen to the pre-roll, and leave the audio for whoever listens next."""
    needed = frames_in(microphone.pre_roll_ms + REST_OF_THE_WORD_MS)
    try:
        async with asyncio.timeout(STALLED_AFTER_S):
            while len(microphone.frames) < needed:
                await microphone.news.wait()
                microphone.news.clear()
    except TimeoutError:
        return False
    pre_roll = np.concatenate(list(microphone.frames)[:needed])
    return words.mentions(await queue.transcribe(pre_roll), microphone.wake_word)
