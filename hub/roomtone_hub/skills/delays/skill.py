"""Commands for later: "turn off the kitchen lights in ten minutes"."""

import logging
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from datetime import datetime

from roomtone_hub.actions.registry import Registry
from roomtone_hub.actions.reply import Reply
from roomtone_hub.actions.skill import DELAY, ENDS, Outcome, Traits, skill_id
from roomtone_hub.home.asker import DELAYED, Asker
from roomtone_hub.home.house import House
from roomtone_hub.home.speakers import Speakers
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Reader, Slot
from roomtone_hub.language.time_reading import times
from roomtone_hub.language.time_said import When, when_in
from roomtone_hub.schedule.agenda import Agenda
from roomtone_hub.schedule.appointment_store import Appointment
from roomtone_hub.schedule.time_meaning import Purpose, leaning
from roomtone_hub.skills.delays.stored_steps import steps_from_json, steps_to_json
from roomtone_hub.skills.shared.appointments import AT, Appointments, Decision
from roomtone_hub.skills.shared.rescheduling import on_each_day
from roomtone_hub.store.database import StoreError
from roomtone_hub.understanding.plan import Plan, Step, is_query

log = logging.getLogger(__name__)

STALE_AFTER_S = 5 * 60

Run = Callable[[Plan], Awaitable[Reply]]  # as `StepRunner.run`


def delay_of(step: Step) -> When | None:
    return when_in(step.slots, DELAY)


def undelayed(step: Step) -> Step:
    return replace(step, at=None, slots=tuple(one for one in step.slots if one.name != DELAY))


def _ends(appointment: Appointment, step: Step) -> bool:
    """Whether it is an earlier end for the same devices, which would cut the new spell short."""
    stored = steps_from_json(appointment.steps or "[]")
    return any(one.ids and one.ids == step.ids and ENDS in one.slots for one in stored)


class Delays(Appointments):
    id = kind = "delay"

    def __init__(
        self,
        language: Language,
        house: House,
        now: Callable[[], datetime],
        agenda: Agenda,
        speakers: Speakers,
        skills: Registry,
        run: Run,
    ) -> None:
        super().__init__(language, house, now, agenda, speakers)
        self._skills, self._run = skills, run

    def readers(self) -> Mapping[str, Reader]:
        return {**super().readers(), "name": self.language.read_unknown_name}

    def can_delay(self, step: Step) -> bool:
        skill = self._skills.for_step(step)
        return bool(skill and skill.delayable) and not is_query(step.intent)

    def ending_of(self, step: Step) -> Step | None:
        return self._skills[skill_id(step)].ending_of(step)

    def traits_of(self, step: Step) -> Traits:
        return self._skills[skill_id(step)].traits(step)

    def delayed(self, step: Step, when: When) -> Step:
        step = undelayed(step)
        step = replace(step, slots=(*step.slots, Slot(DELAY, when)), approval=None)
        if step.missing not in (None, AT):
            return step
        return self.with_time(step, self._when(step), Purpose.COMMAND)

    def takes(self, step: Step) -> bool:
        """Until it lacks nothing else, a delayed step is for its own skill to ask about."""
        return delay_of(step) is not None and step.missing in (None, AT)

    def decide(self, step: Step, room: str) -> Decision:
        if not self.takes(step):
            return super().decide(step, room)
        new = self.draft(self._when(step), room, self._described(step), Purpose.COMMAND)
        if isinstance(new, Decision):
            return new
        if new.repeat and step.approval:
            return Decision(Outcome(self.say("only_once"), failed=True))
        new = replace(new, steps=steps_to_json([replace(undelayed(step), replaces=())]))
        saved = on_each_day(new, delay_of(step), self.now())
        text = " ".join(self.confirmation(one, room) for one in saved)
        if ENDS in step.slots:
            return Decision(Outcome(text), [new], [one for one in self._all if _ends(one, step)])
        return Decision(Outcome(text, amendable=True), saved)

    async def keep(self, appointment: Appointment) -> None:
        if not (trouble := await self._take(appointment)):
            return
        log.warning("A delayed command from the %s: %s", appointment.room, trouble)
        await self.agenda.scheduler.insist(
            lambda number: self.speakers.announce(
                self.ringer.listening_room(appointment, number), trouble
            ),
            appointment.room,
            "delayed command's failure",
        )

    async def _take(self, appointment: Appointment) -> str | None:
        """At most once. Gives what went wrong, if anything did."""
        about = {"words": appointment.words, "time": self.times.due(appointment)}
        if appointment.state == "begun":
            return self.say("unsure", **about)
        steps = steps_from_json(appointment.steps or "[]")
        is_an_end = any(ENDS in step.slots for step in steps)  # better late than left on for good
        if self.now().timestamp() - appointment.due > STALE_AFTER_S and not is_an_end:
            return self.say("missed", **about)
        try:
            await self.agenda.begin(appointment)
        except StoreError as error:
            log.error("A restart in the next minutes would repeat a delayed command. %s", error)
        room = appointment.room
        askers = (replace(step.asker or Asker(room), channel=DELAYED) for step in steps)
        due = (replace(step, asker=asker) for step, asker in zip(steps, askers, strict=True))
        reply = await self._run(Plan.stored(due, room))
        went_wrong = reply.text and (reply.failed or reply.asks)
        return self.say("failed", why=reply.text, **about) if went_wrong else None

    def _when(self, step: Step) -> When | None:
        """Curtains open in the morning and close in the evening."""
        half = times(self.language).half_for(" ".join(step.targets))
        usual = self.traits_of(step).usual_half
        return leaning(delay_of(step), half) if half else leaning(delay_of(step), *usual)

    def _described(self, step: Step) -> str:
        phrase, traits = self.wording.phrase, self.traits_of(step)
        named = self.language.listed([phrase("target", name=one) for one in step.targets or [""]])
        things = self._skills[skill_id(step)].targets_in_brief(step) or named
        text = traits.words.format(things=things, name=step.name)
        text = text or phrase("any_action", things=things)
        way = "by" if traits.is_relative else "to"
        if step.degrees is not None:
            return phrase(f"{way}_degrees", action=text, degrees=step.degrees)
        if step.percent is not None:
            return phrase(f"{way}_percent", action=text, percent=step.percent)
        if step.value is not None:
            value = step.value if isinstance(step.value, str) else f"{step.value:g}"
            return phrase(f"{way}_value", action=text, value=value.replace("_", " "))
        return text
