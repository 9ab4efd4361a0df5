"""How a device stands and which controls it gets, from its kind's table alone."""

from typing import Any

from roomtone_hub.home.devices import Device, State
from roomtone_hub.home.kinds import AMOUNTS, Command, commands_of, kind_of, options_of, range_of

Card = dict[str, Any]

MAIN_BUTTONS = 3


def card_of(device: Device, state: State) -> Card:
    """`on` is None if the device has no switch. A way in has buttons that name their work."""
    kind, commands = kind_of(device), commands_of(device)
    has_switch = {"on", "off"} <= commands.keys() and not device.is_a_way_in
    if has_switch:
        del commands["on"], commands["off"]
    main = _main(commands, has_switch)
    return {
        "id": device.id,
        "name": device.name,
        "kind": _words(kind.name),
        "is_a_way_in": device.is_a_way_in,
        "reachable": state.reachable,
        "on": state.on if has_switch else None,
        "facts": _facts(device, state),
        "controls": [_control(device, state, name) | {"main": name in main} for name in commands],
    }


def prominence(card: Card) -> tuple[bool, ...]:
    """What opens the house comes first on a card, and what can only be read last."""
    return not card["is_a_way_in"], card["on"] is None and not card["controls"]


def _main(commands: dict[str, Command], has_switch: bool) -> list[str]:
    """The first setting, and the first buttons. Beside a switch, those that start or end work."""
    settings = [name for name, one in commands.items() if one.takes]
    buttons = [
        name
        for name, one in commands.items()
        if not one.takes and (not has_switch or "activity" in one.leaves)
    ]
    return buttons[:MAIN_BUTTONS] + settings[:1]


def _control(device: Device, state: State, name: str) -> Card:
    kind = kind_of(device)
    command, sets = kind.commands[name], kind.state_set_by(name)
    label = _words(sets if name == "set" else name)
    control: Card = {"command": name, "label": label, "takes": command.takes}
    if command.takes:
        control["value"] = state.read(sets) if state.certain else None
    if command.takes in AMOUNTS:
        control |= range_of(device, name)._asdict() | {"unit": _unit(device, command.takes)}
        if name == "set":
            control["label"] = {"percent": "level", "degrees": "target"}.get(sets, label)
        if command.zero_is_off and not state.on:
            control["value"] = 0
    elif command.takes in ("option", "room"):
        control["options"] = options_of(device, name)
    return control


def _facts(device: Device, state: State) -> list[str]:
    kind = kind_of(device)
    if not state.reachable:
        return ["away"]
    if not (state.certain or kind.is_momentary):
        return ["state unknown"]
    facts = []
    if activity := state.read("activity"):
        facts.append(_words(str(activity)))
    elif kind.on_off and not kind.is_momentary:
        facts.append(kind.on_off[not state.on])
    if state.moving:
        facts = ["moving"]
    for name in kind.readings:
        if (value := state.read(name)) not in (None, ""):
            facts.append(_reading(device, name, value))
    return facts or ["no reading"] * (not kind.commands)


def _reading(device: Device, name: str, value: object) -> str:
    if isinstance(value, bool):
        return f"{_words(name)}: {'yes' if value else 'no'}"
    if not isinstance(value, int | float):
        return str(value)
    figure = f"{round(value, 2):.10g}"
    if name == "measured":
        return f"now {figure}{_unit(device, 'degrees')}"
    return f"{figure} {device.unit}".strip() if name == "value" else f"{_words(name)}: {figure}"


def _unit(device: Device, takes: str) -> str:
    units = {"percent": "%", "degrees": "°F" if device.fahrenheit else "°C"}
    return units.get(takes, device.unit)


def _words(key: str) -> str:
    return key.replace("_", " ")
