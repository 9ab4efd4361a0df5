from datetime import timedelta
from functools import cache

import pytest

from roomtone_hub.home.devices import Device, Kind, State
from roomtone_hub.home.house import House
from roomtone_hub.home.layout import Floor, Room
from tests.kit.text_home import AFTERNOON, dry


def sensor(name, room, value, device_class="", unit=""):
    device = Device(name, room, Kind.SENSOR, device_class=device_class, unit=unit)
    return device, State(values={"value": value})


def binary(name, room, on, device_class):
    return Device(name, room, Kind.BINARY_SENSOR, device_class=device_class), State(on)


STATES = dict(
    [
        sensor("Bike Battery Level", "shed", 81.0, "battery", "%"),
        sensor("Doorbell Battery", "hall", 9.0, "battery", "%"),
        sensor("Dryer Power", "utility", 1.25, "power", "kW"),
        sensor("Dishwasher Status", "kitchen", "finished"),
        sensor("Oven Status", "kitchen", "delayed_start", "enum"),
        sensor(
            "Oven End Time", "kitchen", (AFTERNOON + timedelta(minutes=20)).isoformat(), "timestamp"
        ),
        sensor("Wine Cooler Temperature", "kitchen", 11.46, "temperature", "°C"),
        sensor("Monitor CO2", "study", 812.0, "carbon_dioxide", "ppm"),
        sensor("Next Collection", "", "glass"),
        binary("Bike Charging", "shed", True, "battery_charging"),
        binary("Sink Leak Sensor", "kitchen", False, "moisture"),
        binary("Tank Leak Sensor", "study", True, "moisture"),
        binary("Hall Smoke Alarm", "hall", False, "smoke"),
        binary("Shed Motion", "shed", False, "motion"),
        (Device("Dryer", "utility", Kind.SWITCH), State(False)),
        (Device("Porch Door", "hall", Kind.LOCK), State(False)),
        (Device("Skylight Sensor", "study", Kind.CONTACT), State(True)),
        (Device("Patio Door", "kitchen", Kind.CONTACT), State(False)),
        (Device("Shade", "kitchen", Kind.COVER), State(True)),
    ]
)


@cache
def home():
    house = House([], STATES)
    house.take_rooms("", [Room("study", Floor("upstairs")), Room("kitchen", Floor("downstairs"))])
    return house, dry(house)


def ask(text, changed=None):
    house, responder = home()
    for device, state in STATES.items():
        house.report(device, (changed or {}).get(device.name, state))
    return responder.foresee(responder.plan(text, "kitchen"))


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("what's the bike's battery at", "The Bike Battery Level is 81%."),
        ("how much charge does the bike have left", "The Bike Battery Level is 81%."),
        ("is the bike charging", "Yes. The Bike Charging is charging."),
        ("are any batteries low", "Yes. The Doorbell Battery is 9%."),
        ("how many batteries are low", "1 of 2. The Doorbell Battery is 9%."),
        ("how much power is the dryer using", "The Dryer Power is 1.25 kilowatts."),
        ("has the dryer finished", "No. The Dryer Power is 1.25 kilowatts."),
        ("is the dishwasher done yet", "Yes. The Dishwasher Status is finished."),
        ("is the oven running", "The Oven Status is delayed start."),
        ("how long is left on the oven", "The Oven End Time is in 20 minutes."),
        ("how cold is the wine cooler", "The Wine Cooler Temperature is 11.5 degrees."),
        ("what's the carbon dioxide level upstairs", "The Monitor CO2 is 812 parts per million."),
        ("what's the co2 in the hall", "I have no sensor for that in the hall."),
        ("what is the next collection", "The Next Collection is glass."),
        ("is there a leak", "Yes. The Tank Leak Sensor is wet."),
        ("are there any leaks downstairs", "No. Every sensor for that is clear."),
        ("is the sink dry", "Yes. The Sink Leak Sensor is dry."),
        ("is the smoke alarm going off", "No. Every sensor for that is clear."),
        ("is there a gas leak", "I have no sensor for that."),
        ("is there any movement in the shed", "No. Every sensor for that is clear."),
        ("did we leave anything open", "Yes. The Skylight is open."),
        (
            "how many doors are closed",
            "1 of 2. The Patio Door is closed. "
            "I can't tell whether the Porch Door is open, only that it's locked.",
        ),
        ("what's open", "The Skylight is open."),
        ("is anything open downstairs", "No. Every door and window that I can see is shut."),
        (
            "is everything shut except the skylight",
            "Yes. Every door and window that I can see is shut.",
        ),
        ("are we locked up", "No. The Skylight is open."),
        (
            "is everything downstairs locked",
            "I have no locks to check. Every door and window that I can see is shut.",
        ),
        ("is everything off", "Yes. Everything is off."),
        ("did I leave anything on", "No. Everything is off."),
    ],
)
def test_a_question_gets_its_own_answer(text, reply):
    assert ask(text) == reply


@pytest.mark.parametrize(
    "doubt", [State(reachable=False), State(certain=False), State(moving=True)]
)
@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("is the house locked up", "Porch Door"),
        ("is the house secure", "Patio Door"),
        ("is anything open", "Patio Door"),
        ("is there any smoke", "Hall Smoke Alarm"),
    ],
)
def test_what_is_not_known_is_never_safe(text, name, doubt):
    shut = {"Skylight Sensor": State(False)}
    assert ask(text, shut).startswith(("Yes. Every", "No. Every"))
    assert ask(text, shut | {name: doubt}).startswith(f"I can't be sure. The {name} is ")
