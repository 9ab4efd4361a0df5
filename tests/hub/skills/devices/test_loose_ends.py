"""Words that are easily dropped: a room said once, a second setting, a "don't", an "until"."""

import pytest

from roomtone_hub.home.devices import Device, Kind
from roomtone_hub.home.house import House
from roomtone_hub.understanding.plan import is_query
from roomtone_models.embeddings import MiniLM
from tests.kit.everyday_home import Home
from tests.kit.text_home import dry

DEVICES = (
    Device("Bar Sconces", "snug"),
    Device("Ceiling Fan Light", "snug"),
    Device("Left Sofa Lamp", "loft"),
    Device("Right Sofa Lamp", "loft"),
    Device("Dyson", "snug", Kind.FAN),
    Device("Tower", "loft", Kind.FAN),
    Device("Bravia", "snug", Kind.MEDIA_PLAYER, device_class="tv"),
    Device("Roller", "snug", Kind.COVER, device_class="blind"),
    Device("Velux", "loft", Kind.COVER, device_class="blind"),
    Device("Honeycomb", "loft", Kind.COVER, device_class="shade"),
    Device("Markilux", "yard", Kind.COVER, device_class="awning"),
    Device("Chest Freezer", "loft", Kind.SWITCH),
    Device("Heating", "hall", Kind.CLIMATE),
    Device("Radiator", "yard", Kind.CLIMATE),
    Device("Aircon", "loft", Kind.CLIMATE),
    Device("Henry", "snug", Kind.VACUUM),
    Device("Shaun", "yard", Kind.MOWER),
    Device("Cellar Door", "hall", Kind.LOCK),
    Device("Modem Reboot", "", Kind.BUTTON),
)
LAMPS = "Left Sofa Lamp, Right Sofa Lamp"
# Each is said in the snug, after the one above it.
SCRIPT = f"""
start the fan in the loft and shut the blind > device.on Tower; device.close Velux
shut the blind in the loft and turn on the lights > device.close Velux; lights.on {LAMPS}
turn on the fan in the loft and mute the TV > device.on Tower; device.mute Bravia
turn on the loft fan and shut the blind > device.on Tower; device.close Roller
turn off the lights in the loft and dim the lights > lights.off {LAMPS}; lights.dimmer Bar Sconces, Ceiling Fan Light
switch off the fan and the lights in the loft > device.off Tower; lights.off {LAMPS}
open the blind and the shade in the loft > device.open Velux, Honeycomb
shut the shades > device.close Roller
switch everything off in the loft > lights.off {LAMPS}; device.off Tower
turn off everything except the loft > lights.off Bar Sconces, Ceiling Fan Light; device.off Dyson, Bravia
turn off everything except the TV > lights.off Bar Sconces, Ceiling Fan Light, {LAMPS}; device.off Dyson, Tower
switch everything off apart from the Dyson and the telly and the loft > lights.off Bar Sconces, Ceiling Fan Light
off in here and on in the loft > lights.off Bar Sconces, Ceiling Fan Light; lights.on {LAMPS}
switch the fan on in here but off in the loft > device.on Dyson; device.off Tower
turn on all the fans > device.on Dyson
turn on all the fans in the house > device.on Dyson, Tower
turn off all the fans in the house > device.off Dyson, Tower
turn on everything in the loft > lights.on {LAMPS}
turn off the lights in the loft > lights.off {LAMPS}
turn off the aircon > device.off Aircon
switch the aircon on at 21 degrees > device.on Aircon; device.set Aircon 21
switch the aircon on at 22 degrees > device.set Aircon 22
put the aircon on heating at 24 > device.mode Aircon heat; device.set Aircon 24
put the heat up > device.warmer Heating
make it more warm > device.warmer Heating
run Henry in the loft > device.clean Henry loft
stop mowing the grass > device.dock Shaun
stop the mower > device.stop Shaun
reboot the modem > device.press Modem Reboot
wind the awning out > device.open Markilux
retract the awning > device.close Markilux
raise the blind a touch > device.open Roller
a little more > device.open Roller
switch the lamps on out in the loft > lights.on {LAMPS}
set the house to 18 > device.set Heating 18
sconces on > lights.on Bar Sconces
turn on the fan > device.on Dyson
even slower > device.down Dyson
sofa lamps all the way down > lights.set {LAMPS} 1
turn off the right sofa lamp > lights.off Right Sofa Lamp
sorry, the left one > lights.off Left Sofa Lamp
don't switch off the sconces, dim them > lights.dimmer Bar Sconces
do not pause the TV just mute it > device.mute Bravia
don't start the fan open the blind instead > device.open Roller
don't start the fan and open the blind >
don't start the fan, open the blind or mute the TV >
leave the fan on till 11 pm > device.on Dyson; device.off Dyson later
keep the sconces on for an hour > lights.on Bar Sconces; lights.off Bar Sconces later
leave the fan on >
"""  # noqa: E501


def in_brief(step):
    amount = next(filter(None, (step.percent, step.degrees, step.value)), None)
    amount = f"{amount:g}" if isinstance(amount, float) else amount
    parts = (step.intent, ", ".join(step.targets), amount, step.at and "later")
    return " ".join(str(part) for part in parts if part)


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path, House([], DEVICES)).running()


async def test_no_word_that_matters_is_dropped(home):
    wrong = []
    for line in SCRIPT.strip().splitlines():
        said, _, right = map(str.strip, line.partition(">"))
        steps = home.responder.plan(said, "snug").steps
        await home.say(said, "snug")
        if (got := "; ".join(in_brief(one) for one in steps if not one.missing)) != right:
            wrong.append(f"{said} > {got}")
    assert not wrong, "\n".join(wrong)


async def test_a_mower_is_halted_before_anything_is_asked(home):
    assert await home.say("stop the mower", "snug") == "Stopped the Shaun. Shall I send it home?"
    assert await home.say("yes", "snug") == "Sent the Shaun home."
    assert await home.say("pause the mower", "snug") == "Paused the Shaun."


async def test_fans_that_run_in_other_rooms_are_offered(home):
    await home.say("turn on all the fans in the house", "snug")
    asked = "Turned off the Dyson. Shall I turn off the Tower too?"
    assert await home.say("turn off all the fans", "snug") == asked
    assert await home.say("yes", "snug") == "Turned off the Tower."
    assert await home.say("turn off all the fans", "snug") == "Turned off the Dyson."
    for text, room in [("in ten minutes", "snug"), ("", "hall")]:
        (step,) = home.responder.plan(f"turn off all the fans {text}", room).steps
        assert step.targets == ("Dyson", "Tower")


async def test_an_item_is_taken_back_without_its_some(home):
    await home.say("add pears to the shopping list", "snug")
    await home.say("and some cream", "snug")
    assert await home.say("no not cream", "snug") == "Undone."
    await home.say("add figs to the shopping list", "snug")
    await home.say("no not plums", "snug")
    items = (await home.say("read the shopping list back to me", "snug")).partition(": ")[2]
    assert items == "pears and figs."


async def test_a_device_that_is_named_after_someone_takes_no_article(tmp_path):
    async with Home(tmp_path, House([], [Device("Ida's Fan", "loft", Kind.FAN)])).running() as home:
        assert await home.say("turn on Ida's fan", "loft") == "Turned on Ida's Fan."


def test_telling_what_was_done_changes_nothing():
    responder = dry(House([], DEVICES), embedder=MiniLM())
    for text in ("we locked the cellar door", "I've just lowered the blind", "I shut the blind"):
        steps = responder.plan(text, "snug").steps
        assert all(step.missing or is_query(step.intent) for step in steps), text
