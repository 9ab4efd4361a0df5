from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roomtone_hub.home.house import House, Light
from tests.kit.text_home import dry, make_house

responder = dry()


def changes(text, responder=responder):
    steps = responder.plan(text, "kitchen").steps
    return [step for step in steps if not step.missing and not step.intent.endswith("query")]


@pytest.mark.parametrize(
    "text",
    [
        "Other kitchen lights on.",
        "or the lights on",
        "Our hall lights off.",
        "The kitchen lights on.",
        "All the lights off.",
        "Kitchen lights on?",
        "the lights are on",
        "are the hall lights on and the kitchen lights off",
        "Timer for 5 minutes?",
        "rewind timer for 5 minutes",
        "turn off the lights in a while",
        "turn off the lights when I leave",
        "turn off the lights, never mind",
        "turn off all the lights except",
        "turn on the hall lights and feed the cat",
        "set the lights to -20%",
        "once the timer ends turn off the lights",
    ],
)
def test_these_change_nothing(text):
    assert changes(text) == []


@pytest.mark.parametrize(
    "command",
    ["turn on the hall lights", "dim the lights", "set a 5 minute timer", "cancel the timer"],
)
@pytest.mark.parametrize(
    "frame",
    [
        "don't {}",
        "please do not {}",
        "never {}",
        "why did you {}",
        "did you {}",
        "should I {}",
        "how do I {}",
        "can you not {}",
        "remind me to {}",
        "{} tomorrow",
    ],
)
def test_a_command_inside_a_question_or_negation_changes_nothing(frame, command):
    assert changes(command)
    assert changes(frame.format(command)) == []


NAMES = House(
    devices=[
        Light("Reading Lamp", "living room"),
        Light("Lamp 2", "bedroom 2"),
        Light("Pendant", "hall"),
        Light("Caf\u00e9 Sign", "Kid\u2019s Room"),
        Light("Desk (Left)", "study"),
        Light("Nook & Shelf", "study"),
    ]
)


@pytest.mark.parametrize(
    ("heard", "name"),
    [
        ("the reeding lamp", "Reading Lamp"),
        ("the leaving room lights", "Reading Lamp"),
        ("the livingroom lights", "Reading Lamp"),
        ("the pendent", "Pendant"),
        ("lamp two", "Lamp 2"),
        ("the lights in bed room two", "Lamp 2"),
        ("the cafe sign", "Caf\u00e9 Sign"),
        ("the kids' room lights", "Caf\u00e9 Sign"),
        ("desk left", "Desk (Left)"),
        ("the nook and shelf", "Nook & Shelf"),
        ("the dining room lights", None),
        ("the studio lights", None),
        ("the wall lights", None),
        ("the lights in bedroom 3", None),
        ("lamp 3", None),
        ("lamp 22", None),
    ],
)
def test_a_slip_is_mended_but_another_thing_is_not(heard, name):
    targets = [step.targets for step in changes(f"turn on {heard}", dry(NAMES))]
    assert targets == ([(name,)] if name else [])


def test_a_room_added_later_is_understood():
    house = make_house()
    responder = dry(house)
    text = "turn on all the lights except the sun room"
    assert changes(text, responder) == []
    house.add_room("Sun Room")
    assert changes(text, responder)
    assert "sun room" in house.names()


def test_long_text_is_refused():
    plan = responder.plan("turn on the lights".ljust(1001), "hall")
    assert responder.foresee(plan) == "Sorry, that's too long for me."


WORDS = """turn set on off the all lights lamp kitchen hall spotlight cellar except and in to for a
timer 5 twenty point half % minutes hour cancel add here everything are um 4 ? \u00bd"""


@settings(max_examples=500)
@given(st.text() | st.lists(st.sampled_from(WORDS.split())).map(" ".join))
def test_any_text_gets_a_plan_and_a_reply(text):
    plan = responder.plan(text, "attic")
    reply = responder.foresee(plan)
    assert reply or plan.only_stops
    assert "went wrong" not in reply


def test_threads_get_the_same_plans():
    texts = ["turn on the hall lights", "set a timer for", "dim the kitchin lights"] * 50
    with ThreadPoolExecutor(4) as threads:
        plans = list(threads.map(responder.plan, texts, ["hall"] * len(texts)))
    assert plans == [responder.plan(text, "hall") for text in texts]
