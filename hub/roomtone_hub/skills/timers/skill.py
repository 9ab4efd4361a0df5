"""Set, change and ask about timers. What to do is decided here, and `TimerService` does it."""

import logging
import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Any

from roomtone_hub.actions.permission import ActionKind
from roomtone_hub.actions.rewording import WithFacts
from roomtone_hub.actions.skill import Outcome, Skill
from roomtone_hub.home.asker import TELEGRAM
from roomtone_hub.home.house import House
from roomtone_hub.home.speakers import Speakers
from roomtone_hub.language.language import Language
from roomtone_hub.language.names import plain_names
from roomtone_hub.language.patterns import Found, MatchAttempt, Reader, Slot, Slots
from roomtone_hub.language.time_said import in_same_unit
from roomtone_hub.language.wording import is_unsaid
from roomtone_hub.schedule.scheduler import RING_AGAIN_AFTER_S
from roomtone_hub.schedule.time_wording import time_wording
from roomtone_hub.schedule.timer_store import Timer
from roomtone_hub.schedule.timers import TimerService
from roomtone_hub.skills.shared.earshot import Earshot
from roomtone_hub.skills.shared.readers import compound_reader, new_name_reader, room_reader
from roomtone_hub.store.database import StoreError
from roomtone_hub.understanding.plan import UNCLEAR, Completeness, Step

log = logging.getLogger(__name__)

LONGEST_S = 7 * 24 * 3600
MOST_TIMERS = 100
MOST_TIMERS_SAID = 4

_NEEDS_SECONDS = ("timer.set", "timer.add", "timer.subtract")
_PICKS_TIMER = {"name", "length", "room", "here", "all"}


@dataclass(frozen=True)
class _Decision:
    outcome: Outcome
    saved: Sequence[Timer] = ()
    removed: Sequence[Timer] = ()
    hushes: Sequence[str] = ()  # rooms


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
        step = replace(step, slots=_with_units(step.slots))
        said = dict(step.slots)
        step = replace(step, name=said.get("name"))
        lengths = [Fraction(value) for name, value in step.slots if name == "seconds"]
        if len(set(lengths)) > 1:
            unplaced = self.language.duration(int(lengths[-1]))
            return Step(step.intent, name=unplaced, missing=UNCLEAR), Completeness.COULD_GO_ON
        if step.intent in _NEEDS_SECONDS or (step.intent == "timer.change" and lengths):
            seconds = _whole_seconds(said.get("seconds"))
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
        return self._decide(step, room).outcome

    async def carry_out(self, step: Step, room: str) -> Outcome:
        async with self._service.lock:
            decision = self._decide(step, room)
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
            label = self._label(decision.saved[0], room)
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
        label = self._label(timer, room if timer.room else "")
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

    def _clock(self) -> float:
        return self._service.clock()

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

    def _read_before_another(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """It takes no words, and only looks ahead for "and a ... timer"."""
        data, rest = self.wording.data, " ".join(reading.words[at:])
        is_next = rest.startswith(tuple(data["and_another"]))
        if is_next and set(data["nouns"]) & set(reading.words):
            yield Found(at, True)

    def _read_after_another(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        if set(self.wording.data["nouns"]) & set(reading.words[:at]):
            yield Found(at, True)

    def _decide(self, step: Step, room: str) -> _Decision:
        decision = self._what_to_do(step, room)
        if not is_unsaid(decision.outcome.text):
            return decision
        meant = self._pick(step, room) if step.intent == "timer.query" else decision.removed
        facts = {"timers": [(timer, self._left(timer)) for timer in meant]}
        return replace(decision, outcome=WithFacts(**vars(decision.outcome), facts=facts))

    def _what_to_do(self, step: Step, room: str) -> _Decision:
        said = dict(step.slots)
        if step.missing == "seconds":
            key = "bad_length" if "seconds" in said else "how_long"
            return self._only_say(key, asks_for="seconds")
        if step.intent == "timer.set":
            same = [one for one in self._timers if (one.room, one.name) == (room, step.name)]
            # "Set the pasta timer for 5 minutes" is about the one that is running.
            if len(same) == 1 and "the" in said and (step.name or "to" in said):
                return self._start_afresh(step, same, room)
            return self._set(step, room)
        timers = self._pick(step, room)
        ringing = [one for one in self._service.ringing() if _fits(one, said, room)]
        here = [timer for timer in ringing if timer.room == room]
        if step.intent == "timer.cancel" and here and "all" not in said:
            # "Stop the timer" means the one making the noise, never another that is still running.
            # Nor one that waits its turn to ring, which nobody has heard.
            was_heard = any(timer not in self._timers for timer in here)
            first = [] if was_heard else [min(here, key=self._left)]
            return _Decision(Outcome(), removed=first, hushes=[room])
        means_ringing = "all" in said or not any(timer.room == room for timer in timers)
        if step.intent == "timer.cancel" and ringing and means_ringing:
            return self._stop(ringing, timers if "all" in said else [], room)
        if step.intent in ("timer.restart", "timer.add") and here and "all" not in said:
            return replace(self._start_afresh(step, here[-1:], room), hushes=[room])
        if not timers:
            return self._only_say("no_such" if self._timers else "none")
        if step.intent == "timer.query":
            return _Decision(Outcome(self._report(timers, room)))
        if "all" not in said:
            labels = list(dict.fromkeys(self._label(timer, room) for timer in timers))
            if len(labels) > 1 or step.missing:
                choices = self.language.listed(labels, "or")
                key = "which_of" if len(labels) <= MOST_TIMERS_SAID else "which"
                return self._only_say(key, asks_for="name", timers=choices)
            timers = timers[:1]  # no words could tell them apart, so take the next to end
        if step.intent == "timer.rename":
            text = self.wording.say("renamed", timer=self._label(timers[0], room), name=said["new"])
            return _Decision(Outcome(text), [replace(timers[0], name=said["new"])])
        if step.intent in ("timer.restart", "timer.change"):
            return self._start_afresh(step, timers, room)
        return self._change(step, timers, room)

    def _stop(self, ringing: Sequence[Timer], others: Sequence[Timer], room: str) -> _Decision:
        say = self.wording.say
        sentences = [say("stopped", timer=self._label(timer, room)) for timer in ringing]
        if running := [timer for timer in others if timer not in ringing]:
            sentences.append(say("cancelled", count=len(running)))
        removed = [timer for timer in self._timers if timer in (*ringing, *running)]
        return _Decision(Outcome(" ".join(sentences)), (), removed, [one.room for one in ringing])

    def _start_afresh(self, step: Step, timers: list[Timer], room: str) -> _Decision:
        """With a new length, or else its own."""
        said, saved, sentences = dict(step.slots), [], []
        if "again" in said and any(timer.counting_since is None for timer in timers):
            return self._change(replace(step, intent="timer.resume"), timers, room)
        for timer in timers:
            seconds = step.seconds or timer.set_seconds
            if "count" in said:
                seconds = _whole_seconds(in_same_unit(said["count"], timer.set_seconds)) or 0
            if not seconds:
                return self._only_say("too_long")
            saved.append(
                replace(
                    timer,
                    set_seconds=seconds,
                    total_seconds=seconds,
                    seconds_left=seconds,
                    counting_since=self._clock(),
                )
            )
            key = "restarted" if step.intent == "timer.restart" else "changed"
            time = self.language.duration(seconds)
            sentences.append(self.wording.say(key, timer=self._label(timer, room), time=time))
        return _Decision(Outcome(" ".join(sentences)), saved)

    def _only_say(self, key: str, asks_for: str | None = None, **values: object) -> _Decision:
        return _Decision(Outcome(self.wording.say(key, **values), asks_for))

    def _set(self, step: Step, room: str) -> _Decision:
        assert step.seconds
        if len(self._timers) >= MOST_TIMERS:
            return _Decision(Outcome(self.wording.say("too_many"), failed=True))
        seconds, where = step.seconds, dict(step.slots).get("room", [room])[0]
        timer = Timer(
            uuid.uuid4().hex,
            where,
            step.name,
            seconds,
            seconds,
            seconds,
            self._clock(),
            step.person,
        )
        time = self.language.duration(seconds)
        text = self.wording.say("set_named" if step.name else "set", name=step.name, time=time)
        if where != room:
            text = self.wording.say("set_elsewhere", timer=self._label(timer, room))
        return _Decision(Outcome(text), saved=[timer])

    def _change(self, step: Step, timers: list[Timer], room: str) -> _Decision:
        say, now = self.wording.say, self._clock()
        verb = {"timer.cancel": "cancelled", "timer.pause": "paused"}.get(step.intent, "resumed")
        text = say(verb, count=len(timers))
        if len(timers) == 1 and timers[0].room != room:
            text = say(f"{verb}_one", timer=self._label(timers[0], room))
        if step.intent == "timer.cancel":
            is_all = "all" in dict(step.slots) and len(timers) == len(self._timers)
            return _Decision(Outcome(say("cancelled_all") if is_all else text), removed=timers)
        if not (live := [timer for timer in timers if timer.left_at(now) > 0]):
            return _Decision(Outcome(self._report(timers, room)))
        if step.seconds is None:
            since = None if step.intent == "timer.pause" else now
            saved = [replace(t, seconds_left=t.left_at(now), counting_since=since) for t in live]
            return _Decision(Outcome(text), saved)
        more = step.seconds if step.intent == "timer.add" else -step.seconds
        if any(timer.left_at(now) + more <= 0 for timer in live):
            return self._only_say("too_little_left")
        if any(timer.left_at(now) + more > LONGEST_S for timer in live):
            return self._only_say("too_long")
        saved = [
            replace(t, total_seconds=t.total_seconds + more, seconds_left=t.seconds_left + more)
            for t in live
        ]
        text = say("added" if more > 0 else "subtracted", time=self.language.duration(abs(more)))
        return _Decision(Outcome(text), saved)

    def _left(self, timer: Timer) -> float:
        return timer.left_at(self._clock())

    def _pick(self, step: Step, room: str) -> list[Timer]:
        """The timers that fit the words, soonest first. This room's come before all others."""
        said = dict(step.slots)
        timers = sorted((t for t in self._timers if _fits(t, said, room)), key=self._left)
        if "all" in said and "offered" not in said:
            return timers
        timers = [timer for timer in timers if timer.name == said.get("name", "")] or timers
        timers = [timer for timer in timers if timer.room == room] or timers
        if step.intent in ("timer.pause", "timer.resume"):
            paused = step.intent == "timer.resume"
            return [one for one in timers if (one.counting_since is None) == paused] or timers
        return timers

    def _report(self, timers: Sequence[Timer], room: str) -> str:
        sentences = []
        if len(timers) > 1:
            sentences.append(self.wording.say("count", count=len(timers)))
        for timer in timers[:MOST_TIMERS_SAID]:
            left = self._left(timer)
            key = "left_paused" if timer.counting_since is None else "left" if left > 0 else "ended"
            if key == "left" and len(timers) == 1 and timer.room == room:
                key = "left_only"
            time = self._roughly(abs(left))
            sentences.append(self.wording.say(key, timer=self._label(timer, room), time=time))
        return " ".join(sentences)

    def _label(self, timer: Timer, room: str) -> str:
        name = timer.name or self.language.duration(timer.set_seconds, before_noun=True)
        length = self.language.duration(timer.set_seconds)
        is_mixed = not timer.name and self.language.ampersand in length.split()
        key = "timer" + "_mixed" * is_mixed + "_elsewhere" * (timer.room != room)
        return self.wording.phrase(key, name=name, room=timer.room)


def _with_units(slots: Slots) -> Slots:
    """A number alone is minutes, and after a length it is in the next unit down: "an hour 5"."""
    said = dict(slots)
    if "unitless" not in said:
        return slots
    seconds = Fraction(said.get("seconds", 0))
    seconds += said["unitless"] * (1 if seconds % 3600 else 60)
    others = (slot for slot in slots if slot.name not in ("seconds", "unitless"))
    return (*others, Slot("seconds", seconds))


def _whole_seconds(said: Fraction | int | str | None) -> int | None:
    seconds = Fraction(said or 0)
    return int(seconds) if seconds.denominator == 1 and 0 < seconds <= LONGEST_S else None


def _fits(timer: Timer, said: Mapping[str, Any], room: str) -> bool:
    """A name may be a room's: "the kitchen timer" is one called kitchen or one set there."""
    return (
        said.get("name", timer.name) in (timer.name, timer.room)
        and said.get("length", timer.set_seconds) in (timer.set_seconds, timer.total_seconds)
        and timer.room in said.get("room", [timer.room])
        and (timer.room == room or "here" not in said)
    )
