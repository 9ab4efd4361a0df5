"""The real firmware on the real MicroPython, with a real hub and its models, in a room."""

import asyncio

import pytest

from roomtone_hub.app.startup import running_hub
from roomtone_hub.config import Config, VirtualLight
from roomtone_sim.esp32.install import Firmware
from roomtone_sim.home import private_config
from roomtone_sim.house import simulated_house
from roomtone_sim.people import Person
from roomtone_sim.room import now, until
from roomtone_sim.wifi import LOOPBACK

pytestmark = [pytest.mark.real_time, pytest.mark.needs("micropython")]

SAM = Person()
FORECAST = (
    "Tomorrow starts cloudy with a light wind, and showers will spread from the west by evening. "
    "The rest of the week looks dry and mild, with a chance of fog on Thursday morning."
)
PATIENCE_S = 40


async def test_it_pairs_answers_is_interrupted_senses_and_outlives_the_hub(
    files, tmp_path, monkeypatch
):
    monkeypatch.setattr("roomtone_hub.turn.responder.MOST_COMMON_REPLIES", 1)
    lights = [VirtualLight(name="Ceiling", room="kitchen")]
    config = private_config(Config(timezone="UTC", virtual_light=lights), tmp_path)
    question = SAM.saying("hey jarvis... what time is it")
    command = SAM.saying("turn on the kitchen lights")

    async def is_answered():
        said = await kitchen.say(question)
        answered = await kitchen.reply(said.start, PATIENCE_S)
        await house.settle()
        return answered and await intents() == ["clock.query"]

    async def intents():
        return [step["intent"] for turn in await hub.traces.recent(1) for step in turn.steps]

    def senses(quantity, value):
        readings = hub.switchboard.readings.latest("kitchen", quantity)
        return [each.value for each in readings if not each.stale] == [value]

    async with simulated_house() as house:
        async with running_hub(config) as hub:
            invitation = await hub.pairing.invite("kitchen")
            firmware = Firmware(files, with_sensors=True)
            kitchen = await house.add_room("kitchen", invitation, satellite=firmware)
            board = kitchen.device
            await house.settle()
            assert await is_answered(), board.log

            assert await hub.switchboard.announce("kitchen", FORECAST, talk_over=True)
            await house.settle()
            assert await intents() == ["clock.query"], "its own echo interrupted it"

            forecast = asyncio.create_task(hub.switchboard.announce("kitchen", FORECAST, True))
            talked_over = await kitchen.reply(now(), PATIENCE_S)
            await asyncio.sleep(1.5)
            await kitchen.say(command)
            assert not await forecast
            assert await until(lambda: hub.house.state_of("Ceiling").on, PATIENCE_S)
            assert len(talked_over.blocks) * 0.02 < 3

            board.world.person_cm = 120
            assert await until(lambda: senses("distance", 120) and senses("temperature", 21), 10)
            await house.settle()

        assert await until(lambda: board.light == "away", PATIENCE_S)
        async with running_hub(config) as hub:
            kitchen.wifi.hub_address = (LOOPBACK, hub.pairing.port)
            assert await until(lambda: board.connected, PATIENCE_S)
            assert await until(lambda: senses("temperature", 21), 5)
            assert await is_answered(), board.log
    assert board.starts == ["power"]
