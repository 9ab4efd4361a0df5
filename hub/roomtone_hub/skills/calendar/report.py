"""Events in words."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from itertools import groupby

from roomtone_hub.language.language import Language, Wording
from roomtone_hub.language.time_said import Repeat
from roomtone_hub.schedule.time_wording import time_wording
from roomtone_hub.skills.calendar.calendars import Calendar
from roomtone_hub.skills.calendar.events import Event
from roomtone_hub.skills.calendar.times import Period

MOST_SAID = 10


class Report:
    """It is made for one reply, so that all of it has the same idea of today."""

    def __init__(self, language: Language, wording: Wording, now: datetime) -> None:
        self._listed, self._spoken = language.listed, time_wording(language)
        self._say, self._phrase, self._now = wording.say, wording.phrase, now

    def agenda(self, events: Sequence[Event], period: Period) -> str:
        if not events:
            return self._say("nothing", period=self.period(period))
        days = groupby(events[:MOST_SAID], lambda one: max(self._start(one).date(), period.days[0]))
        sentences = [
            self._say(
                "have",
                period=self._day(day) if period.moments else self._day(day, period.part),
                events=self._listed([self._on_its_day(one, day) for one in some]),
            )
            for day, some in days
        ]
        if len(events) > MOST_SAID:
            sentences.append(self._say("more", count=len(events) - MOST_SAID))
        return " ".join(sentences)

    def in_full(self, event: Event, with_end: bool = False) -> str:
        """Such as "Dentist at 3 PM tomorrow"."""
        return self._phrase("event", title=self.title(event), time=self.time(event, with_end))

    def series(self, first: Event, repeat: Repeat) -> str:
        return self._say("will_repeat", repeat=self._spoken.repeat(repeat, self._start(first)))

    def one_event(self, event: Event, about: str | None) -> str:
        """When it is, and what else was asked of it."""
        time = self.time(event, with_end=about == "length")
        sentences = [self._say("it_is", title=self.title(event), time=time)]
        days = (self._start(event).date() - self._now.date()).days
        if about == "where":
            sentences.append(self._say("place" if event.place else "no_place", place=event.place))
        elif about == "until" and days > 1:
            sentences.append(self._say("in_days", days=days))
        return " ".join(sentences)

    def title(self, event: Event) -> str:
        return event.title or self._phrase("untitled")

    def time(self, event: Event, with_end: bool = False) -> str:
        start, end, last = self._start(event), self._end(event), self._last_day(event)
        today, day = self._now.date(), self._day(start.date())
        if event.is_all_day:
            if last == start.date():
                return self._phrase("all_day", day=day)
            return self._phrase("days", first=self._date(start.date()), last=self._date(last))
        time = self._spoken.time(start)
        if not with_end or end == start:
            return self._phrase("at", time=time, day=day)
        until = self._spoken.time(end) if last == start.date() else self._spoken.moment(end, today)
        key = "from_to" if last == start.date() else "from_until"
        return self._phrase(key, time=time, end=until, day=day)

    def period(self, period: Period) -> str:
        first, last = period.days[0], period.days[-1]
        if len(period.moments) == 1:
            return self._phrase(
                "at", time=self._spoken.time(period.moments[0]), day=self._day(first)
            )
        if period.moments:
            return self._phrase("then")
        if len(period.days) <= 2:
            return self._listed([self._day(day, period.part) for day in period.days], "or")
        return self._phrase("days", first=self._date(first), last=self._date(last))

    def doubts(self, calendars: Sequence[Calendar], found_nothing: bool) -> Iterator[str]:
        """What the answer may have missed."""
        for one in calendars:
            if not one.copy:
                why = self._phrase(one.trouble.why if one.trouble else "not_yet")
                yield self._say("no_copy", name=one.name, why=why)
            elif one.is_stale():
                read_at = datetime.fromtimestamp(one.copy.read_at, self._now.tzinfo)
                moment = self._spoken.moment(read_at, self._now.date())
                yield self._say("stale", name=one.name, moment=moment)
            elif found_nothing and (count := one.copy.listing.left_out):
                yield self._say("left_out", name=one.name, count=count)

    def _on_its_day(self, event: Event, day: date) -> str:
        title, start, last = self.title(event), self._start(event), self._last_day(event)
        if last > day and (event.is_all_day or start.date() < day):
            return self._phrase("until_day", title=title, last=self._date(last))
        if event.is_all_day:
            return self._phrase("whole_day", title=title)
        if start.date() < day:
            return self._phrase("until_time", title=title, time=self._spoken.time(self._end(event)))
        return self._phrase("timed", title=title, time=self._spoken.time(start))

    def _day(self, day: date, part: str | None = None) -> str:
        today = self._now.date()
        if not part:
            return self._spoken.day(day, today)
        key = f"this_{part}" if day == today else part
        return self._phrase(key, day=self._spoken.day(day, today))

    def _date(self, day: date) -> str:
        today = self._now.date()
        return self._spoken.near_day(day, today) or self._spoken.full_date(day, today)

    def _start(self, event: Event) -> datetime:
        return datetime.fromtimestamp(event.start, self._now.tzinfo)

    def _end(self, event: Event) -> datetime:
        return datetime.fromtimestamp(event.end, self._now.tzinfo)

    def _last_day(self, event: Event) -> date:
        return max(self._start(event), self._end(event) - timedelta(seconds=1)).date()
