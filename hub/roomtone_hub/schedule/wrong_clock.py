"""Putting appointments right after a wrong clock.

What falls due only by a clock that is in doubt is done, as the clock may be right. But a hidden
copy is kept of how it was, and that takes its place again if the clock is corrected.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime, timedelta

from roomtone_hub.schedule.appointment_store import Appointment
from roomtone_hub.store.wall_clock import DAY_S, Leap

HIDDEN = "~"  # ends the id of a copy
TOMORROW_S = 2 * DAY_S  # a time that was set for no later than this named no date

RingsAfter = Callable[[Appointment, float, datetime], Iterator[float]]


def hidden(appointment: Appointment) -> Appointment:
    return replace(appointment, id=appointment.id + HIDDEN)


class Repair:
    """What one leap of the clock changes."""

    def __init__(self, leap: Leap, now: datetime, rings_after: RingsAfter) -> None:
        self._leap, self._now, self._rings_after = leap, now, rings_after

    def revived(self, copy: Appointment, live: Mapping[str, Appointment]) -> Appointment | None:
        was, now = replace(copy, id=copy.id.removesuffix(HIDDEN)), self._now.timestamp()
        if not was.repeat:
            return was if was.due > now else None
        if was.id not in live:
            return None
        return self._next(was) if self._leap.seconds < 0 else was

    def redated(self, one: Appointment) -> Appointment:
        """If it was set while the clock was wrong, it moves as the clock just has."""
        leap = self._leap
        is_ahead = one.set_at > self._now.timestamp() + 1
        if not (
            is_ahead if leap.seconds < 0 else leap.wrong_since <= one.set_at <= leap.wrong_until
        ):
            return one
        moved = replace(one, due=one.due + leap.seconds, set_at=one.set_at + leap.seconds)
        if not one.on_clock:
            return moved
        if _is_weekly(one):
            return self.following_the_clock(replace(one, set_at=moved.set_at))
        if one.repeat or one.due - one.set_at > TOMORROW_S:
            return one
        days = timedelta(days=round(leap.seconds / DAY_S))
        due = datetime.fromtimestamp(one.due, self._now.tzinfo) + days
        return replace(moved, due=due.timestamp(), on_clock=_shifted(one.on_clock, days))

    def following_the_clock(self, one: Appointment) -> Appointment:
        """A repeat begins whole rounds earlier, so that it has a turn in the days to come."""
        if not (one.repeat and one.on_clock and _is_weekly(one)):
            return one
        each_round = timedelta(weeks=one.repeat.every)
        ahead = datetime.fromisoformat(one.on_clock).replace(tzinfo=self._now.tzinfo) - self._now
        on_clock = _shifted(one.on_clock, -each_round * max(0, ahead // each_round + 1))
        return self._next(replace(one, on_clock=on_clock, due=self._now.timestamp()))

    def _next(self, one: Appointment) -> Appointment:
        return replace(one, due=next(self._rings_after(one, self._now.timestamp(), self._now)))


def _is_weekly(one: Appointment) -> bool:
    return bool(one.repeat and one.repeat.unit in ("day", "week"))


def _shifted(local: str, by: timedelta) -> str:
    return (datetime.fromisoformat(local) + by).isoformat()
