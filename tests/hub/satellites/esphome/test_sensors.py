import asyncio
import math

import pytest
from aioesphomeapi import api_pb2 as pb

from tests.kit.fake_esphome import Device

DIAGNOSTIC = {"entity_category": pb.ENTITY_CATEGORY_DIAGNOSTIC}


def with_sensors(*sensors):
    device = Device()
    for key, (name, device_class, unit, value, *more) in enumerate(sensors):
        about = {"key": key, "name": name, "device_class": device_class, **dict(*more)}
        if unit:
            device.entities.append(pb.ListEntitiesSensorResponse(unit_of_measurement=unit, **about))
            device.states.append(pb.SensorStateResponse(key=key, state=value))
        else:
            device.entities.append(pb.ListEntitiesBinarySensorResponse(**about))
            device.states.append(pb.BinarySensorStateResponse(key=key, state=value))
    return device


async def readings(home):
    await asyncio.sleep(1)
    fresh = [each for each in home.hub.readings.latest("kitchen") if not each.stale]
    return {reading.quantity: reading.value for reading in fresh}


async def test_the_rooms_sensors_are_read_in_the_hubs_units(home, warnings):
    await home.with_device(
        with_sensors(
            ("Heat", "temperature", "°C", 61, DIAGNOSTIC),
            ("Internal Temperature", "temperature", "°C", 60),
            ("Dew point", "temperature", "°C", 9),
            ("Temperature", "temperature", "°F", 68),
            ("Humidity", "humidity", "%", 45.5),
            ("Battery", "battery", "%", 80),
            ("Pressure", "atmospheric_pressure", "kPa", 101.3),
            ("Moving distance", "distance", "cm", 0),
            ("Detection distance", "distance", "m", 1.5),
            ("Proximity", "distance", "mm", 120),
            ("Door", "door", None, True),
        )
    )
    assert await readings(home) == pytest.approx(
        {"temperature": 20, "humidity": 45.5, "pressure": 1013, "distance": 150, "proximity": 12}
    )
    assert not warnings()


async def test_presence_is_any_of_its_sensors_and_holds_while_nothing_changes(home):
    sensors = [("Still", "occupancy", None, True), ("Moving", "motion", None, False)]
    device = await home.with_device(with_sensors(*sensors))
    await asyncio.sleep(310)
    assert await readings(home) == {"presence": 1}

    device.send(pb.BinarySensorStateResponse(key=0, state=False))
    assert await readings(home) == {"presence": 0}


async def test_a_sensor_that_fails_goes_stale(home, warnings):
    device = await home.with_device(with_sensors(("Humidity", "humidity", "%", 40)))
    assert await readings(home) == {"humidity": 40}
    device.send(pb.SensorStateResponse(key=0, state=math.nan))
    await asyncio.sleep(310)

    assert (await readings(home), warnings()) == ({}, [])


async def test_the_mute_switch_shows(home):
    device = Device()
    names = ["Mute", "Mute/unmute sound"]
    device.entities = [pb.ListEntitiesSwitchResponse(key=k, name=n) for k, n in enumerate(names)]
    await home.with_device(device)

    for key, state, muted in [(1, True, False), (0, True, True), (0, False, False)]:
        device.send(pb.SwitchStateResponse(key=key, state=state))
        assert await readings(home) == {}
        assert home.link.muted is muted
