"""Numbers that are no times, hours in either half of the day, and alarms that wake nobody."""

import pytest

from roomtone_hub.home.devices import Device, Kind
from roomtone_hub.home.house import House
from tests.hub.schedule.test_reading import step, table
from tests.kit.guessing import guessing
from tests.kit.text_home import LIGHTS, dry

DEVICES = [
    Device("Coffee Machine", "kitchen", Kind.SWITCH),
    Device("Heater", "kitchen", Kind.SWITCH),
    Device("Thermostat", "kitchen", Kind.CLIMATE),
    Device("Blinds", "kitchen", Kind.COVER),
]
RESPONDER = dry(House([], [*LIGHTS, *DEVICES]))  # on Wednesday 10 March 2027, at 15:05


@pytest.mark.parametrize(
    ("text", "intent", "amount", "at"),
    [
        ("dim the lights by 15", "lights.dimmer", 15, None),
        ("turn the lights up by ten", "lights.brighter", 10, None),
        ("turn the thermostat down by three", "device.cooler", 3, None),
        ("volume down by 10", "volume.down", 10, None),
        ("turn the volume up by 2", "volume.up", 20, None),
        ("turn the volume to 7", "volume.set", 70, None),
        ("dim the lights by 20 at nine", "lights.dimmer", 20, "21:00"),
        ("turn the heating up by 2 this evening", "device.warmer", 2, "18:00"),
        ("turn on the heater by 6 pm", "device.on", None, "18:00"),
    ],
)
def test_an_amount_is_never_a_time(text, intent, amount, at):
    one = step(text, RESPONDER)
    assert (one.intent, one.percent or one.degrees, one.at and one.at[11:16]) == (
        intent,
        amount,
        at,
    )


@pytest.mark.parametrize("text", ["turn the heating on at 21", "turn on the heater by 2"])
def test_a_number_that_may_be_an_amount_schedules_nothing(text):
    assert not any(one.at for one in RESPONDER.plan(text, "kitchen").steps)


@pytest.mark.parametrize(
    ("text", "at"),
    table("""
    switch on the coffee machine at 6:15 every weekday | 03-11T06:15
    open the blinds tomorrow at six | 03-11T06:00
    close the blinds at 8 every day | 03-10T20:00
    turn off the lights at 11 on weekdays | 03-10T23:00
    remind me on Friday at 7 to put dinner on | 03-12T19:00
    remind me tomorrow at 6 to make breakfast | 03-11T06:00
    remind me on Monday at 7 to get Sam ready for bed | 03-15T19:00
    remind me at 7 tomorrow to get up | 03-11T07:00
    remind me at 5 tomorrow to pay the rent | 03-11T17:00
    remind me at 5 to buy coffee | 03-10T17:00
    remind me at 12 to eat | 03-11T12:00
    remind me to take my pills every 8 hours starting at 6 am | 03-11T06:00
    wake me by six | 03-11T06:00
    """),
)
def test_the_request_tells_the_half_of_the_day(text, at):
    assert step(text, RESPONDER).at == f"2027-{at}:00"


@pytest.mark.parametrize(
    "text",
    [
        "remind me at 6:30 tomorrow to leave",
        "turn on the worktop at 6:30 every day",
        "remind me at 7:30 on Friday to ring Jo",
        "remind me at 5:30 on Sunday to leave for the ferry",
        "remind me at 4:30 tomorrow to wake Ben",
        "remind me every day at 9:30 to lock up",
    ],
)
@pytest.mark.parametrize(("answer", "half"), [("morning", "AM"), ("in the evening", "PM")])
async def test_an_hour_that_could_be_either_is_asked_about(home, text, answer, half):
    assert await home.say(text) == "In the morning or the evening?"
    assert f":30 {half}" in await home.say(answer)


@pytest.mark.parametrize(
    "text",
    [
        "remind me that the play is on Friday at 8",
        "remind me to ring Tom between 3 and 4 pm",
        "remind me to stretch every day at 9 for a week",
        "set an alarm for 7 every day next week",
        "set an alarm for 7 for the next three days",
    ],
)
def test_a_time_that_cannot_be_kept_whole_sets_nothing(text):
    assert not guessing().plan(text, "kitchen").is_whole


@pytest.mark.parametrize(
    "text",
    [
        "switch off the alarm system",
        "arm the alarm",
        "is the alarm armed",
        "set the alarm to away",
        "silence the smoke alarm",
        "set the burglar alarm for 10 pm",
    ],
)
def test_other_alarms_are_not_the_one_that_wakes(text):
    assert not any(one.intent.startswith("alarm") for one in guessing().plan(text, "hall").steps)


@pytest.mark.parametrize(
    "text",
    [
        "what's the date of the wedding",
        "what time is it on Jupiter",
        "what time is the match",
        "what day is the party",
        "what time does the train leave",
        "what day is my birthday",
        "what time is dinner",
    ],
)
def test_the_clock_does_not_answer_for_other_things(text):
    reply = guessing().foresee(guessing().plan(text, "hall"))
    assert "3:05" not in reply
    assert "March 10" not in reply


@pytest.mark.parametrize(
    ("text", "reply"),
    table("""
    what's the date of Easter | That's Sunday, March 28th.
    what day was January 1st | That was Friday, January 1st.
    what's the date this weekend | That's Saturday, March 13th.
    """),
)
def test_the_date_of_another_day(text, reply):
    assert RESPONDER.foresee(RESPONDER.plan(text, "hall")) == reply


@pytest.mark.parametrize("setting", ["wake me at six", "remind me at five to eat"])
async def test_the_time_is_told_even_after_something_was_set(home, setting):
    await home.say(setting)
    for words in ("what time is it", "do you know what time it is"):
        assert "3:05" in await home.say(words)
    await home.say(setting)
    assert (await home.say("when is it")).startswith("You have")
