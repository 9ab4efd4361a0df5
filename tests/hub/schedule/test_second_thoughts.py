"""What was just set is changed or called off, and a series is never lost to loose words."""

import asyncio
from datetime import datetime

import pytest

from tests.kit.schedule_home import Household
from tests.kit.text_home import LONDON

SETTINGS = [
    "set a timer for 10 minutes",
    "wake me at six",
    "remind me at five to ring the vet",
    "turn on the worktop in five minutes",
]


def waiting(home):
    keeper = home.services.timers
    return len(keeper.timers) + len(keeper.agenda.appointments)


def timers(home):
    return [timer.set_seconds // 60 for timer in home.services.timers.timers]


async def rings_on_days(home, days):
    """Runs the hub from 5 to 10 on those mornings of March."""
    for day in days:
        home.skip_to(f"2027-03-{day} 05:00")
        async with home.running():
            await asyncio.sleep(5 * 3600)
    return [one[:9] for one in home.rung_at]


@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize(
    "words", ["cancel that", "oh wait, scrap that", "never mind", "no, forget that"]
)
async def test_what_was_just_set_is_called_off_aloud(home, setting, words):
    await home.say(setting)
    assert (await home.say(words)).startswith("Cancelled the ")
    assert waiting(home) == 0


@pytest.mark.parametrize("between", ["what time is it", "wibble the wobble", "set an alarm"])
async def test_never_mind_is_about_the_last_words(home, between):
    for words in ("set a timer for 10 minutes", between):
        await home.say(words)
    assert (await home.say("never mind"), timers(home)) == ("", [10])


async def test_cancel_that_says_so_when_it_cancels_nothing(home):
    for words in ("set a timer for 10 minutes", "what time is it"):
        await home.say(words)
    assert (await home.say("cancel that")).startswith("I haven't cancelled anything")
    assert timers(home) == [10]


@pytest.mark.parametrize("setting", ["set an alarm for 4 pm", "remind me at four to eat"])
@pytest.mark.parametrize("pause_s", [2, 40])
async def test_later_counts_from_the_time_that_was_set(home, setting, pause_s):
    await home.say(setting)
    await asyncio.sleep(pause_s)
    await home.say("make it ten minutes later")
    await home.until("2027-03-10 16:15")
    assert home.rung_at == ["Wed 16:10 GMT"]


async def test_more_minutes_are_added(home):
    for words in ("set a timer for 10 minutes", "actually 5 more minutes"):
        await home.say(words)
    assert [timer.total_seconds for timer in home.services.timers.timers] == [900]


async def test_saying_which_series_does_not_delete_it(home):
    await home.say("wake me at seven on weekdays and wake me at nine on weekends")
    await home.say("cancel my alarm")
    assert (await home.reply("the weekday one")).asks
    assert waiting(home) == 2


async def test_a_late_never_mind_or_a_stop_calls_nothing_off(home):
    await home.say("set a timer for 10 minutes")
    await asyncio.sleep(45)
    assert [await home.say(words) for words in ("never mind", "stop")] == ["", ""]
    assert timers(home) == [10]


async def test_cancel_that_during_a_ring_means_the_ring(home):
    await home.say("set a timer for 5 seconds")
    await home.say("set a timer for 10 minutes")
    await asyncio.sleep(10)
    assert (await home.say("cancel that"), timers(home)) == ("", [10])


async def test_calling_off_a_spell_leaves_nothing_on(home):
    await home.say("turn on the worktop for an hour")
    assert await home.say("cancel that") == "Undone."
    assert (home.lit(), waiting(home)) == (set(), 0)


@pytest.mark.parametrize(
    "words",
    [
        "actually make it 15 minutes",
        "no, I said 15",
        "change the pasta timer to 15 minutes",
        "set the pasta timer for 15 minutes",
    ],
)
async def test_a_new_length_changes_the_one_timer(home, words):
    await home.say("set a timer for 3 minutes")
    await home.say("set a pasta timer for 20 minutes")
    await asyncio.sleep(20)
    await home.say(words)
    assert timers(home) == [3, 15]


@pytest.mark.parametrize("pause_s", [2, 40])
@pytest.mark.parametrize("setting", ["wake me in 20 minutes", "remind me in 20 minutes to eat"])
async def test_a_new_length_changes_the_one_alarm_or_reminder(home, setting, pause_s):
    await home.say(setting)
    await asyncio.sleep(pause_s)
    await home.say("actually make it 15")
    await asyncio.sleep(3600)
    assert home.rung_at == ["Wed 15:20 GMT"]


@pytest.mark.parametrize(
    ("words", "minutes"),
    [
        ("set a 5 minute and a 10 minute timer", [5, 10]),
        ("set two timers, one for 2 minutes and one for an hour", [2, 60]),
        ("start a timer for 4 minutes and another for 6 minutes", [4, 6]),
        ("set a 1 hour and 10 minute timer", [70]),
    ],
)
async def test_two_lengths_are_two_timers(home, words, minutes):
    await home.say(words)
    assert timers(home) == minutes


async def test_a_timer_is_restarted_even_as_it_rings(home):
    await home.say("set a timer for 10 minutes")
    await asyncio.sleep(240)
    assert await home.say("restart the timer") == "Restarted the 10 minute timer."
    await asyncio.sleep(610)
    await home.say("add 5 minutes")
    await asyncio.sleep(3600)
    assert home.rung_at == ["Wed 15:19 GMT", "Wed 15:24 GMT"]


async def test_cancelling_all_timers_stops_a_ring_in_another_room(home):
    await home.say("set an egg timer for 5 seconds")
    await asyncio.sleep(10)
    assert await home.say("cancel all timers", "hall") == "Stopped the egg timer in the kitchen."
    assert home.hushed == ["kitchen"]


async def test_an_alarm_is_stopped_from_another_room_and_keeps_its_series(home):
    await home.say("set an alarm for 3:10 pm every day", "bedroom")
    await home.until("2027-03-10 15:10:20")
    assert await home.say("turn off the alarm") == "Alarm stopped."
    assert (home.hushed, waiting(home)) == (["bedroom"], 1)


@pytest.mark.parametrize(
    ("words", "room"),
    [
        ("turn off my alarm", "kitchen"),
        ("switch all the alarms off", "kitchen"),
        ("cancel my alarm", "hall"),
        ("delete my alarm", "hall"),
        ("clear my alarms", "hall"),
    ],
)
async def test_a_series_is_asked_about(home, words, room):
    await home.say("wake me at seven on weekdays")
    assert (await home.reply(words, room)).asks
    assert (await home.say("just the next one", room)).startswith("Skipping the alarm tomorrow")
    await home.say(words, room)
    assert waiting(home) == 1
    await home.say("for good", room)
    assert waiting(home) == 0


@pytest.mark.parametrize(
    ("lines", "rings"),
    [
        (["no alarm on Saturday"], ["Thu 07:00", "Fri 07:00", "Sun 07:00"]),
        (["skip my alarm for two days"], ["Sat 07:00", "Sun 07:00"]),
        (["turn my alarm off until Sunday"], ["Sun 07:00"]),
        (["cancel my alarm for the weekend"], ["Thu 07:00", "Fri 07:00"]),
        (["change Friday's alarm to 8"], ["Thu 07:00", "Fri 08:00", "Sat 07:00", "Sun 07:00"]),
        (
            ["no alarms on Thursday and Friday", "make my alarm ten minutes later"],
            ["Sat 07:10", "Sun 07:10"],
        ),
        (
            ["no alarm on Friday", "wake me at seven every day"],
            ["Thu 07:00", "Fri 07:00", "Sat 07:00", "Sun 07:00"],
        ),
    ],
)
async def test_only_the_days_named_are_changed(stopped, lines, rings):
    async with stopped.running() as home:
        for line in ("wake me at seven every day", *lines):
            await home.say(line)
    assert await rings_on_days(stopped, range(11, 15)) == rings


async def test_days_with_no_every_come_once(stopped):
    async with stopped.running() as home:
        await home.say("wake me at eight on Saturday and Sunday")
    assert await rings_on_days(stopped, [13, 14, 20]) == ["Sat 08:00", "Sun 08:00"]


async def test_after_midnight_tomorrows_alarm_is_the_one_about_to_ring(tmp_path):
    home = Household(tmp_path, start=datetime(2027, 3, 11, 0, 30, tzinfo=LONDON))
    async with home.running():
        await home.say("wake me at seven every day")
        await home.say("no alarm tomorrow")
    assert await rings_on_days(home, [11, 12]) == ["Fri 07:00"]


@pytest.mark.parametrize(
    ("setting", "question"),
    [
        ("wake me at six", "when is my alarm"),
        ("set a timer for 10 minutes", "how much time is left"),
        ("remind me at five to eat", "list my reminders"),
    ],
)
@pytest.mark.parametrize("words", ["never mind", "scrap that"])
async def test_a_question_about_it_is_all_that_is_taken_back(home, setting, question, words):
    for line in (setting, question, words):
        await home.say(line)
    assert waiting(home) == 1


@pytest.mark.parametrize("words", ["cancel that", "oops, scratch that", "no, don't"])
async def test_cancel_that_takes_back_any_change(home, words):
    await home.say("switch on the worktop")
    assert (await home.say(words), home.lit()) == ("Undone.", set())


@pytest.mark.parametrize(
    ("words", "room"),
    [
        ("unset the alarm", "bedroom"),
        ("switch the alarm off", "bedroom"),
        ("deactivate the alarm", "hall"),
        ("cancel the alarm", "hall"),
    ],
)
@pytest.mark.parametrize(("answer", "left"), [("yes", 0), ("no", 1)])
async def test_what_may_be_a_burglar_alarm_is_asked_about(home, words, room, answer, left):
    await home.say("wake me at six", "bedroom")
    await asyncio.sleep(600)
    assert (await home.say(words, room)).startswith("Do you mean the alarm for 6 AM")
    await home.say(answer, room)
    assert waiting(home) == left


@pytest.mark.parametrize(
    "words", ["take away my alarm", "turn off my alarm", "disable the six o'clock alarm"]
)
async def test_an_alarm_clock_that_is_plainly_meant_goes_at_once(home, words):
    await home.say("wake me at six", "bedroom")
    assert "6 AM" in await home.say("which alarms are on in the whole house", "hall")
    await home.say(words, "hall")
    assert waiting(home) == 0


@pytest.mark.parametrize("answer", ["the kitchen", "in the hall"])
async def test_the_room_of_an_unknown_appliance_keeps_its_lights(home, answer):
    await home.say("switch on the toaster")
    assert (await home.say(answer)).startswith("I don't know a device called toaster")
    assert not home.lit()


async def test_what_is_on_a_day_is_its_reminders(home):
    await home.say("remind me on Friday at noon to see the vet")
    assert "see the vet" in await home.say("what's on Friday")
    await home.say("cancel all reminders everywhere")
    assert waiting(home) == 0


async def test_both_lights_are_the_two_in_this_room(home):
    await home.say("switch on both of the lights")
    assert len(home.lit()) == 2
    assert (await home.say("are both lights on")).startswith("Yes")


@pytest.mark.parametrize("question", ["what time's the alarm set for", "when's my alarm"])
async def test_the_alarm_can_be_checked_with_a_contraction(home, question):
    await home.say("wake me at six am")
    assert "6 AM" in await home.say(question)
