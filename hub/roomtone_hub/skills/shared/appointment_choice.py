"""Whether an appointment is the one that someone means by "my seven o'clock" or "the cake one"."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime, time, timedelta
from typing import Any

from roomtone_hub.language.language import Language
from roomtone_hub.language.time_said import Day, When
from roomtone_hub.schedule.agenda import rings_after
from roomtone_hub.schedule.appointment_store import Appointment
from roomtone_hub.schedule.time_meaning import NIGHT_ENDS, NoTime, dates

MOST_DAYS = 366
HOURS = {
    "am": range(12),
    "pm": range(12, 24),
    "morning": range(12),
    "afternoon": range(12, 18),
    "evening": range(17, 24),
    "night": [*range(17, 24), *range(5)],
}


def day_asked(when: When, today: date) -> date | None:
    try:
        return next(dates(when.day, today)) if when.day else None
    except NoTime:
        return None


def days_asked(when: When | None, now: datetime) -> list[date]:
    """The one day that was named, or each of several."""
    today = now.date()
    if when and when.once and when.repeat:
        return sorted(today + timedelta((n - today.weekday()) % 7) for n in when.repeat.weekdays)
    if not (when and when.day and (day := day_asked(when, today))):
        return []
    if when.day.whole_week:
        return [day + timedelta(n - day.weekday()) for n in range(7)]
    if not when.day.until:
        return [day]
    # "Until Monday" ends the day before. "For two days" counts from the morning to come.
    is_early = now.hour < NIGHT_ENDS
    last = (day - today).days - is_early if when.day.counted else (day - today).days - 1
    return [today + timedelta(n) for n in range(min(last + 1, MOST_DAYS))]


def days_meant(appointment: Appointment, when: When | None, now: datetime) -> list[date]:
    """Said on a Monday, "Monday" is next week's for one that has no ring left today."""
    days, today = days_asked(when, now), now.date()
    day = when and when.day
    is_a_weekday = day and day.weekday is not None and day == Day(weekday=day.weekday)
    if not (is_a_weekday or (when and when.once)) or rings_on(appointment, today, now):
        return days
    return sorted(one + timedelta(7) if one == today else one for one in days)


def rings_on(appointment: Appointment, day: date, now: datetime) -> bool:
    start = datetime.combine(day, time(), now.tzinfo).timestamp()
    ring = next(rings_after(appointment, start - 1, now), None)
    return ring is not None and datetime.fromtimestamp(ring, now.tzinfo).date() == day


def is_a_clear_pair(soonest_first: Sequence[Appointment], now: datetime) -> bool:
    """There are two, and the sooner one is also the earlier by the clock."""
    clocks = [datetime.fromtimestamp(one.due, now.tzinfo).time() for one in soonest_first]
    return len(clocks) == 2 and clocks[0] <= clocks[1]


def fits(
    appointment: Appointment,
    said: Mapping[str, Any],
    when: When | None,
    room: str,
    now: datetime,
    language: Language,
) -> bool:
    wanted = set(language.stems(said.get("name") or said.get("words") or ""))
    return (
        appointment.room in said.get("room", [appointment.room])
        and (appointment.room == room or "here" not in said)
        and wanted.issubset(language.stems(f"{appointment.words or ''} {appointment.room}"))
        and (when is None or _is_then(appointment, when, now))
    )


def _is_then(appointment: Appointment, when: When, now: datetime) -> bool:
    due, repeat = datetime.fromtimestamp(appointment.due, now.tzinfo), appointment.repeat
    if when.seconds and round(appointment.due - appointment.set_at) != when.seconds:
        return False
    if when.repeat and not when.once and not (repeat and repeat.weekdays == when.repeat.weekdays):
        return False
    if face := when.face:
        apart = 60 * (face.hour - due.hour) + face.minute - due.minute
        if apart % (60 * (24 if face.on_24 else 12)):
            return False
    if (half := when.half or when.part) and due.hour not in HOURS[half]:
        return False
    if not (when.day or when.once):
        return True
    return any(rings_on(appointment, day, now) for day in days_meant(appointment, when, now))
