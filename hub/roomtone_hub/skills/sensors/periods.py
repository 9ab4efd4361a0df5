"""Stretches of the past, such as last night, by the clock on the wall."""

from datetime import UTC, datetime, timedelta

# Hours after today's midnight
_PARTS = {
    "today": (0, 24),
    "this morning": (5, 12),
    "this afternoon": (12, 18),
    "this evening": (18, 24),
    "last night": (-2, 7),
    "yesterday": (-24, 0),
    "yesterday morning": (-19, -12),
    "yesterday afternoon": (-12, -6),
    "yesterday evening": (-6, 0),
}


def named_period(name: str, now: datetime) -> tuple[datetime, datetime]:
    """A name of `[lists.period]`, or a weekday's number, which means the last such day."""
    today = now.replace(hour=0, minute=0, second=0, microsecond=0, fold=0)
    if name in _PARTS:
        start, end = _PARTS[name]
        return today + timedelta(hours=start), today + timedelta(hours=end)
    if name.isdecimal():
        day = today - timedelta(days=(now.weekday() - int(name)) % 7 or 7)
        return day, day + timedelta(days=1)
    which, length = name.split()
    began = _start_of(length, today)
    return (
        (began, now) if which == "this" else (_start_of(length, began - timedelta(days=1)), began)
    )


def recent_period(seconds: float, now: datetime) -> tuple[datetime, datetime]:
    return now.astimezone(UTC) - timedelta(seconds=seconds), now


def _start_of(length: str, day: datetime) -> datetime:
    if length == "week":
        return day - timedelta(days=day.weekday())
    return day.replace(day=1) if length == "month" else day.replace(month=1, day=1)
