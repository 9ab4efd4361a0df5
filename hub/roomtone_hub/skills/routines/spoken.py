"""What routines and alerts have in common by voice: set, list and cancel."""

import logging
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from roomtone_hub.actions.permission import ActionKind
from roomtone_hub.actions.skill import Outcome, SkillError
from roomtone_hub.home.asker import ROUTINE, Asker, Recognition
from roomtone_hub.home.house import House
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Reader
from roomtone_hub.skills.routines.monitor import TriggerMonitor
from roomtone_hub.skills.routines.store import Automation
from roomtone_hub.skills.routines.trigger_words import TriggerWords, Unclear
from roomtone_hub.skills.routines.triggers import (
    OF_PEOPLE,
    DeviceState,
    TimeOfDay,
    Watched,
    is_measured,
)
from roomtone_hub.skills.shared.rooms import RoomSkill
from roomtone_hub.store.database import StoreError
from roomtone_hub.support.words import name_key
from roomtone_hub.understanding.plan import Completeness, Step, is_query

log = logging.getLogger(__name__)

MOST_AUTOMATIONS = 100
COMMAND = "command"  # the slot that holds what a new routine is to do


@dataclass(frozen=True)
class Decision:
    outcome: Outcome
    added: Sequence[Automation] = ()
    removed: Sequence[Automation] = ()


def unattended(asker: Asker) -> Asker:
    """Whoever a routine acts for keeps their own rights, and gains none."""
    channel = ROUTINE if asker.is_in_a_room else asker.channel
    limit = asker.recognition if asker.recognition is Recognition.CHILD else None
    return replace(asker, channel=channel, session=None, recognition=limit)


def is_of(automation: Automation, person: str | None) -> bool:
    owner = automation.asker.person
    return bool(owner and person and name_key(owner) == name_key(person))


class SpokenTriggers(RoomSkill, ABC):
    def __init__(
        self,
        language: Language,
        house: House,
        monitor: TriggerMonitor,
        units: str,
        now: Callable[[], datetime],
    ) -> None:
        super().__init__(language, house)
        self.monitor = monitor
        self.trigger_words = TriggerWords(language, self.wording, house, units, now)

    @abstractmethod
    def report(self, chosen: Sequence[Automation], step: Step) -> str:
        """The answer to a question about them."""

    def seen_by(self, step: Step) -> list[Automation]:
        """A person's alerts are theirs alone. What changes the house is everyone's business."""
        return [
            one
            for one in self.monitor.automations
            if not (one.is_alert and one.asker.person) or is_of(one, step.person)
        ]

    def is_personal(self, step: Step) -> bool:
        return any(one.is_alert and one.asker.person for one in self.monitor.automations)

    def readers(self) -> Mapping[str, Reader]:
        return {**super().readers(), **self.trigger_words.readers()}

    def interpret(self, step: Step, room: str) -> tuple[Step, Completeness]:
        step = self.placed(replace(step, about=self.trigger_words.quantity(step.slots)), room)
        unknown = "targets" if "unknown" in dict(step.slots) else None
        missing = step.missing or unknown or self.foresee(step, room).asks_for
        return replace(step, missing=missing), Completeness.COULD_GO_ON

    def action_kind(self, step: Step) -> ActionKind:
        if not step.intent.endswith(".cancel"):
            return super().action_kind(step)
        chosen = self._pick(step, (step.asker and step.asker.room) or "")
        if chosen and all(is_of(one, step.person) for one in chosen):
            return ActionKind.CONTROL
        erases = "all" in dict(step.slots) and not all(one.is_alert for one in chosen)
        return ActionKind.ERASE if erases else ActionKind.CANCEL

    def foresee(self, step: Step, room: str) -> Outcome:
        return self.decide(step, room).outcome

    async def carry_out(self, step: Step, room: str) -> Outcome:
        if "sun" in dict(step.slots) and self.decide(step, room).added:
            try:
                await self.monitor.place()
            except SkillError as why:
                return Outcome(str(why), failed=True)
        async with self.monitor.lock:
            decision = self.decide(step, room)
            if not (decision.added or decision.removed):
                return decision.outcome
            if not await self._write(decision.added, decision.removed):
                return Outcome(self.wording.say("not_saved"), failed=True)
        called_off = "" if decision.added else None
        return replace(decision.outcome, undo=partial(self._undo, decision), called_off=called_off)

    def decide(self, step: Step, room: str) -> Decision:
        if step.missing == "room":
            return Decision(self.ask_for_room(step))
        if step.intent.endswith(".set"):
            try:
                return self._set(step, room)
            except Unclear as why:
                return Decision(Outcome(str(why), why.asks_for, failed=not why.asks_for))
        chosen = self._pick(step, room)
        if is_query(step.intent):
            return Decision(Outcome(self.report(chosen, step)))
        return self._cancel(chosen, step)

    def acting_for(self, step: Step, room: str) -> Asker:
        """In "when someone comes into the hall, turn on the lights", those are the hall's."""
        asker, said = unattended(step.asker or Asker(room)), dict(step.slots)
        is_by_a_sensor = COMMAND in said and "room" in said and "device" not in said
        return replace(asker, room=self.rooms(step, room)[0]) if is_by_a_sensor else asker

    def is_replaced(self, old: Automation, new: Automation) -> bool:
        return replace(old, id=new.id, once=new.once) == new

    def label(self, automation: Automation) -> str:
        words = self.trigger_words
        if automation.is_alert:
            return words.described(automation.trigger, "label")
        written = automation.written
        command = self.language.listed(written.do if written else automation.command.splitlines())
        trigger = words.opening(automation.trigger, automation.once)
        return self.wording.say("routine", trigger=trigger, command=command)

    def _set(self, step: Step, room: str) -> Decision:
        say, words = self.wording.say, self.trigger_words
        trigger, once = words.trigger(step.slots, self.rooms(step, room)[0])
        if isinstance(trigger, TimeOfDay) and not self.monitor.find_place:
            raise Unclear(say("no_place"))
        asker = self.acting_for(step, room)
        new = Automation(uuid.uuid4().hex, trigger, asker, dict(step.slots).get(COMMAND, ""), once)
        spoken = [one for one in self.monitor.automations if not one.written]
        same = [one for one in spoken if self.is_replaced(one, new)]
        if len(spoken) - len(same) >= MOST_AUTOMATIONS:
            raise Unclear(say("too_many"))
        if new.is_alert:
            text = say("alert_set", trigger=words.opening(trigger, once))
        else:
            text = say("routine_set", routine=self.label(new))
        if isinstance(trigger, Watched):
            text = f"{text} {self._at_present(trigger, new.is_alert)}".strip()
        return Decision(Outcome(text), [new], same)

    def _at_present(self, trigger: Watched, is_alert: bool) -> str:
        say, holds = self.wording.say, self.monitor.holds(trigger)
        if isinstance(trigger, DeviceState):
            if holds is None:
                return say("out_of_reach")
            is_news = holds and is_alert and trigger.state not in OF_PEOPLE
            return say("already", now=self.wording.phrase(trigger.state)) if is_news else ""
        if (value := trigger.reading(self.monitor.readings)) is None:
            return say("no_reading")
        if holds and is_measured(trigger):
            return say("already", now=self.trigger_words.amount(trigger.quantity, value))
        return ""

    def _pick(self, step: Step, room: str) -> list[Automation]:
        fits = partial(self.trigger_words.fits, step.slots, self.rooms(step, room))
        return [one for one in self.seen_by(step) if fits(one.trigger, one.command)]

    def _cancel(self, chosen: Sequence[Automation], step: Step) -> Decision:
        say = self.wording.say
        if not (spoken := [one for one in chosen if not one.written]):
            key = "in_the_config" if chosen else "no_such" if self.seen_by(step) else "none"
            return Decision(Outcome(say(key), failed=bool(chosen)))
        labels = list(dict.fromkeys(map(self.label, spoken)))
        if len(labels) > 1 and "all" not in dict(step.slots):
            text = say("which", labels=self.language.listed(labels, "or"))
            return Decision(Outcome(text, asks_for="alert"))
        if len(labels) > 1:
            text = say("several_cancelled", count=len(spoken))
        elif spoken[0].is_alert:
            text = say("alert_cancelled", label=labels[0])
        else:
            text = say("routine_cancelled", label=labels[0])
        return Decision(Outcome(text), removed=spoken)

    async def _undo(self, decision: Decision) -> bool:
        async with self.monitor.lock:
            is_as_left = all(one in self.monitor.automations for one in decision.added)
            return is_as_left and await self._write(decision.removed, decision.added)

    async def _write(self, added: Sequence[Automation], removed: Sequence[Automation]) -> bool:
        try:
            await self.monitor.change(added, removed)
        except StoreError as error:
            log.error("%s", error)
            return False
        return True
