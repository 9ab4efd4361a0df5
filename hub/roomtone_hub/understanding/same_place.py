"""A room that is said once: "turn on the fan in the bedroom and close the curtains"."""

from collections.abc import Iterable
from dataclasses import replace

from roomtone_hub.language.patterns import Slot
from roomtone_hub.understanding.grammar import Interpreter
from roomtone_hub.understanding.pipeline import Request, Rest
from roomtone_hub.understanding.plan import Plan, Step, family_of

_THINGS = {"noun", "lamp", "light", "sort", "device"}  # slots
_PLACES = {"room", "here", "everywhere", "all"}


class SamePlace:
    def __init__(self, skills: Iterable[Interpreter]) -> None:
        self._skills = {skill.id: skill for skill in skills}

    def plan(self, request: Request, rest: Rest) -> Plan:
        plan = rest(request.text)
        if len(plan.steps) < 2:
            return plan
        steps = list(plan.steps[:1])
        for step in plan.steps[1:]:
            steps.append(self._beside(steps[-1], step, request.room))
        return replace(plan, steps=tuple(steps))

    def _beside(self, earlier: Step, step: Step, room: str) -> Step:
        """Only if that room has such things, other than those that were just spoken of."""
        said, place = dict(step.slots).keys(), _place_after_the_thing(earlier)
        is_for_devices = step.ids or step.missing == "targets"
        if not place or not is_for_devices or said & _PLACES or not said & _THINGS:
            return step
        draft = Step(step.intent, about=step.about, slots=(*step.slots, place))
        there, _ = self._skills[family_of(step.intent)].interpret(draft, room)
        return step if there.missing or set(there.ids) & set(earlier.ids) else there


def _place_after_the_thing(step: Step) -> Slot | None:
    """In "the bedroom fan", the room is only part of a name."""
    named = [slot for slot in step.slots if slot.name in (*_THINGS, *_PLACES)]
    is_one = sum(slot.name == "room" for slot in named) == 1 and "except" not in dict(step.slots)
    return named[-1] if step.ids and is_one and named[1:] and named[-1].name == "room" else None
