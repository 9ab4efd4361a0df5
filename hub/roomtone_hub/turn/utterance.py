"""Where the speech and the pauses are in what a microphone has picked up.

All time here is counted in frames of audio, so a recording always gives the same result.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from roomtone_hub.speech.engines import Vad
from roomtone_models.audio import Samples, level_db
from roomtone_models.vad import FRAME_MS, FRAME_SAMPLES

SPEECH_PROBABILITY = 0.35  # below Silero's usual half, as speech is expected here
SURE_PROBABILITY = 0.7
LEAD_IN_MS = 256  # soft first sounds come before the VAD reacts
MARGIN_MS = 256  # and in noise a whole word may, so the recogniser gets this much more
TAIL_MS = 64

# Silero notices a pause some 100 ms late, so a frame this far under the talker is one already.
SILENT_UNDER_TALKER_DB = 35
# A TV is quieter than the talker, whose words come within this of their loudest.
BACKGROUND_UNDER_TALKER_DB = 7
SURELY_THE_TALKER_DB = 3
WORD_MS = 288
SOFT_EDGE_MS = 800  # the talker's own first and last words may be as quiet as the TV
TIGHT_EDGE_MS = 160  # for words that go to an LLM, which must get none of the TV's
TV_IS_ON_WITHIN_DB = 20  # a room's own loud moments come this near the talker only with one
SURELY_ANOTHER_DB = 9  # under the talker's loudest word, for most of a second

WAKE_WORD_MS = 1000  # before its detection
REST_OF_WAKE_WORD_MS = 224  # a detector may fire before the word is over


def frames_in(ms: int) -> int:
    return -(-ms // FRAME_MS)


class FrameSpan(NamedTuple):
    """A run of frames."""

    start: int
    end: int
    talker_from: int | None = None  # where the talker is first clear, if a TV is at the edges

    @property
    def has_background(self) -> bool:
        return self.talker_from is not None


class Utterance:
    def __init__(self, pre_roll_ms: int = 0, room_db: float | None = None) -> None:
        """`room_db` is the level of the room's own loud moments, if that is known."""
        self._room_db = -np.inf if room_db is None else room_db
        self.opened_at = frames_in(pre_roll_ms)
        # A wake word is often called out louder than the command, so its level does not count.
        self._command_from = self.opened_at + frames_in(REST_OF_WAKE_WORD_MS if pre_roll_ms else 0)
        self.levels_db: list[float] = []
        self._frames: list[Samples] = []
        self._speech: list[int] = []  # the frames that hold some
        self._sure: list[int] = []  # those of which the VAD had no doubt
        self._voiced = False
        self._loudest_db = -np.inf
        self._skipped_to = 0

    def __len__(self) -> int:
        return len(self.levels_db)

    def add(self, frame: Samples, speech_probability: float) -> None:
        level = level_db(frame)
        self._voiced = speech_probability >= SPEECH_PROBABILITY
        if self._voiced and level > self._loudest_db - SILENT_UNDER_TALKER_DB:
            self._speech.append(len(self))
            if len(self) >= self._command_from:
                self._loudest_db = max(self._loudest_db, level)
        if speech_probability >= SURE_PROBABILITY:
            self._sure.append(len(self))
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
    def speech_frames(self) -> int:
        return len(self._speech)

    @property
    def pause_ms(self) -> int:
        return (len(self) - self.speech_end) * FRAME_MS

    @property
    def may_be_resuming(self) -> bool:
        """The VAD still hears something, or a sound has just begun that it has yet to judge."""
        before, latest = self.levels_db[-6:-2], self.levels_db[-2:]
        audible = max(latest) > self._loudest_db - SILENT_UNDER_TALKER_DB
        return self._voiced or (audible and max(latest) > max(before, default=0) + 10)

    def speech(self) -> FrameSpan | None:
        """Return all that was said."""
        first = next((frame for frame in self._speech if frame >= self._skipped_to), None)
        if first is None:
            return None
        start = max(self._skipped_to, first - frames_in(LEAD_IN_MS))
        return FrameSpan(start, self.speech_end + frames_in(TAIL_MS))

    def loudest_word_db(self) -> float:
        return float(self._word_levels_db(0).max())

    def loudest_second_db(self) -> float:
        return float(self._word_levels_db(0, 1000).max())

    def over_room_db(self) -> float:
        """Return how far the loudest word stands out from the room's own loud moments."""
        return float(self.loudest_word_db() - self._room_db)

    def talker(self, edge_ms: int = SOFT_EDGE_MS) -> FrameSpan | None:
        """Return the part in which the nearest person spoke, without a TV before and after."""
        speech = np.array(self._speech, int)
        speech = speech[speech >= max(self._skipped_to, self._command_from)]
        if not len(speech):
            return None
        levels = self._word_levels_db(self._command_from)[speech]
        over_room_db = min(self._room_db, levels.max() - SURELY_THE_TALKER_DB)
        least_db = max(over_room_db, levels.max() - BACKGROUND_UNDER_TALKER_DB)
        loud = speech[levels >= least_db]
        start = max(int(loud[0]) - frames_in(edge_ms), self._command_from - frames_in(TAIL_MS))
        if loud[0] <= self._command_from + 1:  # in one breath with the wake word
            start = self.opened_at - frames_in(WAKE_WORD_MS)
            dips = np.flatnonzero(self._word_levels_db(0)[self.opened_at : loud[0]] < least_db)
            if len(dips) and edge_ms < SOFT_EDGE_MS:  # a TV may have got a word in all the same
                start = self.opened_at + int(dips[-1]) - frames_in(edge_ms)
        end = int(loud[-1]) + frames_in(edge_ms)
        return FrameSpan(max(self._skipped_to, start), end, talker_from=int(loud[0]))

    def has_another_voice(self, for_ms: int) -> bool:
        """For that long before or after the talker, there was speech that may be a TV's."""
        talker = self.talker(TIGHT_EDGE_MS)
        outside = self._speech_outside(talker) if talker else []
        if FRAME_MS * len(outside) < for_ms:
            return False
        if np.isfinite(self._room_db):
            return self.over_room_db() < TV_IS_ON_WITHIN_DB
        levels = self._word_levels_db(self._command_from)
        return bool(levels.max() - np.median(levels[outside]) >= SURELY_ANOTHER_DB)

    def talker_frames(self) -> list[int]:
        """Those in which the nearest person spoke, the wake word's too."""
        span = self.talker(TIGHT_EDGE_MS if self.has_another_voice(SOFT_EDGE_MS) else SOFT_EDGE_MS)
        wake_word = range(self.opened_at - frames_in(WAKE_WORD_MS), self._command_from)
        command = range(span.start, span.end) if span else ()
        return [at for at in self._speech if at in wake_word or at in command]

    def is_surely_speech(self, span: FrameSpan, after_wake_word: bool) -> bool:
        """The VAD was sure of more than a word's length, which it is not of a cough."""
        start = max(span.start, self._command_from if after_wake_word else 0)
        return FRAME_MS * sum(start <= at < span.end for at in self._sure) > WORD_MS

    def speech_ms_outside(self, span: FrameSpan) -> int:
        return FRAME_MS * len(self._speech_outside(span))

    def since_opening(self) -> Samples:
        return np.concatenate([np.zeros(0, np.int16), *self._frames[self.opened_at :]])

    def forget_audio(self) -> None:
        """The levels stay, for other rooms to compare theirs with."""
        self._frames.clear()

    def samples(self, span: FrameSpan) -> Samples:
        earlier = max(span.start - frames_in(MARGIN_MS), self._skipped_to, self._command_from)
        start = span.start if span.has_background else min(span.start, earlier)
        return np.concatenate(self._frames[start : span.end])

    def samples_of(self, frames: list[int]) -> Samples:
        return np.concatenate([np.zeros(0, np.int16), *(self._frames[at] for at in frames)])

    def _speech_outside(self, span: FrameSpan) -> list[int]:
        since = max(self._skipped_to, self._command_from)
        return [at for at in self._speech if since <= at < span.start or at >= span.end]

    def _word_levels_db(self, since: int, over_ms: int = WORD_MS) -> NDArray[np.float64]:
        """Return the level around each frame, over the length of a word."""
        power = 10 ** (np.array(self.levels_db) / 10)
        power[:since] = power.min()
        width = frames_in(over_ms)
        means = np.convolve(power, np.ones(width) / width)[width // 2 :]
        return np.asarray(10 * np.log10(means))


def speech_in(recording: Samples, vad: Vad) -> Samples:
    """What a turn would take for the talker's voice."""
    utterance = Utterance()
    for start in range(0, len(recording) - FRAME_SAMPLES + 1, FRAME_SAMPLES):
        frame = recording[start : start + FRAME_SAMPLES]
        utterance.add(frame, vad.speech_probability(frame))
    return utterance.samples_of(utterance.talker_frames())
