"""Sound on its way from the microphone's clock to the speaker's.

The two drift apart, so left alone the queue would run dry or grow for ever. An echo canceller needs
the delay to hold still, though, and a sound server moves audio between this queue and its own
without changing the delay. So only a queue that is nearly dry, or well beyond the length that it
settled at, has single samples added or dropped, and no faster than the clocks drift.
"""

import threading

import numpy as np

from roomtone_models.audio import Samples

START_LEAD_S = 0.04
LEAD_STEP_S = 0.01  # each time that the queue runs dry, as this computer evidently needs more
MAX_LEAD_S = 0.12
BACKLOG_S = 0.08  # this far beyond the lead, after a stall, and silence is dropped
STALLED_S = 2.0
SETTLING_BLOCKS = 100  # blocks come and go in bursts, so one reading of the length means little
SHORTEST_S = 0.035
LEEWAY_S = 0.02
CORRECT_OVER_S = 30


class SpeakerQueue:
    """`put` and `take` may be called from different threads."""

    def __init__(self, rate: int) -> None:
        self.length_s = self._lead_s = self._settled_s = START_LEAD_S
        self._rate = rate
        self._lock = threading.Lock()
        self._samples: Samples | None = None  # until the first `put`
        self._taken_until = 0.0
        self._readings = 0
        self._owed_samples = 0.0
        self._ran_dry = self._shedding = False

    def put(self, block: Samples, now: float, expendable: bool = False) -> bool:
        """Return whether the delay has jumped. Music is `expendable`, as it may never pause."""
        with self._lock:
            if self._samples is None or len(self._samples) > STALLED_S * self._rate:
                self._samples = self._silence(self._lead_s)
            ran_dry, self._ran_dry = self._ran_dry, False
            if ran_dry:
                self._lead_s = min(self._lead_s + LEAD_STEP_S, MAX_LEAD_S)
                self._samples = np.concatenate([self._silence(LEAD_STEP_S), self._samples])
            queued_s = len(self._samples) / self._rate
            self._shedding = queued_s > self._lead_s + (0 if self._shedding else BACKLOG_S)
            shed = self._shedding and (expendable or not block.any())
            if ran_dry or shed:
                self._readings = 0
            if not shed:
                self._measure(queued_s + max(self._taken_until - now, 0))
                self._samples = np.concatenate([self._samples, self._slipped(block)])
            return ran_dry or shed

    def wait_s(self, now: float) -> float:
        """How long until the card takes a block that is put now."""
        with self._lock:
            queued_s = self._lead_s if self._samples is None else len(self._samples) / self._rate
            return queued_s + max(self._taken_until - now, 0)

    def take(self, count: int, now: float) -> Samples:
        taken = np.zeros(count, np.int16)
        with self._lock:
            self._taken_until = now + count / self._rate
            if self._samples is not None:
                ready, self._samples = self._samples[:count], self._samples[count:]
                taken[: len(ready)] = ready
                self._ran_dry |= len(ready) < count
        return taken

    def _measure(self, length_s: float) -> None:
        self._readings += 1
        self.length_s += (length_s - self.length_s) / min(self._readings, SETTLING_BLOCKS)
        if self._readings <= SETTLING_BLOCKS:
            self._settled_s = self.length_s

    def _slipped(self, block: Samples) -> Samples:
        wanted_s = max(SHORTEST_S, min(self.length_s, self._settled_s + LEEWAY_S))
        self._owed_samples += len(block) * (wanted_s - self.length_s) / CORRECT_OVER_S
        slip = int(self._owed_samples)
        self._owed_samples -= slip
        if not slip:
            return block
        # Spread over the block, as a sample that is simply dropped from music is a tick.
        places = np.linspace(0, len(block) - 1, len(block) + slip)
        stretched: Samples = np.interp(places, np.arange(len(block)), block).astype(np.int16)
        return stretched

    def _silence(self, seconds: float) -> Samples:
        return np.zeros(round(seconds * self._rate), np.int16)
