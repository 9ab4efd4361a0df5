"""Words that could mean more than one device, amount or answer."""

import asyncio
from dataclasses import replace

import pytest

from roomtone_hub.home.devices import Ability, Device, Kind, State
from roomtone_hub.home.house import House
from tests.kit.everyday_home import Home

DEVICES = {
    one.name: one
    for one in (
        Device("Strip", "study"),
        Device("Desk Lamp", "study"),
        Device("Loft Light", "loft"),
        Device("Thermostat", "hall", Kind.CLIMATE, abilities=()),
        Device("Air Con", "bedroom", Kind.CLIMATE),
        Device("Curtains", "bedroom", Kind.COVER),
        Device("Blinds", "study", Kind.COVER),
        Device("Fan", "study", Kind.SWITCH),
        Device("Front Door", "hall", Kind.LOCK),
        Device("Patio Door", "kitchen", Kind.LOCK),
        Device("Patio Door Contact Sensor", "kitchen", Kind.CONTACT),
        Device("Loft Window", "loft", Kind.CONTACT),
    )
}
LOFT_HEATING = Device("Loft Thermostat", "loft", Kind.CLIMATE, abilities=(Ability.LEVEL,))


@pytest.fixture
def home(tmp_path):
    house = House([], DEVICES.values())
    house.report(DEVICES["Air Con"], State(degrees=24))
    house.report(DEVICES["Thermostat"], State(True, degrees=20, measured=18.5))
    house.report(DEVICES["Patio Door Contact Sensor"], State(True))
    return Home(tmp_path, house).running()


async def converse(home, room, *turns):
    assert [(said, await home.say(said, room)) for said, _ in turns] == list(turns)


async def test_the_air_conditioner_and_the_heating_are_told_apart(home):
    await converse(
        home,
        "bedroom",
        ("make it warmer in here", "Set the Thermostat to 21 degrees."),
        ("turn on the air conditioning", "Turned on the Air Con."),
        ("make it cooler", "Set the Air Con to 23 degrees."),
        ("turn the AC up", "What temperature, from 5 to 35 degrees?"),
        ("nineteen", "Set the Air Con to 19 degrees."),
        ("turn the heating down", "Set the Thermostat to 20 degrees."),
        ("switch off the A/C", "Turned off the Air Con."),
        ("what does the thermostat say", "It's 18.5 degrees at the Thermostat."),
        (
            "what's the temperature of the air con",
            "I have no temperature reading from the Air Con.",
        ),
    )
    assert home.house.state_of("Thermostat").on


async def test_a_thermostat_that_only_heats_is_no_air_conditioner(home):
    home.house.take_devices("", [DEVICES["Thermostat"]])
    assert await home.say("turn off the AC", "hall") == "I don't know of a device for that."


async def test_of_two_thermostats_one_is_meant_or_the_hub_asks(home):
    home.house.take_devices("", [*DEVICES.values(), LOFT_HEATING])
    await converse(
        home,
        "study",
        ("set the thermostat to 18", "Set the Thermostat to 18 degrees."),
        ("set the heating to 19", "In which room?"),
        ("the hall", "Set the Thermostat to 19 degrees."),
        ("set the loft to 22", "Set the Loft Thermostat to 22 degrees."),
        ("set the loft to 22 percent", "Brightness set to 22%."),
        ("set the study to 30", "Brightness set to 30%."),
    )
    home.house.take_devices("", [LOFT_HEATING, replace(LOFT_HEATING, name="Floor Thermostat")])
    assert (await home.say("set the thermostat to 18", "loft")).startswith("Do you mean")


async def test_a_cover_moves_the_way_and_the_distance_that_was_said(home):
    await converse(
        home,
        "bedroom",
        ("draw back the curtains", "Opened the Curtains."),
        ("close the curtains a little", "Set the Curtains to 80%."),
        ("lower the curtains by 30", "Set the Curtains to 50%."),
        ("draw the curtains", "Closed the Curtains."),
        ("open the curtains a crack", "Set the Curtains to 20%."),
        ("pull the curtains back", "Opened the Curtains."),
    )
    assert await home.say("open the curtains", "study") == "Opened the Blinds."
    both = await home.say("close the blinds and the curtains", "study")
    assert both == "Closed the Blinds and the Curtains."


async def test_the_device_says_what_putting_it_up_or_down_means(home):
    await converse(
        home,
        "study",
        ("put the blinds up", "Opened the Blinds."),
        ("put the heating up", "Set the Thermostat to 21 degrees."),
        ("put the blinds down a bit", "Set the Blinds to 80%."),
        ("put down the blinds", "Closed the Blinds."),
        ("put the thermostat down", "Set the Thermostat to 20 degrees."),
        ("put up the bedroom curtains", "Opened the Curtains."),
    )


async def test_a_part_of_the_way_outlasts_a_delay(home):
    await home.say("raise the blinds by 35 percent in five minutes", "study")
    await asyncio.sleep(301)
    assert home.house.state_of("Blinds").percent == 35


async def test_only_a_contact_knows_whether_a_door_is_open(home):
    only_locked = "I can't tell whether the Front Door is open, only that it's locked."
    await converse(
        home,
        "study",
        ("is the patio door open", "Yes. The Patio Door is open."),
        ("did I shut the patio door", "No. The Patio Door is open."),
        ("is the patio door locked", "Yes. The Patio Door is locked."),
        ("is the front door closed", only_locked),
        ("are all the doors shut", f"No. The Patio Door is open. {only_locked}"),
        ("are any windows open", "No. The Loft Window is closed."),
        (
            "close the loft window",
            "I can't change the Loft Window. I can only tell you how things stand.",
        ),
    )


async def test_a_yes_or_a_no_comes_first_and_then_what_decides_it(home):
    await home.say("turn on the desk lamp", "study")
    await converse(
        home,
        "study",
        ("are the study lights off", "No. The Desk Lamp is on."),
        ("are the study lights on", "No. The Strip is off."),
        ("are any lights on", "Yes. The Desk Lamp is on."),
        ("did I leave the lights on", "Yes. The Desk Lamp is on."),
        ("which lights are on", "The Desk Lamp is on."),
        ("is the fan on or off", "The Fan is off."),
        ("is the fan off", "Yes. The Fan is off."),
    )
    home.house.report(DEVICES["Strip"], State(reachable=False))
    assert (await home.say("are the study lights on")).startswith("The Desk Lamp is on.")


async def test_words_that_may_be_a_question_or_a_command_get_an_offer(home):
    await converse(
        home,
        "study",
        ("the desk lamp on", "The Desk Lamp is off. Shall I turn it on?"),
        ("yes", "Turned on the Desk Lamp."),
        ("the desk lamp on", "The Desk Lamp is on."),
        ("all the lights off", "The Desk Lamp is on. Shall I turn it off?"),
        ("no", "Okay."),
    )
    assert home.lit() == {"study/Desk Lamp"}


async def test_toggling(home):
    await converse(
        home,
        "study",
        ("toggle the strip", "Turned on the Strip."),
        ("toggle the lights", "Turned off the study lights."),
        ("toggle the fan", "Turned on the Fan."),
        ("toggle it", "Turned off the Fan."),
    )


async def test_it_is_not_what_was_just_switched_off_when_it_may_be_the_sound(home):
    await converse(
        home,
        "study",
        ("turn off the lights", "Turned off the study lights."),
        ("turn it up", "Volume 80%."),
        ("turn off the heating", "Turned off the Thermostat."),
        ("turn it down", "Volume 70%."),
    )
    await home.say("play some jazz in the loft", "study")
    assert await home.say("turn it down", "study") == "Volume 60% in the loft."
    assert home.lit() == set()


async def test_a_wish_is_a_command_and_no_clipped_question(home):
    await converse(
        home,
        "study",
        ("I'd like the fan on", "Turned on the Fan."),
        ("I want the strip on", "Turned on the Strip."),
        ("I need all the lights off", "Turned off all the lights."),
    )
