"""Set, change and ask about timers. `TimerDecisions` decides, and `TimerService` does it."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial

from roomtone_hub.actions.permission import ActionKind
from roomtone_hub.actions.skill import Outcome, Skill
from roomtone_hub.home.asker import TELEGRAM
from roomtone_hub.home.house import House
from roomtone_hub.home.speakers import Speakers
from roomtone_hub.language.language import Language
from roomtone_hub.language.names import plain_names
from roomtone_hub.language.patterns import Found, MatchAttempt, Reader, Slot, Slots
from roomtone_hub.schedule.scheduler import RING_AGAIN_AFTER_S
from roomtone_hub.schedule.time_wording import time_wording
from roomtone_hub.schedule.timer_store import Timer
from roomtone_hub.schedule.timers import TimerService
from roomtone_hub.skills.shared.earshot import Earshot
from roomtone_hub.skills.shared.readers import compound_reader, new_name_reader, room_reader
from roomtone_hub.skills.shared.spared import with_spared
from roomtone_hub.skills.timers.decisions import TimerDecisions, whole_seconds
from roomtone_hub.store.database import StoreError
from roomtone_hub.understanding.plan import UNCLEAR, Completeness, Step

log = logging.getLogger(__name__)

_NEEDS_SECONDS = ("timer.set", "timer.add", "timer.subtract")
_PICKS_TIMER = {"name", "length", "room", "here", "all"}


class Timers(Skill):
    id = "timer"

    def __init__(
        self, language: Language, house: House, service: TimerService, speakers: Speakers
    ) -> None:
        super().__init__(language)
        self._house = house
        self._service, self._earshot = service, Earshot(language, speakers)
        service.ring_text[language.code] = self.ring_text
        self._roughly = time_wording(language).roughly
        self._decisions = TimerDecisions(language, self.wording, service)
        self._usual_names = tuple(self.wording.data["usual_names"])

    def readers(self) -> Mapping[str, Reader]:
        return {
            "room": room_reader(self.language, self._house),
            "name": self._read_name,
            "compound": compound_reader(self._read_name, self.wording.data["nouns"][0]),
            "running": self._read_running,
            "before_another": self._read_before_another,
            "after_another": self._read_after_another,
        }

    def names(self) -> Mapping[Reader, Sequence[str]]:
        running = (timer.name for timer in self._timers if timer.name)
        return {self._read_name: [*running, *self._usual_names]}

    def interpret(self, step: Step, room: str) -> tuple[Step, Completeness]:
        if (minutes := dict(step.slots).get("more_minutes")) is not None:
            picks = tuple(slot for slot in step.slots if slot.name in _PICKS_TIMER)
            step = replace(step, intent="timer.add", slots=(*picks, Slot("seconds", 60 * minutes)))
        step = replace(step, slots=_with_units(with_spared(step.slots)))
        said = dict(step.slots)
        step = replace(step, name=said.get("name"))
        lengths = [Fraction(value) for name, value in step.slots if name == "seconds"]
        if len(set(lengths)) > 1:
            unplaced = self.language.duration(int(lengths[-1]))
            return Step(step.intent, name=unplaced, missing=UNCLEAR), Completeness.COULD_GO_ON
        if step.intent in _NEEDS_SECONDS or (step.intent == "timer.change" and lengths):
            seconds = whole_seconds(said.get("seconds"))
            step = replace(step, seconds=seconds, missing=None if seconds else "seconds")
        if step.intent == "timer.set":
            return step, Completeness.CLOSED
        if not step.missing:
            step = replace(step, missing=self.foresee(step, room).asks_for)
        return step, Completeness.CLOSED if said.keys() & _PICKS_TIMER else Completeness.COULD_GO_ON

    def combine(self, earlier: Step, more: Slots, room: str) -> Slots:
        if earlier.missing != "seconds" and "all" in dict(more):
            # As an answer, "all of them" means those that the question offered.
            return (*earlier.slots, *more, Slot("offered", True))
        if dict(more).keys() & {"seconds", "count"}:
            return (
                *(one for one in earlier.slots if one.name not in ("seconds", "count", "length")),
                *more,
            )
        return earlier.slots + more

    def action_kind(self, step: Step) -> ActionKind:
        is_harmless = step.intent in ("timer.set", "timer.query")
        return super().action_kind(step) if is_harmless else ActionKind.CANCEL

    def needs_a_room(self, step: Step) -> bool:
        """Telegram is told of its own timers."""
        is_here = step.intent == "timer.set" and "room" not in dict(step.slots)
        return is_here and not (step.asker and step.asker.channel == TELEGRAM)

    def foresee(self, step: Step, room: str) -> Outcome:
        return self._decisions.decide(step, room).outcome

    async def carry_out(self, step: Step, room: str) -> Outcome:
        async with self._service.lock:
            decision = self._decisions.decide(step, room)
            touched = {timer.id for timer in (*decision.saved, *decision.removed)}
            before = [timer for timer in self._timers if timer.id in touched]
            for ringing in decision.hushes:
                self._service.hush(ringing)
            try:
                if decision.saved or decision.removed:
                    await self._service.change(decision.saved, decision.removed)
            except StoreError as error:
                log.error("%s", error)
                key = "not_set" if step.intent == "timer.set" else "not_changed"
                return Outcome(self.wording.say(key), failed=True)
        if decision.hushes or not touched:
            return decision.outcome
        undo = partial(self._restore, before, decision.saved)
        called_off = "" if decision.saved else None
        if not before:
            label = self._decisions.label(decision.saved[0], room)
            called_off = self.wording.say("cancelled_one", timer=label)
        text = decision.outcome.text
        if step.intent == "timer.set":
            text = self._earshot.with_warning(text, decision.saved[0].room, self._service.agenda)
        return replace(decision.outcome, text=text, undo=undo, called_off=called_off)

    async def _restore(self, before: Sequence[Timer], after: Sequence[Timer]) -> bool:
        """Only if nothing has happened to the timers since."""
        kept = {timer.id for timer in before}
        async with self._service.lock:
            if any(timer not in self._timers for timer in after):
                return False
            try:
                await self._service.change(before, [one for one in after if one.id not in kept])
            except StoreError as error:
                log.error("%s", error)
                return False
        return True

    def ring_text(self, timer: Timer, late_s: float, room: str) -> str:
        label = self._decisions.label(timer, room if timer.room else "")
        if late_s < RING_AGAIN_AFTER_S - 1:
            return self.wording.say("ring", timer=label)
        return self.wording.say("ended", timer=label, time=self._roughly(late_s))

    def common_replies(self) -> Iterator[str]:
        say = self.wording.say
        for minutes in (5, 10, 15, 20, 30, 1, 2, 3, 60, 25, 45, 4, 6, 7, 8, 12, 40):
            yield say("set", time=self.language.duration(minutes * 60))
            if minutes == 10:
                yield from (say(key) for key in ("how_long", "none", "cancelled_all"))
        yield from (say(key, count=1) for key in ("cancelled", "paused", "resumed"))

    @property
    def _timers(self) -> tuple[Timer, ...]:
        return self._service.timers

    def _read_name(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """Any name will do, but a known one is mended if misheard and promises more words."""
        running = tuple(timer.name for timer in self._timers if timer.name)
        names = plain_names(self.language, running + self._usual_names + self._house.rooms)
        for found in names.read(reading, at):
            if not found.cost or (found.value and found.value[0] in running):
                yield found._replace(value=found.value and found.value[0])
        yield from new_name_reader(self.language, numbered=False)(reading, at)

    def _read_running(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """With no word for a timer, only the name of one shows what is meant: "the pasta"."""
        running = tuple(timer.name for timer in self._timers if timer.name)
        for found in plain_names(self.language, running).read(reading, at):
            if found.value:
                yield found._replace(value=found.value[0])
        stem, word = self.language.stem, reading.words[at]
        if word not in running:  # "the eggs" are what the egg timer is for
            yield from (Found(at + 1, name) for name in running if stem(name) == stem(word))

    def _read_before_another(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """It takes no words, and only looks ahead for "and a ... timer"."""
        data, rest = self.wording.data, " ".join(reading.words[at:])
        is_next = rest.startswith(tuple(data["and_another"]))
        if is_next and set(data["nouns"]) & set(reading.words):
            yield Found(at, True)

    def _read_after_another(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        if set(self.wording.data["nouns"]) & set(reading.words[:at]):
            yield Found(at, True)


def _with_units(slots: Slots) -> Slots:
    """A number alone is minutes, and after a length it is in the next unit down: "an hour 5"."""
    said = dict(slots)
    if "unitless" not in said:
        return slots
    seconds = Fraction(said.get("seconds", 0))
    seconds += said["unitless"] * (1 if seconds % 3600 else 60)
    others = (slot for slot in slots if slot.name not in ("seconds", "unitless"))
    return (*others, Slot("seconds", seconds))
