"""What each kind of device can be told and asked. The built-in tables are in kinds.toml."""

import tomllib
from collections.abc import Mapping
from dataclasses import field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

from pydantic import StringConstraints
from pydantic.dataclasses import dataclass

from roomtone_hub.support.device_kinds import Kind

if TYPE_CHECKING:
    from roomtone_hub.home.devices import Device

Value = bool | int | float | str
Key = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{0,39}$")]
AMOUNTS = ("percent", "degrees", "number")
ROOM_JOINER = ", "  # an argument of several rooms


class Range(NamedTuple):
    low: float
    high: float
    step: float = 1


@dataclass(frozen=True, config={"extra": "forbid"})
class Command:
    takes: Literal["percent", "degrees", "number", "option", "room", "text"] | None = None
    sets: str | None = None  # the state that its argument becomes, if not the one of its own name
    leaves: Mapping[Key, Value] = field(default_factory=dict)  # other states, once it is done
    also: tuple[Key, ...] = ()  # the commands that it stands in for: a valve's "on" is "open"
    undo: Key | None = None  # the command that takes it back, if it has no argument
    options: tuple[str, ...] = ()  # for a virtual device, or a plug-in's kind
    range: Range | None = None  # unless the device has its own
    by: float = 1  # how far "up" and "down" go
    zero_is_off: bool = False  # and any other amount turns it on
    needs: str | None = None  # an `Ability`
    is_extra: bool = False  # a connector's device has it only if it says so

    @property
    def shuts(self) -> bool:
        """It cannot let anyone in."""
        return self.leaves.get("on") is False


@dataclass(frozen=True, config={"extra": "forbid"})
class DeviceKind:
    name: Key
    commands: Mapping[Key, Command] = field(default_factory=dict)
    readings: tuple[Key, ...] = ()  # the states that no command changes
    on_off: tuple[str, ...] = ("on", "off")  # what `State.on` and its opposite are called
    start: Mapping[Key, Value] = field(default_factory=dict)  # a virtual device's first states
    is_a_way_in: bool = False  # only what shuts it is free of the PIN
    is_momentary: bool = False  # it sets other things going, which cannot be taken back
    offered_on_stop: Key | None = None  # a command to ask about, by the reply `which_NAME_consent`

    def __hash__(self) -> int:
        return hash(self.name)

    def __str__(self) -> str:
        return self.name

    @property
    def states(self) -> tuple[str, ...]:
        """The names of all that can be read."""
        changed = (
            state
            for name, command in self.commands.items()
            for state in (self.state_set_by(name), *command.leaves)
        )
        names = ["on"] * bool(self.on_off) + [*filter(None, changed), *self.readings]
        return tuple(dict.fromkeys(names))

    def state_set_by(self, name: str) -> str:
        command = self.commands[name]
        return "" if not command.takes else name if command.sets is None else command.sets


_TABLES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
KINDS = {kind: DeviceKind(kind.value, **_TABLES[kind]) for kind in Kind}


def table_of(kind: Kind | DeviceKind) -> DeviceKind:
    return kind if isinstance(kind, DeviceKind) else KINDS[kind]


def kind_of(device: "Device") -> DeviceKind:
    return table_of(device.kind)


def commands_of(device: "Device") -> dict[str, Command]:
    """Those of its kind that this very device has."""
    commands, listed = kind_of(device).commands, device.commands
    if listed is None:
        listed = tuple(name for name in commands if not (device.source and commands[name].is_extra))
    return {
        name: command
        for name, command in commands.items()
        if name in listed
        and (not command.needs or command.needs in device.abilities)
        and (command.takes != "option" or options_of(device, name))
        and (command.takes != "room" or options_of(device, name) or not device.source)
    }


def command_for(commands: Mapping[str, Command], verb: str) -> str | None:
    """The one of that name, or else the first that stands in for it."""
    if verb in commands:
        return verb
    return next((name for name, command in commands.items() if verb in command.also), None)


def options_of(device: "Device", name: str) -> tuple[str, ...]:
    has_usual = not device.source or isinstance(device.kind, DeviceKind)
    return device.options.get(name) or (kind_of(device).commands[name].options if has_usual else ())


def range_of(device: "Device", name: str) -> Range:
    command = kind_of(device).commands[name]
    if known := device.ranges.get(name) or command.range:
        return Range(*known)
    return Range(*device.degrees_range) if command.takes == "degrees" else Range(0, 100)
