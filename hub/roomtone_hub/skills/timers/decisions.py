"""What a step would do to the timers, and what to say about it. Nothing here changes one."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from roomtone_hub.actions.rewording import WithFacts
from roomtone_hub.actions.skill import Outcome
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Slots
from roomtone_hub.language.time_said import in_same_unit
from roomtone_hub.language.wording import Wording, is_unsaid
from roomtone_hub.schedule.time_wording import time_wording
from roomtone_hub.schedule.timer_store import Timer
from roomtone_hub.schedule.timers import TimerService
from roomtone_hub.skills.shared.spared import spared_in
from roomtone_hub.understanding.plan import Step

LONGEST_S = 7 * 24 * 3600
MOST_TIMERS = 100
MOST_TIMERS_SAID = 4


@dataclass(frozen=True)
class Decision:
    outcome: Outcome
    saved: Sequence[Timer] = ()
    removed: Sequence[Timer] = ()
    hushes: Sequence[str] = ()  # rooms


class TimerDecisions:
    def __init__(self, language: Language, wording: Wording, service: TimerService) -> None:
        self._language, self._wording, self._service = language, wording, service
        self._roughly = time_wording(language).roughly

    @property
    def _timers(self) -> tuple[Timer, ...]:
        return self._service.timers

    def decide(self, step: Step, room: str) -> Decision:
        decision = self._what_to_do(step, room)
        if not is_unsaid(decision.outcome.text):
            return decision
        meant = self._pick(step, room) if step.intent == "timer.query" else decision.removed
        facts = {"timers": [(timer, self._left(timer)) for timer in meant]}
        return replace(decision, outcome=WithFacts(**vars(decision.outcome), facts=facts))

    def _what_to_do(self, step: Step, room: str) -> Decision:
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
        known = (*self._timers, *self._service.ringing())
        for spared in spared_in(step.slots):  # if it was misheard, the one to keep would go too
            if not any(_fits(one, spared, room) for one in known):
                return self._only_say("no_such_spared" if known else "none")
        timers = self._pick(step, room)
        ringing = [one for one in self._service.ringing() if _fits(one, step.slots, room)]
        here = [timer for timer in ringing if timer.room == room]
        if step.intent == "timer.cancel" and here and "all" not in said:
            # "Stop the timer" means the one making the noise, never another that is still running.
            # Nor one that waits its turn to ring, which nobody has heard.
            was_heard = any(timer not in self._timers for timer in here)
            first = [] if was_heard else [min(here, key=self._left)]
            return Decision(Outcome(), removed=first, hushes=[room])
        means_ringing = "all" in said or not any(timer.room == room for timer in timers)
        if step.intent == "timer.cancel" and ringing and means_ringing:
            return self._stop(ringing, timers if "all" in said else [], room)
        if step.intent in ("timer.restart", "timer.add") and here and "all" not in said:
            return replace(self._start_afresh(step, here[-1:], room), hushes=[room])
        if not timers:
            return self._only_say("no_such" if self._timers else "none")
        if step.intent == "timer.query":
            return Decision(Outcome(self._report(timers, room, by_name="all" in said)))
        if "all" not in said:
            labels = list(dict.fromkeys(self.label(timer, room) for timer in timers))
            if len(labels) > 1 or step.missing:
                choices = self._language.listed(labels, "or")
                key = "which_of" if len(labels) <= MOST_TIMERS_SAID else "which"
                return self._only_say(key, asks_for="name", timers=choices)
            timers = timers[:1]  # no words could tell them apart, so take the next to end
        if step.intent == "timer.rename":
            text = self._wording.say("renamed", timer=self.label(timers[0], room), name=said["new"])
            return Decision(Outcome(text), [replace(timers[0], name=said["new"])])
        if step.intent in ("timer.restart", "timer.change"):
            return self._start_afresh(step, timers, room)
        return self._change(step, timers, room)

    def _stop(self, ringing: Sequence[Timer], others: Sequence[Timer], room: str) -> Decision:
        say = self._wording.say
        sentences = [say("stopped", timer=self.label(timer, room)) for timer in ringing]
        if running := [timer for timer in others if timer not in ringing]:
            sentences.append(say("cancelled", count=len(running)))
        removed = [timer for timer in self._timers if timer in (*ringing, *running)]
        return Decision(Outcome(" ".join(sentences)), (), removed, [one.room for one in ringing])

    def _start_afresh(self, step: Step, timers: list[Timer], room: str) -> Decision:
        """With a new length, or else its own."""
        said, saved, sentences = dict(step.slots), [], []
        if "again" in said and any(timer.counting_since is None for timer in timers):
            return self._change(replace(step, intent="timer.resume"), timers, room)
        for timer in timers:
            seconds = step.seconds or timer.set_seconds
            if "count" in said:
                seconds = whole_seconds(in_same_unit(said["count"], timer.set_seconds)) or 0
            if not seconds:
                return self._only_say("too_long")
            saved.append(
                replace(
                    timer,
                    set_seconds=seconds,
                    total_seconds=seconds,
                    seconds_left=seconds,
                    counting_since=self._service.clock(),
                )
            )
            key = "restarted" if step.intent == "timer.restart" else "changed"
            time = self._language.duration(seconds)
            sentences.append(self._wording.say(key, timer=self.label(timer, room), time=time))
        return Decision(Outcome(" ".join(sentences)), saved)

    def _only_say(self, key: str, asks_for: str | None = None, **values: object) -> Decision:
        return Decision(Outcome(self._wording.say(key, **values), asks_for))

    def _set(self, step: Step, room: str) -> Decision:
        assert step.seconds
        if len(self._timers) >= MOST_TIMERS:
            return Decision(Outcome(self._wording.say("too_many"), failed=True))
        seconds, where = step.seconds, dict(step.slots).get("room", [room])[0]
        timer = Timer(
            uuid.uuid4().hex,
            where,
            step.name,
            seconds,
            seconds,
            seconds,
            self._service.clock(),
            step.person,
        )
        time = self._language.duration(seconds)
        text = self._wording.say("set_named" if step.name else "set", name=step.name, time=time)
        if where != room:
            text = self._wording.say("set_elsewhere", timer=self.label(timer, room))
        return Decision(Outcome(text), saved=[timer])

    def _change(self, step: Step, timers: list[Timer], room: str) -> Decision:
        say, now = self._wording.say, self._service.clock()
        verb = {"timer.cancel": "cancelled", "timer.pause": "paused"}.get(step.intent, "resumed")
        text = say(verb, count=len(timers))
        if len(timers) == 1 and timers[0].room != room:
            text = say(f"{verb}_one", timer=self.label(timers[0], room))
        if step.intent == "timer.cancel":
            is_all = "all" in dict(step.slots) and len(timers) == len(self._timers)
            return Decision(Outcome(say("cancelled_all") if is_all else text), removed=timers)
        if not (live := [timer for timer in timers if timer.left_at(now) > 0]):
            return Decision(Outcome(self._report(timers, room)))
        if step.seconds is None:
            since = None if step.intent == "timer.pause" else now
            saved = [replace(t, seconds_left=t.left_at(now), counting_since=since) for t in live]
            return Decision(Outcome(text), saved)
        more = step.seconds if step.intent == "timer.add" else -step.seconds
        if any(timer.left_at(now) + more <= 0 for timer in live):
            return self._only_say("too_little_left")
        if any(timer.left_at(now) + more > LONGEST_S for timer in live):
            return self._only_say("too_long")
        saved = [
            replace(t, total_seconds=t.total_seconds + more, seconds_left=t.seconds_left + more)
            for t in live
        ]
        text = say("added" if more > 0 else "subtracted", time=self._language.duration(abs(more)))
        return Decision(Outcome(text), saved)

    def _left(self, timer: Timer) -> float:
        return timer.left_at(self._service.clock())

    def _pick(self, step: Step, room: str) -> list[Timer]:
        """The timers that fit the words, soonest first. This room's come before all others."""
        said = dict(step.slots)
        timers = sorted((t for t in self._timers if _fits(t, step.slots, room)), key=self._left)
        if "all" in said and "offered" not in said:
            return timers
        timers = [timer for timer in timers if timer.name == said.get("name", "")] or timers
        timers = [timer for timer in timers if timer.room == room] or timers
        if step.intent in ("timer.pause", "timer.resume"):
            paused = step.intent == "timer.resume"
            return [one for one in timers if (one.counting_since is None) == paused] or timers
        return timers

    def _report(self, timers: Sequence[Timer], room: str, by_name: bool = False) -> str:
        sentences = []
        if len(timers) > 1:
            sentences.append(self._wording.say("count", count=len(timers)))
        for timer in timers[:MOST_TIMERS_SAID]:
            left = self._left(timer)
            key = "left_paused" if timer.counting_since is None else "left" if left > 0 else "ended"
            if key == "left" and len(timers) == 1 and timer.room == room and not by_name:
                key = "left_only"
            time = self._roughly(abs(left))
            sentences.append(self._wording.say(key, timer=self.label(timer, room), time=time))
        return " ".join(sentences)

    def label(self, timer: Timer, room: str) -> str:
        name = timer.name or self._language.duration(timer.set_seconds, before_noun=True)
        length = self._language.duration(timer.set_seconds)
        is_mixed = not timer.name and self._language.ampersand in length.split()
        key = "timer" + "_mixed" * is_mixed + "_elsewhere" * (timer.room != room)
        return self._wording.phrase(key, name=name, room=timer.room)


def whole_seconds(said: Fraction | int | str | None) -> int | None:
    seconds = Fraction(said or 0)
    return int(seconds) if seconds.denominator == 1 and 0 < seconds <= LONGEST_S else None


def _fits(timer: Timer, slots: Slots, room: str) -> bool:
    """A name may be a room's: "the kitchen timer" is one called kitchen or one set there."""
    said = dict(slots)
    return (
        said.get("name", timer.name) in (timer.name, timer.room)
        and said.get("length", timer.set_seconds) in (timer.set_seconds, timer.total_seconds)
        and timer.room in said.get("room", [timer.room])
        and (timer.room == room or "here" not in said)
        and not any(_fits(timer, spared, room) for spared in spared_in(slots))
    )
