"""The entities that Home Assistant exposes to Assist, and no others, though its API allows any."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import NoReturn

from roomtone_hub.connectors.home_assistant import entities
from roomtone_hub.connectors.home_assistant.areas import load_areas
from roomtone_hub.connectors.home_assistant.domains import DOMAINS
from roomtone_hub.connectors.home_assistant.scripts import SCRIPTED, Reach, Scripts
from roomtone_hub.connectors.home_assistant.socket import Json, Socket
from roomtone_hub.connectors.home_assistant.states import (
    Entity,
    RegistryEntry,
    domain_of,
    read_entity,
)
from roomtone_hub.connectors.services import Away, Feed
from roomtone_hub.home.connections import HOME_ASSISTANT, Login
from roomtone_hub.home.devices import Change, Device, Kind, State
from roomtone_hub.home.house import RESPOND_WITHIN_S, ChangeResult
from roomtone_hub.home.kinds import KINDS, ROOM_JOINER, kind_of, range_of
from roomtone_hub.home.layout import Room
from roomtone_hub.support.words import name_key

log = logging.getLogger(__name__)

CHECK_EVERY_S = 60.0  # readings must be repeated, and not every change of exposure has an event
CONFIRM_WITHIN_S = RESPOND_WITHIN_S - 0.1
SETTLE_S = 0.2  # registry events come in bursts
CLOSE_PERCENT, CLOSE_DEGREES = 5, 0.5
_ABSENT = {"state": "unavailable", "attributes": {}}
_WAYS_IN = ("lock", "cover", "alarm_control_panel")
_RELOAD_ON = [f"{registry}_registry_updated" for registry in ("entity", "device", "area", "floor")]


class HomeAssistant:
    def __init__(self, socket: Socket) -> None:
        self.socket = socket
        self._unit = "°C"
        self._exposed: set[str] = set()
        self._entities: dict[str, Entity] = {}  # the exposed ones
        self._entries: Json = {}  # the registry's, as they came
        self._malformed: set[str] = set()  # those that have been logged
        self._rooms: dict[str, str] = {}  # of those whose readings we take
        self._devices: dict[str, Device] = {}
        self._states: dict[str, State] = {}
        self._watchers: set[Callable[[], None]] = set()
        self._meanwhile: dict[str, object] = {}  # what changed since a load began
        self._outdated = asyncio.Event()
        self._areas: dict[str, Room] = {}  # by id
        self.rooms: list[Room] = []
        self.left_out: dict[str, str] = {}  # why, by the id of each exposed entity that is unused

    async def load(self) -> dict[Device, State]:
        call = self.socket.call
        self._unit = (await call("get_config"))["unit_system"]["temperature"]
        self._exposed = exposed = await self._list_exposed()
        self._areas = areas = await load_areas(self.socket)
        self.rooms = list(areas.values())
        owners = {one["id"]: one for one in await call("config/device_registry/list")}
        entries = await call("config/entity_registry/get_entries", entity_ids=sorted(exposed))
        self._meanwhile = {}
        everything = _by_id(await call("get_states"), exposed)
        scripts = await Scripts.load(self.socket, everything, cache(partial(_held, everything)))
        doors = await self._owners_of_ways_in(everything)
        everything |= self._meanwhile
        self._entries = entries
        self._entities = {
            key: self._read(key, everything[key]) for key in everything if key in exposed
        }
        self._devices, self._rooms = {}, {}
        self.left_out = dict.fromkeys(exposed - self._entities.keys(), entities.DISABLED)
        for key, entity in self._entities.items():
            room = areas.get(_area_of(entity.entry, owners) or "", Room("")).name
            is_ours = str(entity.entry.unique_id).startswith("roomtone")  # by MQTT
            if room and not is_ours:
                self._rooms[key] = room
            device = self._device(entity, room, everything, scripts, doors)
            if device and not (is_ours and device.kind in (Kind.SENSOR, Kind.BINARY_SENSOR)):
                self._devices[key] = device
            if not is_ours and (why := entities.why_unused(entity, bool(device))):
                self.left_out[key] = why
        return {device: self._note_state(key) for key, device in self._devices.items()}

    async def follow(self, feed: Feed) -> NoReturn:
        self.socket.on_close = self._outdated.set
        await self.socket.subscribe("state_changed", lambda event: self._changed(event, feed))
        for event_type in (*_RELOAD_ON, "core_config_updated"):
            await self.socket.subscribe(event_type, lambda _: self._outdated.set())
        while True:
            self._outdated.clear()
            states = await self.load()
            feed.left_out = self.left_out
            await feed.list(self, states, self.rooms)
            while not self._outdated.is_set() and await self._list_exposed() == self._exposed:
                for key in self._entities:
                    self._report_readings(key, feed)
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._outdated.wait(), CHECK_EVERY_S)
            if self.socket.closed:
                raise Away("it closed the connection")
            await asyncio.sleep(SETTLE_S)

    async def apply(self, device: Device, change: Change) -> ChangeResult:
        """Home Assistant reports success once it has passed a call on, so watch the state too."""
        key, news = device.address, asyncio.Event()
        if key not in self._devices:
            raise Away(f"{key} is no longer exposed")
        before = self._states[key]
        call = asyncio.create_task(self._call_service(device, change))
        call.add_done_callback(lambda _: news.set())
        self._watchers.add(news.set)
        try:
            async with asyncio.timeout(CONFIRM_WITHIN_S):
                while not (call.done() and call.result() and self._has_arrived(device, change)):
                    state = self._states[key]
                    has_set_off = state.moving and state != before and change.on is not None
                    if has_set_off and device.kind is not Kind.LOCK:
                        return ChangeResult.UNDER_WAY  # a cover takes many seconds
                    await news.wait()
                    news.clear()
        except TimeoutError:
            if self._states[key].moving and self._states[key].on == change.on:
                return ChangeResult.UNDER_WAY
            is_slow = change.command or DOMAINS[domain_of(key)].is_slow
            if is_slow and self._states[key].reachable and not device.is_a_way_in:
                return ChangeResult.UNDER_WAY  # a TV wakes slowly, and a robot reports seldom
            raise
        finally:
            self._watchers.discard(news.set)
            call.cancel()
        return ChangeResult.DONE

    async def _call_service(self, device: Device, change: Change) -> bool:
        service, data = entities.service_for(device, change)
        data |= entities.both_targets(self._states[device.address], change)
        if change.command == "clean":
            rooms = set(map(name_key, str(change.value).split(ROOM_JOINER)))
            ids = [key for key, room in self._areas.items() if name_key(room.name) in rooms]
            data = dict.fromkeys(data, ids)
        await self.socket.call(
            "call_service",
            domain=domain_of(device.address),
            service=service,
            target={"entity_id": device.address},
            service_data=data,
        )
        return True

    def _has_arrived(self, device: Device, change: Change) -> bool:
        state, entity = self._states[device.address], self._entities[device.address]
        is_blind = entity.attributes.assumed_state and not device.is_a_way_in
        if kind_of(device).is_momentary or is_blind:
            return True
        if state.moving or not state.reachable or not state.certain:
            return False
        if change.command:
            return change.on in (None, state.on) and all(
                _is_close(device, change.command, state.values.get(name, value), value)
                for name, value in change.leaves.items()
            )
        if change.degrees is not None:
            return abs((state.degrees or 0) - change.degrees) <= CLOSE_DEGREES
        tells_level = entity.attributes.model_fields_set & {"brightness", "current_position"}
        wanted = change.percent if change.on and change.percent and tells_level else state.percent
        return state.on == change.on and abs(state.percent - wanted) <= CLOSE_PERCENT

    async def _list_exposed(self) -> set[str]:
        listed = await self.socket.call("homeassistant/expose_entity/list")
        return {key for key, to in listed["exposed_entities"].items() if to.get("conversation")}

    def _read(self, key: str, state_object: object) -> Entity:
        entity = read_entity(key, state_object, self._entries.get(key))
        if not entity.faults:
            self._malformed.discard(key)
        elif key not in self._malformed:
            self._malformed.add(key)
            log.warning(
                "%r has a malformed %s, so it is not used. Check it in Home Assistant.",
                key,
                " and ".join(sorted(entity.faults)),
            )
        return entity

    async def _owners_of_ways_in(self, everything: Json) -> set[str | None]:
        """The id of the device that each belongs to, exposed or not, or None if it has none."""
        guarded = (key for key in everything if domain_of(key) in _WAYS_IN)
        keys = [
            one for one in guarded if entities.may_be_a_way_in(read_entity(one, everything[one]))
        ]
        entries = await self.socket.call("config/entity_registry/get_entries", entity_ids=keys)
        return {read_entity(key, everything[key], entries.get(key)).entry.device_id for key in keys}

    def _device(
        self, entity: Entity, room: str, everything: Json, scripts: Scripts, doors: set[str | None]
    ) -> Device | None:
        def look_up(key: str) -> Entity:
            return self._entities.get(key) or read_entity(key, everything.get(key, _ABSENT))

        kind, members = entities.kind_of(entity), entities.members_of(entity, look_up)
        # With both a group and its lights, "all but the lamp" would switch the lamp as well.
        if kind is None or (kind is Kind.LIGHT and self._exposed.intersection(members)):
            return None
        # To close or lock a door is always free, whatever follows from it.
        reach = Reach() if KINDS[kind].is_a_way_in else scripts.reach_of(entity)
        doubtful = [entity, *members.values(), *map(look_up, reach.in_doubt)]
        members |= {key: look_up(key) for key in reach.members}
        has_a_door = any(map(entities.may_be_a_way_in, members.values()))
        is_opaque = reach.is_opaque or any(
            entities.is_an_opaque_button(one)
            or (domain_of(one.id) == "button" and one.entry.device_id in doors - {None})
            or (domain_of(one.id) == "button" and one.id not in self._entities)
            for one in doubtful
        )
        device = replace(
            entities.device_of(entity, kind, room, self._unit),
            moves_a_door=has_a_door or (is_opaque and bool(doors)),
            is_opaque=is_opaque and not has_a_door,
            members=tuple(sorted(members)),
            acts_when_off=reach.acts_when_off,
        )
        if kind is not Kind.VACUUM:
            return device
        areas = (self._areas.get(one) for one in entities.areas_cleaned_by(entity))
        return replace(
            device, options={**device.options, "clean": tuple(one.name for one in areas if one)}
        )

    def _changed(self, event: Json, feed: Feed) -> None:
        key, state_object = str(event.get("entity_id")), event.get("new_state")
        if domain_of(key) in SCRIPTED and _was_reloaded(event):
            self._outdated.set()
        if key not in self._exposed:
            return
        if state_object:
            self._meanwhile[key] = state_object
        if not state_object or key not in self._entities:
            self._outdated.set()
            return
        entity = self._read(key, state_object)
        if _description(entity) != _description(self._entities[key]):
            self._outdated.set()
        self._entities[key] = entity
        self._report_readings(key, feed)
        if device := self._devices.get(key):
            feed.house.report(device, self._note_state(key))
        for watcher in self._watchers:
            watcher()

    def _note_state(self, key: str) -> State:
        self._states[key] = entities.state_of(self._entities[key], self._states.get(key, State()))
        return self._states[key]

    def _report_readings(self, key: str, feed: Feed) -> None:
        if room := self._rooms.get(key):
            for quantity, value in entities.readings_of(self._entities[key], self._unit):
                room = feed.house.note_room(room)
                feed.readings.report(room, f"{HOME_ASSISTANT}:{key}", quantity, value)


def _by_id(state_objects: list[object], exposed: set[str]) -> Json:
    found: Json = {}
    for one in state_objects:
        match one:
            case {"entity_id": str(key)}:
                found[key] = one
            case _:  # it may be any exposed entity that turns out to be missing
                found = dict.fromkeys(sorted(exposed)) | found
    return found


def _held(everything: Json, key: str) -> set[str]:
    def look_up(key: str) -> Entity:
        return read_entity(key, everything.get(key, _ABSENT))

    return set(entities.members_of(look_up(key), look_up))


def _is_close(device: Device, command: str, value: object, wanted: object) -> bool:
    if (
        isinstance(value, int | float)
        and isinstance(wanted, int | float)
        and not isinstance(wanted, bool)
    ):
        return abs(value - wanted) < range_of(device, command).step
    return value == wanted


def _was_reloaded(event: Json) -> bool:
    """An edited script is removed and added again."""
    states = (event.get("old_state"), event.get("new_state"))
    return any(not isinstance(one, dict) or one.get("state") == "unavailable" for one in states)


def _description(entity: Entity) -> list[object]:
    """The attributes that say what an entity is, and not how it is just now."""
    keys = ("friendly_name", "device_class", "supported_color_modes", "supported_features")
    return [
        entity.faults,
        {name: one for name, one in entity.details.items() if isinstance(one, list)},
        *(getattr(entity.attributes, key) for key in (*keys, "entity_id", "group_entities")),
    ]


def _area_of(entry: RegistryEntry, owners: dict[str, Json]) -> str | None:
    owner = owners.get(entry.device_id or "", {})
    parent = owners.get(owner.get("parent_device_id", ""), {})
    return entry.area_id or owner.get("area_id") or parent.get("area_id")


async def list_home_assistant(login: Login) -> tuple[list[Device], list[Room], dict[str, str]]:
    """Its devices, its rooms, and why each other entity is left out."""
    async with Socket.open(login) as socket:
        service = HomeAssistant(socket)
        return list(await service.load()), service.rooms, service.left_out


async def follow_home_assistant(login: Login, feed: Feed) -> NoReturn:
    async with Socket.open(login) as socket:
        await HomeAssistant(socket).follow(feed)
