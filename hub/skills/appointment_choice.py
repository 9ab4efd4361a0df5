"""Whether an appointment is the one that someone means by "my seven o'clock" or "the cake one"."""

from collections.abc import Mapping
from datetime import date, datetime, time, timedelta
from typing import Any

from hub.skills.agenda import rings_after
from hub.skills.time_meaning import NoTime, dates
from hub.skills.time_said import When
from hub.store.appointments import Appointment
from hub.understanding.words import split_words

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


def days_asked(when: When | None, today: date) -> list[date]:
    """The one day that was named, or each of a week's."""
    day = when and day_asked(when, today)
    if not (when and when.day and day):
        return []
    return [day + timedelta(n - day.weekday()) for n in range(7)] if when.day.whole_week else [day]


def fits(
    appointment: Appointment, said: Mapping[str, Any], when: When | None, room: str, now: datetime
) -> bool:
    return (
        appointment.room in said.get("room", [appointment.room])
        and (appointment.room == room or "here" not in said)
        and _has_words(appointment, said.get("name") or said.get("words") or "")
        and (when is None or _is_then(appointment, when, now))
    )


def _has_words(appointment: Appointment, wanted: str) -> bool:
    def stems(text: str) -> set[str]:
        return {word.removesuffix("s") for word in split_words(text)}

    return stems(wanted) <= stems(f"{appointment.words or ''} {appointment.room}")


def _is_then(appointment: Appointment, when: When, now: datetime) -> bool:
    due, repeat = datetime.fromtimestamp(appointment.due, now.tzinfo), appointment.repeat
    if when.seconds and round(appointment.due - appointment.set_at) != when.seconds:
        return False
    if when.repeat and not (repeat and repeat.weekdays == when.repeat.weekdays):
        return False
    if face := when.face:
        apart = 60 * (face.hour - due.hour) + face.minute - due.minute
        if apart % (60 * (24 if face.on_24 else 12)):
            return False
    if (half := when.half or when.part) and due.hour not in HOURS[half]:
        return False
    if not when.day:
        return True
    if not (days := days_asked(when, now.date())):
        return False
    start = datetime.combine(days[0], time(), now.tzinfo).timestamp()
    ring = next(rings_after(appointment, start - 1, now), None)
    return ring is not None and datetime.fromtimestamp(ring, now.tzinfo).date() <= days[-1]
