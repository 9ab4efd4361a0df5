import asyncio

import pytest

from roomtone_hub.config import load_config
from roomtone_hub.home.house import House
from roomtone_hub.support.toml_file import ConfigError
from tests.kit.everyday_home import Home

HOUSE = """
timezone = "Europe/London"
virtual_light = [{ name = "Lamp", room = "hall" }, { name = "Ceiling", room = "kitchen" }]
virtual_device = [{ name = "Heater", room = "hall", kind = "switch", confirm = true }]
"""
ARRIVAL = 'when = "someone arrives"\nroom = "hall"\ndo = "turn on the lights"'


def home_with(folder, *routines):
    file = folder / "config.toml"
    file.write_text(HOUSE + "".join(f"[[routine]]\n{routine}\n" for routine in routines))
    config = load_config(file)
    return Home(folder, House.from_config(config), config=config).running()


async def test_a_phrase_runs_its_sentences_and_gives_its_own_reply(tmp_path):
    night = """say = ["Good night!", "bed time"]
        do = ["night light", "turn off the kitchen lights", "what time is it"]
        reply = "Sleep well." """
    async with home_with(tmp_path, night, 'say = "night light"\ndo = "turn on the lamp"') as home:
        await home.say("turn on the lights")
        assert await home.say("Okay, goodnight.") == "It's 3:05 PM. Sleep well."
        assert home.lit() == {"hall/Lamp"}
        assert not home.responder.plan("don't say good night", "hall").steps


async def test_a_routine_may_hold_a_delayed_step(tmp_path):
    way = 'say = "light my way"\ndo = ["turn on the lamp", "turn off the lamp in two minutes"]'
    async with home_with(tmp_path, way) as home:
        await home.say("light my way")
        assert home.lit() == {"hall/Lamp"}
        await asyncio.sleep(130)
        assert home.lit() == set()


async def test_a_rooms_own_phrase_wins_over_the_houses_and_ours(tmp_path):
    mine = 'say = "lights on"\nroom = "hall"\ndo = "turn on the kitchen lights"'
    async with home_with(tmp_path, 'say = "lights on"\ndo = "turn on the lamp"', mine) as home:
        await home.say("lights on", "hall")
        assert home.lit() == {"kitchen/Ceiling"}
        await home.say("lights on", "kitchen")
        assert home.lit() == {"kitchen/Ceiling", "hall/Lamp"}


async def test_a_risky_step_is_asked_about_or_refused(tmp_path):
    cosy = """say = "cosy"
        when = "someone arrives"
        room = "hall"
        do = "turn on the heater"
        reply = "It's on." """
    async with home_with(tmp_path, cosy) as home:
        await home.hold(1, "hall", presence=0)
        await home.hold(1, "hall", presence=1)
        reply = await home.reply("cosy", "hall")
        assert reply.asks
        assert "It's on" not in reply.text + home.announced[0][1]
        assert not home.house.state_of("Heater").on
        await home.say("yes", "hall")
        assert home.house.state_of("Heater").on


async def test_presence_starts_a_routine_only_when_it_changes(tmp_path):
    leaving = 'when = "everyone leaves"\nroom = "hall"\nafter_seconds = 90\ndo = "lights off"'
    async with home_with(tmp_path, ARRIVAL, leaving) as home:
        await home.hold(1, "hall", presence=1)
        assert home.lit() == set()
        for presence in (0, 1, 0, 1, 1, 0):
            await home.hold(1, "hall", presence=presence)
        assert home.lit() == {"hall/Lamp"}
        await home.hold(1, "hall", presence=0)
        assert home.lit() == set()
        await asyncio.sleep(3600)  # the satellite is away
        await home.hold(1, "hall", presence=1)
        assert (home.lit(), home.announced) == (set(), [])


async def test_a_routine_keeps_to_its_hours(tmp_path):
    async with home_with(tmp_path, f'{ARRIVAL}\nbetween = "22:00-06:00"') as home:
        for lit in (set(), {"hall/Lamp"}):
            await home.hold(1, "hall", presence=0)
            await home.hold(1, "hall", presence=1)
            assert home.lit() == lit
            home.set_clock(hours=10)


async def test_a_sensor_that_wavers_or_flaps_cannot_run_a_routine_for_ever(tmp_path):
    near = 'when = "something is near"\nroom = "hall"\ndo = "how warm is it"'
    async with home_with(tmp_path, near) as home:
        for distances, runs in (([200, 49, 52, 48, 55, 45], 1), ([200, 20] * 20, 6)):
            for cm in distances:
                home.sense("hall", proximity=cm)
                await asyncio.sleep(1)
            assert len(home.announced) == runs


@pytest.mark.parametrize(
    ("routine", "message"),
    [
        ('say = "a b"\ndo = "frobnicate the hall"', 'do: "frobnicate the hall" is not understood'),
        ('say = "ping"\ndo = "pong"', 'do: "ping" makes a routine start itself'),
        ('say = "egg"\ndo = "set a timer"', 'do: "set a timer" would need an answer'),
        ('say = "stop"\ndo = "lights on"', 'say: "stop" cannot start a routine'),
        ('say = "?"\ndo = "lights on"', 'say: "?" cannot start a routine'),
        ('say = "Pong!"\ndo = "lights on"', 'say: "Pong!" starts an earlier routine'),
        ('do = "lights on"', "say: is missing"),
        ('say = "egg"', "do: is missing"),
        ('when = "someone arrives"\ndo = "lights on"', "room: is missing"),
        (ARRIVAL.replace("arrives", "arives"), "when: must be"),
        (f'{ARRIVAL}\nbetween = "10pm-6am"', "between: must be two different times"),
        (f"{ARRIVAL}\nafter_second = 5", 'after_second: unknown key; did you mean "after_seconds"'),
    ],
)
async def test_a_mistake_names_the_file_the_key_and_the_fix(tmp_path, routine, message):
    with pytest.raises(ConfigError) as error:
        await home_with(tmp_path, 'say = "pong"\ndo = "ping"', routine).__aenter__()
    assert f"{tmp_path / 'config.toml'}: [[routine]] number 2, {message}" in str(error.value)


async def test_a_name_that_may_yet_be_paired_is_only_warned_of(tmp_path, caplog):
    shed = 'say = "shed"\ndo = "turn on the shed lights"'
    async with home_with(tmp_path, ARRIVAL.replace("hall", "hal"), shed):
        assert 'number 1, room: the house has no "hal"; did you mean "hall"?' in caplog.text
        assert 'number 2, do: "turn on the shed lights" names no room or device' in caplog.text
