from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roomtone_hub.language.language import load_language
from tests.kit.text_home import LONDON, dry

RESPONDER = dry()  # on Wednesday 10 March 2027, at 15:05
SPELLED = load_language().numbers.spelled


def step(text, responder=RESPONDER):
    (only,) = responder.plan(text, "kitchen").steps
    return only


def table(text):
    return [[cell.strip() for cell in row.split("|")] for row in text.strip().splitlines()]


@settings(max_examples=15, deadline=None)
@given(st.integers(0, 23), st.integers(0, 59))
def test_every_spelling_of_a_time_is_exact(hour, minute):
    twelve, half = hour % 12 or 12, "pm" if hour >= 12 else "am"
    said = "o'clock" if not minute else f"oh {SPELLED[minute]}" if minute < 10 else SPELLED[minute]
    dotted = f"{half[0]}.m."
    ways = [f"{twelve}{mark}{minute:02} {dotted}" for mark in (":", ".", "", " ", "-")]
    ways += [f"{twelve}:{minute:02}{half.upper()}", f"{SPELLED[twelve]} {said} {half}"]
    ways += [f"{hour:02}{minute:02} hours"] + [f"{hour:02}:{minute:02}"] * (not 10 <= hour <= 12)
    if 0 < minute < 30:
        ways.append(f"{SPELLED[minute]} past {SPELLED[twelve]} {half}")
    if minute > 30 and twelve != 11:
        ways.append(f"{60 - minute} minutes to {twelve % 12 + 1} {half}")
    for way in ways:
        at = step(f"Set an alarm for {way} on Friday.").at
        assert at == f"2027-03-12T{hour:02}:{minute:02}:00", way


@pytest.mark.parametrize(
    ("text", "at"),
    table("""
    set an alarm for seven | 03-10T19:00
    wake me at seven | 03-11T07:00
    wake me up at four | 03-10T16:00
    wake me at half six | 03-11T06:30
    wake me at a quarter of eight | 03-11T07:45
    alarm for oh six hundred | 03-11T06:00
    set an alarm for noon | 03-11T12:00
    set an alarm for 12 a.m. | 03-11T00:00
    set an alarm for ten to midnight | 03-10T23:50
    set an alarm for quarter to twelve pm | 03-11T11:45
    set an alarm for one tonight | 03-11T01:00
    set an alarm for tomorrow morning at 6 | 03-11T06:00
    set a 5:30 alarm for Saturday | 03-13T05:30
    set an alarm for an hour and a half from now | 03-10T16:35
    tomorrow wake me at 8 | 03-11T08:00
    wake me at 9 on weekends | 03-13T09:00
    remind me to bake a cake next Tuesday at 3 | 03-16T15:00
    remind me on Wednesday at 9 to vote | 03-17T09:00
    remind me to vote Friday next week at 9 | 03-19T09:00
    remind me tomorrow evening to vote | 03-11T18:00
    remind me in two weeks to vote | 03-24T15:05
    remind me on March 2nd at noon to vote | 2028-03-02T12:00
    remind me on the twenty first at 8 pm to vote | 03-21T20:00
    remind me to vote on the last Friday of every month at 10 | 03-26T10:00
    remind me to call Tom at five about the party | 03-10T17:00
    remind me at three to vote | 03-11T15:00
    dim the hall lights in a couple of minutes | 03-10T15:07
    at nine turn off the hall lights | 03-10T21:00
    turn on the hall lights at nine | 03-10T21:00
    turn off in half an hour the hall lights | 03-10T15:35
    at 9,turn off the hall lights | 03-10T21:00
    """),
)
def test_what_a_time_means(text, at):
    assert step(text).at.endswith(f"{at}:00")


def test_in_the_small_hours_tomorrow_morning_is_the_one_to_come():
    late = dry(now=datetime(2027, 3, 11, 0, 40, tzinfo=LONDON))
    assert step("wake me tomorrow at seven", late).at == "2027-03-11T07:00:00"


@pytest.mark.parametrize(
    "time",
    ["25:00", "7:75", "7.5", "13 am", "-7", "7 on February 30th", "7 yesterday", "2 pm today"],
)
def test_what_is_no_time_to_come_sets_nothing(time):
    assert not RESPONDER.plan(f"set an alarm for {time}", "kitchen").is_whole


@pytest.mark.parametrize(
    ("text", "completeness"),
    table("""
    set an alarm for | unfinished
    set an alarm | unfinished
    set an alarm 4 | unfinished
    wake me at half past | unfinished
    wake me at seven every | unfinished
    remind me to | unfinished
    remind me to call Tom in ten | unfinished
    turn off the hall lights in ten | unfinished
    set an alarm for seven | could go on
    remind me at five to call Tom | could go on
    turn off the hall lights in one hour | could go on
    """),
)
def test_how_long_the_hub_waits(text, completeness):
    assert RESPONDER.plan(text, "kitchen").completeness == completeness


@pytest.mark.parametrize(
    "text",
    [
        "don't turn off the lights at nine",
        "will the lights turn off in ten minutes?",
        "did I set an alarm for seven",
        "alarm for seven?",
        "don't set an alarm for seven",
    ],
)
def test_a_question_or_a_negation_sets_nothing(text):
    assert all(one.intent.endswith(".query") for one in RESPONDER.plan(text, "kitchen").steps)


@pytest.mark.parametrize(
    ("text", "times"),
    [
        ("turn on the worktop at six and turn off the hall light at nine", ["18:00", "21:00"]),
        ("at six turn on the worktop and at nine turn off the hall light", ["18:00", "21:00"]),
        ("turn off the worktop and turn off the hall light at nine", ["21:00", "21:00"]),
        ("turn on the worktop and turn off the worktop at nine", [None, "21:00"]),
        ("turn on the worktop at six and turn off the hall light", ["18:00", None]),
        (
            "turn on the worktop at six and turn off the worktop an hour later",
            ["18:00", "19:00"],
        ),
        ("turn off the worktop at six and remind me to eat at nine", ["18:00", "21:00"]),
    ],
)
def test_each_time_goes_with_its_own_command(text, times):
    assert [one.at and one.at[11:16] for one in RESPONDER.plan(text, "kitchen").steps] == times


@pytest.mark.parametrize(
    ("text", "reply"),
    table("""
    what time is it in Tokyo | It's 12:05 AM the next day in Tokyo.
    what's the time in India | It's 8:35 PM in India.
    what time is it in Narnia | I don't know the time in narnia. Try a large city near it.
    what time will it be in 90 minutes | That's 4:35 PM.
    what is 3 pm New York time here | That's 8 PM.
    when it's 9 am on March 20th what time is it in New York | That's 5 AM in New York.
    what's the time difference with Los Angeles | Los Angeles is 8 hours behind us.
    what day was yesterday | Yesterday was Tuesday, March 9th.
    what day is the 4th of July | That's Sunday, July 4th.
    when is Thanksgiving | That's Thursday, November 25th.
    what day is February 30th | There's no such day.
    how many days until Easter | It's in 18 days.
    how long until half past five | It's in 2 hours and 25 minutes.
    is it Monday | No. It's Wednesday, March 10th.
    is tomorrow Thursday | Yes. Tomorrow is Thursday, March 11th.
    what week is it | It's week 10.
    how many days are in February | February has 29 days.
    when do the clocks change | The clocks go forward on Sunday, March 28th.
    """),
)
def test_questions_about_times_and_dates(text, reply):
    assert RESPONDER.foresee(RESPONDER.plan(text, "kitchen")) == reply


TIME_WORDS = """
at in on the every other last next this of to past half quarter and except a 0 7 12 24 31 7:30 2199
twenty first am pm noon midnight tonight morning tomorrow yesterday ago day days week month year
years hour minutes 999 monday sundays weekdays weekend february christmas
"""
FRAMES = ["set an alarm for {}", "remind me {} to eat", "lights off {}", "how long until {}"]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.sampled_from(FRAMES), st.lists(st.sampled_from(TIME_WORDS.split()), min_size=1, max_size=6)
)
def test_any_jumble_of_time_words_is_refused_or_is_to_come(frame, words):
    plan = RESPONDER.plan(frame.format(" ".join(words)), "kitchen")
    assert all(one.at > "2027-03-10T15:05" for one in plan.steps if one.at)
    assert "went wrong" not in RESPONDER.foresee(plan)
