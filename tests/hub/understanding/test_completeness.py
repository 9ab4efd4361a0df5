import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roomtone_hub.home.house import House, Light
from roomtone_hub.understanding.plan import Completeness
from tests.kit.text_home import dry

plan = dry().plan

CASES = {
    Completeness.CLOSED: """
        turn on the kitchen lights | turn off the lights in the bedroom | What time is it? | stop
        set the kitchen lights to 20 percent | start a one hour timer | cancel all timers
        turn on the reading lamp | are the hall lights on
    """,
    Completeness.COULD_GO_ON: """
        turn on the lights | turn on the kitchen | set a timer for one hour | dim the hall lights
        set a timer for ten minutes | turn off all the lights | turn on the hall and kitchen lights
        what's the weather | pause | open the garage door | stop the music
        what is two plus two | turn on the cellar lights | cancel the timer | ...
    """,
    Completeness.UNFINISHED: """
        Turn off. | Turn off the... | Set the kitchen lights. | Set a timer. | What? | um
        set a timer for twenty | how much time is | Set a timer 4. | Set a timer, four.
        Set the hall lights 2. | Set the hall lights too. | set the hall lights to twenty
        Turn on the hall lights, and | turn on the hall lights um | Turn on the lights in.
        turn off all the lights except | turn on the living | set a pasta | tell me about the
        set a timer for one hour and | set a timer for one hour thirty | can you
    """,
}


@pytest.mark.parametrize(
    ("text", "completeness"),
    [
        (text.strip(), completeness)
        for completeness, lines in CASES.items()
        for line in lines.strip().splitlines()
        for text in line.split("|")
    ],
)
def test_how_long_to_wait(text, completeness):
    assert plan(text, "kitchen").completeness == completeness


def test_a_name_that_starts_a_longer_one_is_not_closed():
    house = House(devices=[Light("Desk", "study"), Light("Desk Two", "study 2")])
    for text in ("turn on the desk", "turn on the lights in the study"):
        assert dry(house).plan(text, "hall").completeness == Completeness.COULD_GO_ON


def sentences(*parts):
    choices = [
        st.sampled_from(part.split("|")) if isinstance(part, str) else part for part in parts
    ]
    return st.tuples(*choices).map(" ".join)


ROOM = "kitchen|living room|hall"
LIGHTS = st.one_of(
    sentences("the", ROOM, "lights|light|and the bedroom lights"),
    sentences("the lights in the|all the lights except the", ROOM),
    sentences("the reading lamp|the lights|all of the lights|the spotlight in the bedroom"),
)
LENGTH = "twenty five minutes|an hour and a half|two point five hours|1 hour and 5 minutes"
COMMANDS = st.one_of(
    sentences("|please|could you", "turn on|switch off|dim", LIGHTS),
    sentences("turn", LIGHTS, "on|off|down by ten percent"),
    sentences("set|dim", LIGHTS, "to", "seventy five|one hundred|5", "percent"),
    sentences("are", LIGHTS, "on|off"),
    sentences("set a|start a tea", "timer for", LENGTH),
    sentences("set a timer for", LENGTH, "called soup"),
    sentences("add", LENGTH, "to the timer|to the tea timer"),
    sentences("cancel|how much time is left on", "the ten minute timer|all the timers"),
)


@settings(max_examples=300)
@given(COMMANDS, st.sampled_from(["", ".", "...", ","]))
def test_no_pause_within_a_command_cuts_it_short(command, punctuation):
    assert plan(command, "kitchen").steps
    words = command.split()
    for count in range(1, len(words)):
        start = plan(" ".join(words[:count]) + punctuation, "kitchen")
        if not start.steps:
            assert start.completeness == Completeness.UNFINISHED, start.text
        elif any(step.missing for step in start.steps):
            assert start.completeness != Completeness.CLOSED, start.text
