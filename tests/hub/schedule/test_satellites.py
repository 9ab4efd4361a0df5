"""The real hub and the real satellite core, over their link."""

import asyncio

import pytest

from tests.kit.rooms import until
from tests.kit.toy_home import Home


@pytest.fixture
def home(tmp_path):
    house = Home(tmp_path)
    house.settings = {"quiet_hours": {"between": "00:00-23:59"}}
    return house


async def with_an_alarm(home):
    hall = await home.own_satellite("hall")
    await home.hub.responder.ask("set a gym alarm for 15 seconds", "hall")
    await asyncio.sleep(1)
    return hall


async def test_the_hub_rings_it_through_quiet_hours_and_the_satellite_does_not(home):
    hall = await with_an_alarm(home)
    await until(lambda: hall.sounded_at)
    await asyncio.sleep(6)
    hall.core.hand_near()
    assert "gym alarm" in await hall.heard(quiet_s=5)
    await home.stop_hub()
    await asyncio.sleep(5)
    assert hall.core.alarms.rang == []


async def test_the_satellite_rings_it_alone_and_the_hub_does_not_again(home):
    hall = await with_an_alarm(home)
    await home.stop_hub()
    await asyncio.sleep(12)
    assert not hall.core.alarms.ringing
    await asyncio.sleep(4)
    assert hall.core.alarms.ringing
    hall.core.press_button()
    await home.start_hub()
    await until(lambda: hall.core.connected)
    assert "gym" not in await hall.heard(quiet_s=10)
    assert (await home.hub.responder.ask("list my alarms", "hall")).reply == "There are no alarms."


async def test_a_cancelled_alarm_is_forgotten_by_the_satellite(home):
    hall = await with_an_alarm(home)
    await home.hub.responder.ask("cancel the alarm", "hall")
    await asyncio.sleep(1)
    await home.stop_hub()
    await asyncio.sleep(20)
    assert hall.core.alarms.rang == []
