"""From a wake word detector's scores to wakes."""

from roomtone_protocols.wire import link

DOUBT_SHARE = 0.1  # of the detector's own threshold: above this, the hub gives a second opinion
DOUBT_WAIT_MS = 160  # a score on its way up to the threshold gets this long to arrive
REST_MS = 1000  # the score stays high for a while after the word


class WakeTrigger:
    def __init__(self, threshold: float) -> None:
        self._threshold = threshold
        self._doubt_ms = 0  # since the score became doubtful, or 0
        self._rest_ms = 0

    def hear(self, score: float, ms: int) -> "str | None":
        """Return the cause of a wake, at most once for each utterance and cause."""
        doubtful = score > self._threshold * DOUBT_SHARE
        if self._rest_ms > 0:
            self._rest_ms = max(self._rest_ms - ms, DOUBT_WAIT_MS if doubtful else 0)
        elif score > self._threshold:
            self.rest()
            return link.WAKE_WORD
        elif self._doubt_ms > REST_MS:
            self._doubt_ms = 0
        elif self._doubt_ms or doubtful:
            self._doubt_ms += ms
            if self._doubt_ms - ms < DOUBT_WAIT_MS <= self._doubt_ms:
                return link.DOUBTFUL_WAKE
        return None

    def rest(self, ms: int = REST_MS) -> None:
        """Ignore the scores of what has been heard so far."""
        self._doubt_ms, self._rest_ms = 0, max(self._rest_ms, ms)
