"""What alarms, reminders and delayed commands have in common: set, list, cancel and undo."""

import logging
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import partial
from typing import ClassVar, Literal

from roomtone_hub.actions.permission import ActionKind
from roomtone_hub.actions.skill import Outcome, Skill, Traits
from roomtone_hub.home.house import House
from roomtone_hub.home.speakers import Speakers
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Reader, Slot, Slots
from roomtone_hub.language.time_reading import times
from roomtone_hub.language.time_said import When, when_in
from roomtone_hub.schedule.agenda import Agenda, root_id
from roomtone_hub.schedule.appointment_store import Appointment, Kind
from roomtone_hub.schedule.time_meaning import (
    STEADY_S,
    NoTime,
    Purpose,
    local_iso,
    moment,
    on_calendar_days,
    resolve,
)
from roomtone_hub.schedule.time_wording import time_wording
from roomtone_hub.skills.shared.appointment_choice import (
    day_asked,
    days_asked,
    days_meant,
    fits,
    is_a_clear_pair,
    rings_on,
)
from roomtone_hub.skills.shared.appointment_times import AppointmentTimes
from roomtone_hub.skills.shared.earshot import Earshot
from roomtone_hub.skills.shared.people import People, PeopleReader, no_room_for
from roomtone_hub.skills.shared.readers import room_reader
from roomtone_hub.skills.shared.rescheduling import (
    moved_time,
    on_each_day,
    one_day_of,
    skipping,
    skipping_once,
)
from roomtone_hub.skills.shared.ringer import Ringer
from roomtone_hub.skills.shared.spared import spared_in, with_spared
from roomtone_hub.store.database import StoreError
from roomtone_hub.understanding.plan import Completeness, Step, is_query

log = logging.getLogger(__name__)

AT = "at"  # the slot that is asked for when the time is missing
MOST_OF_A_KIND = 200
MOST_SAID = 5
PICKS = {"when", "name", "words", "room", "here", "all", "next", "last"}


@dataclass(frozen=True)
class Decision:
    outcome: Outcome
    saved: Sequence[Appointment] = ()
    removed: Sequence[Appointment] = ()
    hushes: Sequence[str] = ()  # rooms


class Appointments(Skill, ABC):
    kind: ClassVar[Kind]
    rings: ClassVar[bool] = False
    belongs_to_room: ClassVar[bool] = False  # one room's "cancel them all" spares the others'

    def __init__(
        self,
        language: Language,
        house: House,
        now: Callable[[], datetime],
        agenda: Agenda,
        speakers: Speakers,
    ) -> None:
        super().__init__(language)
        own = self.wording.data
        self.say = partial(self.wording.say, thing=own["thing"], things=own["things"])
        self.house, self.now, self.agenda, self.speakers = house, now, agenda, speakers
        agenda.keeping[language.code, self.kind] = self.keep
        self.spoken, self.earshot = time_wording(language), Earshot(language, speakers)
        self.times = AppointmentTimes(language, self.wording, now)
        self.ringer = Ringer(agenda, speakers, self.earshot)
        self._last_set: dict[str, Sequence[Appointment]] = {}  # by the place that asked

    def label(self, appointment: Appointment, time: str) -> str:
        """Such as "a reminder at 5 PM today to call Tom"."""
        return self.wording.phrase("label", time=time, words=appointment.words)

    @abstractmethod
    async def keep(self, appointment: Appointment) -> None:
        """It is due, or overdue."""

    def confirmation(self, new: Appointment, room: str) -> str:
        return self.say("set", time=self.times.promise(new), words=new.words)

    def readers(self) -> Mapping[str, Reader]:
        language, house = self.language, self.house
        rooms, people = room_reader(language, house), PeopleReader(language, house)
        return {**times(language).readers(), "room": rooms, "people": people}

    def interpret(self, step: Step, room: str) -> tuple[Step, Completeness]:
        step = replace(step, slots=with_spared(step.slots))
        if not is_query(step.intent):
            step = replace(step, missing=self.foresee(step, room).asks_for)
        return step, Completeness.COULD_GO_ON

    def combine(self, earlier: Step, more: Slots, room: str) -> Slots:
        if earlier.intent == f"{self.id}.move" and earlier.missing == AT:
            more = tuple(Slot("to", slot.value) for slot in more)
        return earlier.slots + more

    def traits(self, step: Step) -> Traits:
        return super().traits(step)._replace(is_relative="shift" in dict(step.slots))

    def action_kind(self, step: Step) -> ActionKind:
        if is_query(step.intent) or step.intent == f"{self.id}.set":
            return super().action_kind(step)
        if "all" in dict(step.slots):
            return ActionKind.ERASE
        chosen = self.pick(step, (step.asker and step.asker.room) or "")
        is_own = chosen and all(one.person for one in chosen)
        return ActionKind.CONTROL if is_own else ActionKind.CANCEL

    def foresee(self, step: Step, room: str) -> Outcome:
        return self.decide(step, room).outcome

    async def carry_out(self, step: Step, room: str) -> Outcome:
        scheduler = self.agenda.scheduler
        async with scheduler.lock:
            await scheduler.follow_wall_clock()
            decision = self.decide(step, room)
            for ringing in decision.hushes:
                scheduler.hush(ringing)
            if not decision.saved and not decision.removed:
                return decision.outcome
            touched = {one.id for one in (*decision.saved, *decision.removed)}
            before = [one for one in self.agenda.appointments if one.id in touched]
            if not await self._write(decision.saved, decision.removed):
                return Outcome(self.say("not_saved"), failed=True)
            if decision.saved:
                self._last_set[step.place(room)] = decision.saved
        undo = partial(self._restore, before, decision.saved)
        called_off = "" if decision.saved else None
        if decision.saved and not before:
            label = self.named(decision.saved[0], room)
            called_off = self.say("cancelled", count=len(decision.saved), label=label)
        text = decision.outcome.text
        if self.rings and decision.saved:
            for where in dict.fromkeys(one.room for one in decision.saved):
                text = self.earshot.with_warning(text, where, self.agenda)
        return replace(decision.outcome, text=text, undo=undo, called_off=called_off)

    def decide(self, step: Step, room: str) -> Decision:
        """For a question, a move or a cancellation. Subclasses add their other intents."""
        chosen = self.pick(step, room)
        if is_query(step.intent):
            return Decision(Outcome(self._report(chosen, step, room)))
        if not all(self._fitting(step, spared, room) for spared in spared_in(step.slots)):
            return Decision(Outcome(self.say("no_such_spared")))  # the one to keep might go too
        if question := self.ask_which(chosen, step, room):
            return question
        if step.intent == f"{self.id}.move":
            return self._move(chosen[0], step, room)
        return self.cancel(chosen, step, room)

    def with_time(self, step: Step, when: When | None, purpose: Purpose = Purpose.ERRAND) -> Step:
        try:
            return replace(step, at=local_iso(moment(self._resolve(when, purpose))), missing=None)
        except NoTime:
            return replace(step, at=None, missing=AT)

    def draft(
        self,
        when: When | None,
        room: str,
        words: str | None,
        purpose: Purpose = Purpose.ERRAND,
        person: str | None = None,
    ) -> Appointment | Decision:
        """A new appointment, or else what to say."""
        now = self.now()
        try:
            first = self._resolve(when, purpose)
        except NoTime as error:
            day = error.why == "unsaid" and when and day_asked(when, now.date())
            key = "unsaid_day" if day else error.why
            return Decision(Outcome(self.say(key, day=day and self.times.day(day)), asks_for=AT))
        if sum(one.is_of(person) for one in self._all) >= MOST_OF_A_KIND:
            return Decision(Outcome(self.say("too_many"), failed=True))
        assert when
        is_steady = when.repeat.unit in STEADY_S if when.repeat else when.seconds
        return Appointment(
            *(uuid.uuid4().hex, self.kind, room, words, None),
            due=first.timestamp(),
            on_clock=None if is_steady and not when.face else local_iso(first),
            repeat=on_calendar_days(when, now, purpose),
            set_at=now.timestamp(),
            person=person,
            language=None if self.kind == "alarm" else self.language.code,
        )

    def setting(self, new: Appointment, step: Step, room: str) -> Decision:
        saved = on_each_day(new, when_in(step.slots), self.now())
        text = " ".join(self.confirmation(one, room) for one in saved)
        return Decision(Outcome(text, amendable=True), saved)

    def setting_for(self, people: People, set_in: Callable[[str], Decision]) -> Decision:
        """One in the room of each. If the time is amiss, the first asks about it."""
        each = [set_in(room) for room in people.rooms]
        if asking := next((one for one in each if not one.saved), None):
            return asking
        texts = [*dict.fromkeys(one.outcome.text for one in each)]
        texts += no_room_for(people.without_room, self.language)
        saved = [new for one in each for new in one.saved]
        return Decision(Outcome(" ".join(texts), amendable=bool(saved), failed=not saved), saved)

    def pick(self, step: Step, room: str) -> list[Appointment]:
        """Those that fit the words, soonest first."""
        said, now = dict(step.slots), self.now()
        when = when_in(step.slots)
        kept = [one for slots in spared_in(step.slots) for one in self._fitting(step, slots, room)]
        chosen = [one for one in self._fitting(step, step.slots, room) if one not in kept]
        days = days_asked(when, now)  # this Monday's come before next Monday's
        chosen = [one for one in chosen if any(rings_on(one, day, now) for day in days)] or chosen
        if "that" in said and not chosen:  # it was named by the time that it has been moved from
            chosen = [
                one for one in self._last_set.get(step.place(room), ())[:1] if one in self._all
            ]
        chosen.sort(key=lambda one: one.due)
        is_the_one = "mine" in said or (step.about == "next" and "next" not in said)
        is_for_one = not is_query(step.intent) or (is_the_one and "all" not in said)
        if self.belongs_to_room and is_for_one and "everywhere" not in said:
            chosen = [one for one in chosen if one.room == room] or chosen
        if "one" in said and not is_a_clear_pair(chosen, now):
            return (
                chosen  # "the earlier one" is of two that were talked of, and these may be others
            )
        if "last" in said:
            return chosen[-1:]
        return chosen[:1] if "next" in said or step.about == "next" else chosen

    def on_days(self, days: Sequence[date], step: Step) -> str:
        """A sentence on those of the days that the asker may see, or nothing."""
        now, seen = self.now(), self._seen_by(step)
        chosen = [one for one in seen if any(rings_on(one, day, now) for day in days)]
        return self._report(sorted(chosen, key=lambda one: one.due), Step(""), "") if chosen else ""

    def ask_which(self, chosen: Sequence[Appointment], step: Step, room: str) -> Decision | None:
        if not chosen:
            return Decision(Outcome(self.say("no_such" if self._seen_by(step) else "none")))
        labels = list(dict.fromkeys(self.named(one, room) for one in chosen))
        if "all" in dict(step.slots) or (len(labels) == 1 and step.missing != "name"):
            return None
        key = "which_of" if len(labels) <= MOST_SAID else "which"
        return Decision(Outcome(self.say(key, labels=self.language.listed(labels, "or")), "name"))

    @property
    def _all(self) -> list[Appointment]:
        everything = self.agenda.appointments
        return [one for one in everything if one.kind == self.kind]

    def _seen_by(self, step: Step) -> list[Appointment]:
        """The household's, and the asker's own."""
        return [one for one in self._all if not one.person or one.is_of(step.person)]

    def _fitting(self, step: Step, slots: Slots, room: str) -> list[Appointment]:
        said, when, now = dict(slots), when_in(slots), self.now()
        seen = self._seen_by(step)
        return [one for one in seen if fits(one, said, when, room, now, self.language)]

    def _resolve(self, when: When | None, purpose: Purpose) -> datetime:
        repeat = when and when.repeat
        if repeat and repeat.unit in STEADY_S and self.kind == "alarm":
            raise NoTime("too_often")
        return resolve(when or When(), self.now(), purpose)

    def _move(self, old: Appointment, step: Step, room: str) -> Decision:
        now = self.now()
        new = self.draft(moved_time(old, step.slots, now), old.room, old.words, person=old.person)
        if isinstance(new, Decision):
            return new
        timing = {
            name: getattr(new, name) for name in ("id", "due", "on_clock", "repeat", "set_at")
        }
        new = replace(old, **timing)
        new = skipping(new, [], now) if new.repeat else new
        text = self.confirmation(new, room)
        if not (day := one_day_of(old, step.slots, now)):
            return Decision(Outcome(text), [new], [old])
        if len(days := days_meant(old, When(day=day), now)) != 1:
            return Decision(Outcome(self.say("one_day_only"), failed=True))
        rest = skipping(old, days, now)
        return Decision(Outcome(f"{text} {self.say('others_stay')}"), [new, rest])

    def _skip(self, series: Appointment, days: Sequence[date]) -> tuple[Appointment, str]:
        now = self.now()
        kept, days = skipping_once(series, days, now)
        after = self.spoken.moment(datetime.fromtimestamp(kept.due, now.tzinfo), now.date())
        return kept, self.say("skipped", day=self.times.days(days), moment=after)

    def cancel(self, chosen: Sequence[Appointment], step: Step, room: str) -> Decision:
        said, when, now = dict(step.slots), when_in(step.slots), self.now()
        only_once = days_asked(when, now) or step.about == "skip" or said.keys() & {"next", "once"}
        skipped = [one for one in chosen if one.repeat and only_once]
        skips = [self._skip(one, days_meant(one, when, now)) for one in skipped]
        saved, sentences = [kept for kept, _ in skips], [text for _, text in skips]
        if gone := [one for one in chosen if one not in skipped]:
            sentences.append(
                self.say("cancelled", count=len(gone), label=self.named(gone[0], room))
            )
        ids = {one.id for one in gone}
        removed = [one for one in self._all if {one.id, root_id(one)} & ids]
        others = [one for one in self._seen_by(step) if one.room != room and one not in removed]
        if others and dict(step.slots).keys() & PICKS == {"all"}:
            sentences.append(self.say("others", count=len(others)))
        return Decision(Outcome(" ".join(sentences)), saved, removed)

    def _report(self, chosen: Sequence[Appointment], step: Step, room: str) -> str:
        if not chosen:
            return self.say("none_then" if self._seen_by(step) else "none")
        labels = [self.named(one, room) for one in chosen[:MOST_SAID]]
        is_next = step.about == "next" or "next" in dict(step.slots)
        if is_next and (left := chosen[0].due - self.now().timestamp()) > 0:
            return self.say("next", label=labels[0], time=self.spoken.roughly(left))
        if len(chosen) > MOST_SAID:
            labels.append(self.wording.phrase("more", count=len(chosen) - MOST_SAID))
        return self.say("have", count=len(chosen), labels=self.language.listed(labels))

    def named(self, appointment: Appointment, room: str) -> str:
        label = self.label(appointment, self.times.time_of(appointment))
        if appointment.room == room or not self.belongs_to_room:
            return label
        return self.wording.phrase("elsewhere", label=label, room=appointment.room)

    async def _write(self, saved: Sequence[Appointment], removed: Sequence[Appointment]) -> bool:
        try:
            await self.agenda.change(saved, removed)
        except StoreError as error:
            log.error("%s", error)
            return False
        return True

    async def _restore(self, before: Sequence[Appointment], saved: Sequence[Appointment]) -> bool:
        """Once its time has come, it is too late."""
        async with self.agenda.scheduler.lock:
            ahead = [one for one in before if one.due > self.now().timestamp()]
            is_as_left = all(one in self.agenda.appointments for one in saved)
            return bool(ahead or saved) and is_as_left and await self._write(ahead, saved)


def step_of_form(one: Appointment, verb: Literal["set", "move", "cancel"]) -> Step:
    """What a form of the page stands for. Its words may be a person's own, so they stay out."""
    return Step(f"{one.kind}.{verb}", at=one.on_clock)
