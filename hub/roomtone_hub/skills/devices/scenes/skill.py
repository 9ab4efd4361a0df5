"""Scenes: named like any device, and only ever started."""

from roomtone_hub.actions.skill import Outcome
from roomtone_hub.home.devices import Kind
from roomtone_hub.skills.devices.skill import Devices
from roomtone_hub.understanding.plan import Step, is_query


class Scenes(Devices):
    id = "scene"
    runs_alongside = False  # the steps after it may be for its devices
    kinds = (Kind.SCENE,)

    def foresee(self, step: Step, room: str) -> Outcome:
        if is_query(step.intent):
            return Outcome(self.wording.say("no_state"))
        return super().foresee(step, room)
