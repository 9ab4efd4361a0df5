"""Renaming or moving a device in another app is no way round its guard."""

import pytest

from roomtone_hub.config import Config
from roomtone_hub.connectors.services import Feed
from roomtone_hub.home.connections import HUE, Connection
from roomtone_hub.home.devices import Device, Kind, State
from roomtone_hub.home.house import House

RELAY = {"name": "Relay", "room": "garage", "door": True, "confirm": True, "may_open": True}


def house_with(folder, *settings):
    return House.from_config(Config(timezone="UTC", data_dir=folder, device=settings))


async def listed_as(folder, *names):
    feed = Feed(house_with(folder, RELAY), None, Connection(folder, HUE))
    for name, room in names:
        await feed.list(None, {Device(name, room, Kind.SWITCH, source=HUE, address="1"): State()})
    return feed.house


@pytest.mark.parametrize("later", [[("Relay", "Yard")], [("Plug", "Garage"), ("Gate", "Garage")]])
async def test_the_guard_stays_but_the_permission_does_not(tmp_path, later):
    running = await listed_as(tmp_path, ("Relay", "Garage"), *later)
    for house in (running, house_with(tmp_path, RELAY)):
        (device,) = house.devices
        assert (device.kind, device.confirm, device.may_open) == (Kind.DOOR, True, False)


@pytest.mark.parametrize("settings", [[], [RELAY, {"name": "Fan", "door": False}]])
async def test_the_config_can_lift_it(tmp_path, settings):
    await listed_as(tmp_path, ("Relay", "Garage"), ("Fan", "Garage"))
    (device,) = house_with(tmp_path, *settings).devices
    assert (device.kind, device.confirm) == (Kind.SWITCH, False)
