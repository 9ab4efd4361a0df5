"""One step's view of the calendars: which of them it may use, and which events it means."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from roomtone_hub.actions.skill import Outcome
from roomtone_hub.language.language import Language, Wording
from roomtone_hub.language.patterns import Slot
from roomtone_hub.language.time_said import When, when_in
from roomtone_hub.schedule.time_meaning import NoTime
from roomtone_hub.skills.calendar.calendars import Calendar
from roomtone_hub.skills.calendar.events import Event
from roomtone_hub.skills.calendar.finding import Entry, Finder
from roomtone_hub.skills.calendar.report import Report
from roomtone_hub.skills.calendar.times import Period, period_in, times_of_day
from roomtone_hub.skills.shared.ownership import is_called, owned_by
from roomtone_hub.understanding.plan import Step

COMING_DAYS = 7  # "my three o'clock" is no further off


class Incomplete(Exception):
    """The step cannot go on. The outcome says why, or asks for what it lacks."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


@dataclass
class Request:
    """Its methods raise `Incomplete`."""

    step: Step
    now: datetime
    language: Language
    wording: Wording
    finder: Finder

    def __post_init__(self) -> None:
        self.said = dict(self.step.slots)
        self.report = Report(self.language, self.wording, self.now)

    def calendars(self) -> list[Calendar]:
        """The household's and the asker's own, or those of them that were named."""
        whose = self.said.get("whose")
        named = [one for one in self.finder.calendars if not whose or is_called(one, whose)]
        if not (calendars := owned_by(named, self.step.person)):
            raise self.refusal("not_yours")
        if not any(one.copy for one in calendars):
            raise Incomplete(Outcome(" ".join(self.report.doubts(calendars, True)), failed=True))
        return calendars

    def period(self) -> Period:
        """The one that was said, or else today or the coming week."""
        days = Slot("days", COMING_DAYS if self.step.about == "coming" else 1)
        period = self._period_said() or period_in((days,), self.now)
        assert period
        return period

    def entries(self, calendars: Sequence[Calendar]) -> Iterator[Entry]:
        """Those that fit the words and the time, or with no day, that are still to end."""
        now, when = self.now, when_in(self.step.slots) or When()
        has_no_day = when.face and not (when.day or when.part or when.repeat)
        period = None if has_no_day else self._period_said()
        stamp, starts = now.timestamp(), times_of_day(when, now)
        is_next = self.step.about == "next" or "next" in self.said
        first = stamp if is_next else -math.inf
        last = stamp + COMING_DAYS * 86400 if has_no_day else math.inf

        def fits(event: Event) -> bool:
            is_then = (
                period.has(event) if period else first <= event.start < last and event.end > stamp
            )
            return is_then and (
                not starts or datetime.fromtimestamp(event.start, now.tzinfo).time() in starts
            )

        found = self.finder.find(self.step.name or "", calendars, fits)
        return islice(found, 1 if is_next else None)

    def refusal(self, key: str, *more: str) -> Incomplete:
        return Incomplete(Outcome(" ".join([self.wording.say(key), *more]), failed=True))

    def question(self, key: str, asks_for: str, **values: str) -> Incomplete:
        return Incomplete(Outcome(self.wording.say(key, **values), asks_for))

    def _period_said(self) -> Period | None:
        try:
            period = period_in(self.step.slots, self.now)
        except NoTime as error:
            raise self.refusal(error.why) from None
        for first, last in (one.copy.window for one in self.calendars() if one.copy):
            if period and not first <= period.days[0] <= period.days[-1] < last:
                raise self.refusal("too_far")
        return period
