"""A Philips Hue bridge's lights, rooms, zones, scenes and sensors."""

import asyncio
from collections.abc import Iterator
from contextlib import aclosing, suppress
from dataclasses import dataclass, field, replace
from typing import NoReturn

import aiohttp
from aiohue.errors import Unauthorized
from aiohue.v2.controllers.events import EventType
from aiohue.v2.models.device import Device as Fitting
from aiohue.v2.models.light import Light

from roomtone_hub.connectors.hue import pairing as hue_pairing
from roomtone_hub.connectors.hue.colours import from_xy, to_xy
from roomtone_hub.connectors.hue.resources import CheckedBridge
from roomtone_hub.connectors.hue.sensors import room_readings, sensor_states
from roomtone_hub.connectors.services import CONNECT_WITHIN_S, Away, Feed, LoginRefused
from roomtone_hub.home.connections import HUE, Login
from roomtone_hub.home.devices import Ability, Change, Device, Kind, State
from roomtone_hub.home.house import ChangeResult, room_name

FEWEST_FOR_A_GROUP = 3  # a bridge manages about ten commands a second to lights, and one to a group
REPEAT_READINGS_S = 60.0  # or they go stale
_OUT_OF_REACH = State(reachable=False)
_PAIR_AGAIN = "Connect it again, under Settings or with `roomtone connect hue`."


class _PinnedBridge(CheckedBridge):
    def __init__(self, login: Login) -> None:
        super().__init__(login.address, login.secret)
        self._websession = hue_pairing.pinned_session(login.fingerprint)

    async def aclose(self) -> None:
        await self.close()


@dataclass
class _Batch:
    """The changes that were asked for in one moment."""

    changes: dict[str, Change] = field(default_factory=dict)  # by light
    sent: dict[str, asyncio.Future[None]] = field(default_factory=dict)  # by group


class Hue:
    def __init__(self, bridge: CheckedBridge) -> None:
        self._bridge = bridge
        self._batch = _Batch()
        self._groups: dict[str, tuple[str, list[str]]] = {}  # by light: its room's, and the members

    def states(self) -> dict[Device, State]:
        bridge = self._bridge
        rooms: dict[str, str] = {}  # by the id of a light, of a fitting, or of the room itself
        self._groups = {}
        for room in bridge.groups.room:
            owners = filter(None, (bridge.devices.get(child.rid) for child in room.children))
            members = [key for owner in owners for key in sorted(owner.lights)]
            rooms |= dict.fromkeys(
                [room.id, *members, *(one.rid for one in room.children)], room.metadata.name
            )
            # A room's command would also reach a light that we could not read.
            if room.grouped_light and len(members) >= FEWEST_FOR_A_GROUP and not bridge.malformed:
                self._groups |= dict.fromkeys(members, (room.grouped_light, members))
        zones: dict[str, tuple[str, ...]] = {}  # by the id of a light, or of the zone itself
        for zone in bridge.groups.zone:
            for key in (zone.id, *(child.rid for child in zone.children)):
                zones[key] = (*zones.get(key, ()), room_name(zone.metadata.name))
        unplaced = self._unplaced(rooms)
        lights = {
            self._device(light, rooms.get(light.id, ""), zones.get(light.id, ())): self._state(
                light
            )
            if light.id not in bridge.malformed and light.id not in unplaced
            else _OUT_OF_REACH
            for light in bridge.lights
        }
        for owner in bridge.devices:
            for key in sorted(key for key in owner.lights if key not in bridge.lights):
                unread = Device(owner.metadata.name, rooms.get(key, ""), source=HUE, address=key)
                lights[unread] = _OUT_OF_REACH  # still listed, so that its scenes stay guarded
                if len(owner.lights) > 1:  # it has a name of its own
                    unplaced.add(key)
        scenes = (
            Device(
                one.metadata.name,
                rooms.get(one.group.rid, ""),
                Kind.SCENE,
                source=HUE,
                address=one.id,
                zones=zones.get(one.group.rid, ()),
                members=tuple(action.target.rid for action in getattr(one, "actions", None) or ()),
            )
            for one in bridge.scenes
        )
        lights |= dict(sensor_states(bridge, rooms))
        return lights | {
            replace(one, moves_a_door=not unplaced.isdisjoint(one.members)): State(
                reachable=one.address not in bridge.malformed
            )
            for one in scenes
        }

    def _unplaced(self, rooms: dict[str, str]) -> set[str]:
        """The lights whose name or room may be lost, and with it their `door` setting."""
        bridge = self._bridge
        lost_a_room = not {"room", "resource"}.isdisjoint(bridge.malformed.values())
        return {
            light.id
            for light in (bridge.lights if bridge.malformed else ())
            if not self._owner(light) or (lost_a_room and light.id not in rooms)
        }

    def _owner(self, light: Light) -> Fitting | None:
        return self._bridge.devices.get(light.owner.rid) or self._bridge.lights.get_device(light.id)

    async def apply(self, device: Device, change: Change) -> ChangeResult:
        if device.kind is Kind.SCENE:
            await self._bridge.scenes.recall(device.address)
            return ChangeResult.DONE
        if Ability.LEVEL not in device.abilities:  # a plug that works a door is opened to 100%
            change = replace(change, percent=None)
        batch = self._batch
        batch.changes[device.address] = change
        await asyncio.sleep(0)  # the other lights of the same command arrive meanwhile
        if self._batch is batch:
            self._batch = _Batch()
        group, members = self._groups.get(device.address, ("", []))
        if members and all(batch.changes.get(member) == change for member in members):
            if group not in batch.sent:
                batch.sent[group] = asyncio.ensure_future(self._send(group, change, to_group=True))
            await batch.sent[group]  # each member waits, and so owns it
        else:
            await self._send(device.address, change, to_group=False)
        return ChangeResult.DONE

    async def _send(self, address: str, change: Change, to_group: bool) -> None:
        controller = self._bridge.groups.grouped_light if to_group else self._bridge.lights
        if not change.on:  # a bridge complains of any other setting for a light that is off
            await controller.set_state(address, on=False)
            return
        await controller.set_state(
            address,
            on=True,
            brightness=change.percent,
            color_xy=to_xy(change.colour) if change.colour else None,
            color_temp=_reciprocal(change.kelvin) if change.kelvin else None,
        )

    def _device(self, light: Light, room: str, zones: tuple[str, ...]) -> Device:
        owner = self._owner(light)
        # A fitting may hold several lights, each with a name of its own.
        named = light if light.metadata and (not owner or len(owner.lights) > 1) else owner
        schema = light.color_temperature and light.color_temperature.mirek_schema
        return Device(
            named.metadata.name if named and named.metadata else "Hue light",
            room,
            source=HUE,
            address=light.id,
            zones=zones,
            abilities=tuple(_abilities(light)),
            kelvin_range=(_reciprocal(schema.mirek_maximum), _reciprocal(schema.mirek_minimum))
            if schema
            else Device.kelvin_range,
        )

    def _state(self, light: Light) -> State:
        warmth = light.color_temperature
        mirek = warmth.mirek if warmth and warmth.mirek_valid else None
        return State(
            light.is_on,
            max(round(light.brightness), 1),
            from_xy(light.color.xy.x, light.color.xy.y) if light.color and not mirek else None,
            _reciprocal(mirek) if mirek else None,
            reachable=self._bridge.reaches(light.owner.rid),
        )


def _abilities(light: Light) -> Iterator[Ability]:
    if light.supports_dimming:
        yield Ability.LEVEL
    if light.supports_color:
        yield Ability.COLOUR
    if light.supports_color_temperature:
        yield Ability.WARMTH


def _reciprocal(kelvin_or_mirek: int) -> int:
    return round(1e6 / max(kelvin_or_mirek, 1))


async def list_bridge(login: Login) -> list[Device]:
    async with aclosing(_PinnedBridge(login)) as bridge:
        await _load(bridge)
        return list(Hue(bridge).states())


async def follow_bridge(login: Login, feed: Feed, may_search: bool) -> NoReturn:
    try:
        await _follow(login, feed)
    except Away:
        if may_search and await _find_again(login):
            await asyncio.to_thread(feed.connection.save_login, login)
            await _follow(login, feed)
        raise


async def _find_again(login: Login) -> bool:
    """After a power cut the bridge may have a new address. Its certificate says which it is."""
    for address in set(await hue_pairing.find_bridges()) - {login.address}:
        with suppress(Away):
            if await hue_pairing.fingerprint_at(address) == login.fingerprint:
                login.address = address
                return True
    return False


async def _load(bridge: CheckedBridge) -> None:
    try:
        async with asyncio.timeout(CONNECT_WITHIN_S):
            await bridge.fetch_full_state()
    except Unauthorized:
        raise LoginRefused(f"the bridge no longer knows this hub. {_PAIR_AGAIN}") from None
    except aiohttp.ServerFingerprintMismatch:
        raise Away(f"{bridge.host} is not the bridge that was paired. {_PAIR_AGAIN}") from None
    except aiohttp.ClientResponseError:
        raise Away("the bridge gave an error. A round, first-generation one is too old.") from None
    except (aiohttp.ClientError, TimeoutError):
        raise Away(f"the bridge at {bridge.host} does not answer") from None


async def _follow(login: Login, feed: Feed) -> NoReturn:
    """aiohue would reconnect by itself, but ever more slowly, and could miss changes."""
    async with aclosing(_PinnedBridge(login)) as bridge:
        hue, news = Hue(bridge), asyncio.Event()
        stream: asyncio.Queue[EventType] = asyncio.Queue()

        def note_stream(kind: EventType, _: object) -> None:
            stream.put_nowait(kind)
            news.set()

        bridge.events.subscribe(note_stream, (EventType.CONNECTED, EventType.DISCONNECTED))
        bridge.subscribe(lambda *_: news.set())
        bridge.on_malformed = news.set
        await _load(bridge)
        await bridge.events.initialize()
        async with asyncio.timeout(CONNECT_WITHIN_S):
            await stream.get()
        await _load(bridge)  # for what changed before the stream opened
        loop, repeat_at = asyncio.get_running_loop(), 0.0
        reported: set[tuple[Device, str, float]] = set()
        while bridge.events.connected:
            news.clear()
            await feed.list(hue, states := hue.states())
            # Any light's event comes this way, so an unchanged reading waits for its turn.
            readings = set(room_readings(states))
            if loop.time() >= repeat_at:
                reported, repeat_at = set(), loop.time() + REPEAT_READINGS_S
            for sensor, quantity, value in readings - reported:
                feed.readings.report(feed.house.note_room(sensor.room), sensor.id, quantity, value)
            reported = readings
            with suppress(TimeoutError):
                async with asyncio.timeout_at(repeat_at):
                    await news.wait()
        raise Away(f"the bridge at {bridge.host} does not answer")
