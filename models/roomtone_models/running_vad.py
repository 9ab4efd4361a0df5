"""Silero's detector, for audio that comes in blocks shorter than its frames."""

import numpy as np

from roomtone_models.audio import Samples
from roomtone_models.vad import FRAME_SAMPLES, SileroVad


class RunningVad:
    def __init__(self) -> None:
        self._vad = SileroVad()
        self._unjudged: Samples | None = None  # None while it rests
        self._speech = 0.0

    def hear(self, block: Samples) -> float:
        """Return the probability of speech in the latest whole frame."""
        if self._unjudged is None:
            self._vad.reset()
            self._unjudged, self._speech = block[:0], 0.0
        self._unjudged = np.concatenate([self._unjudged, block])
        if len(self._unjudged) >= FRAME_SAMPLES:
            frame, self._unjudged = np.split(self._unjudged, [FRAME_SAMPLES])
            self._speech = self._vad.speech_probability(frame)
        return self._speech

    def rest(self) -> None:
        """The next block will not follow on from the last."""
        self._unjudged = None
