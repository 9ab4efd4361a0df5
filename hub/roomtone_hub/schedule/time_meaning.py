"""What a said time means on the calendar.

Days are counted on local times that have no zone, and moments are compared as Unix times, because
Python compares two times of one zone by their faces, which is wrong when the clocks change.
"""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, time, timedelta, tzinfo
from enum import Enum, auto
from itertools import count

from dateutil import rrule
from dateutil.easter import easter
from dateutil.relativedelta import relativedelta

from roomtone_hub.language.time_said import Day, Face, Repeat, When

USUAL_HOUR = {"morning": 9, "afternoon": 15, "evening": 18, "night": 21}
NIGHT_ENDS = 4  # o'clock; before it, the "tomorrow" of someone going to bed is today
SMALL_HOURS = range(1, 6)  # nobody plans an errand for them during the day
WAKING_HOURS = range(6, 21)
NAPS_END = 18
LONGEST_NAP_S = 3 * 3600
FAR_EVENING_S = 6 * 3600  # an alarm that is set earlier than this is for getting up
EITHER = "ask"  # in place of "am" or "pm"
DAY_MINUTES = 24 * 60
STEADY_S = {"minute": 60, "hour": 3600}  # repeats that count elapsed time

_FREQUENCY = {"day": rrule.DAILY, "week": rrule.WEEKLY, "month": rrule.MONTHLY}


class Purpose(Enum):
    """Decides between the two sevens of a day."""

    WAKING = auto()
    ALARM = auto()
    ERRAND = auto()
    COMMAND = auto()

    @property
    def rings_alarm(self) -> bool:
        return self in (Purpose.WAKING, Purpose.ALARM)


# On a later day, hours from the first are the morning's, and those below the second are not.
# Between the two a family is as likely to mean one as the other.
_MORNING_FROM = {
    Purpose.WAKING: (1, 1),
    Purpose.ALARM: (NIGHT_ENDS, NIGHT_ENDS),
    Purpose.ERRAND: (8, 6),
    Purpose.COMMAND: (7, 5),
}


class NoTime(Exception):
    """The words name no one moment. `why` is "unsaid", "half", "past" or "no_such_day"."""

    def __init__(self, why: str) -> None:
        self.why = why


def resolve(when: When, now: datetime, purpose: Purpose = Purpose.ERRAND) -> datetime:
    """The first such moment after now, as a clock would be asked to show it. Raises NoTime.

    A time that the clocks skip is left as it was said; `moment` moves it on.
    """
    repeat = when.repeat
    steady_s = repeat.every * STEADY_S.get(repeat.unit, 0) if repeat else 0
    if seconds := when.seconds or (steady_s if not (when.face or when.day or when.part) else 0):
        return datetime.fromtimestamp(now.timestamp() + seconds, now.tzinfo)
    faces = _faces(when, now, purpose)
    if repeat and repeat.unit == "month":
        faces = [minutes % DAY_MINUTES for minutes in faces]
    for day in _days(when, now, purpose):
        for minutes in faces:
            local = datetime.combine(day, time()) + timedelta(minutes=minutes)
            # In the hour that happens twice, the first has perhaps gone by.
            for fold in (0, 1):
                found = local.replace(tzinfo=now.tzinfo, fold=fold)
                if found.timestamp() > now.timestamp():
                    return found
    raise NoTime("past")


def leaning(when: When | None, half: str | None, from_hour: int = NIGHT_ENDS) -> When | None:
    """With the half of the day that suits what it is for, if only a guess would give one."""
    if not (when and when.face and when.is_on_later_days) or when.half or when.part:
        return when
    return replace(when, half=half) if when.face.hour in range(from_hour, 12) else when


def doubting(when: When | None, half: str | None, now: datetime) -> When | None:
    """Words that hint at a half of the day settle an open question, or cast doubt on a guess.

    They never overrule one: "at ten to book dinner" may well be in the morning.
    """
    if not (half and when and when.face) or when.half or when.part or when.face.on_24:
        return when
    try:
        guess = resolve(when, now)
    except NoTime:
        return leaning(when, half)
    is_plain = guess.date() == now.date() and not when.is_on_later_days
    if is_plain or half == ("am" if guess.hour < 12 else "pm") or guess.hour % 12 < NIGHT_ENDS:
        return when
    return replace(when, half=EITHER)


def on_calendar_days(when: When, now: datetime, purpose: Purpose) -> Repeat | None:
    """The repeat to keep: "every Friday night at one" is on Saturdays."""
    repeat = when.repeat
    if not repeat or repeat.unit != "week":
        return repeat
    later = _faces(when, now, purpose)[0] // DAY_MINUTES if when.face else 0
    return replace(repeat, weekdays=tuple(sorted((day + later) % 7 for day in repeat.weekdays)))


def moment(local: datetime) -> datetime:
    """As the clock will really show it: a skipped 1:30 is 2:30."""
    return datetime.fromtimestamp(local.timestamp(), local.tzinfo)


def local_iso(local: datetime) -> str:
    return local.replace(tzinfo=None).isoformat(timespec="seconds")


def dates(day: Day, today: date) -> Iterator[date]:
    """The dates that the words could mean, likeliest first. Raises NoTime."""
    if day.ahead is not None:
        yield today + relativedelta(days=day.ahead, months=day.months_ahead)
    elif day.holiday or day.day:
        found = [one for one in _on_calendar(day, today) if day.year or one >= today]
        if not found or day.weekday not in (None, found[0].weekday()):
            raise NoTime("no_such_day")
        yield from found
    else:
        assert day.weekday is not None
        ahead = (day.weekday - today.weekday()) % 7
        choices = {
            "next": [ahead or 7],
            "last": [ahead - 7],
            "next_week": [7 - today.weekday() + day.weekday],
            "week_later": [(ahead or 7) + 7],
        }
        yield from (today + timedelta(n) for n in choices.get(day.which or "", [ahead, ahead + 7]))


def occurrences(repeat: Repeat, first: datetime, after: float) -> Iterator[float]:
    """The Unix times of a repeat that come after one. Each local time comes once."""
    if size := repeat.every * STEADY_S.get(repeat.unit, 0):
        start = first.timestamp()
        gone_by = max(0, int((after - start + 0.001) // size) + 1)
        stamps: Iterator[float] = (start + n * size for n in count(gone_by))
    else:
        stamps = _stamps(_rule(repeat, first.replace(tzinfo=None)), first.tzinfo, after)
    return (
        stamp
        for stamp in stamps
        if datetime.fromtimestamp(stamp, first.tzinfo).date().isoformat() not in repeat.skipped
    )


def _stamps(rule: rrule.rrule, zone: tzinfo | None, after: float) -> Iterator[float]:
    earlier = datetime.fromtimestamp(after, zone).replace(tzinfo=None) - timedelta(days=1)
    stamps = (local.replace(tzinfo=zone).timestamp() for local in rule.xafter(earlier))
    return (stamp for stamp in stamps if stamp > after)


def _rule(repeat: Repeat, first: datetime) -> rrule.rrule:
    weekdays = [rrule.weekday(day, repeat.nth or None) for day in repeat.weekdays]
    if repeat.unit in ("day", "week") or weekdays:
        frequency = _FREQUENCY[repeat.unit]
        return rrule.rrule(frequency, first, repeat.every, byweekday=weekdays or None)  # type: ignore[arg-type]
    months = repeat.every * (12 if repeat.unit == "year" else 1)
    # The 31st is the last day of a shorter month.
    return rrule.rrule(
        rrule.MONTHLY, first, months, bymonthday=(repeat.day or first.day, -1), bysetpos=1
    )


def _on_calendar(day: Day, today: date) -> Iterator[date]:
    for year in [day.year] if day.year else range(today.year, today.year + 9):  # to a 29 February
        if day.holiday:
            yield _holiday(day.holiday, year)
            continue
        for month in [day.month] if day.month else range(1, 13):
            found = date(year, month, 1) + relativedelta(day=day.day)
            if found.day == day.day:
                yield found


def _holiday(written: str, year: int) -> date:
    first, *rest = written.split()
    numbers = [int(number) for number in rest]
    if first == "easter":
        return easter(year) + timedelta(numbers[0])
    if len(numbers) == 1:
        return date(year, int(first), numbers[0])
    return date(year, int(first), 1) + relativedelta(weekday=rrule.weekday(*numbers))


def _days(when: When, now: datetime, purpose: Purpose) -> Iterator[date]:
    today, repeat, day = now.date(), when.repeat, when.day
    if repeat and (repeat.weekdays or repeat.day):
        start = datetime.combine(next(dates(day, today)) if day else today, time())
        each = Repeat(repeat.unit, 1, repeat.weekdays, repeat.day, repeat.nth)
        yield from (one.date() for one in _rule(each, start).xafter(start, 3, inc=True))
    elif day:
        still_up = now.hour < NIGHT_ENDS and not day.counted
        if still_up and day == Day(0) and when.part == "night":
            yield today - timedelta(1)
        if still_up and day == Day(1) and purpose.rings_alarm and _is_morning(when):
            yield today
        yield from dates(day, today)
        if repeat:
            yield today + timedelta(1)
    else:
        # Yesterday's night may have some hours to run.
        yield from (today + timedelta(ahead) for ahead in (-1, 0, 1, 2))


def _is_morning(when: When) -> bool:
    hour = when.face.hour if when.face else 0
    return NIGHT_ENDS <= hour < 12 and when.half != "pm" and when.part in (None, "morning")


def _faces(when: When, now: datetime, purpose: Purpose) -> list[int]:
    """The minutes from a day's start that the words could mean, likeliest first."""
    face = when.face
    if face:
        return [60 * hour + face.minute for hour in _hours(face, when, now, purpose)]
    if when.part and not purpose.rings_alarm:
        return [60 * USUAL_HOUR[when.part]]
    if when.day and when.day.counted and not when.part:
        return [60 * now.hour + now.minute]
    raise NoTime("unsaid")


def _hours(face: Face, when: When, now: datetime, purpose: Purpose) -> list[int]:
    am, pm = face.hour % 12, face.hour % 12 + 12
    is_late = when.part == "night" or (when.part == "evening" and face.hour == 12)
    if is_late and am <= NIGHT_ENDS + 1 and when.half != "pm" and face.hour <= 12:
        return [am + 24]  # "tonight at one" is after midnight
    if face.on_24:
        return [face.hour]
    if when.half == EITHER:
        raise NoTime("half")
    if when.half or when.part:
        return [am if (when.half or when.part) in ("am", "morning") else pm]
    if when.is_on_later_days:
        surely, perhaps = _MORNING_FROM[purpose]
        if perhaps <= am < surely:
            raise NoTime("half")
        return [am if am >= surely else pm]
    # At bedtime a machine may be set for the night, but nobody wants reminding in it.
    is_far = (am - now.hour) % 24 > LONGEST_NAP_S / 3600
    if purpose is Purpose.ERRAND and am < SMALL_HOURS.stop and is_far and (am or not when.day):
        return [pm]
    if not purpose.rings_alarm and am in SMALL_HOURS and now.hour in WAKING_HOURS:
        return [pm]
    wait_s = 60 * (60 * (pm - now.hour) + face.minute - now.minute)
    is_nap = pm < NAPS_END and 0 < wait_s <= LONGEST_NAP_S
    if purpose is Purpose.WAKING and am and not is_nap and not when.day:
        return [am]
    if purpose is Purpose.ALARM and am in WAKING_HOURS and wait_s > FAR_EVENING_S and not when.day:
        return [am]
    return [am, pm]
