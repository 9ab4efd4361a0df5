"""Steps for devices, made from their kinds' tables and not from a sentence."""

from collections.abc import Sequence
from dataclasses import replace

from roomtone_hub.home.devices import Device, Kind
from roomtone_hub.home.kinds import (
    AMOUNTS,
    Value,
    command_for,
    commands_of,
    kind_of,
    options_of,
    range_of,
)
from roomtone_hub.language.patterns import Slot
from roomtone_hub.support.words import name_key
from roomtone_hub.understanding.plan import Step

_FAMILIES: dict[str, str] = {Kind.LIGHT: "lights", Kind.SCENE: "scene"}


class BadCommand(ValueError):
    """The message says what is wrong, in a way that an LLM can act on."""


def command_step(verb: str, devices: Sequence[Device], value: Value | None = None) -> Step:
    """`verb` may be one that a command stands in for, as "on" does for a vacuum's "start"."""
    names = [_command(one, verb) for one in devices]
    family = _FAMILIES.get(str(devices[0].kind), "device")
    step = _step(f"{family}.{names[0] if len(set(names)) == 1 else verb}", devices)
    for device, name in zip(devices, names, strict=True):
        if takes := kind_of(device).commands[name].takes:
            step = with_argument(step, takes, value := _checked(device, name, value))
        elif value is not None:
            raise BadCommand(f"{name} takes no value")
    if value is None:
        return step
    said = Slot("option", (value,)) if isinstance(value, str) else Slot("number", value)
    return replace(step, slots=(*step.slots, said))


def relative_step(name: str, devices: Sequence[Device], up: bool, by: float | None = None) -> Step:
    way = "up" if up else "down"
    for device in devices:
        if f"{name}_{way}" not in commands_of(device):
            _command(device, name)
    takes = kind_of(devices[0]).commands[name].takes
    if takes not in AMOUNTS or not (by is None or 0 < by < float("inf")):
        raise BadCommand(f"{name} cannot go {way} by that")
    step = replace(_step(f"device.{way}", devices), about=name)
    if takes == "degrees":
        step = replace(step, intent="device.warmer" if up else "device.cooler", about=None)
    if by is None:
        return step
    return with_argument(replace(step, slots=(*step.slots, Slot("by", by))), takes, by)


def query_step(
    devices: Sequence[Device],
    about: str | None = None,
    value: str | None = None,
    quantifier: str | None = None,
) -> Step:
    """With a `value`, it asks yes or no. The quantifier is "any", "all" or "which"."""
    for device in devices:
        if about and about not in (states := kind_of(device).states):
            raise BadCommand(f"{device.name} has no {about}; it has {', '.join(states)}")
    step = replace(_step("device.query", devices), about=about)
    said = (Slot("state", value), Slot("all", quantifier))
    return replace(step, slots=(*step.slots, *(slot for slot in said if slot.value)))


def with_argument(step: Step, takes: str | None, value: Value) -> Step:
    if takes == "percent":
        return replace(step, percent=round(float(value)))
    if takes == "degrees":
        return replace(step, degrees=float(value))
    return replace(step, value=value if isinstance(value, str) else float(value))


def argument_of(step: Step) -> Value | None:
    return next((one for one in (step.percent, step.degrees, step.value) if one is not None), None)


def _step(intent: str, devices: Sequence[Device]) -> Step:
    slots = (Slot("device", tuple(devices)), *[Slot("all", "all")] * (len(devices) > 1))
    names, ids = tuple(one.name for one in devices), tuple(one.id for one in devices)
    return Step(intent, names, ids=ids, slots=slots)


def _command(device: Device, verb: str) -> str:
    if name := command_for(commands := commands_of(device), verb):
        return name
    raise BadCommand(f"{device.name} has no {verb}; it has {', '.join(commands) or 'no commands'}")


def _checked(device: Device, name: str, value: Value | None) -> Value:
    command = kind_of(device).commands[name]
    if command.takes == "option":
        options = options_of(device, name)
        if value is None and command.also:
            return options[0]
        if found := [one for one in options if name_key(one) == name_key(str(value))]:
            return found[0]
        raise BadCommand(f"{name} takes one of {', '.join(options)}")
    if command.takes not in AMOUNTS:
        if isinstance(value, str) and value:
            return value
        raise BadCommand(f"{name} takes a {command.takes}")
    low, high, _ = range_of(device, name)
    if isinstance(value, int | float) and not isinstance(value, bool) and low <= value <= high:
        return value
    raise BadCommand(f"{name} takes a number from {low:g} to {high:g}")
