"""Times and dates: here and elsewhere, now and on other days."""

import calendar
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta

from roomtone_hub.actions.skill import Outcome, Skill
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Reader
from roomtone_hub.language.time_reading import times
from roomtone_hub.language.time_said import Day, When, when_in
from roomtone_hub.schedule.time_meaning import NoTime, dates, moment, resolve
from roomtone_hub.schedule.time_wording import time_wording
from roomtone_hub.skills.clock.time_zones import Place, Places, city_of
from roomtone_hub.skills.shared.appointment_choice import days_asked
from roomtone_hub.understanding.plan import Completeness, Step

MOST_ZONES_SAID = 3
_OPEN_ENDED = ("until", "difference", "convert")

Said = Mapping[str, Any]


class Clock(Skill):
    id = "clock"

    def __init__(self, language: Language, now: Callable[[], datetime]) -> None:
        super().__init__(language)
        self._now, self._say = now, self.wording.say
        self._spoken, self._us = time_wording(language), self.wording.phrase("us")
        self._places = Places(self.wording.data["places"], language.ampersand)

    def readers(self) -> Mapping[str, Reader]:
        return {**times(self.language).readers(), "place": self._places.read}

    def interpret(self, step: Step, room: str) -> tuple[Step, Completeness]:
        is_open = step.slots or step.about in _OPEN_ENDED
        return step, Completeness.COULD_GO_ON if is_open else Completeness.CLOSED

    def foresee(self, step: Step, room: str) -> Outcome:
        said, now = dict(step.slots), self._now()
        when, place = when_in(step.slots), said.get("place")
        if "unknown" in said:
            return Outcome(self._say("unknown_place", place=said["unknown"]))
        answers: dict[str | None, Callable[[When | None, Said, datetime], str]] = {
            "date": self._date,
            "until": self._until,
            "is_it": self._is_it,
            "difference": self._difference,
            "zone": self._zone,
            "clocks_change": self._clocks_change,
        }
        try:
            if step.about in ("time", "convert", None):
                return Outcome(self._time(when, said, now))
            now = now.astimezone(place.zone) if place and step.about != "difference" else now
            if answer := answers.get(step.about):
                return Outcome(answer(when, said, now))
            return Outcome(self._calendar(str(step.about), said, now))
        except NoTime as error:
            return Outcome(self._say(error.why))

    def common_replies(self) -> Iterator[str]:
        yield self.foresee(Step("clock.query", about="date"), "").text

    def _time(self, when: When | None, said: Said, now: datetime) -> str:
        """Now or at a given time, which may itself be another place's."""
        origin: Place | None = said.get("origin")
        place: Place | None = said.get("place")
        start = then = now.astimezone(origin.zone) if origin else now
        if when and when.is_exact:
            then = moment(resolve(when, start))
        key = "time" if then is start else "time_then"
        if not place:
            return self._say(key, time=self._shown(then.astimezone(now.tzinfo), then))
        cities: dict[str, str] = {}
        for zone in place.zones:
            there = then.astimezone(ZoneInfo(zone))
            cities.setdefault(self._shown(there, then), city_of(zone))
        if len(cities) == 1:
            cities = dict.fromkeys(cities, place.name)
        parts = [self.wording.phrase("in", time=time, place=name) for time, name in cities.items()]
        return self._say(key, time=self.language.listed(parts[:MOST_ZONES_SAID]))

    def _shown(self, there: datetime, here: datetime) -> str:
        if there.date() == here.date():
            return self._spoken.time(there)
        return self.wording.phrase(
            "next_day" if there.date() > here.date() else "day_before",
            time=self._spoken.time(there),
        )

    def _date(self, when: When | None, said: Said, now: datetime) -> str:
        today, day = now.date(), self._day(when, now)
        if "was" in said and day > today and when and when.day and not when.day.year:
            day = self._day(when, now - _comes_round_in(when.day))
        near, in_full = self._spoken.near_day(day, today), self._spoken.full_date(day, today)
        if day == today:
            return self._say("date", date=in_full)
        key = ("near_" if near else "") + ("past_date" if day < today else "later_date")
        return self._say(key, day=near, date=in_full)

    def _day(self, when: When | None, now: datetime) -> date:
        if when and when.once:
            return days_asked(when, now)[0]
        if when and when.day:
            return next(dates(when.day, now.date()))
        return resolve(when, now).date() if when and when.seconds else now.date()

    def _until(self, when: When | None, said: Said, now: datetime) -> str:
        if "weekend" in said:
            when = When(day=Day(weekday=calendar.SATURDAY))
        if when and when.is_exact:
            left = resolve(when, now).timestamp() - now.timestamp()
            return self._say("until", time=self._spoken.roughly(left))
        if not when or not (when.day or when.once):
            raise NoTime("unsaid")
        days = (self._day(when, now) - now.date()).days
        key = "its_today" if not days else "until" if days > 0 else "since"
        return self._say(key, time=days and self.language.duration(abs(days) * 86400))

    def _is_it(self, when: When | None, said: Said, now: datetime) -> str:
        if when and when.is_exact:
            return self._time(None, {}, now)
        day = self._day(said.get("asked"), now)
        if "weekend" in said:
            is_so = day.weekday() >= calendar.SATURDAY
        elif when and when.day:
            is_so = day == next(dates(replace(when.day, which=None), day))
        else:
            return self._date(None, {}, now)
        answer = self._date(said.get("asked"), {}, now)
        return f"{self._say('yes' if is_so else 'no')} {answer}"

    def _difference(self, when: When | None, said: Said, now: datetime) -> str:
        if not (place := said.get("place")):
            return self._zone(None, {}, now)
        origin = said.get("origin")
        here = now.astimezone(origin.zone) if origin else now
        ahead_s = round((_offset(now.astimezone(place.zone)) - _offset(here)).total_seconds())
        return self._say(
            "same_time" if not ahead_s else "ahead" if ahead_s > 0 else "behind",
            place=place.name if len(place.zones) == 1 else city_of(place.zones[0]),
            other=self.wording.phrase("other", place=origin.name) if origin else self._us,
            time=ahead_s and self.language.duration(abs(ahead_s)),
        )

    def _zone(self, when: When | None, said: Said, now: datetime) -> str:
        ahead_s = round(_offset(now).total_seconds())
        key = "zone" if not ahead_s else "zone_ahead" if ahead_s > 0 else "zone_behind"
        time = ahead_s and self.language.duration(abs(ahead_s))
        return self._say(key, city=city_of(str(now.tzinfo)), time=time)

    def _clocks_change(self, when: When | None, said: Said, now: datetime) -> str:
        noon = now.replace(hour=12)
        for ahead in range(367):
            before, after = noon + timedelta(ahead - 1), noon + timedelta(ahead)
            way = "forward" if _offset(after) > _offset(before) else "back"
            if _offset(after) != _offset(before) and said.get("way", way) == way:
                return self._say(way, day=self._spoken.day(after.date(), now.date()))
        return self._say("no_change")

    def _calendar(self, about: str, said: Said, now: datetime) -> str:
        month = said.get("month", now.month)
        leap = next(year for year in range(now.year, now.year + 9) if calendar.isleap(year))
        return self._say(
            "not_leap" if about == "leap" and leap != now.year else about,
            time=self._spoken.time(now),
            date=self._spoken.full_date(now.date(), now.date()),
            month=self._spoken.month(month),
            days=calendar.monthrange(now.year + (month < now.month), month)[1],
            week=now.isocalendar().week,
            year=now.year,
            leap=leap,
        )


def _comes_round_in(day: Day) -> relativedelta:
    if day.month or day.holiday:
        return relativedelta(years=1)
    return relativedelta(months=1) if day.day else relativedelta(weeks=day.weekday is not None)


def _offset(moment: datetime) -> timedelta:
    return moment.utcoffset() or timedelta()
