"""Questions about the calendars, and changes, which are read back before they are written."""

import asyncio
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Literal, get_args

from pydantic import BaseModel, Field

from roomtone_hub.actions.permission import ActionKind, allows
from roomtone_hub.actions.skill import RUN, Outcome, Skill, SkillError
from roomtone_hub.home.asker import Asker
from roomtone_hub.language.free_text import answer_reader
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Reader, Slot, Slots
from roomtone_hub.language.time_reading import times
from roomtone_hub.language.time_said import Day, When
from roomtone_hub.language.wording import is_unsaid
from roomtone_hub.schedule.time_meaning import local_iso
from roomtone_hub.skills.calendar.calendars import Calendar
from roomtone_hub.skills.calendar.changes import AGREEMENT, Change, propose, verb_of
from roomtone_hub.skills.calendar.events import (
    MOVE,
    CalendarError,
)
from roomtone_hub.skills.calendar.finding import Finder
from roomtone_hub.skills.calendar.questions import answer
from roomtone_hub.skills.calendar.request import Incomplete, Request
from roomtone_hub.skills.shared.appointments import AT, Appointments
from roomtone_hub.skills.shared.online import ANSWER_WITHIN_S
from roomtone_hub.skills.shared.ownership import owned_by
from roomtone_hub.understanding.pipeline import asking
from roomtone_hub.understanding.plan import Completeness, Step, is_query

QUERY = "calendar.query"

Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_DAYS = {
    "today": Day(0),
    "tomorrow": Day(1),
    "this week": Day(0, whole_week=True),
    "next week": Day(7, whole_week=True),
} | {name: Day(weekday=number) for number, name in enumerate(get_args(Weekday))}


class CalendarQuestion(BaseModel):
    day: Literal["today", "tomorrow", "this week", "next week", Weekday] | None = None
    event: Annotated[str | None, Field(max_length=100, description="Words of its title")] = None


class Calendars(Skill):
    id = "calendar"
    schema = CalendarQuestion
    fetched = True
    joins_conversation = False  # anybody can send an invitation, so no LLM reads a title

    def __init__(
        self,
        language: Language,
        calendars: Sequence[Calendar],
        now: Callable[[], datetime],
        reminders: Appointments,
        weather: Skill,
    ) -> None:
        super().__init__(language)
        self._now = now
        self._reminders, self._weather = reminders, weather
        self._finder = Finder(language, self.wording, calendars)
        self._read_back: dict[str, tuple[Slots, Change]] = {}  # by place
        self.is_private = any(one.person for one in calendars)
        if not calendars:
            self.off, self.description = self.wording.say("not_set_up"), ""

    def readers(self) -> Mapping[str, Reader]:
        free = {"answer": answer_reader(self.language)}
        return {**times(self.language).readers(), **self._finder.readers(), **free}

    def interpret(self, step: Step, room: str) -> tuple[Step, Completeness]:
        said = dict(step.slots)
        words = " ".join(said[key] for key in ("title", "event", "more") if key in said)
        step = replace(step, name=words or None)
        if self.off or is_query(step.intent) or not allows(asking(), ActionKind.CALENDAR):
            return step, Completeness.COULD_GO_ON
        if said.keys() & {"agreed", "declined"}:
            return step, Completeness.CLOSED
        outcome, change = propose(self._request(replace(step, asker=asking())))
        if change and change.new:
            start = datetime.fromtimestamp(change.new.start, self._now().tzinfo)
            step = replace(step, at=local_iso(start))
        return replace(step, missing=outcome.asks_for), Completeness.COULD_GO_ON

    def combine(self, earlier: Step, more: Slots, room: str) -> Slots:
        time = "to" if verb_of(earlier) == MOVE else "when"
        return earlier.slots + tuple(Slot(time, it.value) if it.name == AT else it for it in more)

    def action_kind(self, step: Step) -> ActionKind:
        only_asks = is_query(step.intent) or step.intent == RUN
        return ActionKind.CALENDAR if only_asks else ActionKind.SCHEDULE

    def is_personal(self, step: Step) -> bool:
        return self.is_private and not dict(step.slots).keys() & {"agreed", "declined"}

    def can_be_corrected(self, step: Step) -> bool:
        return "agreed" not in dict(step.slots)

    def common_replies(self) -> Iterator[str]:
        """A reason that has waited for its service must not wait for synthesis too."""
        return (self.wording.say("unsure", name=one.name) for one in self._finder.calendars)

    def foresee(self, step: Step, room: str) -> Outcome:
        if self.off or step.intent == RUN:
            return super().foresee(step, room)
        if is_query(step.intent):
            return self._answer(step)
        if "declined" in dict(step.slots):
            return Outcome(self.wording.say("left_alone"))
        if self._agreed_change(step, room):
            return Outcome(self.wording.say(f"done_{verb_of(step)}"))
        return propose(self._request(step))[0]

    async def carry_out(self, step: Step, room: str) -> Outcome:
        if self.off:
            return self.foresee(step, room)
        if change := self._agreed_change(step, room):
            done = self.foresee(step, room)
            del self._read_back[step.place(room)]
            return await self._write(change) or done
        self._read_back.pop(step.place(room), None)
        forecast, _ = await asyncio.gather(self._forecast(step), self._first_readings(step))
        if step.intent == RUN:
            return await super().carry_out(step, room)
        outcome = self.foresee(step, room)
        if outcome.asks_for == AGREEMENT:
            outcome, change = propose(self._request(step))
            if change:
                self._read_back[step.place(room)] = _asked(step), change
        return replace(outcome, text=f"{outcome.text} {forecast}") if forecast else outcome

    def run(self, arguments: CalendarQuestion, asker: Asker) -> str:
        when = [Slot("when", When(day=_DAYS[arguments.day]))] if arguments.day else []
        about = "when" if arguments.event else None
        step = Step(QUERY, name=arguments.event, about=about, slots=tuple(when), asker=asker)
        return self._answer(step).text

    def _request(self, step: Step) -> Request:
        return Request(step, self._now(), self.language, self.wording, self._finder)

    def _answer(self, step: Step) -> Outcome:
        request = self._request(step)
        try:
            sentences = answer(request)
        except Incomplete as incomplete:
            return incomplete.outcome
        if step.about in ("day", "briefing") and "whose" not in request.said:
            sentences.append(self._reminders.on_days(request.period().days, step))
        return Outcome(" ".join(one for one in sentences if one and not is_unsaid(one)))

    async def _forecast(self, step: Step) -> str:
        if step.about != "briefing" or self._weather.off:
            return ""
        try:
            first, *others = self._request(step).period().days
            if others or (ahead := (first - self._now().date()).days) < 0:
                return ""
            async with asyncio.timeout(ANSWER_WITHIN_S):
                day = {"day": "today", "days_later": ahead}
                text = await self._weather.call(day, step.asker or Asker())
        except Incomplete:
            return ""
        except (SkillError, TimeoutError):
            return self.wording.say("no_weather")
        return "" if is_unsaid(text) else text

    async def _first_readings(self, step: Step) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(ANSWER_WITHIN_S):
                for one in owned_by(self._finder.calendars, step.person):
                    if not one.copy:
                        await one.has_tried.wait()

    def _agreed_change(self, step: Step, room: str) -> Change | None:
        """A yes is to what was read back, whatever the words would mean by now."""
        asked, change = self._read_back.get(step.place(room), ((), None))
        return change if "agreed" in dict(step.slots) and asked == _asked(step) else None

    async def _write(self, change: Change) -> Outcome | None:
        """What to say, if it failed."""
        try:
            await change.calendar.write(change.old, change.new)
        except CalendarError as error:
            key = error.why if error.why in ("changed", "unsure") else "not_written"
            why = self.wording.phrase(error.why) if key == "not_written" else ""
            return Outcome(self.wording.say(key, name=change.calendar.name, why=why), failed=True)
        return None


def _asked(step: Step) -> Slots:
    return tuple(slot for slot in step.slots if slot.name != "agreed")
