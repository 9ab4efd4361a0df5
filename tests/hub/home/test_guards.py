"""A guard finds its device in any spelling, and one that finds none fails closed."""

import unicodedata

import pytest

from roomtone_hub.home.devices import Device
from roomtone_hub.home.house import House
from roomtone_hub.store.tokens import PersonTokens
from roomtone_hub.support.words import name_key
from tests.kit.device_home import talking

HOUSE = """
virtual_light = [{{ name = "Ceiling", room = "kitchen" }}, {{ name = "Gate Plug", room = "yard" }}]
virtual_device = [
    {{ name = "{relay}", room = "Zo\u00eb\u2019s Shed", kind = "switch" }},
    {{ name = "Fan", room = "kitchen", kind = "switch", door = false }},
    {{ name = "Evening", room = "yard", kind = "scene", lights = {{ "Gate Plug" = 100 }} }},
]
device = [{{ name = "{guard}", {keys} }}]
"""
SPELLINGS = [
    ("Kim\u2019s Gate", "Kim's Gate"),
    ("Kim's Gate", "KIMS  gate"),
    ("Entr\u00e9e", unicodedata.normalize("NFD", "entr\u00e9e")),
    ("Entr\u00e9e", "Entree"),
    ("Side-Gate 2", "side gate-2"),
    ("Side\u00a0Gate", "\uff33idegate"),
]


def guards(home):
    return next(one for one in home.hub.health.statuses() if one.name == "Guards")


@pytest.mark.parametrize(("relay", "guard"), SPELLINGS)
async def test_a_guard_holds_in_any_spelling(tmp_path, relay, guard):
    keys = 'door = true, room = "zoes shed"'
    async with talking(tmp_path, HOUSE.format(relay=relay, guard=guard, keys=keys)) as home:
        await home.say(f"turn on {relay}")
        assert "not allowed" in await home.say(f"open {relay}")
        assert (home.active(), guards(home).ok) == (set(), True)


@pytest.mark.parametrize("pair", [("Room 1 2", "Room 12"), ("Gate 1", "Gate 2"), ("!", "?")])
def test_different_names_stay_apart(pair):
    assert len(set(map(name_key, pair))) == 2


async def test_a_misspelt_door_holds_back_all_that_it_may_be(tmp_path):
    settings = HOUSE.format(relay="Relay", guard="Gaate", keys="door = true")
    async with talking(tmp_path, settings) as home:
        for text in ("turn on the relay", "turn on the gate plug", "start the evening scene"):
            assert "a door that I can't find" in await home.say(text)
        assert "find" not in await home.say("turn off the relay")
        await home.say("turn on the ceiling and the fan")
        assert home.active() == {"kitchen/Ceiling", "kitchen/Fan"}
        assert not guards(home).ok
        assert 'No device is called "Gaate"' in guards(home).detail


async def test_a_misspelt_confirm_makes_every_switch_ask(tmp_path):
    settings = HOUSE.format(relay="Freezer", guard="Chest", keys="confirm = true")
    async with talking(tmp_path, settings) as home:
        assert await home.say("turn on the freezer") == "Shall I turn on the Freezer?"
        assert not guards(home).ok


def test_a_room_is_one_room_in_its_satellites_spelling():
    house = House(devices=[Device("Lamp", "Zo\u00eb\u2019s Room"), Device("Strip", "zoes-room")])
    house.add_room("Zoe's room")
    assert {*house.rooms} == {one.room for one in house.devices} == {"zoe's room"}


def test_a_persons_tokens_are_theirs_in_any_spelling(tmp_path):
    tokens = PersonTokens(tmp_path)
    both = [tokens.add("ren\u00e9e o\u2019neil"), tokens.add("renee o'neil")]
    assert len({tokens.person_of(one) for one in both}) == 1
    assert tokens.revoke("Renee ONeil") == 2
