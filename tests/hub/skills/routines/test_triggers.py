import asyncio
from dataclasses import replace
from datetime import datetime

import pytest

from roomtone_hub.actions.pin import store_pin
from roomtone_hub.config import Config
from roomtone_hub.home.asker import Asker
from roomtone_hub.home.devices import State
from roomtone_hub.home.house import House
from roomtone_hub.skills.routines.triggers import TimeOfDay
from tests.kit.everyday_home import Home
from tests.kit.text_home import AFTERNOON, LONDON, dry

HOUSE = {
    "timezone": "Europe/London",
    "weather": {"latitude": 51.5, "longitude": -0.13},
    "virtual_light": [{"name": "Porch Light", "room": "porch"}, {"name": "Lamp", "room": "hall"}],
    "virtual_device": [
        {"name": "Back Door Sensor", "room": "kitchen", "kind": "contact"},
        {"name": "Back Door", "room": "kitchen", "kind": "lock", "may_open": True},
        {"name": "Fan", "room": "kitchen", "kind": "switch"},
        {"name": "Smoke Alarm", "room": "hall", "kind": "binary_sensor"},
        {"name": "Washer Status", "room": "kitchen", "kind": "sensor"},
        {"name": "Heater", "room": "hall", "kind": "switch", "confirm": True},
    ],
}
HOUR = 3600


def home_with(folder, *routines, start=AFTERNOON):
    config = Config(data_dir=folder, routine=list(routines), **HOUSE)
    return Home(folder, House.from_config(config), start, config)


async def becomes(home, name, **state):
    (device,) = (one for one in home.house.devices if one.name == name)
    home.house.report(device, State(**state))
    await asyncio.sleep(1)


async def say_as(home, asker, text):
    return (await home.responder.runner.run(home.responder.plan(text, asker))).text


@pytest.fixture(scope="module")
def planner(tmp_path_factory):
    config = Config(data_dir=tmp_path_factory.mktemp("data"), **HOUSE)
    return dry(House.from_config(config), config=config)


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("let me know if the back door opens", "I'll tell you whenever the Back Door is open."),
        ("next time someone unlocks the back door, tell me", "the next time the Back Door is unlo"),
        ("warn me if the back door is left open for 5 minutes", "is open for 5 minutes."),
        ("tell me when the smoke alarm goes off", "whenever the Smoke Alarm is triggered."),
        ("tell me when the fan goes off", "whenever the Fan is off. It's already off."),
        ("tell me when the cat flap opens", "I don't know a device called cat flap."),
        (
            "turn the lamp on at dusk and off at dawn every day",
            "At sunset every day: turn the lamp on. OK. At sunrise every day: turn the lamp off.",
        ),
        ("announce that the fan goes off at sunset", "Announcing"),
        ("tell me when the fan opens", "I can't tell when the Fan is open."),
        ("turn on the porch light at sunset every day", "At sunset every day: turn on the porch"),
        ("every weekday turn the lamp off at dawn", "At sunrise every weekday: turn the lamp off."),
        ("half an hour before sunset, switch on the lamp", "30 minutes before sunset, just once"),
        ("turn on the fan at sunset tomorrow", "At sunset tomorrow: turn on the fan."),
        (
            "when the hall motion is detected turn on the lamp",
            "Whenever someone arrives in the hall",
        ),
        ("lights off when the hall is empty for ten minutes", "the hall is empty for 10 minutes:"),
        ("turn on the fan if the kitchen goes over 25 degrees", "goes over 25°: turn on the fan."),
        ("lock the back door when the back door closes", "is closed: lock the back door."),
        ("when the fan turns on, turn on the heater", "needs approval each time"),
        ("unlock the back door at sunrise", "needs approval each time"),
        ("turn on the lamp at sunset every other day", "only go by the days of the week"),
    ],
)
def test_a_routine_is_read_back(planner, text, reply):
    assert reply in planner.foresee(planner.plan(text, "kitchen"))


@pytest.mark.parametrize(
    "text",
    [
        "tell me if the back door is open",
        "if the fan is on turn it off",
        "don't turn on the lamp when the back door opens",
        "is the lamp on when the back door opens",
        "what time is it at sunset",
        "tell me when the sun sets",
        "turn on the lamp when the shed door opens",
    ],
)
def test_other_words_make_no_routine_and_change_nothing(planner, text):
    steps = planner.plan(text, "kitchen").steps
    assert all(step.missing or step.intent.endswith(".query") for step in steps)


def test_a_pause_after_the_trigger_is_no_end(planner):
    assert planner.plan("when the back door opens", "kitchen").completeness == "unfinished"


async def test_a_machine_whose_status_is_a_word_is_told_of_once_it_has_finished(tmp_path):
    async with home_with(tmp_path).running() as home:
        await becomes(home, "Washer Status", values={"value": "washing"})
        reply = await home.say("tell me when the washer's done")
        assert reply == "I'll tell you whenever the Washer is finished."
        for value in ("paused", "spinning"):
            await becomes(home, "Washer Status", values={"value": value})
        assert not home.announced
        for value in ("Finished", "ready", "off"):
            await becomes(home, "Washer Status", values={"value": value})
        assert len(home.announced) == 1
        assert "The Washer is finished." in home.announced[0]


async def test_they_are_listed_outlast_a_restart_and_are_deleted(tmp_path):
    home = home_with(tmp_path, {"say": "bedtime", "do": "lights off"})
    async with home.running():
        await home.say("tell me when the back door opens")
        await home.say("when someone comes into the hall turn on the lamp")
        await home.say("turn on the porch light at sunset every day")
    async with home.running():
        assert await home.say("what routines do I have") == (
            "You have 4 routines. Whenever the Back Door is open, I tell you. Whenever someone "
            "arrives in the hall: turn on the lamp. At sunset every day: turn on the porch light. "
            "One starts when you say bedtime."
        )
        await becomes(home, "Back Door Sensor", on=True)
        await home.hold(1, "hall", presence=0)
        await home.hold(1, "hall", presence=1)
        assert (home.announced, home.lit()) == (
            [("kitchen", "The Back Door is open.")],
            {"hall/Lamp"},
        )
        assert "Cancelled" in await home.say("stop telling me about the back door")
        assert (await home.reply("delete the routine")).asks
        assert "porch light" in await home.say("the sunset one")
        assert "Cancelled" in await home.say("delete the lamp routine")
        await home.say("undo that")
        assert "Cancelled" in await home.say("remove the hall motion routine")
        for is_open in (False, True):
            await becomes(home, "Back Door Sensor", on=is_open)
        await asyncio.sleep(4 * HOUR)
        assert (len(home.announced), home.lit()) == (1, {"hall/Lamp"})


async def test_a_device_that_comes_back_starts_nothing_and_a_hold_goes_on(tmp_path):
    home = home_with(tmp_path, {"when": "the back door opens", "do": "turn on the lamp"})
    async with home.running():
        await home.say("tell me if the back door is open for ten minutes")
        await becomes(home, "Back Door Sensor", reachable=False)
        await becomes(home, "Back Door Sensor", on=True)
        await asyncio.sleep(700)
    async with home.running():
        await asyncio.sleep(700)
        assert (home.announced, home.lit()) == ([], set())
        for is_open, wait_s in ((False, 0), (True, 500), (False, 500), (True, 300)):
            await becomes(home, "Back Door Sensor", on=is_open)
            await asyncio.sleep(wait_s)
        assert (home.announced, home.lit()) == ([], {"hall/Lamp"})
    async with home.running():
        await asyncio.sleep(HOUR)
        assert home.announced == [("kitchen", "The Back Door is open.")]


@pytest.mark.parametrize("back", [["turn on the lamp"], ["wait 2 minutes", "turn on the lamp"]])
async def test_routines_that_start_each_other_stop_after_one_round(tmp_path, back):
    off = {"when": "the lamp is on for 90 seconds", "do": "turn off the lamp"}
    async with home_with(
        tmp_path, off, {"when": "the lamp turns off", "do": back}
    ).running() as home:
        changes = []
        with home.house.subscribed(changes.append):
            await home.say("turn on the lamp")
            await asyncio.sleep(HOUR)
            assert len(changes) == 3
            await home.say("turn off the lamp")  # a person's change still counts
            await asyncio.sleep(HOUR)
            assert len(changes) == 6


@pytest.mark.parametrize(
    ("day", "expected"),
    [
        ((3, 27), ["03-27 01:30 +0000", "03-28 02:30 +0100", "03-29 01:30 +0100"]),
        ((10, 30), ["10-30 01:30 +0100", "10-31 01:30 +0100", "11-01 01:30 +0000"]),
    ],
)
def test_a_time_comes_once_a_day_when_the_clocks_change(day, expected):
    moment, found = datetime(2027, *day, tzinfo=LONDON).timestamp(), []
    for _ in expected:
        moment = TimeOfDay("midnight", 90).next_after(moment, LONDON, None)
        found.append(f"{datetime.fromtimestamp(moment, LONDON):%m-%d %H:%M %z}")
    assert found == expected


def test_a_sunset_waits_out_the_midnight_sun():
    june = datetime(2027, 6, 1, tzinfo=LONDON).timestamp()
    moment = TimeOfDay("sunset", 0).next_after(june, LONDON, (78.2, 15.6))
    assert datetime.fromtimestamp(moment, LONDON).month == 8


async def test_times_keep_to_their_days_and_run_once_across_restarts(tmp_path):
    routines = [
        {"when": "15:30 on weekdays", "do": "what time is it", "room": "hall"},
        {"when": "20 minutes after sunset on Fridays", "do": "what time is it", "room": "porch"},
    ]
    home = home_with(tmp_path, *routines, start=datetime(2027, 3, 12, 15, 20, tzinfo=LONDON))
    for on_s, off_s in ((590, 70), (60, 0), (4 * HOUR, 20 * HOUR - 900), (600, 49 * HOUR), (60, 0)):
        async with home.running():
            await asyncio.sleep(on_s)
        home.set_clock(seconds=off_s)
    # The sun sets at 17:59 in London that day. Monday's time went by while the hub was off.
    assert [room for room, _ in home.announced] == ["hall", "porch"]
    assert home.announced[0][1] == "It's 3:31 PM."
    assert home.announced[1][1] in ("It's 6:18 PM.", "It's 6:19 PM.")


async def test_a_wait_starts_anew_outlasts_a_restart_or_says_that_it_did_not(tmp_path):
    steps = ["turn on the lamp", "wait five minutes", "turn off the lamp"]
    home = home_with(tmp_path, {"say": "light my way", "do": steps, "room": "kitchen"})
    async with home.running():
        for _ in range(2):
            await home.say("light my way")
            await asyncio.sleep(200)
    async with home.running():
        assert home.lit()
        await asyncio.sleep(110)
        assert not home.lit()
        await home.say("light my way")
    await asyncio.sleep(HOUR)
    for _ in range(2):
        async with home.running():
            await asyncio.sleep(60)
    ((_, news),) = home.announced
    assert home.lit()
    assert news.startswith("I was off when this was due, so I didn't do it.")
    assert news.endswith("turn off the lamp.")


async def test_nothing_unattended_opens_a_door(tmp_path):
    store_pin(tmp_path, "4821")
    later = {"say": "let me in", "do": ["wait 10 seconds", "unlock the back door"]}
    opening = {"when": "the fan turns on", "do": "unlock the back door"}
    async with home_with(tmp_path, later, opening).running() as home:
        await home.say("let me in")
        await home.say("turn on the fan")
        await asyncio.sleep(60)
        assert not home.house.state_of("Back Door").on
        assert ["nobody approved" in text for _, text in home.announced] == [True, True]


async def test_people_keep_their_own_rights(tmp_path):
    wipe = {"say": "tidy up", "do": ["wait 10 seconds", "cancel all alarms"]}
    ann, guest = Asker("hall", "chat", "a", "Ann"), Asker("hall", "telegram-guest", "g")
    async with home_with(tmp_path, wipe).running() as home:
        await home.say("wake me at 7 am", "hall")
        await home.say("turn on the lamp when the fan turns on")
        await say_as(home, ann, "tell me when the back door opens")
        assert "Back Door" in await say_as(home, ann, "what alerts are set")
        assert await say_as(home, replace(ann, person="Bob"), "cancel all alerts") == (
            "There are no alerts."
        )
        for text in ("delete the lamp routine", "cancel all alarms when the fan turns on"):
            assert "isn't allowed" in await say_as(home, guest, text)
        await say_as(home, guest, "tidy up")
        await asyncio.sleep(60)
        assert home.services.timers.agenda.appointments
        await home.services.registry["routine"].erase_for("ann")
        assert [one.command for one in home.services.triggers.automations] == ["turn on the lamp"]


async def test_a_phrase_is_given_by_voice_kept_changed_and_deleted(tmp_path):
    async with home_with(tmp_path).running() as home:
        reply = await home.say("when I say bedtime porch light on")
        assert reply == "OK. When you say bedtime: porch light on."
        await home.say("turn on the fan and the lamp whenever we say nice and cosy")
    async with home_with(tmp_path).running() as home:
        await home.say("it's time for bed time", "hall")
        assert home.lit() == {"porch/Porch Light"}
        await home.say("When I say bed time, turn off the porch light")
        await home.say("bedtime")
        assert not home.lit()
        assert "turn off the porch" in await home.say("what happens when I say bedtime")
        assert "that routine" not in await home.say("where is the bike")  # no more of the phrase
        assert "2 routines" in await home.say("what routines do I have")
        assert (await home.say("delete the bedtime routine")).startswith("Cancelled")
        assert not home.responder.plan("bedtime", "hall").steps
        for again in ("delete the bedtime routine", "what happens when I say bedtime"):
            assert await home.say(again) == "I can't find that routine."
        await home.say("nice and cosy")
        assert home.lit() == {"hall/Lamp"}


async def test_a_spoken_phrase_takes_over_no_command_and_opens_no_door(tmp_path):
    store_pin(tmp_path, "4821")
    written = {"say": "good night", "do": "turn off the lamp"}
    async with home_with(tmp_path, written).running() as home:
        for phrase in ("stop", "good night", "what time is it", "turn off the fan"):
            assert "already mean" in await home.say(f"when I say {phrase}, turn on the lamp")
        assert "can't start another" in await home.say("when I say sleep tight, good night")
        assert "OK" not in await home.say("when I say open sesame, unlock the back door")
        assert "config file" in await home.say("delete the good night routine")
        assert not home.services.triggers.automations
