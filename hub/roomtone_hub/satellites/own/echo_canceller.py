"""Hearing for a board that is too small to cancel its own echo (docs/reference/link.md).

This only measures. Whether a voice interrupts is for the satellite's core to judge, as on a Pi.
A block takes well under a millisecond, so the work is done on the loop.
"""

from collections import deque
from dataclasses import dataclass

import numpy as np

from roomtone_models.audio import RATE, Samples, from_float, level_db, to_float
from roomtone_models.echo import EchoCanceller
from roomtone_models.running_vad import RunningVad
from roomtone_protocols.wire import link

BLOCK = RATE * link.OVERHEARD_MS // 1000
WORTH_TELLING = 0.05  # a probability of speech
LEVEL_LEADS_BLOCKS = 3  # the detector notices a sound this much later


@dataclass(frozen=True)
class Overheard:
    sound: Samples
    reply: int
    samples: int  # of that reply, queued for the speaker so far
    speaker_gain: float
    gain_db: float  # to add once the echo is out
    slipped: bool
    played: Samples | None = None  # all that went to the speaker, if music or a call was in it
    for_call: bool = False


class HubEchoCanceller:
    """Keep one for as long as the link lasts, as the canceller learns the room from each reply."""

    def __init__(self) -> None:
        self._echo, self._vad = EchoCanceller(), RunningVad()
        self._reply = self._played = 0
        self._speech = bytearray()  # of that reply, from `_played` on
        self._recent: deque[Samples] = deque(maxlen=link.MAX_PRE_ROLL_MS // link.OVERHEARD_MS)
        self._left: deque[Samples] = deque(maxlen=LEVEL_LEADS_BLOCKS)
        self._pre_roll_raw = 0  # samples that are still to pass as they are
        self._pre_roll_clean: Samples = np.zeros(0, np.int16)

    def begin_reply(self, number: int) -> None:
        self._reply, self._played = number, 0
        self._speech.clear()
        self._vad.rest()

    def note_sent(self, number: int, speech: Samples) -> None:
        if number == self._reply:
            self._speech += speech.tobytes()

    def clean(self, block: Overheard) -> Samples:
        if block.slipped:
            self._echo.distrust()
        speech = self._played_for(block)
        played = speech if block.played is None else block.played
        has_music = block.played is not None and not block.for_call
        left = self._echo.clean(block.sound, played, has_music, bool(speech.any()))
        self._left.append(self._echo.without_residue(left))
        self._recent.append(from_float(to_float(left) * 10 ** (block.gain_db / 20)))
        return self._recent[-1]

    def voice(self) -> dict[str, float] | None:
        """Return the fields of `voice-heard`, if the block just cleaned may have a person in it."""
        others = self._echo.without_residue(self._recent[-1])
        speech = self._echo.person_probability(self._vad.hear(others))
        if speech < WORTH_TELLING:
            return None
        return {"level_db": round(level_db(np.concatenate(self._left))), "speech": round(speech, 2)}

    def expect_pre_roll(self, pre_roll_ms: int, overheard_ms: int) -> None:
        """An opening's pre-roll has the echo in it, but its end has been cleaned here already."""
        blocks = min(pre_roll_ms, overheard_ms) // link.OVERHEARD_MS
        cleaned = list(self._recent)[-blocks:] if blocks else []
        self._pre_roll_clean = np.concatenate([np.zeros(0, np.int16), *cleaned])
        self._pre_roll_raw = pre_roll_ms * RATE // 1000 - len(self._pre_roll_clean)
        self._vad.rest()

    def without_echo(self, chunk: Samples) -> Samples:
        """Pass an opening's audio, with the cleaned pre-roll in place of the board's."""
        raw = min(self._pre_roll_raw, len(chunk))
        self._pre_roll_raw -= raw
        clean, self._pre_roll_clean = np.split(self._pre_roll_clean, [len(chunk) - raw])
        return np.concatenate([chunk[:raw], clean, chunk[raw + len(clean) :]])

    def _played_for(self, block: Overheard) -> Samples:
        played = np.zeros(BLOCK, np.int16)
        count = block.samples - self._played
        if block.reply == self._reply and count > 0:
            speech = np.frombuffer(self._speech[: 2 * count], "<i2")[-BLOCK:]
            played[: len(speech)] = speech * block.speaker_gain
            del self._speech[: 2 * count]
            self._played = block.samples
        return played
