"""Which of a device's commands some words mean, with what argument, and what that changes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from roomtone_hub.home.devices import Change, Device, State
from roomtone_hub.home.kinds import (
    AMOUNTS,
    ROOM_JOINER,
    Command,
    DeviceKind,
    command_for,
    commands_of,
    kind_of,
    options_of,
    range_of,
)
from roomtone_hub.language.patterns import Slot
from roomtone_hub.understanding.device_steps import argument_of, with_argument
from roomtone_hub.understanding.plan import Step, family_of

LITTLE_PERCENT = 20  # how far "a bit" moves a cover
LEVELS = {"min": 10, "max": 100, "low": 25, "medium": 50, "high": 100}  # in percent
WAYS = {"up": 1, "warmer": 1, "down": -1, "cooler": -1}
_WARMTH = {1: "warmer", -1: "cooler"}
_TARGET_OF = {"heating": "heat_to", "ac": "cool_to"}
_LEAST_TARGET = 11  # "up twenty" is likelier a temperature than a step, so the hub asks
_MOST_SPEEDS = 10  # up to this, "set the fan to 2" counts speeds and not percent

Said = Mapping[str, Any]  # a step's slots


def verb_of(step: Step) -> str:
    return step.intent.partition(".")[2]


def named_in(said: Said, slot: str) -> tuple[str, ...]:
    """A list gives one value, and a reader all that the words may stand for."""
    value = said.get(slot, ())
    return value if isinstance(value, tuple) else (value,)


def command_meant(step: Step, kind: DeviceKind, device: Device | None = None) -> str | None:
    """Among those of one device, or else among all that its kind may have."""
    said, commands = dict(step.slots), commands_of(device) if device else kind.commands
    verb = next(iter(named_in(said, "verb")), verb_of(step))
    if "toggle" in said:
        can = "lock" not in commands and (command_for(commands, "open") or "on" in commands)
        return next(iter(commands)) if can else None
    if verb in WAYS:
        return _to_move(step, kind, commands)
    if verb != "set":
        is_second_best = verb == "clean" and verb not in commands and verb in kind.commands
        return command_for(commands, "start" if is_second_best else verb)
    fitting = _about_the_setting(said, kind, commands)
    if "text" in said:
        return next((name for name in fitting if commands[name].takes == "text"), None)
    choices = [name for name in fitting if commands[name].takes == "option"]
    amounts = [name for name in fitting if _takes_the_unit(commands[name], said)]
    having = [name for name in choices if not device or _option(said, device, name)]
    if "option" not in said and "unknown_option" not in said:
        return next(iter(amounts or ([] if "unit" in said else having or choices)), None)
    if _level(said):
        having += [name for name in amounts if commands[name].takes == "percent"]
    return next(iter(having or choices), None)


def filled_in(step: Step, devices: Sequence[Device], states: Sequence[State], room: str) -> Step:
    """With the command as its intent, and its argument. What is lacking is `missing`."""
    said, verb, first = dict(step.slots), verb_of(step), devices[0]
    names = [command_meant(step, kind_of(one), one) for one in devices]
    if not (name := names[0]) or None in names:
        return replace(step, missing="command")
    if "toggle" in said:
        verbs = ("close", "open") if "open" in kind_of(first).commands else ("off", "on")
        return replace(step, intent=f"device.{verbs[not any(one.on for one in states)]}")
    commands = [kind_of(one).commands[str(n)] for one, n in zip(devices, names, strict=True)]
    takes, is_alike = commands[0].takes, len(set(names)) == 1
    if not is_alike and not any(one.takes for one in commands) and verb not in WAYS:
        return step  # "turn off the TV and the vacuum"
    if not is_alike or any(one.takes != takes for one in commands):
        return replace(step, missing="command")
    if verb in WAYS and takes and "fully" in said:  # only a fan's top or bottom is harmless
        level = [Slot("option", "max" if WAYS[verb] > 0 else "min")] * (name == "speed")
        step = replace(step, slots=(*step.slots, *level))
    elif verb in WAYS and takes:
        way = _WARMTH[WAYS[verb]] if takes == "degrees" else verb
        step = replace(step, intent=f"device.{way}", about=None if takes == "degrees" else name)
        by = _number(said, "by")
        if takes == "degrees" and by and by >= max(range_of(first, name).low, _LEAST_TARGET):
            return replace(step, intent="device.set", missing="degrees")
        return step if by is None else with_argument(step, takes, float(by))
    if verb == "clean":
        return _to_clean(step, first, room)
    step = replace(step, intent=f"{family_of(step.intent)}.{name}")
    if takes in AMOUNTS:
        return _with_amount(step, devices, name, str(takes))
    if takes == "option":
        option = _option(said, first, name)
        if not said.keys() & {"option", "unknown_option"} and commands[0].also:
            option = options_of(first, name)[0]  # a plain "arm the alarm"
        is_shared = all(option in options_of(one, name) for one in devices)
        return replace(step, value=option) if is_shared else replace(step, missing="value")
    return replace(step, value=said["text"]) if takes == "text" else step


def order_for(step: Step, device: Device, state: State) -> tuple[str, Any] | None:
    """The command and the argument for a step that is filled in. None, if the device lacks it."""
    verb, commands = verb_of(step), commands_of(device)
    if end := _one_of_two_targets(step, state):
        return end, _moved(step, device, state, end) if verb in WAYS else step.degrees
    if verb in WAYS:
        name = step.about or "set"
        is_known = name in commands and state.read(kind_of(device).state_set_by(name)) is not None
        if not is_known and f"{name}_{verb}" in commands:
            return f"{name}_{verb}", None
        return (name, _moved(step, device, state, name)) if name in commands else None
    if by := part_way(step):
        if "set" not in commands or device.is_a_way_in:
            return None
        percent = state.percent * state.on + (by if verb == "open" else -by)
        return ("set", percent) if 0 < percent < 100 else (verb, None)
    meant = command_for(commands, verb)
    return (meant, argument_of(step)) if meant else None


def way_back(device: Device, name: str, before: State, after: State) -> list[Change]:
    """The changes that undo a command, other than one that `House.restore` can."""
    kind = kind_of(device)
    command, state = kind.commands[name], kind.state_set_by(name)
    if command.undo in commands_of(device):
        return [] if command.leaves and before == after else [Change.by(device, str(command.undo))]
    old = before.read(state) if state else None
    is_valid = old is not None and (command.takes != "option" or old in options_of(device, name))
    changes = [Change.by(device, name, old)] if is_valid else []
    return changes + [Change(on=False)] * (after.on and not before.on)


def _one_of_two_targets(step: Step, state: State) -> str | None:
    """The one that was named, or else the one nearer to what is asked for, or to the room's air."""
    said, ends = dict(step.slots), {name: state.read(name) for name in ("heat_to", "cool_to")}
    is_of_warmth = verb_of(step) in ("set", *ends, *_WARMTH.values())
    if not is_of_warmth or state.degrees is not None or None in ends.values():
        return None
    named = (*named_in(said, "setting"), _TARGET_OF.get(said.get("sort", "")))
    near = state.measured if verb_of(step) in WAYS else step.degrees
    nearer = min(ends, key=lambda name: abs(ends[name] - (near or 0)))
    return next((name for name in ends if name in named), nearer)


def _to_move(step: Step, kind: DeviceKind, commands: Mapping[str, Command]) -> str | None:
    said, verb = dict(step.slots), verb_of(step)
    is_plain = verb in ("up", "down") and not step.about and "setting" not in said
    if is_plain and "close" in commands and not command_for(commands, "on"):
        return "open" if verb == "up" else "close"  # "put the blinds up"
    if verb in _WARMTH.values():
        said["unit"] = "degrees"
    for name in _about_the_setting(said, kind, kind.commands):
        is_there = name in commands or f"{name}_{verb}" in commands
        if is_there and step.about in (None, name) and _takes_the_unit(kind.commands[name], said):
            return name
    return None


def _about_the_setting(said: Said, kind: DeviceKind, commands: Mapping[str, Command]) -> list[str]:
    settings = named_in(said, "setting")
    return [name for name in commands if not settings or kind.state_set_by(name) in settings]


def _takes_the_unit(command: Command, said: Said) -> bool:
    if "unit" not in said or command.takes == "number":
        return command.takes in AMOUNTS
    return command.takes == ("percent" if said["unit"] == "percent" else "degrees")


def _option(said: Said, device: Device, name: str) -> str | None:
    wanted = (*named_in(said, "option"), str(said.get("number")))
    return next((one for one in wanted if one in options_of(device, name)), None)


def _level(said: Said) -> int | None:
    return next((LEVELS[one] for one in LEVELS if one in named_in(said, "option")), None)


def _number(said: Said, slot: str) -> Fraction | None:
    if slot not in said and "fraction" not in said:
        return None
    return Fraction(said.get(slot, 0)) + Fraction(said.get("fraction", 0))


def _with_amount(step: Step, devices: Sequence[Device], name: str, takes: str) -> Step:
    said, lacking = dict(step.slots), replace(step, missing="value" if takes == "number" else takes)
    number, notch = _number(said, "number"), range_of(devices[0], name).step
    if level := _level(said):
        value: float = min(math.floor(math.ceil(level / notch) * notch), 100)
    elif number is None or (takes == "percent" and number.denominator > 1):
        return lacking
    else:
        value = float(100 - number if "closing" in said else number)
    if name == "speed" and not level and "unit" not in said and 0 < value <= _MOST_SPEEDS:
        if notch * _MOST_SPEEDS < 100:
            return lacking
        value = math.floor(value * notch + 0.01)
    if said.get("unit") == "celsius" and takes == "degrees" and devices[0].fahrenheit:
        value = round(value * 1.8 + 32)
    elif said.get("unit") == "fahrenheit" and takes == "degrees" and not devices[0].fahrenheit:
        value = round((value - 32) / 0.9) / 2
    fits = all(range_of(one, name).low <= value <= range_of(one, name).high for one in devices)
    return with_argument(step, takes, value) if fits else lacking


def _to_clean(step: Step, vacuum: Device, room: str) -> Step:
    """One that has no map can only start, which is not what was asked of it."""
    said = dict(step.slots)
    places = [(room,) if value is True else value for name, value in step.slots if name == "area"]
    if len(places) == 1 and getattr(places[0], "is_a_floor", False) and vacuum.room in places[0]:
        return replace(step, intent="device.start")  # it cannot leave that floor
    mapped = options_of(vacuum, "clean")
    known = [[one for one in place if one in mapped or (one and not mapped)] for place in places]
    if "clean" in commands_of(vacuum) and all(known):  # of a floor, the rooms on its map will do
        return replace(step, value=ROOM_JOINER.join(one for some in known for one in some))
    if places == [(vacuum.room,)] or "yes" in said:
        return replace(step, intent="device.start")
    return replace(step, missing="consent")


def _moved(step: Step, device: Device, state: State, name: str) -> float | None:
    kind, (low, high, notch) = kind_of(device), range_of(device, name)
    command, now = kind.commands[name], state.read(kind.state_set_by(name))
    if now is None:
        return None
    usual = notch if command.takes == "number" else max(notch, command.by * (1 + device.fahrenheit))
    by = float(argument_of(step) or usual) * WAYS[verb_of(step)]
    if command.zero_is_off and name != "set":  # "slower" never stops a fan, nor starts one
        now, low = now * state.on, math.floor(min(usual, now or usual))
    value = min(max(now + by, low), high)
    if command.takes == "percent" and notch > 1:
        return math.floor(round(value / notch) * notch + 0.01)
    return round(value) if command.takes == "percent" else round(value, 6)


def part_way(step: Step) -> int:
    """How far to move a cover from where it is, or 0 for all the way."""
    said = dict(step.slots)
    is_cover = verb_of(step) in ("open", "close")
    return int(said.get("by", LITTLE_PERCENT * ("little" in said))) if is_cover else 0
