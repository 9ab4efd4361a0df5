"""The package's English adds to our own sentences, and loosens nothing."""

import pytest

from roomtone_hub.home.devices import Device, Kind
from roomtone_hub.home.house import House
from tests.kit.text_home import dry

DEVICES = [
    Device("Ceiling", "kitchen"),
    Device("Coffee", "kitchen", Kind.SWITCH),
    Device("Outside Temperature", "garden", Kind.SENSOR),
]


@pytest.fixture(scope="module")
def responder():
    return dry(House([], DEVICES))


@pytest.mark.parametrize(
    ("text", "intent", "targets"),
    [
        ("kitchen blue", "lights.set", ("Ceiling",)),
        ("tell me the outside temperature", "status.query", ("Outside Temperature",)),
        ("what's the Buenos Aires weather like", "weather.query", ()),
    ],
)
def test_it_adds_what_ours_lack(responder, text, intent, targets):
    (step,) = responder.plan(text, "kitchen").steps
    assert (step.intent, step.targets, step.missing) == (intent, targets, None)


@pytest.mark.parametrize("text", ["coffee", "the coffee", "I want coffee", "play chess with me"])
def test_its_loose_sentences_do_nothing(responder, text):
    assert not responder.plan(text, "kitchen").is_whole
