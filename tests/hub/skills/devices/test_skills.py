import re

import pytest

from roomtone_hub.home.devices import Colour, State
from roomtone_hub.support.errors import StartupError
from tests.kit.device_home import talking

FANS, BLINDS = {"kitchen/Fan", "bedroom/Fan"}, {"kitchen/Blind", "bedroom/Blind"}


@pytest.mark.parametrize(
    ("room", "text", "active"),
    [
        ("kitchen", "turn on the fan", {"kitchen/Fan"}),
        ("bedroom", "Could you switch the fan on?", {"bedroom/Fan"}),
        ("kitchen", "turn on the fan in the bedroom", {"bedroom/Fan"}),
        ("hall", "turn on all the fans", FANS),
        ("hall", "turn on the espresso", {"kitchen/Coffee Machine"}),
        (
            "kitchen",
            "turn on the fan and the coffee machine",
            {"kitchen/Fan", "kitchen/Coffee Machine"},
        ),
        ("kitchen", "turn on the lights and the fan", {"kitchen/Ceiling", "kitchen/Fan"}),
        ("kitchen", "please switch the fan and the lights on", {"kitchen/Ceiling", "kitchen/Fan"}),
        ("kitchen", "don't turn on the lights and the fan", set()),
        ("kitchen", "turn on all the lights except the bedroom and the fan", set()),
        ("kitchen", "open the blinds", {"kitchen/Blind"}),
        ("hall", "open all the blinds except the bedroom", {"kitchen/Blind"}),
        ("hall", "turn on the desk light", {"bedroom/Tolomeo"}),
        ("hall", "start the reading scene", {"bedroom/Tolomeo", "bedroom/Reading"}),
    ],
)
async def test_the_devices_that_were_meant_change(home, room, text, active):
    await home.say(text, room)
    assert home.active() == active


async def test_what_is_unknown_or_unclear_changes_nothing_until_it_is_answered(home):
    for text in ("turn on the cellar fan", "turn on the fan in the garage", "turn on the fan"):
        assert (await home.say(text, "hall")).endswith("?")
        assert home.active() == set()
        assert await home.say("the bedroom", "hall") == "Turned on the Fan."
        assert home.active() == {"bedroom/Fan"}
        await home.say("turn off all the fans in the house")
    assert await home.say("close the door") == "Which one do you mean?"
    assert await home.say("the garage door") == "Closed the Garage Door."
    assert "cellar" in await home.say("open all the blinds except the cellar blind")
    assert home.active() == set()


async def test_questions_and_negations_change_nothing(home):
    answers = {
        "is the fan on": "No. The Fan is off.",
        "the fan on": "No. The Fan is off.",
        "fan on?": "The Fan is off.",
        "are the blinds open": "No. The Blind is closed.",
        "are the doors locked": "Yes. The Front Door and the Back Door are locked.",
        "did I close the garage door": "Yes. The Garage Door is closed.",
        "what's the thermostat set to": "The Thermostat is set to 20 degrees.",
        "is the ceiling light red": "No. The Ceiling is off.",
        "don't open the blinds": "I haven't changed anything.",
    }
    assert {text: await home.say(text) for text in answers} == answers
    assert home.active() == set()


async def test_it_means_the_device_from_the_turn_before(home):
    await home.say("turn on the bedroom fan")
    await home.say("turn it off")
    assert home.active() == set()
    await home.say("is the front door locked")
    assert await home.say("unlock it") == "To unlock the Front Door, what's the PIN?"


async def test_a_thermostat_stays_within_its_range(home):
    async def degrees_after(text):
        await home.say(text)
        return home.house.state_of("Thermostat").degrees

    assert await degrees_after("set the thermostat to 21.5") == 21.5
    assert await degrees_after("turn the heating down by two degrees") == 19.5
    assert await degrees_after("lower the heating") == 18.5
    assert await degrees_after("set the temperature to 72 degrees fahrenheit") == 22
    assert await degrees_after("set the heating to 70") == 22
    assert await degrees_after("seventeen") == 17


async def test_colour_and_warmth_replace_each_other_and_keep_the_level(home):
    async def state_after(text):
        await home.say(text)
        return home.house.state_of("Ceiling", "kitchen")

    blue = Colour(235, 100)
    assert await state_after("set the lights to blue at 30%") == State(True, 30, blue, None)
    assert await state_after("set the lights to warm white") == State(True, 30, None, 2700)
    assert (await state_after("make the lights cooler")).kelvin > 3000
    assert (await state_after("set the lights to 4500 kelvin")).kelvin == 4500
    await home.say("make the lights blue")
    assert await state_after("in the bedroom") == State(True, 30, None, 4500)
    assert home.house.state_of("Tolomeo").colour == blue


async def test_undo_restores_a_device_but_never_opens_a_door(home):
    await home.say("open the blind halfway")
    assert await home.say("is the blind open") == "Yes. The Blind is 50% open."
    await home.say("close the blind")
    await home.say("undo that")
    assert home.house.state_of("Blind", "kitchen").percent == 50
    home.house.report(*home.house.find(["hall/Front Door"]), State(on=True))
    assert await home.say("lock the doors") == "Locked the Front Door and the Back Door."
    await home.say("undo that")
    assert home.active() == {"kitchen/Blind"}


async def test_a_scene_with_a_misspelt_light_is_refused_at_start_up(tmp_path):
    settings = """
    virtual_light = [{ name = "Lamp", room = "hall" }]
    virtual_device = [{ name = "Dusk", room = "hall", kind = "scene", lights = { Lmap = 5 } }]
    """
    with pytest.raises(StartupError, match='did you mean "Lamp"'):
        await talking(tmp_path, settings).__aenter__()


async def test_the_manuals_examples_are_understood(home, pytestconfig):
    manual = (pytestconfig.rootpath / "docs/reference/commands.md").read_text(encoding="utf-8")
    manual = manual.partition("## Colours and other devices")[2].partition("\n## ")[0]
    rows = re.findall(r"^\| `([a-z]+\.[a-z]+)` \|(.*)", manual, re.MULTILINE)
    assert rows
    for intent, cells in rows:
        for text in re.findall('"(.*?)"', cells):
            steps = home.responder.plan(text, "kitchen").steps
            assert [(step.intent, step.missing) for step in steps] == [(intent, None)], text
