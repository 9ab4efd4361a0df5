import asyncio
from functools import cache

import pytest

from roomtone_hub.home.devices import Change, Device, Kind
from roomtone_hub.home.house import House
from roomtone_hub.home.layout import Floor, Room
from tests.kit.text_home import Home, dry

GROUND, FIRST = Floor("Ground Floor"), Floor("First Floor", ("sleeping deck",))
ROOMS = [
    Room("living room", GROUND),
    Room("pantry", GROUND, ("larder",)),
    Room("cloak bathroom", GROUND),
    Room("noah's bedroom", FIRST),
    Room("guest bedroom", FIRST),
    Room("landing", FIRST),
    Room("box room", FIRST),
    Room("patio", GROUND),
    Room("shed", Floor("Outdoors")),
]
LIGHTS = [
    Device("Arc Lamp", "living room", zones=("reading corner",)),
    Device("Strip", "living room"),
    Device("Bulb A", "pantry"),
    Device("Mirror", "cloak bathroom"),
    Device("Rocket", "noah's bedroom"),
    Device("Sconce", "guest bedroom"),
    Device("Lantern", "landing", zones=("reading corner",)),
    Device("Festoon", "patio"),
    Device("Tube", "shed"),
    Device("Shed Light", "shed", Kind.SWITCH),
    Device("Roller", "landing", Kind.COVER),
    Device("Velux", "guest bedroom", Kind.COVER),
    Device("Slats", "pantry", Kind.COVER),
]
UPSTAIRS, DOWNSTAIRS = "Rocket, Sconce, Lantern", "Arc Lamp, Strip, Bulb A, Mirror"


def house_of(rooms=ROOMS, lights=LIGHTS):
    house = House([], lights)
    house.take_rooms("", rooms)
    return house


responder = cache(lambda: dry(house_of()))


@pytest.mark.parametrize(
    ("text", "targets"),
    [
        ("switch off the lights upstairs", UPSTAIRS),
        ("turn on the first floor lights", UPSTAIRS),
        ("dim the lights on the sleeping deck", UPSTAIRS),
        ("turn all the downstairs lights off", DOWNSTAIRS),
        ("turn off the outdoor lights", "Festoon, Tube"),
        ("turn on the lights outside", "Festoon, Tube"),
        ("turn off Noah's light", "Rocket"),
        ("turn on the light in Noah's room", "Rocket"),
        ("turn off the lights in the bedrooms", "Rocket, Sconce"),
        ("turn the pantry's light on", "Bulb A"),
        ("larder lights on", "Bulb A"),
        ("turn on the sitting room lights", "Arc Lamp, Strip"),
        ("turn on the reading corner", "Arc Lamp, Lantern"),
        ("turn off the upstairs lights except Noah's", "Sconce, Lantern"),
        ("turn off everything downstairs but the arc lamp", "Strip, Bulb A, Mirror"),
        ("turn off all but the upstairs and outside lights", DOWNSTAIRS),
        ("turn off the downstairs lights except this one", "Bulb A, Mirror"),
        ("turn on the upstairs landing light", "Lantern"),
        ("turn on the landing light upstairs", "Lantern"),
        ("turn off the big light", "Strip"),
        ("turn the lights off for the night", "Arc Lamp, Strip"),
        ("keep the arc lamp on and switch the others off", "Strip"),
        ("turn off the lights downstairs but leave the strip on", "Arc Lamp, Bulb A, Mirror"),
        ("turn on the shed light", "Shed Light"),
        ("turn on the lights in the shed", "Tube"),
        ("close the blinds upstairs", "Roller, Velux"),
        ("open the first floor blinds except the landing", "Velux"),
        ("turn on the pantry light upstairs", None),
        ("turn on the downstairs landing light", None),
        ("turn on the box room light", None),
        ("turn off Olivia's light", None),
        ("turn on the basement lights", None),
    ],
)
def test_a_place_means_its_own_devices_and_no_others(text, targets):
    steps = responder().plan(text, "living room").steps
    assert [", ".join(one.targets) for one in steps if one.targets] == [targets] * bool(targets)


@pytest.mark.parametrize(
    ("low", "high"),
    [
        (Floor("First Floor"), Floor("Second Floor")),
        (Floor("Piano terra", level=0), Floor("Mansarda", level=1)),
    ],
)
def test_floors_go_by_their_order(low, high):
    rooms, lights = [Room("a", low), Room("b", high)], [Device("Low", "a"), Device("High", "b")]
    plan = dry(house_of(rooms, lights)).plan("upstairs lights on and downstairs lights off", "a")
    assert [step.targets for step in plan.steps] == [("High",), ("Low",)]


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("turn off the lights upstairs", "Turned off the upstairs lights."),
        ("turn on Noah's light", "Turned on the lights in noah's bedroom."),
        ("fade the strip out over 2 minutes", "Fading out the Strip over 2 minutes."),
        ("slowly turn on the strip", "Fading in the Strip over 5 seconds."),
        ("dim the strip to 10% over an hour", "Fading the Strip to 10% over 1 hour."),
        ("gradually brighten the strip", "Brightening the Strip over 5 seconds."),
        ("set the colour temperature of the strip to 5000 kelvin", "Set the Strip to cool white."),
        ("turn the strip mauve", "Set the Strip to lavender."),
        ("put the strip back to normal", "Set the Strip to warm white."),
        ("make the strip a touch less warm", "Made the Strip cooler."),
    ],
)
def test_the_reply_says_what_will_happen(text, reply):
    assert responder().foresee(responder().plan(text, "pantry")) == reply


async def test_a_fade_goes_evenly_and_leaves_a_light_that_someone_else_takes(tmp_path):
    async with Home(tmp_path, house_of()).running() as home:
        await home.say("turn on the downstairs lights")
        await home.say("fade out the downstairs lights over ten minutes")
        await asyncio.sleep(301)
        assert home.house.state_of("Strip").percent == pytest.approx(50, abs=1)
        await home.say("turn on the strip")
        await home.house.change({LIGHTS[2]: Change(True, 90)})  # at the wall
        await asyncio.sleep(300)
        assert home.lit() == {"living room/Strip", "pantry/Bulb A"}
        assert home.house.state_of("Bulb A").percent == 90


async def test_a_fade_in_starts_low_and_can_be_undone(tmp_path):
    async with Home(tmp_path, house_of()).running() as home:
        await home.say("fade in the strip and the mirror over a minute")
        assert home.house.state_of("Strip").percent == 1
        await asyncio.sleep(8)
        await home.say("undo that")
        await asyncio.sleep(60)
        assert not home.lit()


async def test_a_flash_ends_as_it_began_and_half_is_of_the_present_level(tmp_path):
    async with Home(tmp_path, house_of()).running() as home:
        await home.say("set the strip to 40%")
        await home.say("blink the living room lights")
        assert home.lit() == {"living room/Arc Lamp"}
        await asyncio.sleep(10)
        assert home.lit() == {"living room/Strip"}
        await home.say("dim the strip by half")
        assert home.house.state_of("Strip").percent == 20
