"""How much longer a room waits for a command to go on, where people keep being cut off."""

import math

from roomtone_hub.support.words import split_words
from roomtone_hub.understanding.plan import Plan

ENDING_WITHIN_S = 10  # time to say the wake word and the whole sentence again
STEP_MS, MOST_MS = 300, 900
FORGIVEN = 0.25  # so that one late ending changes nothing
KEPT_EACH_TURN = 0.93


class Patience:
    def __init__(self) -> None:
        self._late_endings = 0.0
        self._last_words: list[str] = []
        self._last_at = -math.inf

    @property
    def extra_ms(self) -> int:
        return min(MOST_MS, STEP_MS * int(self._late_endings - FORGIVEN))

    def note(self, plan: Plan, now: float) -> None:
        """A command was cut off if the next is the same with more words, said again or added."""
        words, last = split_words((plan.sentence or plan).text), self._last_words
        goes_on = plan.is_whole and 0 < len(last) < len(words) and words[: len(last)] == last
        if goes_on and now - self._last_at <= ENDING_WITHIN_S:
            self._late_endings += 1
        else:
            self._late_endings *= KEPT_EACH_TURN
        self._last_words, self._last_at = words if plan.is_whole else [], now
