"""Moving an appointment, leaving days out of a series, and parting one into its days."""

import uuid
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from fractions import Fraction
from itertools import islice

from roomtone_hub.language.patterns import Slots
from roomtone_hub.language.time_said import Day, Face, When, when_in
from roomtone_hub.schedule.agenda import rings_after
from roomtone_hub.schedule.appointment_store import Appointment
from roomtone_hub.schedule.time_meaning import STEADY_S, local_iso
from roomtone_hub.skills.shared.appointment_choice import rings_on


def skipping(series: Appointment, days: Sequence[date], now: datetime) -> Appointment:
    assert series.repeat
    skipped = {*series.repeat.skipped, *(day.isoformat() for day in days)}
    ahead = tuple(sorted(day for day in skipped if day >= now.date().isoformat()))
    series = replace(series, repeat=replace(series.repeat, skipped=ahead))
    if datetime.fromtimestamp(series.due, now.tzinfo).date().isoformat() not in ahead:
        return series
    return replace(series, due=next(rings_after(series, series.due, now)))


def skipping_once(
    series: Appointment, days: Sequence[date], now: datetime
) -> tuple[Appointment, list[date]]:
    """On those days, or else its next time. Return what is left, and the days that are skipped."""
    next_day = datetime.fromtimestamp(series.due, now.tzinfo).date()
    if not days and series.repeat and series.repeat.unit in STEADY_S:
        return replace(series, due=next(rings_after(series, series.due, now))), [next_day]
    days = [day for day in days if rings_on(series, day, now)] or [next_day]
    return skipping(series, days, now), days


def on_each_day(new: Appointment, when: When | None, now: datetime) -> list[Appointment]:
    """With no "every", "on Monday and Tuesday" is two appointments and no series."""
    if not (when and when.once and new.repeat):
        return [new]
    dues = islice(rings_after(new, now.timestamp(), now), len(new.repeat.weekdays))
    moments = [datetime.fromtimestamp(due, now.tzinfo) for due in dues]
    return [
        replace(new, id=uuid.uuid4().hex, due=one.timestamp(), on_clock=local_iso(one), repeat=None)
        for one in moments
    ]


def one_day_of(series: Appointment, slots: Slots, now: datetime) -> Day | None:
    """The day that a move is for, if the rest of the series is to stay."""
    named, to = when_in(slots) or When(), when_in(slots, "to") or When()
    if to.repeat or not series.repeat:
        return None
    if named.day or to.day:
        return named.day or to.day
    due = datetime.fromtimestamp(series.due, now.tzinfo)
    return Day((due.date() - now.date()).days) if to.seconds or "next" in dict(slots) else None


def moved_time(old: Appointment, slots: Slots, now: datetime) -> When | None:
    """Its day, its repeat and its half of the day stay, unless others are said."""
    said, to = dict(slots), when_in(slots, "to")
    due = datetime.fromtimestamp(old.due, now.tzinfo)
    if "shift" in said:
        due += timedelta(seconds=int(Fraction(said["shift"]) * int(said["way"])))
    elif not to:
        return None
    elif to.bare and not (old.on_clock or old.repeat):
        return When(seconds=round(old.due - old.set_at)).amended(to)
    day = one_day_of(old, slots, now) if old.repeat else Day((due.date() - now.date()).days)
    was = When(face=Face(due.hour, due.minute, True), day=day, repeat=None if day else old.repeat)
    new = was.amended(to) if to else was
    if new.face and not (new.half or new.part):
        # The nearer of the two: "11" moves noon to 11 AM, and "1" moves 11 AM to 1 PM.
        return replace(new, half="pm" if due.hour - new.face.hour % 12 > 6 else "am")
    return new
