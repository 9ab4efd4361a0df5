"""What a model may choose for each target, from the kinds' tables, and the step for a choice."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from roomtone_hub.assistant.rescue.targets import Target
from roomtone_hub.home.devices import Device, Kind
from roomtone_hub.home.kinds import AMOUNTS, Value, commands_of, options_of
from roomtone_hub.language.patterns import Slot
from roomtone_hub.understanding.device_steps import (
    BadCommand,
    command_step,
    query_step,
    relative_step,
)
from roomtone_hub.understanding.plan import Step

ASK, UP, DOWN, SET = "ask", "up", "down", "set"
MOST_STEPS = 4
MOST_OPTIONS = 12
_FOR_LIGHTS = {"on": "on", "off": "off", UP: "brighter", DOWN: "dimmer", SET: "set", ASK: "query"}

NUMBER = "number"
Takes = tuple[str, ...] | str | None  # a command's options, NUMBER, or nothing


class Choice(NamedTuple):
    target: Target
    command: str
    value: Value | None


def commands_for(target: Target, is_question: bool, has_number: bool) -> dict[str, Takes]:
    """A model that is offered an amount will make one up, so only if the words have one."""
    device = target.devices[0]
    if is_question:
        return {ASK: None}
    commands: dict[str, Takes] = {}
    for name, command in commands_of(device).items():
        if command.takes == "option":
            commands[name] = options_of(device, name)[:MOST_OPTIONS]
        elif not command.takes or (command.takes in AMOUNTS and has_number):
            commands[name] = command.takes and NUMBER
    if device.kind is Kind.LIGHT and has_number:
        commands[SET] = NUMBER
    if device.kind is Kind.LIGHT or _amount(device):
        commands |= {UP: None, DOWN: None}
    return commands


def schema_for(offers: Mapping[Target, Mapping[str, Takes]]) -> dict[str, Any]:
    forms = []
    for target, commands in offers.items():
        for takes in dict.fromkeys(commands.values()):
            names = [name for name in commands if commands[name] == takes]
            fields: dict[str, Any] = {"device": _one_of([target.label]), "command": _one_of(names)}
            if takes:
                fields["value"] = {"type": "number"} if takes == NUMBER else _one_of(takes)
            forms.append(_object(fields))
    most = min(len(offers), MOST_STEPS)
    steps = {"type": "array", "items": {"anyOf": forms}, "maxItems": most}
    return {"title": "Steps", **_object({"steps": steps})}


def choices_in(
    answer: Mapping[str, Any], offers: Mapping[Target, Mapping[str, Takes]]
) -> list[Choice]:
    """Not every server enforces a schema. Raises `BadCommand`."""
    if not isinstance(steps := answer.get("steps"), list) or len(steps) > MOST_STEPS:
        raise BadCommand(f"steps must be a list of at most {MOST_STEPS}")
    by_label, choices = {target.label: target for target in offers}, dict[Target, Choice]()
    for step in steps:
        match step:
            case {"device": str(label), "command": str(command)} if label in by_label:
                commands, value = offers[by_label[label]], step.get("value")
            case _:
                raise BadCommand(f"a step needs a command, and a device of {', '.join(by_label)}")
        if command not in commands:
            raise BadCommand(f"{label} has no {command}; it has {', '.join(commands)}")
        if commands[command] and not isinstance(value, str | int | float):
            raise BadCommand(f"{command} needs a value")
        choice = Choice(by_label[label], command, value if commands[command] else None)
        choices.setdefault(choice.target, choice)  # a small model goes on to list the others
    return list(choices.values())


def step_for(choice: Choice) -> Step:
    """Raises `BadCommand`."""
    (target, command, value), device = choice, choice.target.devices[0]
    if device.kind is Kind.LIGHT:
        return _for_lights(target.devices, command, value)
    if command == ASK:
        return query_step(target.devices)
    if command in (UP, DOWN):
        return relative_step(_amount(device) or command, target.devices, up=command == UP)
    return command_step(command, target.devices, value)


def _for_lights(lights: Sequence[Device], command: str, value: Value | None) -> Step:
    names, ids = tuple(one.name for one in lights), tuple(one.id for one in lights)
    slots = (Slot("light", names),) * (len(lights) == 1)
    step = Step(f"lights.{_FOR_LIGHTS[command]}", names, ids=ids, slots=slots)
    if value is None:
        return step
    if isinstance(value, str | bool) or not 0 <= value <= 100:
        raise BadCommand(f"{command} takes a number from 0 to 100")
    return replace(step, percent=round(value))


def _amount(device: Device) -> str | None:
    """The command that "up" and "down" move."""
    return next((name for name, one in commands_of(device).items() if one.takes in AMOUNTS), None)


def _one_of(values: Collection[str]) -> dict[str, Any]:
    return {"type": "string", "enum": list(values)}


def _object(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": fields,
        "required": list(fields),
        "additionalProperties": False,
    }
