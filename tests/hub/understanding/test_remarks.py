"""What people say around a request, and talk that only sounds like one."""

from datetime import datetime

import pytest

from roomtone_hub.home.devices import Device, Kind
from roomtone_hub.home.house import House
from roomtone_hub.understanding.plan import is_query
from roomtone_models.embeddings import MiniLM
from tests.kit.text_home import dry

DEVICES = (
    Device("Pendant", "snug"),
    Device("Velux Light", "loft"),
    Device("Bravia", "snug", Kind.MEDIA_PLAYER, device_class="tv"),
    Device("Dyson", "snug", Kind.FAN),
    Device("Roller", "snug", Kind.COVER, device_class="blind"),
    Device("Toaster", "loft", Kind.SWITCH),
    Device("Heating", "hall", Kind.CLIMATE),
    Device("Henry", "snug", Kind.VACUUM),
    Device("Cellar Door", "hall", Kind.LOCK),
    Device("Yard Door", "hall", Kind.LOCK),
    Device("Dryer", "hall", Kind.SENSOR),
)
REQUESTS = """
I've left the loft light on, could you switch it off? > lights.off Velux Light
the toaster's still on, turn it off > device.off Toaster
the telly is too loud, turn it down > device.down Bravia
make sure the yard door's locked > device.lock Yard Door
make sure the toaster is off > device.off Toaster
make sure the blind's shut > device.close Roller
check the toaster's off > device.query Toaster
is anybody watching the TV > device.query Bravia
has the dryer finished > status.query Dryer
switch the toaster off will you > device.off Toaster
lock the yard door cheers mate > device.lock Yard Door
pause the TV a moment > device.pause Bravia
we can barely hear the TV > device.up Bravia
put the fan on its lowest speed > device.speed Dyson
set the lights to their brightest > lights.set Pendant
set the lights to level 3 > lights.set Pendant
make it as bright as possible > lights.set Pendant
dim the lights so we can watch TV > lights.dimmer Pendant
turn the whole house's lights off > lights.off Pendant, Velux Light
blind down halfway > device.set Roller
let the sun in > device.open Roller
tell Henry to do the vacuuming > device.start Henry
don't let me forget my passport at 6 pm > reminder.set
we're out of washing up liquid > list.add
thanks a lot dear > stop
well, turn on the TV > device.on Bravia
check the yard door > device.query Yard Door
set the lights to low > lights.dimmer Pendant
get the heating on > device.on Heating
I want the lights down > lights.dimmer Pendant
how many lights have we got on > lights.query Pendant, Velux Light
set the lights to roughly half > lights.set Pendant
make the lights a warmer white > lights.warmer Pendant
hang on pause the TV > device.pause Bravia
turn the fan up it's too hot > device.up Dyson
will you close the blind > device.close Roller
could we dim the lights > lights.dimmer Pendant
"""


@pytest.fixture(scope="module")
def responder():
    return dry(House([], DEVICES), embedder=MiniLM())


@pytest.mark.parametrize("line", REQUESTS.strip().splitlines())
def test_a_request_is_found_among_the_other_words(responder, line):
    said, right = line.split(" > ")
    (step,) = responder.plan(said, "snug").steps
    assert (f"{step.intent} {', '.join(step.targets)}".strip(), step.missing) == (right, None)


def test_free_text_keeps_its_contractions_and_its_last_word(responder):
    (step,) = responder.plan("remind me at 6 pm that the oven's on", "snug").steps
    assert step.name == "the oven's on"
    (step,) = responder.plan("play Endless Love", "snug").steps
    assert step.name == "Endless Love"


def test_a_timer_until_an_hour_is_not_taken_for_the_mornings_alarm():
    morning = datetime.fromisoformat("2027-01-02T09:00:00+00:00")
    plan = dry(House([], DEVICES), now=morning).plan
    assert plan("set a timer until 7", "snug").steps[0].at == "2027-01-02T19:00:00"
    assert plan("set an alarm for half seven", "snug").steps[0].at == "2027-01-03T07:30:00"


def test_not_all_that_is_to_be_deleted_is_taken_for_the_start_of_a_routines_name(responder):
    (step,) = responder.plan("remove the old music list", "snug").steps
    assert step.intent == "list.remove"


TALK = """
I left the toaster on, don't turn it off
if the toaster is on, turn it off
the toaster's off
We'll turn on the TV
We'll turn on the TV in ten minutes
we'll turn on the fan when the yard door is unlocked
we'll add milk to the shopping list
he'll turn on the TV
she'll close the blind
Dad'll turn off the TV
that'll turn the lights off
they turned off the lights
we'd turn the lights off at 6 pm
I'll shut the blind
I'll have to turn the heating up
I'll be turning the lights off
I'm gonna close the blind
I could turn the heating up
let me turn the lights off
I turn the heating down at night
"""


@pytest.mark.parametrize("said", TALK.strip().splitlines())
def test_talk_changes_nothing(responder, said):
    steps = responder.plan(said, "snug").steps
    assert all(step.missing or is_query(step.intent) for step in steps)
