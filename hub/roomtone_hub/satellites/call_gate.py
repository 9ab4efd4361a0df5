"""Which of a room's sound goes to the other end of a call.

Each satellite cancels its own speaker's echo. But it also hears the other room's talker and
speaker through the door, which no canceller knows of. So a room is passed on only while it is about
as loud as the other, and is turned down when its sound stops having the dips that speech has.
"""

from collections import deque

from roomtone_models.audio import SILENCE_DB

GAIN_DB = 6  # so that a talker is about as loud as a reply
FLOOR_BLOCKS = 500
FLOOR_SHARE = 0.1
OVER_FLOOR_DB = 12
AUDIBLE_DB = -60
HOLDS_S = 0.5  # a pause within a sentence, and longer than a sound takes to come back
UNDER_OTHER_DB = 3  # an open door takes hardly more than this from a voice
ECHO_LASTS_S = 1

DIP_DB = 15
DIP_WITHIN_S = 1
TRIM_DB_PER_S = 12
RECOVERY_DB_PER_S = 0.5
MOST_TRIM_DB = 24


class CallGate:
    def __init__(self, now: float) -> None:
        self.passed_at = self._dipped_at = now - ECHO_LASTS_S
        self._quiet_db: deque[float] = deque(maxlen=FLOOR_BLOCKS)
        self._voiced: deque[tuple[float, float]] = deque()  # each block's time and level
        self._trim_db = 0.0

    def gain(self, level_db: float, seconds: float, other: "CallGate", now: float) -> float:
        """What to multiply the next block by. With 0, it is not to be sent."""
        if now - other.passed_at >= ECHO_LASTS_S:  # a canceller turns the room's noise down too
            self._quiet_db.append(level_db)
        quiet = sorted(self._quiet_db) or [SILENCE_DB]
        if level_db > max(quiet[int(FLOOR_SHARE * len(quiet))] + OVER_FLOOR_DB, AUDIBLE_DB):
            self._voiced.append((now, level_db))
        peak_db = self._peak_db(now)
        is_open = bool(self._voiced) and peak_db >= other._peak_db(now) - UNDER_OTHER_DB
        if not is_open or level_db < peak_db - DIP_DB:
            self._dipped_at = now
        if not is_open:
            return 0
        self.passed_at = now
        change = TRIM_DB_PER_S if now - self._dipped_at > DIP_WITHIN_S else -RECOVERY_DB_PER_S
        self._trim_db = min(max(self._trim_db + change * seconds, 0), MOST_TRIM_DB)
        return float(10 ** ((GAIN_DB - self._trim_db) / 20))

    def _peak_db(self, now: float) -> float:
        while self._voiced and now - self._voiced[0][0] > HOLDS_S:
            self._voiced.popleft()
        return max((level for _, level in self._voiced), default=SILENCE_DB)
