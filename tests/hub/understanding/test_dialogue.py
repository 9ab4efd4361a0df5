"""Corrections and words that lean on an earlier turn. None of it needs the classifier."""

import asyncio

import pytest

from tests.kit.text_home import Home, dry

responder = dry()
KITCHEN = {"kitchen/Kitchen Ceiling", "kitchen/Worktop"}
HALL = {"hall/Hall Pendant"}


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path).running()


def steps(text):
    return [step.as_json() for step in responder.plan(text, "kitchen").steps]


@pytest.mark.parametrize(
    ("said", "meant"),
    [
        ("turn on the hall, no, the bedroom lights", "turn on the bedroom lights"),
        ("dim the hall lights, sorry, I mean the reading lamp", "dim the reading lamp"),
        ("turn the hall lights on, no wait, off", "turn the hall lights off"),
        ("turn on the, no, turn off the lights", "turn off the lights"),
        ("turn on the lights, no, in the hall", "turn on the hall lights"),
        ("set the hall lights to 20%, no, 60", "set the hall lights to 60%"),
        ("set the hall lights to 20%, no, the bedroom", "set the bedroom lights to 20%"),
        ("make the hall lights red, actually blue", "make the hall lights blue"),
        ("set a timer for twenty minutes no five minutes", "set a timer for 5 minutes"),
        ("set a 5-minute timer, make that ten", "set a timer for 10 minutes"),
        ("set a timer for 5, no 6, no 7 minutes", "set a timer for 7 minutes"),
        ("turn on the lights, no, what time is it", "what time is it"),
        ("turn on the lights, no, never mind", "never mind"),
        ("turn off the hall in ten minutes, no, the bedroom", "turn off the bedroom in 10 minutes"),
        ("turn off the hall lights in ten minutes, no, two", "turn off the hall in 2 minutes"),
    ],
)
def test_a_correction_replaces_what_it_corrects(said, meant):
    assert steps(said) == steps(meant) != []


@pytest.mark.parametrize(
    "text",
    [
        "turn off the hall lights, no, the greenhouse lights",
        "turn on the hall lights but no bedroom lights",
        "turn on no lights",
        "no lights on",
        "don't turn on the hall, no, the bedroom lights",
        "turn off the hall lights if it's late, no, the bedroom lights",
        "are the hall, no, the bedroom lights on",
        "turn on the hall lights, no",
    ],
)
def test_no_is_not_always_a_way_to_a_command(text):
    assert all("missing" in step or step["intent"].endswith("query") for step in steps(text))


async def test_it_is_what_was_last_spoken_of(home):
    await home.say("turn on the kitchen lights")
    await home.say("turn on the hall lights")
    assert await home.say("turn them off") == "Turned off the hall lights."
    assert home.lit() == KITCHEN

    await home.say("is the reading lamp on?")
    await home.say("switch it on")
    assert home.lit() == KITCHEN | {"living room/Reading Lamp"}


async def test_it_may_be_a_timer(home):
    await home.say("set a rice timer for 9 minutes")
    await home.say("set a tea timer for 3 minutes")
    await home.say("cancel it")
    assert await home.say("how much time is left") == "9 minutes left."


@pytest.mark.parametrize(("wait_s", "room"), [(120, "kitchen"), (1, "bedroom")])
async def test_it_is_forgotten_in_time_and_unknown_in_other_rooms(home, wait_s, room):
    await home.say("turn on the hall lights")
    await asyncio.sleep(wait_s)
    await home.say("turn it off", room)
    assert home.lit() == HALL


@pytest.mark.parametrize("text", ["don't turn it off", "did you turn it off", "is it off?"])
async def test_a_question_or_a_negation_about_it_changes_nothing(home, text):
    await home.say("turn on the hall lights")
    await home.say(text)
    assert home.lit() == HALL


@pytest.mark.parametrize("wait_s", [1, 30])
async def test_and_another_room_does_the_same_there(home, wait_s):
    await home.say("turn on the hall lights")
    await asyncio.sleep(wait_s)
    await home.say("and the kitchen")
    assert home.lit() == HALL | KITCHEN


async def test_a_question_carries_over_to_another_room_but_makes_no_command(home):
    await home.say("turn on the hall lights")
    await home.say("what about the bedroom?")
    await home.say("are the hall lights on")
    assert await home.say("what about the bedroom?") == "No. The bedroom lights are off."
    assert home.lit() == HALL


async def test_no_and_a_room_moves_the_last_command_there(home):
    await home.say("turn on the kitchen lights")
    await home.say("no, the hall")
    assert home.lit() == HALL


async def test_undo_takes_back_all_of_the_last_command_once(home):
    await home.say("turn on the kitchen lights")
    await home.say("turn on the hall lights and set a timer for 5 minutes")
    await home.say("what time is it")
    assert await home.say("undo that", "bedroom") == "There's nothing to undo."
    assert await home.say("undo that") == "Undone."
    assert home.lit() == KITCHEN
    assert await home.say("how much time is left") == "There are no timers."
    assert await home.say("undo that") == "There's nothing to undo."


async def test_a_cancelled_timer_comes_back_with_the_time_it_would_have_had(home):
    await home.say("set a timer for 5 minutes")
    await home.say("cancel the timer")
    await asyncio.sleep(60)
    await home.say("undo")
    assert await home.say("how much time is left") == "4 minutes left."


async def test_undo_leaves_what_someone_has_changed_since(home):
    await home.say("set the hall lights to 50%")
    await home.say("set the hall lights to 20%", "bedroom")
    assert await home.say("undo that") == "Sorry, I couldn't undo that."
    assert home.house.state_of("Hall Pendant").percent == 20


async def test_a_colour_is_asked_for_and_can_be_amended(home):
    assert await home.say("change the colour of the hall lights") == "Which colour?"
    assert await home.say("blue") == "Set the hall lights to blue."
    assert await home.say("no, green") == "Set the hall lights to green."


def test_names_have_synonyms():
    assert steps("turn on the overhead light") == steps("turn on the kitchen ceiling") != []
