"""A voice note's words, from the hub's own speech-to-text while no room needs it."""

import asyncio
import io
from collections.abc import Iterator

import av
import numpy as np

from roomtone_hub.turn.turn import TurnContext
from roomtone_models.audio import RATE, Samples
from roomtone_models.audio_file import decode

LONGEST_S = 120
MAX_BYTES = 5 * 1024 * 1024
# A part takes Whisper less time than it takes to say a wake word and a command.
PART_S = 12
CUT_WITHIN_S = 4  # of a part's end
PAUSE_SAMPLES = RATE // 5


class Unheard(Exception):
    """The message is the key of a reply to the sender."""


async def words_in(note: bytes, turns: TurnContext) -> str:
    words = []
    for part in await asyncio.to_thread(lambda: list(_parts(_samples(note)))):
        await turns.arbiter.nobody_listening()
        words.append(await turns.transcription.transcribe(part, is_awaited=lambda: False))
    if not (text := " ".join(filter(None, words)).strip()):
        raise Unheard("no_words")
    return text


def _samples(note: bytes) -> Samples:
    pieces, count = [np.zeros(0, np.int16)], 0
    try:
        for piece in decode(io.BytesIO(note)):
            pieces.append(piece)
            if (count := count + len(piece)) > LONGEST_S * RATE:
                raise Unheard("long_note")
    except (av.FFmpegError, ValueError):
        raise Unheard("bad_note") from None
    return np.concatenate(pieces)


def _parts(samples: Samples) -> Iterator[Samples]:
    """Cut at the quietest moment, which is the least likely to be inside a word."""
    while len(samples) > PART_S * RATE:
        start = (PART_S - CUT_WITHIN_S) * RATE
        stretches = samples[start : PART_S * RATE].astype(np.float32).reshape(-1, PAUSE_SAMPLES)
        cut = start + int((np.square(stretches).sum(axis=1).argmin() + 0.5) * PAUSE_SAMPLES)
        yield samples[:cut]
        samples = samples[cut:]
    if len(samples):
        yield samples
