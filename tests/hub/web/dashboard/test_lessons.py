import pytest
from fastapi import HTTPException

from roomtone_hub.config import Config
from roomtone_hub.home.house import House
from roomtone_hub.web.dashboard.lessons import Mistake, lessons_from
from tests.kit.text_home import dry

DEVICES = [
    {"name": "Ceiling", "room": "kitchen", "kind": "light"},
    {"name": "Desk Lamp", "room": "study", "kind": "light"},
    {"name": "Kettle", "room": "kitchen", "kind": "switch"},
    {"name": "Side Gate", "room": "hall", "kind": "door", "may_open": True},
]


@pytest.fixture(scope="module")
def lessons(tmp_path_factory):
    config = Config(
        data_dir=tmp_path_factory.mktemp("data"),
        timezone="UTC",
        virtual_device=DEVICES,
        routine=[{"say": "good night", "do": "turn off the lights"}],
    )
    house = House.from_config(config)
    responder = dry(house, config=config)
    return lambda heard, meant: lessons_from(
        Mistake(heard=heard, meant=meant, room="kitchen"), responder, house
    )


@pytest.mark.parametrize(
    ("heard", "meant", "alias"),
    [
        ("Turn on the big moon.", "turn on the ceiling", ("big moon", "kitchen", "Ceiling")),
        ("dim the Zoë", "dim the desk lamp", ("Zoë", "study", "Desk Lamp")),
        ("switch off the gurgler", "turn the kettle off", ("gurgler", "kitchen", "Kettle")),
        ("turn on the snug lights", "turn on the study lights", ("snug", "study", None)),
        ("time for a brew", "turn on the kettle", None),
        ("turn on the side gate", "turn on the kettle", None),  # a name that is in use
        ("turn on the kitchen lights", "turn on the study lights", None),
    ],
)
def test_a_new_name_becomes_an_alias_and_anything_becomes_a_phrase(lessons, heard, meant, alias):
    found = lessons(heard, meant)
    assert (found.alias and tuple(found.alias.model_dump().values())) == alias
    assert (found.phrase.say, found.phrase.do) == ([heard.rstrip(".")], [meant])


@pytest.mark.parametrize(
    ("heard", "meant", "why"),
    [
        ("never mind", "open the side gate", "must keep their meaning"),
        ("call an ambulance", "turn on the kettle", "must keep their meaning"),
        ("yes please", "open the side gate", "too common"),
        ("no", "turn on the kettle", "must keep their meaning"),
        ("?", "turn on the kettle", "too common"),
        ("Goodnight!", "turn on the kettle", "already"),
        ("let me in", "open the side gate, the pin is 7395", "PIN"),
        ("brew", "make me a nice cuppa", "does not know"),
        ("ring mum", "call the study", "by speaking"),
        ("brew", "set a timer", "For how long?"),
        ("Turn on the kettle", "turn on the kettle!", "same words"),
    ],
)
def test_what_could_not_work_or_would_be_unsafe_is_refused(lessons, heard, meant, why):
    with pytest.raises(HTTPException) as refusal:
        lessons(heard, meant)
    assert why in refusal.value.detail
