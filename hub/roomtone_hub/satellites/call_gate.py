"""Which of a room's sound goes to the other end of a call.

Each satellite cancels its own speaker's echo. But it also hears the other room's talker and
speaker through the door, which no canceller knows of. So a room is passed on once it is the louder
and while it stays about as loud, and is turned down when its sound loses the dips that speech has.
"""

from collections import deque

import numpy as np

from roomtone_models.audio import RATE, SILENCE_DB, Samples, level_db

GAIN_DB = 6  # so that a talker is about as loud as a reply
LOUDEST_DB = -12  # a talker's loudest syllables, and so the most that a howl reaches
FLOOR_BLOCKS = 500
FLOOR_SHARE = 0.1
OVER_FLOOR_DB = 12
AUDIBLE_DB = -60
HOLDS_S = 0.5  # a pause within a sentence, and longer than a sound takes to come back
UNDER_OTHER_DB = 3  # once it is passed on; an open door takes hardly more than this from a voice
ECHO_LASTS_S = 1

MOST_LATE_S = 0.1  # later than this, a room's sound has been broken off
OUT_OF_STEP_S = 0.02  # two rooms' blocks do not begin together
RISES_WITHIN_S = 0.05  # a word's first sound is not yet louder than the other room's next
MOST_DRIFT = 0.005

DIP_DB = 15
DIP_WITHIN_S = 1
TRIM_DB_PER_S = 12
RECOVERY_DB_PER_S = 0.5
MOST_TRIM_DB = 24


class CallGate:
    def __init__(self, now: float) -> None:
        self.passed_at = self._dipped_at = self._heard_to = self._judged_to = now - ECHO_LASTS_S
        self._quiet_db: deque[float] = deque(maxlen=FLOOR_BLOCKS)
        self._voiced: deque[tuple[float, float]] = deque()  # each block's time and level
        self._held: list[tuple[float, Samples]] = []
        self._trim_db, self._is_open = 0.0, False

    def passed(self, block: Samples, other: "CallGate", now: float) -> tuple[Samples, float] | None:
        """What to send now, and what to multiply it by. A stretch's first blocks come together."""
        judged_to = self._judged_to
        rising = {at for at, _ in self._voiced if at > judged_to - RISES_WITHIN_S}
        gain = self.gain(level_db(block), len(block) / RATE, other, now)
        self._held = [one for one in self._held if one[0] > judged_to or one[0] in rising]
        self._held.append((self._heard_to, block))
        if not gain:
            return None
        blocks, self._held = self._held, []
        return np.concatenate([one for _, one in blocks]), gain

    def gain(self, level_db: float, seconds: float, other: "CallGate", now: float) -> float:
        """What to multiply the next block by. With 0, it is not to be sent."""
        self._note(level_db, seconds, other, now)
        # The links' jitter must not let the sound that came through the door get in first.
        self._judged_to = self._heard_to
        if now - other._heard_to < MOST_LATE_S:
            self._judged_to = min(self._heard_to, other._heard_to - OUT_OF_STEP_S)
        peak_db = self._peak_db(self._judged_to)
        rival_db = other._peak_db(self._judged_to, OUT_OF_STEP_S)
        least_db = rival_db - UNDER_OTHER_DB * self._is_open
        is_open = self._is_open = peak_db > SILENCE_DB and peak_db >= least_db
        if not is_open or level_db < peak_db - DIP_DB:
            self._dipped_at = now
        if not is_open:
            return 0
        self.passed_at = now
        excess_db = max(peak_db, level_db) + GAIN_DB - LOUDEST_DB
        trim_db = self._trim_db - RECOVERY_DB_PER_S * seconds
        if now - self._dipped_at > DIP_WITHIN_S:
            trim_db = max(self._trim_db, excess_db) + TRIM_DB_PER_S * seconds
        self._trim_db = min(max(trim_db, 0), MOST_TRIM_DB)
        return float(10 ** ((GAIN_DB - max(self._trim_db, excess_db)) / 20))

    def _note(self, level_db: float, seconds: float, other: "CallGate", now: float) -> None:
        """A block's time is when it would have come with no jitter."""
        due = self._heard_to + seconds * (1 + MOST_DRIFT)
        self._heard_to = due if 0 < now - due < MOST_LATE_S else now
        if now - other.passed_at >= ECHO_LASTS_S:  # a canceller turns the room's noise down too
            self._quiet_db.append(level_db)
        quiet = sorted(self._quiet_db) or [SILENCE_DB]
        if level_db > max(quiet[int(FLOOR_SHARE * len(quiet))] + OVER_FLOOR_DB, AUDIBLE_DB):
            self._voiced.append((self._heard_to, level_db))
        while self._voiced and now - self._voiced[0][0] > 2 * HOLDS_S:
            self._voiced.popleft()

    def _peak_db(self, until: float, margin_s: float = 0) -> float:
        first, last = until - HOLDS_S - margin_s, until + margin_s
        return max((level for at, level in self._voiced if first <= at <= last), default=SILENCE_DB)
