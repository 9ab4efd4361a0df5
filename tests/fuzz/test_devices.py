"""A malformed entity or resource costs one device and one line of log, and never a guard."""

import asyncio
import json
from types import SimpleNamespace

import pytest
from aiohue.v2.controllers.events import EventType

from roomtone_hub.config import Config
from roomtone_hub.connectors.home_assistant.connector import HomeAssistant
from roomtone_hub.connectors.hue.connector import Hue
from roomtone_hub.connectors.hue.resources import CheckedBridge
from roomtone_hub.connectors.services import Feed
from roomtone_hub.home.connections import HUE, Connection
from roomtone_hub.home.devices import Device, State
from roomtone_hub.home.house import House
from tests.fuzz.kit import spoilt
from tests.kit.fake_home_assistant import FakeHomeAssistant
from tests.kit.fake_hue import FakeBridge


def house_with_a_door(name, states=()):
    house = House(settings=Config(device=[{"name": name, "room": "kitchen", "door": True}]).device)
    house.take_devices("service", states)
    for device in states:
        house.report(device, states[device])
    return house


def unguarded(house):
    """What a voice can switch on with no PIN."""
    return {
        one.address for one in house.devices if house.state(one).reachable and not one.is_a_way_in
    }


def working(states):
    """It must be possible to store and show all of them."""
    shown = [(vars(device), vars(state)) for device, state in states.items()]
    json.dumps(shown, allow_nan=False, ensure_ascii=False).encode()
    return {device.address for device, state in states.items() if state.reachable}


def connector_to(server):
    async def call(command, **fields):
        return (await server._answer(None, {"type": command, **fields}))["result"]

    return HomeAssistant(SimpleNamespace(call=call))


@pytest.mark.parametrize(
    "key", ["light.worktop", "cover.blind", "climate.radiator", "scene.dinner", "sensor.air"]
)
async def test_a_home_assistant_entity(key, caplog):
    server = FakeHomeAssistant()
    shade = {"brightness": 9, "hs_color": [1, 2], "color_temp_kelvin": 0, "current_position": 5}
    server.entities[key]["attributes"] |= shade
    others = working(await connector_to(server).load()) - {key}
    feed = SimpleNamespace(house=House(), readings=SimpleNamespace(report=lambda *_: None))
    for table in (server.entities, server.entries):
        good = table[key]
        for odd in spoilt(good):
            caplog.clear()
            table[key], connector = odd, connector_to(server)
            states = await connector.load()
            assert working(states) >= others
            is_lost = any(one.address == key and not states[one].reachable for one in states)
            assert is_lost <= len(caplog.messages) <= 1
            connector._changed({"entity_id": key, "new_state": server.entities[key]}, feed)
            assert len(caplog.messages) <= 1
            assert all(key in line for line in caplog.messages)
        table[key] = good


@pytest.mark.parametrize("key", ["lock.front_door", "cover.hatch", "switch.kettle"])
async def test_a_way_in_through_home_assistant_keeps_its_guard(key):
    server = FakeHomeAssistant()
    server.add("scene.arrive", "unknown", entity_id=[key])
    for odd in spoilt(server.entities[key]):
        server.entities[key] = odd
        states = await connector_to(server).load()
        # With another sound id or name it is another switch, which the settings do not name.
        if key != "switch.kettle" or any(not state.reachable for state in states.values()):
            assert not {key, "scene.arrive"} & unguarded(house_with_a_door("kettle", states))


async def test_a_scene_with_unreadable_members_is_not_started():
    server = FakeHomeAssistant()
    server.add("scene.welcome", "unknown", entity_id=["lock.hidden", 1.5, {}])
    assert "scene.welcome" not in working(await connector_to(server).load())


async def bridge_with(resources):
    async def request(*_):
        return list(resources.values())

    bridge = CheckedBridge("127.0.0.1:1", "key")  # never dialled
    bridge.request = request
    await bridge.fetch_full_state()
    return bridge


@pytest.fixture
def resources(tmp_path):
    everything = FakeBridge(tmp_path).resources
    kept = ("Spot-1", "Spot-2", "Kitchen")
    return {key: one for key, one in everything.items() if key.startswith(kept)}


def warnings(caplog):
    return [one.getMessage() for one in caplog.records if one.name.startswith("roomtone_hub")]


async def test_a_hue_light(resources, caplog):
    good = resources["Spot-1"]
    for odd in spoilt(good):
        caplog.clear()
        bridge = await bridge_with(resources | {"Spot-1": odd})
        await bridge.fetch_full_state()
        states = Hue(bridge).states()
        assert working(states) >= {"Spot-2", "Kitchen-relax"}
        assert len(warnings(caplog)) == len(bridge.malformed) <= 1
        assert all("Spot 1" in line or "no id" in line for line in warnings(caplog))
        assert not {"Spot-1", "Kitchen-relax"} & unguarded(house_with_a_door("spot 1", states))


async def test_aiohue_finds_its_keep_alive_and_so_need_not_make_another():
    bridge = await bridge_with({"a": {"id": "a", "type": "geofence_client", "name": "aiohue_"}})
    assert [one.name for one in bridge.sensors.geofence_client] == ["aiohue_"]


async def test_a_hue_light_comes_back_after_a_malformed_event(resources):
    bridge, good = await bridge_with(resources), resources["Spot-1"]
    label, lost = {"id": "Spot-1", "type": "light"}, 0
    for odd in spoilt({key: good[key] for key in ("on", "dimming", "color", "color_temperature")}):
        for update in (odd if isinstance(odd, dict) else {}, good):
            bridge.events.emit(EventType.RESOURCE_UPDATED, update | label)
            await asyncio.sleep(0)
            lost += "Spot-1" not in working(Hue(bridge).states())
        assert working(Hue(bridge).states()) == {"Spot-1", "Spot-2", "Kitchen-relax"}
    assert lost


@pytest.mark.parametrize(
    ("key", "part"),
    [("Spot-1-device", "metadata"), ("Kitchen", "children"), ("Kitchen-relax", "actions")],
)
async def test_a_door_on_hue_keeps_its_guard_whatever_else_is_malformed(resources, key, part):
    for odd in (None, 1, "a", [1], {"name": []}):
        bridge = await bridge_with(resources | {key: resources[key] | {part: odd}})
        house = house_with_a_door("spot 1", Hue(bridge).states())
        assert not {"Spot-1", "Kitchen-relax"} & unguarded(house)


async def test_a_renamed_door_that_goes_missing_comes_back_guarded(tmp_path):
    feed = Feed(house := house_with_a_door("gate"), None, Connection(tmp_path, HUE))
    for names in (["gate"], ["plug"], [], ["plug"]):
        devices = [Device(name, "kitchen", source=HUE, address="a") for name in names]
        await feed.list(None, dict.fromkeys(devices, State()))
    assert [one.is_a_way_in for one in house.devices] == [True]
