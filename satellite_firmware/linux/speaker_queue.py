"""Sound on its way from the microphone's clock to the speaker's.

The two drift apart. Left alone the queue would run dry or grow for ever, and the echo would keep
moving away from where the canceller expects it. So single samples are added or dropped.
"""

import threading

import numpy as np

from models.audio import Samples

START_LEAD_S = 0.04
LEAD_STEP_S = 0.01  # each time that the queue runs dry, as this computer evidently needs more
MAX_LEAD_S = 0.15
STALLED_S = 1.0
TOLERANCE_S = 0.001
JUMP_S = 0.01  # an error this large is put right at once, if the sound is silence
SMOOTHING = 0.02  # blocks come and go in bursts, so one reading of the lead means little


class SpeakerQueue:
    """`put` and `take` may be called from different threads."""

    def __init__(self, rate: int) -> None:
        self.lead_s = START_LEAD_S
        self._rate = rate
        self._lock = threading.Lock()
        self._samples: Samples | None = None  # until the first `put`
        self._taken_until = 0.0
        self._usual_lead_s = self.lead_s
        self._ran_dry = False

    def put(self, block: Samples, now: float) -> None:
        with self._lock:
            if self._samples is None or len(self._samples) > STALLED_S * self._rate:
                self._samples = np.zeros(round(self.lead_s * self._rate), np.int16)
            elif self._ran_dry:
                self.lead_s = min(self.lead_s + LEAD_STEP_S, MAX_LEAD_S)
            self._ran_dry = False
            lead_s = len(self._samples) / self._rate + max(self._taken_until - now, 0)
            self._usual_lead_s += SMOOTHING * (lead_s - self._usual_lead_s)
            self._samples = np.concatenate([self._samples, self._corrected(block)])

    def take(self, count: int, now: float) -> Samples:
        taken = np.zeros(count, np.int16)
        with self._lock:
            self._taken_until = now + count / self._rate
            if self._samples is not None:
                ready, self._samples = self._samples[:count], self._samples[count:]
                taken[: len(ready)] = ready
                self._ran_dry |= len(ready) < count
        return taken

    def _corrected(self, block: Samples) -> Samples:
        error_s = self.lead_s - self._usual_lead_s
        if abs(error_s) < TOLERANCE_S or not len(block):
            return block
        if abs(error_s) > JUMP_S and not block.any():
            corrected = np.zeros(max(len(block) + round(error_s * self._rate), 0), np.int16)
        else:
            corrected = np.append(block, block[-1]) if error_s > 0 else block[:-1]
        self._usual_lead_s += (len(corrected) - len(block)) / self._rate
        return corrected
