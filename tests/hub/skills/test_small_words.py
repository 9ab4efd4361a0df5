"""Everyday ways to name a scene, a group's rooms, an appliance and a time to get up."""

import asyncio
from datetime import datetime

import pytest

from roomtone_hub.config import Config
from roomtone_hub.home.devices import Device, Kind
from roomtone_hub.home.house import House
from roomtone_hub.home.layout import Floor, Room
from roomtone_hub.language.wording import inflection
from tests.kit.text_home import LONDON, Home, dry

DEVICES = [
    *(Device(f"{one}'s Lamp", f"{one.lower()}'s room") for one in ("Ida", "Tom", "Grandma")),
    *(Device(one, "den", Kind.SCENE) for one in ("Cinema Night", "Reading", "Bathtime")),
    Device("Refrigerator Temperature", "den", Kind.SENSOR, device_class="temperature"),
    Device("Henry", "den", Kind.VACUUM),
]
KIDS = {"intent": "lights.off", "targets": ("Ida's Lamp", "Tom's Lamp")}
FRIDGE = {"intent": "status.query", "targets": ("Refrigerator Temperature",)}


@pytest.fixture(scope="module")
def planner():
    house = House(["hall"], DEVICES)
    house.take_rooms("", [Room(one, Floor("ground floor")) for one in ("den", "hall")])
    return dry(house, datetime(2027, 3, 10, 10, 20, tzinfo=LONDON))


def scene(name):
    return [{"intent": "scene.activate", "targets": (name,)}]


def alarm(at):
    return [{"intent": "alarm.set", "at": f"2027-03-{at}:00"}]


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("cinema time", scene("Cinema Night")),
        ("cinema night", scene("Cinema Night")),
        ("it's time for some reading", scene("Reading")),
        ("time for a bath", scene("Bathtime")),
        ("time for a walk", []),
        ("it isn't cinema time", []),
        ("turn off the lights in the kids' rooms", [KIDS]),
        ("children's bedrooms lights off", [KIDS]),
        ("how cold is the fridge", [FRIDGE]),
        ("what temperature is the fridge at", [FRIDGE]),
        ("how cold is the freezer", [{"intent": "status.query", "missing": "targets"}]),
        ("clean the ground floor", [{"intent": "device.start", "targets": ("Henry",)}]),
        ("set an alarm for quarter to eight", alarm("11T07:45")),
        ("set an alarm for 9", alarm("11T09:00")),
        ("set an alarm for 11", alarm("10T11:00")),
        ("set an alarm for 3", alarm("10T15:00")),
        ("set an alarm for 8 today", alarm("10T20:00")),
    ],
)
def test_it_is_planned(planner, text, steps):
    assert [step.as_json() for step in planner.plan(text, "den").steps] == steps


async def test_a_stopwatch_counts_through_a_restart_but_not_through_a_pause(tmp_path):
    async with Home(tmp_path).running() as home:
        await home.say("start a stopwatch")
        await asyncio.sleep(70)
        assert "stopped at 1 minute and 10 seconds" in await home.say("stop the stopwatch", "hall")
        await asyncio.sleep(500)
        await home.say("resume the stopwatch")
    await asyncio.sleep(50)
    async with Home(tmp_path).running() as home:
        assert await home.say("check the stopwatch") == "The stopwatch is at 2 minutes."


async def test_german_replies_suit_an_attic_and_a_length_in_two_units(tmp_path):
    places = [inflection("de").inflected(one, "in") for one in ("dachboden", "terrasse", "keller")]
    assert places == ["auf dem Dachboden", "auf der Terrasse", "im Keller"]
    async with Home(tmp_path, config=Config(data_dir=tmp_path, language="de")).running() as home:
        await home.say("Stell einen Timer auf 90 Minuten")
        await home.say("Stell einen Timer auf 5 Minuten")
        assert "Timer über eine Stunde und 30 Minuten" in await home.say("Welche Timer laufen?")
