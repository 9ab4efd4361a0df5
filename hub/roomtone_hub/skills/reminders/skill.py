"""Set and give reminders. Their words are only ever text, whatever they seem to ask for."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from roomtone_hub.actions.skill import Outcome
from roomtone_hub.language.free_text import (
    TEXT_COST,
    answer_reader,
    as_written,
    but_last,
    read_the_rest,
    written_words,
)
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Found, MatchAttempt, Reader, Slot, Slots
from roomtone_hub.language.time_reading import TimePhrase, times
from roomtone_hub.language.time_said import When, when_in
from roomtone_hub.schedule.agenda import root_id
from roomtone_hub.schedule.appointment_store import Appointment
from roomtone_hub.schedule.time_meaning import doubting
from roomtone_hub.skills.shared.appointments import Appointments, Decision
from roomtone_hub.skills.shared.people import People, message_reader
from roomtone_hub.skills.shared.readers import compound_reader, written_name_reader
from roomtone_hub.skills.shared.rescheduling import on_each_day
from roomtone_hub.understanding.plan import UNCLEAR, Completeness, Step

ON_TIME_S = 120
TRIES_AT_HOME = 2  # before a courier takes it
ANSWER_WITHIN_S = 60  # of a ring, to show that someone heard it
RINGS_UNTIL_S = 3600  # later than this it has no bell, and waits out quiet hours


def linked(typed: str, language: Language) -> str:
    """Typed words as they follow "This is your reminder"."""
    data = language.wording_of(__file__).data
    links = tuple(f"{link} " for link in data.get("lists", {}).get("link", ()))
    has_link = typed.lower().startswith(links)
    return typed if has_link else f"{data.get('typed_link', '')} {typed}".strip()


def as_typed(words: str, language: Language) -> str:
    return words.removeprefix(f"{language.wording_of(__file__).data.get('typed_link', '')} ")


class Reminders(Appointments):
    id = kind = "reminder"
    rings = True

    def readers(self) -> Mapping[str, Reader]:
        name = self.language.read_unknown_name
        own = {
            "errand": read_the_rest,
            "errand_but_last": but_last(read_the_rest),
            "compound": compound_reader(name, self.wording.data["thing"]),
            "message": message_reader(self.language),
            "clause": self._read_clause,
            "timed_errand": self._read_timed_errand,
            "answer": answer_reader(self.language),
            "words": self._read_words,
            "whom": written_name_reader(self.language),
        }
        return {**super().readers(), **own, "name": name}

    def interpret(self, step: Step, room: str) -> tuple[Step, Completeness]:
        if step.intent != "reminder.set":
            return super().interpret(step, room)
        step = replace(step, slots=self._with_time_apart(step.slots))
        said = dict(step.slots)
        words, when = written_words(said.get("text", "")), when_in(step.slots)
        if when and when.repeat and (at := times(self.language).stretch_from(words)):
            # A series has no end, so "every day for a week" would go on for ever.
            unclear = Step(step.intent, name=" ".join(words[at:]), missing=UNCLEAR)
            return unclear, Completeness.COULD_GO_ON
        step = self.with_time(replace(step, name=said.get("text")), self._when(step))
        if step.missing and step.name and self._time_is_coming(step.name):
            return step, Completeness.UNFINISHED
        return step if step.name else replace(step, missing="text"), Completeness.COULD_GO_ON

    def is_personal(self, step: Step) -> bool:
        return True

    def decide(self, step: Step, room: str) -> Decision:
        if step.intent != "reminder.set":
            return super().decide(step, room)
        if not step.name:
            return Decision(Outcome(self.say("about_what"), asks_for="text"))
        link = dict(step.slots).get("link", self.wording.data["usual_link"])
        words = f"{link} {step.name}"
        if (people := dict(step.slots).get("people")) and people.rooms:
            return self.setting_for(people, partial(self._set_for, people, step, link))
        if whom := dict(step.slots).get("whom", people and people.name):
            words = self.wording.phrase("for_someone", whom=whom, words=step.name)
        new = self.draft(self._when(step), room, words, person=step.person)
        if isinstance(new, Decision):
            return new
        return self.setting(new, step, room)

    async def keep(self, appointment: Appointment) -> None:
        agenda = self.agenda

        async def attempt(number: int) -> bool:
            room = self.ringer.listening_room(appointment, number)
            late_s = self.now().timestamp() - appointment.due
            key = "ring" if late_s < ON_TIME_S else "late"
            text = self.say(key, words=appointment.words, time=self.times.due(appointment))
            is_overdue, courier = late_s > RINGS_UNTIL_S, agenda.courier
            # One that was set from a chat has no room of its own to wait for.
            may_go = number >= TRIES_AT_HOME or not appointment.room
            can_go = courier and (is_overdue or courier.is_reachable())
            if courier and may_go and can_go and await courier.take(text, room, appointment.person):
                return True
            if not is_overdue:
                await self.ringer.ring(appointment, room, text)
            elif not await self.ringer.announce(room, text):
                return False
            if courier and room not in self.speakers.occupied_rooms():
                await courier.take(text, room, appointment.person, ANSWER_WITHIN_S)
            return True

        await agenda.scheduler.insist(attempt, appointment.room, self.kind)

    async def held_for(self, person: str) -> list[str]:
        count = len({root_id(one) for one in self._all if one.is_of(person)})
        return [self.wording.phrase("held", count=count)] if count else []

    async def erase_for(self, person: str) -> None:
        async with self.agenda.scheduler.lock:
            kept = (*self._all, *self.agenda.hidden.values())
            await self.agenda.change((), [one for one in kept if one.is_of(person)])
        if self.agenda.courier:
            await self.agenda.courier.drop(person)

    def _set_for(self, people: People, step: Step, link: str, room: str) -> Decision:
        words = self.wording.phrase("for_them", whom=people.name, words=step.name)
        new = self.draft(self._when(step), room, words, person=step.person)
        if isinstance(new, Decision):
            return new
        saved = on_each_day(new, when_in(step.slots), self.now())
        names = [one.name for one in people.members if one.name and one.room]
        whom = self.language.listed(names) if people.without_room else people.name
        errand = self.wording.phrase("errand", link=link, words=step.name)
        texts = (
            self.say("set_for_them", whom=whom, time=self.times.promise(one), words=errand)
            for one in saved
        )
        return Decision(Outcome(" ".join(texts)), saved)

    def _read_clause(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """An errand with no word to open it, where a negation would be the command's own."""
        if self._negations.isdisjoint(reading.words[at:]):
            yield from read_the_rest(reading, at)

    @property
    def _negations(self) -> set[str]:
        return set(self.wording.data["negations"])

    def _read_words(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """Some of a reminder's words, to find it by."""
        for end in range(at + 1, len(reading.words) + 1):
            if reading.words[end - 1] in self._negations:
                return
            yield Found(end, " ".join(reading.words[at:end]), TEXT_COST * (end - at))

    def _read_timed_errand(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """With no time, "remember to buy milk" is for a list."""
        if self._time_among(reading.words[at:]):
            yield from read_the_rest(reading, at)

    def _with_time_apart(self, slots: Slots) -> Slots:
        """Turn an errand into its text and, unless a time was said before it, its time."""
        errand = dict(slots).get("errand")
        if not isinstance(errand, str) or not written_words(errand):
            return slots
        others = tuple(slot for slot in slots if slot.name != "errand")
        words, earlier = written_words(errand), when_in(slots)
        words = words[:-1] if words[-1] in self.wording.data["thanks"] and words[1:] else words
        span = None if earlier and earlier.is_exact else self._time_among(words)
        if span and not (earlier and earlier.clashes_with(span.when)):
            text = span.cut_from(words)
            others += (Slot("when", span.when),)
        else:
            text = as_written(words)
        return (*others, Slot("text", text)) if text else others

    def _time_among(self, words: Sequence[str]) -> TimePhrase | None:
        """The last one, less what the errand needs: the Friday of "a table for Friday at 5"."""
        reading, reader = MatchAttempt(words), times(self.language)
        for span in reversed(list(reader.spans(reading))):
            if self._is_not_the_reminders(words[: span.start]):
                continue
            if span.start and words[span.start - 1] in self.wording.data["needs_next_word"]:
                span = next(reader.spans(reading, span.start + 1), span._replace(end=0))
            if span.end == len(words) or (span.end and span.when.is_exact):
                return span
        return None

    def _is_not_the_reminders(self, before: Sequence[str]) -> bool:
        """Whether a time after these words is an event's, or ends a range: "between 3 and 4 pm"."""
        data = self.wording.data
        if len(before) > 1 and before[-1] in data["joiners"]:
            return self.language.numbers.is_number(before[-2])
        return bool(before) and before[-1] in data["tells_of_time"]

    def _time_is_coming(self, text: str) -> bool:
        """As in "call Tom in ten"."""
        words, starts = written_words(text), self.wording.data["time_starts"]
        return any(word in starts for word in words[-2:]) and (
            words[-1] in starts or self.language.numbers.is_number(words[-1])
        )

    def _when(self, step: Step) -> When | None:
        when, said = when_in(step.slots), dict(step.slots)
        if "any_time" in said and when and not when.is_exact:
            return replace(when, part=when.part or "morning")
        return doubting(when, times(self.language).half_for(said.get("text", "")), self.now())
