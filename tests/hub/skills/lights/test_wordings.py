"""Loose ways to ask for light, with the real model. None is among the examples."""

import pytest

from roomtone_models.embeddings import MiniLM
from tests.kit.text_home import LIGHTS, dry

HALL, KITCHEN = ("Hall Pendant",), ("Kitchen Ceiling", "Worktop")


@pytest.fixture(scope="module")
def changes():
    responder = dry(embedder=MiniLM())

    def planned(text):
        steps = responder.plan(text, "kitchen").steps
        return [one.as_json() for one in steps if not one.missing and "query" not in one.intent]

    return planned


@pytest.mark.parametrize(
    ("text", "intent", "fields"),
    [
        ("put the hall light on so that we can see", "on", {"targets": HALL}),
        ("switch off the lights to save power", "off", {"targets": KITCHEN}),
        ("dim the lights since it's getting late", "dimmer", {"targets": KITCHEN}),
        ("switch off the light that is in the hall", "off", {"targets": HALL}),
        ("turn on the lights where we are", "on", {"targets": KITCHEN}),
        ("switch off the lights at home", "off", {"targets": tuple(one.name for one in LIGHTS)}),
        ("we need light", "on", {"targets": KITCHEN}),
        ("make the hall dark", "off", {"targets": HALL}),
        ("make the hall dark blue", "set", {"targets": HALL, "colour": "blue"}),
        ("make this room bright", "brighter", {"targets": KITCHEN}),
        ("make the hall light as bright as you can", "set", {"percent": 100}),
        ("turn the lights down as low as possible", "set", {"percent": 1}),
        ("turn the lights down a couple of notches", "dimmer", {"percent": 20}),
        ("can the hall light be turned up", "brighter", {"targets": HALL}),
        ("can the lights be switched to pink", "set", {"colour": "pink"}),
        ("not so bright in the hall", "dimmer", {"targets": HALL}),
        ("these lights aren't bright enough", "brighter", {"targets": KITCHEN}),
        ("turn the hall light pale green", "set", {"colour": "green"}),
        ("restore the hall light to normal", "set", {"kelvin": 2700}),
    ],
)
def test_it_is_carried_out(changes, text, intent, fields):
    (step,) = changes(text)
    assert (fields | {"intent": f"lights.{intent}"}).items() <= step.items()


def test_one_verb_sets_two_places(changes):
    steps = changes("make the hall light red and the kitchen lights blue")
    assert [(one["targets"], one["colour"]) for one in steps] == [(HALL, "red"), (KITCHEN, "blue")]


@pytest.mark.parametrize(
    "text",
    [
        "can the hall light be dimmed",
        "turn off the shed lights so I can sleep",
        "turn off the lights so the shed is dark",
        "switch off the light that is in the shed",
        "make the shed dark",
        "it's not so bright in the hall",
        "reset the hall light",
    ],
)
def test_a_doubt_or_a_strange_place_changes_nothing(changes, text):
    assert changes(text) == []
