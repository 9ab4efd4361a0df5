"""What the times in a sentence mean for a calendar, where a day is a stretch and not a moment."""

from bisect import bisect
from collections.abc import Mapping
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from operator import itemgetter
from typing import Any, NamedTuple

from dateutil.relativedelta import relativedelta, weekday

from roomtone_hub.language.patterns import Slots
from roomtone_hub.language.time_said import Face, Repeat, When, when_in
from roomtone_hub.schedule.time_meaning import NoTime, Purpose, dates, on_calendar_days, resolve
from roomtone_hub.skills.calendar.events import Event, unix_time
from roomtone_hub.skills.shared.appointment_choice import days_asked

USUAL_S = 3600  # how long an event is, unless that is said
DAY_STARTS = 6  # o'clock; no earlier hour is meant without its "AM"
PARTS = {"morning": (0, 12), "afternoon": (12, 18), "evening": (17, 24), "night": (17, 24)}
SATURDAY = 5
FREQUENCIES = {"day": "DAILY", "week": "WEEKLY", "month": "MONTHLY", "year": "YEARLY"}


class Period(NamedTuple):
    days: list[date]
    spans: list[tuple[float, float]]  # in order
    part: str | None = None
    moments: tuple[datetime, ...] = ()  # if a time was said: each that it could be

    def has(self, event: Event) -> bool:
        if event.start >= self.spans[-1][1] or event.end < self.spans[0][0]:
            return False
        first_open = bisect(self.spans, event.start, key=itemgetter(1))
        return event.overlaps(*self.spans[first_open])


def period_in(slots: Slots, now: datetime) -> Period | None:
    """None if no time was said. Raises `NoTime`."""
    said, when, zone = dict(slots), when_in(slots) or When(), now.tzinfo
    days = _days(said, when, now)
    if when.seconds:
        later = datetime.fromtimestamp(now.timestamp() + when.seconds, zone)
        return Period([later.date()], [(later.timestamp(), later.timestamp() + 1)], None, (later,))
    if not (days or when.face or when.part):
        return None
    days = days or [now.date()]
    if when.face:
        moments = tuple(one for day in days for one in _on(day, when, now))
        until = when_in(slots, "until")
        ends = [_end(one, until) if until else one.timestamp() + 1 for one in moments]
        spans = [(one.timestamp(), end) for one, end in zip(moments, ends, strict=True)]
        return Period(days, spans, None, moments)
    first, last = PARTS.get(when.part or "", (0, 24))
    spans = [(_at(day, first, now).timestamp(), _at(day, last, now).timestamp()) for day in days]
    return Period(days, spans, when.part)


def times_of_day(when: When, now: datetime) -> set[time]:
    """Those that the words could mean."""
    return {one.time() for one in _on(now.date(), when, now)} if when.face else set()


def new_event(title: str, slots: Slots, now: datetime) -> Event:
    """Raises `NoTime`."""
    said, when, until = dict(slots), _start_said(slots), when_in(slots, "until")
    if when.repeat:
        return _new_series(title, slots, when, now)
    if until and until.repeat:
        raise NoTime("series")
    if when.day and when.day.whole_week:
        raise NoTime("unsaid")
    if when.day and not when.face and ("all_day" in said or (until and until.day)):
        first = next(dates(when.day, now.date()))
        ends = dates(until.day, first) if until and until.day else iter([first])
        last = max(first, next(ends)) + timedelta(1)
        return Event(unix_time(first, now.tzinfo), unix_time(last, now.tzinfo), title, True)
    if not when.is_exact:
        raise NoTime("what_time" if when.day else "unsaid")
    return _timed(title, slots, resolve(when, now))


def repeat_in(slots: Slots, now: datetime) -> Repeat | None:
    """That of a new event."""
    return on_calendar_days(_start_said(slots), now, Purpose.ERRAND)


def moved(event: Event, slots: Slots, now: datetime) -> Event:
    """Its length stays, and so do its day and its time unless others are said. Raises `NoTime`."""
    said, zone = dict(slots), now.tzinfo
    to, old = (
        When().amended(when_in(slots, "to") or When()),
        datetime.fromtimestamp(event.start, zone),
    )
    if to.repeat:
        raise NoTime("series")
    if "shift" in said:
        start = old + timedelta(seconds=int(said["shift"]) * int(said.get("way", 1)))
    elif to.seconds:
        start = old + timedelta(seconds=to.seconds) if to.shifts else resolve(to, now)
    elif to.face or (to.day and not to.part):
        day = next(dates(to.day, now.date())) if to.day else old.date()
        if to.day and to.day.whole_week:
            day += timedelta(old.weekday() - day.weekday())
        same_time = datetime.combine(day, old.timetz())
        choices = _on(day, to, now) if to.face else [same_time]
        start = min(choices, key=lambda one: abs(one - same_time))
    else:
        raise NoTime("what_time" if to.part else "unsaid")
    if event.is_all_day and start.time() == time():
        end = (start + (datetime.fromtimestamp(event.end, zone) - old)).timestamp()
        new = event._replace(start=start.timestamp(), end=end)
    else:
        length = USUAL_S if event.is_all_day else event.end - event.start
        new = event._replace(
            start=start.timestamp(), end=start.timestamp() + length, is_all_day=False
        )
    if (new.end if new.is_all_day else new.start) <= now.timestamp():
        raise NoTime("past")
    return new


def _start_said(slots: Slots) -> When:
    """In "from 11 to 1 pm tomorrow", the end gives the start its day and its half of the day."""
    when, until = when_in(slots) or When(), when_in(slots, "until")
    if not (until and until.face):
        return when
    half = None
    if until.half and when.face and not (when.face.on_24 or when.part):
        crosses_twelve = when.face.hour % 12 > until.face.hour % 12
        half = "pm" if (until.half == "pm") != crosses_twelve else "am"
    return When(half=half, day=until.day, repeat=until.repeat, once=until.once).amended(when)


def _timed(title: str, slots: Slots, start: datetime) -> Event:
    until, length_s = when_in(slots, "until"), int(dict(slots).get("length", USUAL_S))
    end = _end(start, until) if until else start.timestamp() + length_s
    return Event(start.timestamp(), end, title)


def _new_series(title: str, slots: Slots, when: When, now: datetime) -> Event:
    """It has no last date, so one that is said must not be dropped."""
    until, repeat = when_in(slots, "until"), when.repeat
    assert repeat
    if when.once or repeat.unit not in FREQUENCIES or (until and (until.day or not until.face)):
        raise NoTime("series")
    if when.face:
        first = _timed(title, slots, resolve(when, now))
    elif "all_day" in dict(slots):
        day = resolve(replace(when, face=Face(23, 59, on_24=True)), now).date()
        start, end = (unix_time(day + timedelta(n), now.tzinfo) for n in (0, 1))
        first = Event(start, end, title, True)
    else:
        raise NoTime("what_time")
    return first._replace(repeats=True, rule=_rule(repeat_in(slots, now) or repeat))


def _rule(repeat: Repeat) -> str:
    """As RFC 5545 writes it."""
    parts = {
        "FREQ": FREQUENCIES[repeat.unit],
        "INTERVAL": repeat.every,
        "BYDAY": ",".join(f"{repeat.nth or ''}{weekday(day)}" for day in repeat.weekdays),
        "BYMONTHDAY": repeat.day,
    }
    return ";".join(f"{name}={value}" for name, value in parts.items() if value)


def _days(said: Mapping[str, Any], when: When, now: datetime) -> list[date]:
    today, day = now.date(), when.day
    is_weekend = bool(when.repeat and when.repeat.weekdays == (SATURDAY, SATURDAY + 1))
    if is_weekend or "next_weekend" in said:
        saturday = today + timedelta(SATURDAY - today.weekday() + 7 * ("next_weekend" in said))
        days = [saturday, saturday + timedelta(1)]
    elif "days" in said:
        days = [today + timedelta(n) for n in range(min(int(said["days"]), 366))]
    elif said.keys() & {"this_month", "month"} or (day and day.months_ahead and not day.counted):
        ahead = day.months_ahead if day else (said.get("month", today.month) - today.month) % 12
        first = today + relativedelta(day=1, months=ahead)
        days = [first + timedelta(n) for n in range((first + relativedelta(day=31)).day)]
    elif when.repeat and when.repeat.weekdays:
        days = sorted(today + timedelta((n - today.weekday()) % 7) for n in when.repeat.weekdays)
    elif not (days := days_asked(when, now)) and day:
        raise NoTime("no_such_day")
    return [one for one in days if one >= today] or days


def _at(day: date, hours: float, now: datetime) -> datetime:
    return datetime.combine(day, time(), now.tzinfo) + timedelta(hours=hours)


def _on(day: date, when: When, now: datetime) -> list[datetime]:
    """Each moment of the day that the time could be."""
    face, half = when.face, when.half or when.part
    assert face
    am = face.hour % 12
    if face.on_24:
        hours = [face.hour]
    elif half:
        hours = [am if half in ("am", "morning") else am + 12]
    else:
        hours = [hour for hour in (am, am + 12) if hour >= DAY_STARTS]
    return [_at(day, hour, now) + timedelta(minutes=face.minute) for hour in hours]


def _end(start: datetime, until: When) -> float:
    """The first such time after the start."""
    if not until.face:
        raise NoTime("what_time")
    first = next(dates(until.day, start.date())) if until.day and until.day.ahead is None else None
    days = [first or start.date(), start.date() + timedelta(1)]
    ends = [one for day in days for one in _on(day, until, start) if one > start]
    if not ends:
        raise NoTime("past")
    return ends[0].timestamp()
