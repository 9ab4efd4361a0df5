"""The rooms of the house, its devices, and the state that each was last known to be in.

`rooms`, `layout` and the devices are replaced, never changed in place, so any thread may read them.
"""

import asyncio
import logging
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from enum import Enum, auto
from typing import Protocol

from roomtone_hub.config import Config, DeviceSettings
from roomtone_hub.config.fields import did_you_mean
from roomtone_hub.config.language import Person
from roomtone_hub.home import guards
from roomtone_hub.home.connections import HUE, SERVICES, Connection
from roomtone_hub.home.devices import Change, Device, Kind, State
from roomtone_hub.home.kinds import KINDS
from roomtone_hub.home.layout import Floor, Room, merged
from roomtone_hub.support.errors import StartupError
from roomtone_hub.support.health import Status
from roomtone_hub.support.words import name_key

log = logging.getLogger(__name__)

RESPOND_WITHIN_S = 1.6  # so that a dead device is reported, aloud, within two seconds
VIRTUAL = ""  # the source of devices whose state here is all there is to them

Light = Device
LightState = State


def room_name(name: str) -> str:
    """How a room's name is written. To compare two, use `name_key`."""
    return unicodedata.normalize("NFC", " ".join(name.lower().split()))


class ChangeResult(Enum):
    DONE = auto()
    UNDER_WAY = auto()  # it has started to move, and is not there yet
    FAILED = auto()


class DeviceDriver(Protocol):
    async def apply(self, device: Device, change: Change) -> ChangeResult:
        """Return once the device has changed or begun to. Raise if it cannot."""


class House:
    def __init__(
        self,
        rooms: Iterable[str] = (),
        devices: Iterable[Device] = (),
        connector: DeviceDriver | None = None,
        settings: Sequence[DeviceSettings] = (),
    ) -> None:
        # A satellite's spelling of its room wins, as alarms and volumes are stored under it.
        self.rooms = self._satellite_rooms = tuple(dict.fromkeys(map(room_name, rooms)))
        self.connectors = {VIRTUAL: connector} if connector else {}  # by source
        self.people: tuple[Person, ...] = ()
        self._settings = settings
        self._listed: dict[str, list[Device]] = {VIRTUAL: list(devices)}  # without the settings
        self._states: dict[str, State] = {}
        self._subscribers: list[Callable[[Device], None]] = []
        self._described: dict[str, list[Room]] = {}  # by source
        self._arrange()

    @classmethod
    def from_config(cls, config: Config) -> "House":
        devices = [Device(one.name, one.room, aliases=one.aliases) for one in config.virtual_light]
        lights = [light.name for light in devices]
        lights += [one.name for one in config.virtual_device if one.kind is Kind.LIGHT]
        for one in config.virtual_device:
            for name in one.lights.keys() - lights:
                hint = did_you_mean(name, lights) or "; add it as a [[virtual_light]]"
                raise StartupError(f'The scene "{one.name}" has an unknown light "{name}"{hint}')
            chosen = [name for name in ("option", "source") if name in KINDS[one.kind].commands]
            if (one.options and not chosen) or (one.kind is Kind.SELECT and not one.options):
                cure = "A select needs them, a media_player may have them, and no other kind can."
                raise StartupError(f'The options of "{one.name}" do not fit its kind. {cure}')
            levels, options = tuple(one.lights.items()), dict.fromkeys(chosen, one.options)
            devices.append(Device(one.name, one.room, one.kind, levels=levels, options=options))
        rooms = [satellite.room for satellite in config.satellite]
        rooms += config.music.spotify.speakers if config.music.spotify else ()
        house = cls(rooms, devices, settings=[*config.virtual_device, *config.device])
        described = (
            Room(one.name, Floor(one.floor) if one.floor else None, one.aliases)
            for one in config.room
        )
        house.take_rooms(VIRTUAL, described)
        house.people = tuple(config.person)
        for service in SERVICES:  # so that names are known while a service is away
            connection = Connection(config.data_dir, service)
            house.take_rooms(service, connection.rooms())
            house.take_devices(service, connection.devices())
        house.warn_of_unused_settings()
        return house

    def warn_of_unused_settings(self) -> None:
        """A device may be misspelt here, or have been renamed in another app."""
        for one in self._settings:
            if not any(one.is_for(device.name, device.room) for device in self.devices):
                log.warning("%s", self._unused(one))

    def guard_status(self) -> Status:
        if not self._lost_guards:
            return Status("Guards", True, "Each `door` and `confirm` setting fits a device.")
        return Status(
            "Guards",
            False,
            f"{' '.join(map(self._unused, self._lost_guards))} Until the config has the right "
            "name, switches, covers and devices with a similar name are held back in its place.",
        )

    def room_called(self, name: str) -> str:
        """The spelling under which the house knows that room, or would."""
        same = [room for room in self.rooms if name_key(room) == name_key(name)]
        return same[0] if same and room_name(name) not in same else room_name(name)

    def note_room(self, name: str) -> str:
        """Take a room from a device or a sensor, and return the house's spelling of it."""
        if (room := self.room_called(name)) not in (*self.rooms, ""):
            self.rooms = (*self.rooms, room)
            self._lay_out()
        return room

    def add_room(self, name: str) -> None:
        """Take a satellite's room."""
        if (room := room_name(name)) in (*self._satellite_rooms, ""):
            return
        self._satellite_rooms += (room,)
        if (earlier := self.note_room(room)) != room:
            kept = (one for one in self.rooms if one != earlier or one in self._satellite_rooms)
            self.rooms = (*kept, room)
            self._arrange()

    def take_devices(self, source: str, devices: Iterable[Device]) -> None:
        """Replace all that came from one source."""
        if (listed := list(devices)) != self._listed.get(source, []):
            self._listed[source] = listed
            self._arrange()

    def take_rooms(self, source: str, rooms: Iterable[Room]) -> None:
        """Replace one source's floors and aliases. A service's empty room is no room of ours."""
        if (described := list(rooms)) != self._described.get(source, []):
            self._described[source] = described
            for room in described if source == VIRTUAL else ():
                self.note_room(room.name)
            self._lay_out()

    def still_guarded(self, device: Device, earlier: Device | None) -> Device:
        """A device that is renamed or moved in another app keeps its `door` and `confirm`."""
        if not earlier:
            return device
        names = dict.fromkeys([*earlier.guarded_as, (earlier.name, room_name(earlier.room))])
        names.pop((device.name, room_name(device.room)), None)
        guarded = (name for name in names if guards.guards_of(*name, self._settings))
        return replace(device, guarded_as=tuple(guarded))

    def names(self) -> list[str]:
        """What people call the rooms and devices, rooms first."""
        named = (device for device in self.devices if device.kind is not Kind.SCENE)
        aliases = (alias for room in self.layout for alias in room.aliases)
        return list(dict.fromkeys([*self.rooms, *(device.name for device in named), *aliases]))

    def find(self, ids: Iterable[str]) -> list[Device]:
        """Return those that still exist."""
        return [device for one in ids if (device := self._by_id.get(one))]

    def state(self, device: Device) -> State:
        if device.id in self._states:
            return self._states[device.id]
        if device.source != VIRTUAL:
            return State(reachable=False)
        return State.first_of(device)

    def state_of(self, name: str, room: str | None = None) -> State:
        """The state of the device of that name. Give the room if several share the name."""
        for one in self.devices:
            if name_key(one.name) == name_key(name) and one.room == self.room_called(
                room or one.room
            ):
                return self.state(one)
        raise KeyError(name)

    def report(self, device: Device, state: State) -> None:
        """Take a device's state from its connector."""
        if self._states.get(device.id) != state:
            self._states[device.id] = state
            self._tell_of(device)

    @contextmanager
    def subscribed(self, on_change: Callable[[Device], None]) -> Iterator[None]:
        """Hear of each change of state, also to out of reach. `on_change` must not block."""
        self._subscribers.append(on_change)
        try:
            yield
        finally:
            self._subscribers.remove(on_change)

    @contextmanager
    def keeping_pretend_states(self, kept: dict[str, State]) -> Iterator[None]:
        """No service knows them, so one house leaves them in `kept` for the next."""
        pretend = {one.id for one in self.devices if one.source == VIRTUAL}
        self._states |= {id_: state for id_, state in kept.items() if id_ in pretend}
        try:
            yield
        finally:
            kept |= {id_: state for id_, state in self._states.items() if id_ in pretend}

    def _tell_of(self, device: Device) -> None:
        for on_change in self._subscribers:
            on_change(device)

    def lose(self, source: str) -> None:
        """A connector is away, so nothing is known of its devices."""
        for device in self._listed.get(source, ()):
            self._states.pop(device.id, None)
            self._tell_of(device)

    async def change(
        self, changes: Mapping[Device, Change], *, approved: bool = False
    ) -> dict[Device, ChangeResult]:
        """Make all the changes at once. This neither raises nor takes long."""
        results = await asyncio.gather(*(self._change(*one, approved) for one in changes.items()))
        return dict(zip(changes, results, strict=True))

    async def restore(
        self, moves: Mapping[Device, tuple[State, State]], only: Collection[str] | None = None
    ) -> bool:
        """Take each device back from the second state to the first, unless it has moved on."""
        changes = {
            device: Change.between(self.state(device), before)
            for device, (before, after) in moves.items()
            if only is None or device.id in only
            if self.state(device).is_like(after) or self.state(device).moving
        }
        return bool(changes) and ChangeResult.FAILED not in (await self.change(changes)).values()

    async def _change(self, device: Device, change: Change, approved: bool) -> ChangeResult:
        try:
            # Whatever asks, and however it came to, nothing opens by any other path than this.
            is_held = device.may_be_door or (
                device.is_a_way_in and not (approved and device.may_open)
            )
            if is_held and (change.on is not False or device.off_may_open):
                raise PermissionError("opening it was not approved")
            if not self.state(device).reachable:
                raise ConnectionError("it is out of reach")
            result = ChangeResult.DONE
            if connector := self.connectors.get(device.source):
                async with asyncio.timeout(RESPOND_WITHIN_S):
                    result = await connector.apply(device, change)
        except Exception as error:
            log.warning("%s did not change: %r", device.name, error)
            return ChangeResult.FAILED
        for name, percent in device.levels:
            named = [light for light in self.lights if light.name == name and not light.source]
            for light in [one for one in named if one.room == device.room] or named:
                await self._change(light, Change(percent > 0, percent or None), approved)
        if result is ChangeResult.DONE:
            self.report(device, change.applied_to(self.state(device)))
        return result

    def _lay_out(self) -> None:
        known = merged(one for _, some in sorted(self._described.items()) for one in some)
        self.layout = tuple(
            replace(known.get(name_key(room), Room(room)), name=room) for room in self.rooms
        )

    def _arrange(self) -> None:
        self._lay_out()
        listed = [
            replace(one, room=self.note_room(one.room))
            for _, some in sorted(self._listed.items())
            for one in some
        ]
        unused = guards.unused(listed, self._settings)
        self._lost_guards = [one for one in unused if one.door or one.confirm]
        listed = guards.with_settings(listed, self._settings, self._lost_guards)
        # A Hue light may come through Home Assistant as well. The bridge is the shorter way.
        direct = {(one.kind, one.room, name_key(one.name)) for one in listed if one.source == HUE}
        self._by_id = {
            one.id: one
            for one in listed
            if one.source in (VIRTUAL, HUE)
            or (one.kind, one.room, name_key(one.name)) not in direct
        }
        self.devices = tuple(self._by_id.values())
        self.lights = tuple(one for one in self.devices if one.kind is Kind.LIGHT)

    def _unused(self, settings: DeviceSettings) -> str:
        where = f" in the {settings.room}" if settings.room else ""
        hint = did_you_mean(settings.name, (device.name for device in self.devices)) or "."
        return f'No device is called "{settings.name}"{where}, as the [[device]] settings say{hint}'
