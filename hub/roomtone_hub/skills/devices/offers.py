"""Words that Home Assistant takes one way and a listener another.

What both would do is done at once, and the rest is offered.
"""

from dataclasses import replace

from roomtone_hub.home.devices import Device
from roomtone_hub.home.house import House
from roomtone_hub.home.kinds import commands_of, kind_of
from roomtone_hub.understanding.device_steps import command_step
from roomtone_hub.understanding.pipeline import Request, Rest
from roomtone_hub.understanding.plan import Plan, Step


class Offers:
    """A stage. A routine or a delayed step has nobody to ask, and keeps the plain meaning."""

    def __init__(self, house: House) -> None:
        self._house = house

    def plan(self, request: Request, rest: Rest) -> Plan:
        plan = rest(request.text)
        if len(plan.steps) != 1 or not plan.is_whole or not plan.is_exact or plan.continues:
            return plan
        (step,) = plan.steps
        if step.at or plan.sentence is None or plan.sentence.steps != plan.steps:
            return plan
        return replace(plan, steps=self._with_offer(step, request.room))

    def _with_offer(self, step: Step, room: str) -> tuple[Step, ...]:
        if dict(step.slots).get("all") == "nearest_first":
            devices = self._house.find(step.ids)
            if nearby := [one for one in devices if one.room == room]:
                running = [one for one in devices if one.room != room and self._house.state(one).on]
                step = command_step("off", nearby)
                return (step, _offer("off", running)) if running else (step,)
        offered: dict[str, list[Device]] = {}
        if "stopping" in dict(step.slots):
            for device in self._house.find(step.ids):
                if (verb := kind_of(device).offered_on_stop) in commands_of(device):
                    offered.setdefault(verb, []).append(device)
        return step, *(_offer(verb, devices) for verb, devices in offered.items())


def _offer(verb: str, devices: list[Device]) -> Step:
    return replace(command_step(verb, devices), missing="consent")
