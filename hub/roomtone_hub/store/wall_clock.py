"""How far the machine's clock can be trusted.

A clock that leaps, while the hub runs or while it is stopped, may be wrong, and nothing here can
tell a wrong clock from a long absence. So the hub follows the clock, but destroys nothing on the
word of a leap until it has run with it for a week. A leap back the other way is a correction.
"""

import asyncio
import json
import sqlite3
import subprocess
import time
from collections.abc import Callable
from dataclasses import astuple, dataclass
from datetime import datetime, timedelta

HOUR_S, DAY_S = 3600, 86_400
LEAST_LEAP_S = HOUR_S  # less is a restart, or a clock being trimmed
DOUBTED_FOR_S = 7 * DAY_S
REPORTED_FOR_S = DAY_S
LONGEST_USUAL_ABSENCE_S = 2 * DAY_S
SET_THE_CLOCK = "Turn on network time: `sudo timedatectl set-ntp true`."

_STAMPED = {"turns": "started_at", "actions": "at"}
_RESTAMP = """
    UPDATE {table} SET {at} = strftime('%Y-%m-%dT%H:%M:%f+00:00', {at}, :by || ' seconds')
    WHERE {at} BETWEEN {since} AND {until}
    AND id > (SELECT coalesce(max(id), 0) FROM {table} WHERE {at} > {until} AND {at} < {now})
"""


def steady_s(loop: asyncio.AbstractEventLoop) -> float:
    """On Linux this includes time suspended, which the loop's clock omits."""
    boot_clock = getattr(time, "CLOCK_BOOTTIME", None)
    suspended = time.clock_gettime(boot_clock) - time.monotonic() if boot_clock else 0
    return loop.time() + round(suspended, 1)


def has_network_time() -> bool | None:
    """None if the system does not say."""
    command = ["timedatectl", "show", "--property", "NTPSynchronized", "--value"]
    try:
        answer = subprocess.run(command, capture_output=True, text=True, timeout=5).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    return {"yes": True, "no": False}.get(answer.strip())


@dataclass
class _Doubt:
    seconds: float  # forward
    held_s: float = 0  # of running


@dataclass(frozen=True)
class Leap:
    seconds: float  # forward
    corrects: bool = False  # it takes back an earlier one
    wrong_since: float = 0  # what the clock showed while it was wrong, as Unix times
    wrong_until: float = 0


class WallClock:
    """It belongs to the event loop. With no `now` it doubts nothing, as for a command."""

    def __init__(self, now: Callable[[], datetime] | None) -> None:
        self._now, self._loop = now, asyncio.get_running_loop()
        self._doubts: list[_Doubt] = []  # oldest first, and all in one direction
        self._seen_at: float | None = None
        self._looked_at = steady_s(self._loop)
        self._last_leap: Leap | None = None
        self._unsaved: list[Leap] = []

    def load(self, sqlite: sqlite3.Connection) -> None:
        for seen_at, doubts in sqlite.execute("SELECT * FROM clock"):
            self._seen_at, self._doubts = seen_at, [_Doubt(*one) for one in json.loads(doubts)]

    def last_leap(self) -> Leap | None:
        self._look()
        return self._last_leap

    def ahead_s(self) -> float:
        """How far ahead it may be; less than zero for behind."""
        self._look()
        return sum(doubt.seconds for doubt in self._doubts)

    def doubt(self) -> timedelta:
        """Keep things this much longer: they may look that much older than they are."""
        ahead_s = max(0, self.ahead_s())
        not_redated_s = sum(max(0, leap.seconds) for leap in self._unsaved if leap.corrects)
        return timedelta(seconds=ahead_s + not_redated_s)

    def reckoning(self) -> float:
        """The Unix time, if every leap that is in doubt was a mistake."""
        return (self._now().timestamp() if self._now else time.time()) - self.ahead_s()

    def suspect_s(self) -> float:
        """The latest leap that the owner should know of, or 0."""
        self._look()
        recent = (one.seconds for one in reversed(self._doubts) if one.held_s < REPORTED_FOR_S)
        return next((one for one in recent if not 0 < one < LONGEST_USUAL_ABSENCE_S), 0)

    def has_unsaved_leaps(self) -> bool:
        self._look()
        return bool(self._unsaved)

    def saving(self) -> Callable[[sqlite3.Connection], None]:
        """The work that stores it, and redates what was logged while it was wrong."""
        self._look()
        row = (self._seen_at, json.dumps([astuple(doubt) for doubt in self._doubts]))
        leaps = list(self._unsaved)

        def save(sqlite: sqlite3.Connection) -> None:
            if self._now:
                sqlite.execute("DELETE FROM clock")
                sqlite.execute("INSERT INTO clock VALUES (?, ?)", row)
                for leap in filter(self._unsaved.__contains__, leaps):
                    _redate(sqlite, leap)
                sqlite.commit()
                for leap in filter(self._unsaved.__contains__, leaps):
                    self._unsaved.remove(leap)

        return save

    def _look(self) -> None:
        if not self._now:
            return
        now, steady = self._now().timestamp(), steady_s(self._loop)
        passed_s, self._looked_at = steady - self._looked_at, steady
        expected = now if self._seen_at is None else self._seen_at + passed_s
        self._seen_at = now
        for doubt in self._doubts:
            doubt.held_s += passed_s
        self._doubts = [doubt for doubt in self._doubts if doubt.held_s < DOUBTED_FOR_S]
        if abs(now - expected) >= LEAST_LEAP_S:
            self._last_leap = self._weigh(now - expected, expected)
            self._unsaved.append(self._last_leap)

    def _weigh(self, seconds: float, leapt_from: float) -> Leap:
        left_s, wrong_for_s = seconds, 0.0
        while (
            abs(left_s) >= LEAST_LEAP_S and self._doubts and self._doubts[-1].seconds * left_s < 0
        ):
            doubt = self._doubts.pop()
            wrong_for_s = doubt.held_s
            if abs(doubt.seconds) > abs(left_s):
                if abs(rest_s := doubt.seconds + left_s) >= LEAST_LEAP_S:
                    self._doubts.append(_Doubt(rest_s, doubt.held_s))
                left_s = 0
            else:
                left_s += doubt.seconds
        if abs(left_s) >= LEAST_LEAP_S:
            self._doubts.append(_Doubt(left_s))
        # A clock that goes back past the last time that was sure has corrected nothing.
        if left_s == seconds or left_s <= -LEAST_LEAP_S:
            return Leap(seconds)
        return Leap(seconds, True, leapt_from - wrong_for_s - 60, leapt_from + 1)


def _redate(sqlite: sqlite3.Connection, leap: Leap) -> None:
    """Rows with a later date than the wrong one were there before it, and so were older ids."""
    moments = {
        "since": leap.wrong_since,
        "until": leap.wrong_until,
        "now": leap.wrong_since + leap.seconds,
    }
    as_text = {name: f"strftime('%Y-%m-%dT%H:%M:%f', :{name}, 'unixepoch')" for name in moments}
    for table, column in _STAMPED.items() if leap.corrects else ():
        update = _RESTAMP.format(table=table, at=column, **as_text)
        sqlite.execute(update, moments | {"by": round(leap.seconds)})
