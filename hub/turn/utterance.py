"""Where the speech and the pauses are in what a microphone has picked up.

All time here is counted in frames of audio, so a recording always gives the same result.
"""

from typing import NamedTuple

import numpy as np

from models.audio import Samples, level_db
from models.vad import FRAME_MS

SPEECH_PROBABILITY = 0.35  # below Silero's usual half, as speech is expected here
LEAD_IN_MS = 256  # soft first sounds come before the VAD reacts
TAIL_MS = 64

# Silero notices a pause some 100 ms late, so a frame this far under the talker is one already.
SILENT_UNDER_TALKER_DB = 35
# A TV is quieter than the talker, whose syllables come within this of their loudest.
BACKGROUND_UNDER_TALKER_DB = 8
BACKGROUND_MARGIN_MS = 160  # the talker's own first and last sounds are soft too
SYLLABLE_MS = 96


def frames_in(ms: int) -> int:
    return -(-ms // FRAME_MS)


class Span(NamedTuple):
    """A run of frames."""

    start: int
    end: int


class Utterance:
    def __init__(self, pre_roll_ms: int = 0) -> None:
        self.opened_at = frames_in(pre_roll_ms)
        self.levels_db: list[float] = []
        self._frames: list[Samples] = []
        self._speech: list[int] = []  # the frames that hold some
        self._voiced = False
        self._loudest_db = -np.inf
        self._skipped_to = 0

    def __len__(self) -> int:
        return len(self._frames)

    def add(self, frame: Samples, speech_probability: float) -> None:
        level = level_db(frame)
        self._voiced = speech_probability >= SPEECH_PROBABILITY
        if self._voiced and level > self._loudest_db - SILENT_UNDER_TALKER_DB:
            self._speech.append(len(self))
            # A wake word is often called out louder than the command.
            if len(self) >= self.opened_at:
                self._loudest_db = max(self._loudest_db, level)
        self._frames.append(frame)
        self.levels_db.append(level)

    def skip_to(self, frame: int) -> None:
        """What came before this frame is no part of the command."""
        self._skipped_to = max(self._skipped_to, frame)

    @property
    def open_ms(self) -> int:
        return (len(self) - self.opened_at) * FRAME_MS

    @property
    def speech_end(self) -> int:
        return self._speech[-1] + 1 if self._speech else 0

    @property
    def pause_ms(self) -> int:
        return (len(self) - self.speech_end) * FRAME_MS

    @property
    def may_be_resuming(self) -> bool:
        """The VAD still hears something, or a sound has just begun that it has yet to judge."""
        before, latest = self.levels_db[-6:-2], self.levels_db[-2:]
        audible = max(latest) > self._loudest_db - SILENT_UNDER_TALKER_DB
        return self._voiced or (audible and max(latest) > max(before, default=0) + 10)

    def speech(self) -> Span | None:
        """Return all that was said."""
        first = next((frame for frame in self._speech if frame >= self._skipped_to), None)
        if first is None:
            return None
        start = max(self._skipped_to, first - frames_in(LEAD_IN_MS))
        return Span(start, self.speech_end + frames_in(TAIL_MS))

    def talker(self) -> Span | None:
        """Return the part in which the nearest person spoke, without a TV before and after."""
        speech = np.array(self._speech, int)
        speech = speech[speech >= max(self._skipped_to, self.opened_at)]
        if not len(speech):
            return None
        width = frames_in(SYLLABLE_MS)
        power = np.convolve(10 ** (np.array(self.levels_db) / 10), np.ones(width), "same")[speech]
        loud = speech[power >= power.max() * 10 ** (-BACKGROUND_UNDER_TALKER_DB / 10)]
        margin = frames_in(BACKGROUND_MARGIN_MS)
        start = int(loud[0]) - margin
        if start < self.opened_at:  # in one breath with the wake word
            start = 0
        return Span(max(self._skipped_to, start), int(loud[-1]) + 1 + margin)

    def speech_ms_outside(self, span: Span) -> int:
        since = max(self._skipped_to, self.opened_at)
        return FRAME_MS * sum(since <= f < span.start or f >= span.end for f in self._speech)

    def samples(self, span: Span) -> Samples:
        return np.concatenate(self._frames[span.start : span.end])
