"""A time as it was said, before the calendar is consulted: "seven", "next Tuesday", "weekdays"."""

import calendar
from collections import Counter
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from functools import reduce
from typing import Any

from roomtone_hub.language.patterns import Slots

SEVERAL = "several"  # a slot that holds others, as one word may give a day and a part of it

_MAY_RECUR = {"weekday", "weekdays", "not_on", "not_group"}
_REPEATING = {"repeats", "weekdays", "group", "first_day", "unit", "daily_part", "half_hour"}
_DAYS_IN = {"day": 1, "week": 7, "fortnight": 14}
_MONTHS_IN = {"month": 1, "year": 12}


@dataclass(frozen=True)
class Repeat:
    unit: str  # minute, hour, day, week, month or year
    every: int = 1
    weekdays: tuple[int, ...] = ()  # Monday is 0
    day: int = 0  # of the month; -1 is its last
    nth: int = 0  # such weekday of the month; -1 is its last
    skipped: tuple[str, ...] = ()  # ISO dates on which it is not to happen


@dataclass(frozen=True)
class Face:
    """What a clock shows. A quarter to five is 5 and -15, as "PM" is said of the five."""

    hour: int
    minute: int = 0
    on_24: bool = False  # it needs no AM or PM


@dataclass(frozen=True)
class Day:
    ahead: int | None = None  # days from today
    months_ahead: int = 0
    counted: bool = False  # "in two days", which is at this time of day unless another is said
    whole_week: bool = False  # "next week", which to a question is any day of it
    until: bool = False  # every day from now to then
    weekday: int | None = None
    which: str | None = None  # "next", "last", "next_week" or "week_later"
    day: int | None = None
    month: int | None = None
    year: int | None = None
    holiday: str | None = None  # as the data file writes it


@dataclass(frozen=True)
class When:
    seconds: int | None = None  # from now
    face: Face | None = None
    half: str | None = None  # "am" or "pm"
    part: str | None = None  # of the day, such as "morning"
    day: Day | None = None
    repeat: Repeat | None = None
    once: bool | None = None  # the repeat only lists days, as "on Monday and Tuesday" does
    shifts: bool | None = None  # "ten minutes later", which counts from the time that it amends
    bare: int | None = None  # a number alone, which takes its meaning from the time it amends

    @property
    def is_exact(self) -> bool:
        return bool(self.seconds or self.face)

    @property
    def is_on_later_days(self) -> bool:
        """Then "the next six o'clock" does not tell morning from evening."""
        return bool(self.repeat or (self.day and self.day != Day(0)))

    def clashes_with(self, other: "When") -> bool:
        return bool(self._said().keys() & other._said().keys()) or bool(
            (self.seconds and (other.face or other.day))
            or (other.seconds and (self.face or self.day))
        )

    def amended(self, later: "When") -> "When":
        """What is said later wins, and the rest stays."""
        if later.bare and self.seconds:
            return replace(self, seconds=in_same_unit(later.bare, self.seconds))
        if later.bare:
            hour = When(face=Face(later.bare, on_24=later.bare > 12))
            return self.amended(hour) if later.bare <= 24 else When()
        if later.seconds and later.shifts and self.seconds:
            return replace(self, seconds=self.seconds + later.seconds)
        if later.seconds and later.shifts and self.face:
            minute = self.face.minute + later.seconds // 60
            return replace(self, face=replace(self.face, minute=minute))
        if later.seconds:
            return later
        kept = replace(self, seconds=None) if later.face or later.day else self
        if later.half or (later.part and self.face and not later.face):
            face = kept.face and Face(kept.face.hour % 12 or 12, kept.face.minute)
            kept = replace(kept, face=face, half=None, part=None)
        if later.repeat and not later.day:
            kept = replace(kept, day=None)
        if later.repeat or (later.day and self.repeat and self.repeat.weekdays):
            kept = replace(kept, repeat=None, once=None)
        return replace(kept, **later._said())

    def _said(self) -> dict[str, Any]:
        values = {one.name: getattr(self, one.name) for one in fields(self)}
        return {name: value for name, value in values.items() if value is not None}


def in_same_unit(count: int, seconds: int) -> int:
    """The seconds that "make it 15" asks for, said of that length."""
    if seconds % 3600 == 0 and count < 10:  # after "an hour", fifty is minutes
        return count * 3600
    return count if seconds % 60 else count * 60


def when_in(slots: Slots, name: str = "when") -> When | None:
    """All that a sentence and its follow-ups said of the time."""
    said = [one.value for one in slots if one.name == name and isinstance(one.value, When)]
    return reduce(When.amended, said) if said else None


def from_slots(slots: Slots) -> When | None:
    """None if the parts are no time, as with "25:70" or "at six at seven"."""
    slots = tuple(one for slot in slots for one in (slot.value if slot.name == SEVERAL else [slot]))
    counts = Counter(name for name, _ in slots)
    if any(count > 1 for name, count in counts.items() if name not in _MAY_RECUR):
        return None
    said = dict(slots)
    if said.get("half") == "noon":  # "elf Uhr mittags" is before it, and "ein Uhr mittags" after
        hour = said["digits"][0] if "digits" in said else said.get("hour")
        said["half"] = "am" if str(hour) in ("10", "11") else "pm"
    try:
        repeat = _repeat(said, slots)
        when = When(
            _seconds(said),
            _face(said),
            said.get("half"),
            said.get("part") or said.get("part_today") or said.get("daily_part"),
            _day(said, repeat),
            repeat,
            True if repeat and _only_lists_days(said) else None,
            True if "later" in said else None,
            said.get("bare"),
        )
    except ValueError:
        return None
    if when.day and "until" in said:
        when = replace(when, day=replace(when.day, until=True))
    if repeat and when.day and when.day.whole_week:
        return None  # "every day next week" has an end, and a series has none
    on_days = repeat and (repeat.weekdays or repeat.day)
    return None if when.seconds and (when.face or when.day or when.part or on_days) else when


def _only_lists_days(said: dict[str, Any]) -> bool:
    return "this_weekend" in said or not said.keys() & _REPEATING


def _seconds(said: dict[str, Any]) -> int | None:
    if "seconds" not in said:
        return None
    seconds = Fraction(said["seconds"])
    if seconds.denominator != 1 or not 0 < seconds < 10**9:
        raise ValueError
    return int(seconds)


def _face(said: dict[str, Any]) -> Face | None:
    kinds = said.keys() & {"digits", "hour", "named_hour"}
    if not kinds:
        return None
    offset = int(said.get("offset", 0)) + int(said.get("before_the_hour", 0))
    if "named_hour" in said:
        hour, minute, on_24 = int(said["named_hour"]), 0, True
    else:
        spoken = (int(said.get("hour", 0)), said.get("minute", 0), "on_24" in said)
        hour, minute, on_24 = said.get("digits", spoken)
    if len(kinds) > 1 or minute > 59 or hour * 60 + minute > 24 * 60:
        raise ValueError
    if (said.get("half"), hour > 12) == ("am", True) or (said.get("half"), hour) == ("pm", 0):
        raise ValueError
    return Face(hour, minute + offset, (on_24 and "half" not in said) or not 1 <= hour <= 12)


def _day(said: dict[str, Any], repeat: Repeat | None) -> Day | None:
    day = Day(
        weekday=None if repeat and repeat.weekdays else said.get("weekday"),
        which=said.get("which") or next(iter(said.keys() & {"next_week", "week_later"}), None),
        day=None if repeat and repeat.day else said.get("day"),
        month=said.get("month"),
        year=said.get("year"),
        holiday=said.get("holiday"),
    )
    if day.weekday is not None or day.day or day.holiday:
        if said.keys() & {"span", "next_span", "days_ahead"}:
            raise ValueError
        return day
    if span := said.get("span") or said.get("next_span"):
        count = said.get("count", 1) * (-1 if "ago" in said else 1)
        if "days_ahead" in said:
            raise ValueError
        ahead = (count * _DAYS_IN.get(span, 0), count * _MONTHS_IN.get(span, 0))
        return Day(*ahead, counted="span" in said, whole_week=said.get("next_span") == "week")
    if "this_week" in said:
        return Day(0, whole_week=True)
    if "days_ahead" in said or "part_today" in said:
        return Day(int(said.get("days_ahead", 0)))
    return None


def _repeat(said: dict[str, Any], slots: Slots) -> Repeat | None:
    if "half_hour" in said:
        return Repeat("minute", 30)
    if "this_weekend" in said:
        return Repeat("week", 1, (calendar.SATURDAY, calendar.SUNDAY))
    days = {value for name, value in slots if name in ("weekday", "weekdays")}
    is_weekly = len(days) > 1 or said.keys() & {"repeats", "weekdays", "group", "first_day"}
    unit = said.get("unit") or ("week" if is_weekly else "day" if "daily_part" in said else None)
    if not unit:
        return None
    every = int(said.get("every", 1))
    days |= set(map(int, said.get("group", "")))
    if "first_day" in said:
        first = said["first_day"]
        days |= {(first + step) % 7 for step in range((said["last_day"] - first) % 7 + 1)}
    left_out = {int(day) for name, value in slots if name.startswith("not_") for day in str(value)}
    if unit == "month" and int(said.get("nth", 1)) <= 4 and bool(days) == ("nth" in said):
        nth, day = int(said.get("nth", 0)), int(said.get("day", 0))
        return Repeat(unit, every, tuple(days), day, nth)
    if not days and not left_out and unit != "month":
        return Repeat(unit, every)
    days = (days or set(range(7))) - left_out
    if not days or (unit != "week" and (unit, every) != ("day", 1)):
        raise ValueError
    return Repeat("week", every, tuple(sorted(days)))
