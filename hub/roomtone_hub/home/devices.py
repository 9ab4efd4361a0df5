"""What a device is, the state that it can be in, and how that can be changed."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import lru_cache
from typing import Any, NamedTuple

from roomtone_hub.home.kinds import DeviceKind, Range, Value, kind_of
from roomtone_hub.support.device_kinds import Kind as Kind

USUAL_KELVIN = 2700
SAME_WITHIN_PERCENT = 2  # devices round a level to steps of their own
# A `Change` says these by its fields alone, so a connector need not know any command by name.
PLAIN_COMMANDS = ("on", "off", "open", "close", "lock", "unlock", "set", "activate")
_FIELDS = ("on", "percent", "colour", "kelvin", "degrees")  # of both a state and a change


class Ability(StrEnum):
    LEVEL = "level"  # a brightness, or a position
    COLOUR = "colour"
    WARMTH = "warmth"
    COOLING = "cooling"  # of a thermostat


class Colour(NamedTuple):
    hue: float  # 0 to 360
    saturation: float  # 0 to 100


@dataclass(frozen=True)
class Device:
    name: str
    room: str  # empty if it is in none
    kind: Kind | DeviceKind = Kind.LIGHT  # a plug-in brings its own kind's table
    aliases: tuple[str, ...] = ()
    source: str = ""  # the connector's name; a virtual device has none
    address: str = ""  # what its connector calls it
    abilities: tuple[Ability, ...] = tuple(Ability)
    kelvin_range: tuple[int, int] = (2000, 6500)
    degrees_range: tuple[float, float] = (5, 35)
    fahrenheit: bool = False
    moves_a_door: bool = False  # a scene or a group that has a lock or a door in it
    is_opaque: bool = False  # nobody can tell what it sets going, as with some scripts
    acts_when_off: bool = False  # switching it off sets things going too
    members: tuple[str, ...] = ()  # the addresses of what a scene or a group holds
    levels: tuple[tuple[str, int], ...] = ()  # of a virtual scene, by the light's name
    may_open: bool = False
    confirm: bool = False
    may_be_door: str = ""  # the name in a `door` setting that fits no device, and may mean this one
    guarded_as: tuple[tuple[str, str], ...] = ()  # earlier names and rooms whose guard it keeps
    zones: tuple[str, ...] = ()  # named sets of devices, which may cross rooms
    device_class: str = ""  # what it is within its kind: "blind", "tv", "power"
    unit: str = ""  # of its `value`
    commands: tuple[str, ...] | None = None  # if it has not just the usual ones of its kind
    options: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by command
    ranges: Mapping[str, Range] = field(default_factory=dict)  # by command

    def __hash__(self) -> int:
        return hash((self.name, self.room))

    @property
    def id(self) -> str:
        """Two rooms may each have a device of the same name."""
        return f"{self.source}:{self.address}" if self.source else f"{self.room}/{self.name}"

    @property
    def is_a_way_in(self) -> bool:
        return kind_of(self).is_a_way_in or self.moves_a_door

    @property
    def off_may_open(self) -> bool:
        return self.moves_a_door and self.acts_when_off


@dataclass(frozen=True)
class State:
    on: bool = False  # lit, running, open, unlocked, disarmed or at home
    percent: int = 100  # a light keeps it while off, as the level to come back at
    colour: Colour | None = None
    kelvin: int | None = USUAL_KELVIN  # a light has a colour or a warmth, never both
    degrees: float | None = None  # what a thermostat is set to
    moving: bool = False  # on its way to `on`
    reachable: bool = True
    certain: bool = True  # a jammed lock is neither locked nor unlocked
    measured: float | None = None  # the temperature at a thermostat, in its own unit
    values: Mapping[str, Value] = field(default_factory=dict, hash=False)  # its kind's other states

    @classmethod
    def first_of(cls, device: Device) -> "State":
        """That of a virtual device which nothing has changed yet."""
        return _first_state(kind_of(device))

    def read(self, name: str) -> Any:
        """One of its kind's states, or None if that is not known."""
        return getattr(self, name) if name in (*_FIELDS, "measured") else self.values.get(name)

    def is_like(self, other: "State") -> bool:
        close = abs(self.percent - other.percent) <= SAME_WITHIN_PERCENT
        return (self.on, self.degrees) == (other.on, other.degrees) and (close or not self.on)


@dataclass(frozen=True)
class Change:
    """Only what was asked for is sent, so that the rest stays as other controls left it."""

    on: bool | None = None
    percent: int | None = None
    colour: Colour | None = None
    kelvin: int | None = None
    degrees: float | None = None
    command: str = ""  # any but a plain one
    value: Value | None = None  # its argument
    leaves: Mapping[str, Value] = field(default_factory=dict, hash=False, compare=False)

    @classmethod
    def leaving(cls, states: Mapping[str, Any]) -> "Change":
        fields = {name: value for name, value in states.items() if name in _FIELDS}
        return cls(**fields, leaves={name: states[name] for name in states if name not in fields})

    @classmethod
    def by(cls, device: Device, name: str, value: Value | None = None) -> "Change":
        """What one of the device's commands does."""
        kind = kind_of(device)
        states = dict(kind.commands[name].leaves)
        if value is not None and (state := kind.state_set_by(name)):
            states[state] = value
            if kind.commands[name].zero_is_off:
                states["on"] = bool(value)
        change = cls.leaving(states)
        return change if name in PLAIN_COMMANDS else replace(change, command=name, value=value)

    @classmethod
    def between(cls, start: State, end: State) -> "Change":
        differences = {
            key: getattr(end, key)
            for key in ("percent", "colour", "kelvin", "degrees")
            if getattr(end, key) != getattr(start, key)
        }
        return cls(end.on, **differences)

    def applied_to(self, state: State) -> State:
        if self.colour or self.kelvin:
            state = replace(state, colour=None, kelvin=None)
        given = {key: value for key in _FIELDS if (value := getattr(self, key)) is not None}
        values = {**state.values, **self.leaves}
        return replace(state, **given, values=values, moving=False, certain=True)


@lru_cache(maxsize=64)
def _first_state(kind: DeviceKind) -> State:
    return Change.leaving(kind.start).applied_to(State())
