"""One clause that needs two steps: "set the AC to cool at 20", "turn everything off"."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from roomtone_hub.actions.permission import ActionKind
from roomtone_hub.actions.skill import Skill
from roomtone_hub.home.devices import Change, Device, Kind
from roomtone_hub.home.house import House
from roomtone_hub.home.kinds import command_for, commands_of
from roomtone_hub.language.patterns import Slot
from roomtone_hub.skills.devices.commands import named_in, verb_of
from roomtone_hub.skills.devices.skill import Devices
from roomtone_hub.skills.shared.targets import placed, rooms_in, split_at
from roomtone_hub.understanding.device_steps import BadCommand, argument_of, command_step
from roomtone_hub.understanding.pipeline import Request, Rest
from roomtone_hub.understanding.plan import Plan, Step

# A plug may feed a freezer, so it is no part of "everything".
_LEFT_ON = (Kind.FAN, Kind.MEDIA_PLAYER)


class Companions:
    """A stage."""

    def __init__(
        self, house: House, devices: Devices, skill_for: Callable[[Step], Skill | None]
    ) -> None:
        self._house, self._devices, self._skill_for = house, devices, skill_for

    def plan(self, request: Request, rest: Rest) -> Plan:
        plan = rest(request.text)
        steps = tuple(one for step in plan.steps for one in self._steps_for(step, request.room))
        return plan if steps == plan.steps else replace(plan, steps=steps)

    def _steps_for(self, step: Step, room: str) -> Iterator[Step]:
        step, spared = self._without_other_devices(step, room)
        if not step.missing:
            try:
                yield from self._before(step)
            except BadCommand:
                step = replace(step, missing="command")
        yield step
        others = [] if step.missing else self._rest_of_everything(step, room)
        if others := [one for one in others if one not in spared]:
            yield command_step("off", others)

    def _without_other_devices(self, step: Step, room: str) -> tuple[Step, list[Device]]:
        """In "everything except the TV", the skill for lights knows no such name."""
        skill = self._skill_for(step) if "not_only_lights" in dict(step.slots) else None
        if not skill or step.missing != "targets":
            return step, []
        wanted, *after = split_at(step.slots, "except")
        kept: list[Slot] = []
        spared: list[Device] = []
        for group in (group for part in after for group in split_at(part, "also")):
            if named := self._devices.called(dict(group).get("unknown", "")):
                spared += named
            else:
                kept += (Slot("also" if kept else "except", True), *group)
        if not spared:
            return step, []
        draft = Step(step.intent, slots=(*wanted, *kept))
        return skill.interpret(draft, room)[0], spared

    def _before(self, step: Step) -> Iterator[Step]:
        said = dict(step.slots)
        if not said.keys() & {"mode", "heat_to", "switching_on"}:
            return
        devices = self._house.find(step.ids)
        if "mode" in said:
            modes = named_in(said, "mode")
            known = (one for one in modes if one in devices[0].options.get("mode", modes))
            yield command_step("mode", devices, next(known, modes[0]))
        elif "heat_to" in said:
            yield command_step("heat_to", devices, min(float(said["heat_to"]), step.degrees or 0))
        elif idle := [one for one in devices if self._would_stay_off(one, step)]:
            yield command_step("on", idle)

    def _would_stay_off(self, device: Device, step: Step) -> bool:
        commands, name = commands_of(device), verb_of(step)
        if name not in commands or not command_for(commands, "on"):
            return False
        change = Change.by(device, name, argument_of(step))
        return change.on is None and not self._house.state(device).on

    def _rest_of_everything(self, step: Step, room: str) -> list[Device]:
        skill = self._skill_for(step) if "not_only_lights" in dict(step.slots) else None
        if not skill or skill.action_kind(step) is not ActionKind.SHUT:
            return []
        wanted, *exceptions = split_at(step.slots, "except")
        spared = {one for group in exceptions for one in rooms_in(group, room)}
        return [
            one
            for one in placed(wanted, room, self._house.devices)
            if one.kind in _LEFT_ON
            and one.room not in spared
            and "off" in commands_of(one)
            and self._house.state(one).reachable
            and not (one.confirm or one.is_a_way_in)
        ]
