"""Say times, days and repeats."""

import math
from datetime import date, datetime
from functools import cache

from roomtone_hub.language.language import Language
from roomtone_hub.language.time_said import Repeat
from roomtone_hub.schedule.time_meaning import STEADY_S


class TimeWording:
    def __init__(self, language: Language) -> None:
        self._language = language
        wording = language.wording_of(__file__)
        self._data, self._phrase = wording.data, wording.phrase

    def time(self, moment: datetime) -> str:
        return self._phrase(
            "time" if moment.minute else "hour",
            hour=moment.hour % 12 or 12,
            hour_of_24=moment.hour,
            minute=moment.minute,
            half=self._data["halves"][moment.hour >= 12],
        )

    def weekday(self, day: date) -> str:
        return str(self._data["weekdays"][day.weekday()])

    def month(self, number: int) -> str:
        return str(self._data["months"][number - 1])

    def full_date(self, day: date, today: date) -> str:
        """In full, with its year if that is far off."""
        is_far = day.year != today.year and abs((day - today).days) > 60
        return self._phrase(
            "date_and_year" if is_far else "date",
            weekday=self._data["weekdays"][day.weekday()],
            month=self.month(day.month),
            day=self._ordinal(day.day),
            year=day.year,
        )

    def near_day(self, day: date, today: date) -> str | None:
        near: str | None = self._data["near_days"].get(str((day - today).days))
        return near

    def day(self, day: date, today: date) -> str:
        """Such as "tomorrow" or "on Tuesday, March 16th"."""
        return self.near_day(day, today) or self._phrase("on_day", day=self.full_date(day, today))

    def moment(self, moment: datetime, today: date) -> str:
        return self._phrase("moment", time=self.time(moment), day=self.day(moment.date(), today))

    def repeating(self, repeat: Repeat, first: datetime) -> str:
        key = "steady" if repeat.unit in STEADY_S else "repeating"
        return self._phrase(key, time=self.time(first), repeat=self.repeat(repeat, first))

    def repeat(self, repeat: Repeat, first: datetime) -> str:
        phrase = self._phrase
        every = phrase(f"every_{repeat.unit}", count=repeat.every)
        weekdays = repeat.weekdays or (first.weekday(),)
        days = self._language.listed([self._data["weekdays"][day] for day in weekdays])
        day = self._ordinal(repeat.day or first.day)
        if repeat.unit == "week":
            group = self._data["day_groups"].get("".join(map(str, weekdays)))
            return phrase("every_weekday", count=repeat.every, days=group or days)
        if repeat.nth:
            nth = self._data["nths"][repeat.nth - (repeat.nth > 0)]
            return phrase("nth_of_month", nth=nth, days=days, every=every)
        if repeat.unit == "month":
            key = "last_of_month" if repeat.day < 0 else "day_of_month"
            return phrase(key, day=day, every=every)
        if repeat.unit == "year":
            return phrase("day_of_year", every=every, month=self.month(first.month), day=day)
        return every

    def starting(self, repeat: str, day: date, today: date) -> str:
        return self._phrase("starting", repeat=repeat, day=self.day(day, today))

    def roughly(self, seconds: float) -> str:
        """Past a few minutes the seconds are only noise."""
        rounded = round(seconds / 60) * 60 if seconds > 5 * 60 else math.ceil(seconds - 0.01)
        return self._language.duration(max(1, rounded))

    def _ordinal(self, number: int) -> str:
        return f"{number}{self._data['ordinals'].get(str(number), self._data['ordinal'])}"


@cache
def time_wording(language: Language) -> TimeWording:
    return TimeWording(language)
