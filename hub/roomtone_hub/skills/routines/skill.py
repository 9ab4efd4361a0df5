"""A routine becomes the steps of its sentences, and is approved like them, whatever starts it."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property

from roomtone_hub.actions.approval import Approvals
from roomtone_hub.actions.reply import Reply
from roomtone_hub.actions.skill import COVERS, Outcome
from roomtone_hub.config import Config, Routine
from roomtone_hub.home.asker import Asker
from roomtone_hub.home.house import House
from roomtone_hub.home.languages import language_of
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Found, MatchAttempt, Reader, Slot, Slots
from roomtone_hub.language.templates import Templates
from roomtone_hub.schedule.agenda import Agenda
from roomtone_hub.skills.routines.monitor import Chain, TriggerMonitor
from roomtone_hub.skills.routines.phrases import Phrases, read_new_phrase, read_unknown_phrase
from roomtone_hub.skills.routines.spoken import COMMAND, Decision, SpokenTriggers, is_of, unattended
from roomtone_hub.skills.routines.store import Automation
from roomtone_hub.skills.routines.triggers import Saying, TimeOfDay
from roomtone_hub.skills.shared.scripted import Planning, Unusable
from roomtone_hub.understanding.pipeline import Request, Rest
from roomtone_hub.understanding.plan import Completeness, Plan, Step, is_query

RUN, SET, CANCEL, WAIT = "routine.run", "routine.set", "routine.cancel", "routine.wait"
MOST_SAID = 5
MOST_STEPS = 100


def digest(*parts: object) -> str:
    """An id that is the same after a restart."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


class Routines(SpokenTriggers):
    id = "routine"
    planning: Planning  # set later, as the grammar needs the skills first

    def __init__(
        self,
        language: Language,
        house: House,
        config: Config,
        monitor: TriggerMonitor,
        now: Callable[[], datetime],
        agenda: Agenda,
        approvals: Approvals,
        run: Callable[[Plan], Awaitable[Reply]],
    ) -> None:
        super().__init__(language, house, monitor, config.units, now)
        self._now, self._agenda, self._approvals, self._run = now, agenda, approvals, run
        self._config = config
        self._written = Phrases(filter(self.is_in_our_language, config.routine), self.trigger_words)
        self._known: tuple[object, Phrases] = None, self._written

    def is_in_our_language(self, routine: Routine) -> bool:
        return language_of(self._config, Asker(routine.room)) == self.language.code

    @cached_property
    def templates(self) -> Templates:
        return Templates(self.wording.data, self.readers(), shared=self.language.templates)

    def read_as(self, rule: str, written: str) -> Slots | None:
        """The slots, if the rule accounts for all the words."""
        words = self.trigger_words.plain_words(written)
        matches = self.templates.rule(rule).match(MatchAttempt(words), 0)
        return next((one.slots for one in matches if one.end == len(words)), None)

    def phrase(self, written: str) -> str:
        return self.trigger_words.key(written)

    def has_owners_phrase(self, text: str) -> bool:
        return self.phrase(text) in self._written.routines

    def readers(self) -> Mapping[str, Reader]:
        return {
            **super().readers(),
            "phrase": self._read_phrase,
            "saying": read_new_phrase,
            "unknown_phrase": read_unknown_phrase,
        }

    def names(self) -> Mapping[Reader, Sequence[str]]:
        return {self._read_phrase: [phrase for routine in self._phrases for phrase in routine.say]}

    def is_replaced(self, old: Automation, new: Automation) -> bool:
        if isinstance(old.trigger, Saying) and isinstance(new.trigger, Saying):
            return self.phrase(old.trigger.words) == self.phrase(new.trigger.words)
        return super().is_replaced(old, new)

    def interpret(self, step: Step, room: str) -> tuple[Step, Completeness]:
        if step.intent != RUN:
            return super().interpret(step, room)
        return replace(step, name=dict(step.slots)["phrase"]), Completeness.COULD_GO_ON

    def foresee(self, step: Step, room: str) -> Outcome:
        """A step that runs a routine is left for this skill only if there is something to say."""
        if step.intent != RUN:
            return super().foresee(step, room)
        said = dict(step.slots)
        if "reply" in said:
            return Outcome(said["reply"])
        key = "unusable" if "sentence" in said else "not_here"
        return Outcome(self.wording.say(key, **said), failed=True)

    async def carry_out(self, step: Step, room: str) -> Outcome:
        if step.intent == RUN:
            return self.foresee(step, room)
        return await super().carry_out(step, room)

    def decide(self, step: Step, room: str) -> Decision:
        if step.intent == WAIT:
            return self._wait(step, room)
        said = dict(step.slots)
        if step.intent == CANCEL and said.get("phrase") in self._written.routines:
            return Decision(Outcome(self.wording.say("in_the_config"), failed=True))
        if step.intent == SET and not step.missing:
            asker = self.acting_for(step, room)
            if "saying" in said and (
                why := self._why_not_said(said["saying"], said[COMMAND], room)
            ):
                return Decision(Outcome(self.wording.say(why, words=said["saying"]), failed=True))
            steps = self.steps_of(said[COMMAND], asker.room or "")
            held = self._approvals.foresee([replace(one, asker=asker) for one in steps])
            for outcome in held.values():
                text = self.wording.say("needs_approval") if outcome.asks_for else outcome.text
                return Decision(Outcome(text, failed=True))
        return super().decide(step, room)

    def report(self, chosen: Sequence[Automation], step: Step) -> str:
        say, words = self.wording.say, self.trigger_words
        is_about_all = not dict(step.slots).keys() - {"all", "routines"}
        asked = self._written.routines.get(dict(step.slots).get("phrase", ""), ())
        known = (one for one in (self._written if is_about_all else asked) if not one.when)
        phrases = list(dict.fromkeys(one.say[0] for one in known))
        repeating = sum(bool(one.steps and one.repeat) for one in self._agenda.appointments)
        count = len(chosen) + len(phrases)
        sentences = [
            say("listed", count=count) if count else say("none" if is_about_all else "no_such")
        ]
        for one in chosen[:MOST_SAID]:
            if one.is_alert:
                sentences.append(say("alert_item", trigger=words.opening(one.trigger, one.once)))
            else:
                sentences.append(say("item", routine=self.label(one)))
        if phrases:
            said = self.language.listed(phrases[:MOST_SAID], "or")
            sentences.append(say("phrases", count=len(phrases[:MOST_SAID]), phrases=said))
        if unsaid := len(chosen[MOST_SAID:]) + len(phrases[MOST_SAID:]):
            sentences.append(say("more", count=unsaid))
        if repeating and is_about_all:
            sentences.append(say("scheduled", count=repeating))
        return " ".join(sentences)

    async def run_unattended(self, routine: Routine, asker: Asker, chain: Chain) -> Outcome:
        """Its text is what the house should hear: a failure, an answer or the routine's reply."""
        room, now = asker.room or "", self._now()
        try:
            steps = await asyncio.to_thread(self._whole_steps, routine, room)
        except Unusable as why:
            return Outcome(self.wording.say("unusable", sentence=why.sentence), failed=True)
        for step in steps:
            due = datetime.fromisoformat(step.at).replace(tzinfo=now.tzinfo) if step.at else now
            if step.intent == WAIT:
                self.monitor.note_cause([_wait_id(step, room)], chain, step.seconds or 0)
            elif not is_query(step.intent):
                self.monitor.note_cause(step.ids, chain, due.timestamp() - now.timestamp())
        reply = await self._run(Plan.stored(steps, room).asked_by(asker))
        has_news = reply.failed or any(one.intent == RUN or is_query(one.intent) for one in steps)
        return Outcome(reply.text if has_news else "", failed=reply.failed)

    async def held_for(self, person: str) -> list[str]:
        count = sum(is_of(one, person) for one in self.monitor.automations)
        return [self.wording.phrase("belongings", count=count)] if count else []

    async def erase_for(self, person: str) -> None:
        async with self.monitor.lock:
            await self.monitor.change((), [x for x in self.monitor.automations if is_of(x, person)])

    def plan(self, request: Request, rest: Rest) -> Plan:
        plan = rest(request.text)
        if not any(step.intent == RUN for step in plan.steps):
            return plan
        try:
            steps = tuple(self._flattened(plan.steps, plan.room, ()))
        except Unusable as why:
            broken = Step(RUN, slots=(Slot("sentence", why.sentence),))
            return replace(plan, steps=(broken,), reason=f"in a routine, {why}")
        return replace(plan, steps=steps, reason=f"{plan.reason}, a routine of the config")

    def steps(self, routine: Routine, room: str, within: tuple[Routine, ...] = ()) -> list[Step]:
        """All of them or none: raises `Unusable`. They are planned anew, as times move on."""
        steps: list[Step] = []
        for done, sentence in enumerate(routine.do, start=1):
            if wait := self.read_as("wait", sentence):
                rest = Slot(COMMAND, "\n".join(" ".join(one.split()) for one in routine.do[done:]))
                steps.append(Step(WAIT, seconds=int(dict(wait)["seconds"]), slots=(rest,)))
                later = routine.model_copy(update={"do": routine.do[done:]})
                self.steps(later, room, (*within, routine))  # it must be usable too
                break
            steps += self.steps_of(sentence, room, (*within, routine))
            if len(steps) > MOST_STEPS:
                raise Unusable(sentence, f"takes it past {MOST_STEPS} steps; shorten the routine")
        if routine.reply is not None:
            steps.append(Step(RUN, slots=(Slot("reply", routine.reply), Slot(COVERS, len(steps)))))
        return steps

    def steps_of(self, sentence: str, room: str, within: tuple[Routine, ...] = ()) -> list[Step]:
        if not (planned := self.planning(sentence, room).steps):
            cure = 'is not understood; word it as the page does under "What can I say?"'
            raise Unusable(sentence, cure, not_understood=True)
        if any(step.intent == RUN and self._chosen(step, room) in within for step in planned):
            raise Unusable(sentence, "makes a routine start itself; say what it should do instead")
        return list(self._flattened(planned, room, within))

    def common_replies(self) -> Iterator[str]:
        return (one.reply for one in self._written if one.reply)

    def _whole_steps(self, routine: Routine, room: str) -> list[Step]:
        """Nobody is there to answer a question."""
        steps = self.steps(routine, room)
        if any(step.missing for step in steps):
            raise Unusable(self.language.listed(routine.do), "names something unknown")
        return steps

    def _wait(self, step: Step, room: str) -> Decision:
        """What is left becomes a routine for one time. Starting anew puts off an earlier one."""
        now = self._now()
        end = datetime.fromtimestamp(now.timestamp() + (step.seconds or 0), now.tzinfo)
        trigger = TimeOfDay("midnight", 60 * end.hour + end.minute, moment=end.timestamp())
        asker, rest = unattended(step.asker or Asker(room)), dict(step.slots)[COMMAND]
        new = Automation(_wait_id(step, room), trigger, asker, rest, once=True)
        earlier = [one for one in self.monitor.automations if one.id == new.id]
        return Decision(Outcome(), [new], earlier)

    def _flattened(
        self, steps: Sequence[Step], room: str, within: tuple[Routine, ...]
    ) -> Iterator[Step]:
        for step in steps:
            routine = self._chosen(step, room) if step.intent == RUN else None
            yield from self.steps(routine, room, within) if routine else [step]

    def _chosen(self, step: Step, room: str) -> Routine | None:
        """The room's own, before one for the whole house."""
        by_room = {one.room: one for one in self._phrases.routines.get(step.name or "", ())}
        return by_room.get(room) or by_room.get(None)

    @property
    def _phrases(self) -> Phrases:
        """The config's, and those that were given by voice."""
        known, automations = self._known, self.monitor.automations
        if known[0] is not automations:
            spoken = [
                Routine(say=[one.trigger.words], do=[one.command])
                for one in automations
                if isinstance(one.trigger, Saying)
                and language_of(self._config, one.asker) == self.language.code
            ]
            every = Phrases([*spoken, *self._written], self.trigger_words)
            known = self._known = automations, every
        return known[1]

    def _read_phrase(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        return self._phrases.read(reading, at)

    def _why_not_said(self, words: str, command: str, room: str) -> str | None:
        """Words that do something already keep their meaning: "stop" must always stop."""
        key, meant = self.phrase(words), self.planning(words, room)
        is_ours = [(step.intent, step.name) for step in meant.steps] == [(RUN, key)]
        if key in self._written.routines or (meant.is_whole and not is_ours):
            return "phrase_taken"
        steps = self.planning(command, room).steps
        return "phrase_nested" if any(step.intent == RUN for step in steps) else None


def _wait_id(step: Step, room: str) -> str:
    return digest(dict(step.slots)[COMMAND], step.seconds, room)
