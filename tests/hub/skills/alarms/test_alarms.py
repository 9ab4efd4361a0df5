import asyncio
import sys
from datetime import datetime

import pytest

from tests.kit.paths import ROOT
from tests.kit.schedule_home import Household
from tests.kit.text_home import LONDON


async def test_an_alarm_is_asked_for_amended_and_rung_once(home):
    assert (await home.reply("set an alarm")).asks
    assert await home.say("four") == "Alarm set for 4 PM today."
    assert await home.say("no, make it 3:30") == "Alarm set for 3:30 PM today."
    await asyncio.sleep(3600)
    assert (home.rings, home.rung_at) == ([("kitchen", "It's 3:30 PM.")], ["Wed 15:30 GMT"])
    assert await home.say("what alarms do I have") == "There are no alarms."


async def test_alarms_are_listed_moved_skipped_and_cancelled(home):
    await home.say("wake me at six on weekdays and set a gym alarm for 5 pm on Saturday")
    assert await home.say("when is my next alarm") == (
        "Next is the alarm for 6 AM every weekday, in 14 hours and 55 minutes."
    )
    assert await home.say("move my 6 am alarm to 6:45") == "Alarm set for 6:45 AM every weekday."
    assert await home.say("cancel my alarm for tomorrow") == (
        "Skipping the alarm tomorrow. The next is at 6:45 AM on Friday, March 12th."
    )
    assert await home.say("do I have an alarm for tomorrow") == "There are no alarms like that."
    assert "2 alarms" in await home.say("what alarms do I have this week")
    assert "gym" not in await home.say("what alarms do I have next week")
    assert (await home.reply("cancel the alarm")).asks
    assert "Cancelled the gym alarm" in await home.say("the gym one")
    await home.say("undo that")
    assert "2 alarms" in await home.say("list my alarms")


@pytest.mark.parametrize(
    "text",
    [
        "no alarm on Wednesday",
        "cancel my alarm on Tuesday and Wednesday",
        "move Wednesday's alarm to eight",
        "move my alarm to eight on Wednesday",
    ],
)
async def test_todays_weekday_is_next_weeks_once_its_alarm_has_rung(home, text):
    await home.say("wake me at six on weekdays")
    assert "6 AM" in await home.say("do I have an alarm on Wednesday")
    await home.say(text)
    assert "6 AM" not in await home.say("do I have an alarm on March 17th")
    assert "6 AM" in await home.say("do I have an alarm tomorrow")


async def test_todays_weekday_is_today_while_an_alarm_is_still_to_ring(home):
    await home.say("wake me at six on weekdays and set a gym alarm for 5 pm")
    assert "Cancelled the gym alarm" in await home.say("cancel my alarm on Wednesday")
    assert await home.say("do I have an alarm today") == "There are no alarms like that."
    assert "6 AM" in await home.say("do I have an alarm on March 17th")


async def test_cancelling_all_alarms_spares_another_room(home):
    await home.say("wake me at six", "bedroom")
    await home.say("set an alarm for 4 pm")
    assert "still one in another room" in await home.say("cancel all alarms")
    assert await home.say("what alarms are set") == (
        "You have the alarm for 6 AM tomorrow in the bedroom."
    )


async def test_snooze_survives_a_restart_and_stopping_spares_the_repeat(stopped):
    async with stopped.running() as home:
        assert await home.say("snooze") == "There's nothing to snooze."
        await home.say("set an alarm for 3:10 pm every day")
        await home.until("2027-03-10 15:10:20")
        assert await home.say("snooze") == "Snoozing for 9 minutes."
    async with stopped.running() as home:
        await home.until("2027-03-10 15:19:30")
        await home.say("snooze for 2 minutes")
        await home.until("2027-03-10 15:21:40")
        assert await home.say("turn off the alarm") == "Alarm stopped."
        assert "every day" in await home.say("what alarms do I have")
    assert home.rung_at == ["Wed 15:10 GMT", "Wed 15:19 GMT", "Wed 15:21 GMT"]
    assert home.hushed == ["kitchen"] * 3


@pytest.mark.parametrize(
    ("start", "rung_at"),
    [
        ((3, 27), ["Sat 01:30 GMT", "Sun 02:30 BST", "Mon 01:30 BST"]),
        ((10, 30), ["Sat 01:30 BST", "Sun 01:30 BST", "Mon 01:30 GMT"]),
    ],
)
async def test_a_time_that_is_skipped_or_comes_twice_rings_once(tmp_path, start, rung_at):
    home = Household(tmp_path, start=datetime(2027, *start, 0, 15, tzinfo=LONDON))
    async with home.running():
        await home.say("set an alarm for 1:30 am every day")
    for _ in range(3):
        for minutes in (80, 100):
            async with home.running():
                await asyncio.sleep(60 * minutes)
        home.set_clock(hours=21)
    assert (home.rung_at, home.announced) == (rung_at, [])


async def test_a_weekday_alarm_sleeps_through_the_weekend_that_the_clocks_change(tmp_path):
    home = Household(tmp_path, start=datetime(2027, 3, 26, 6, 0, tzinfo=LONDON))
    async with home.running():
        await home.say("wake me at seven Monday to Friday")
    for day in (26, 27, 28, 29):
        home.skip_to(f"2027-03-{day} 06:59")
        async with home.running():
            await asyncio.sleep(120)
    assert home.rung_at == ["Fri 07:00 GMT", "Mon 07:00 BST"]


async def test_a_late_alarm_rings_and_a_missed_one_is_reported_once(stopped):
    async with stopped.running() as home:
        await home.say("set an alarm for 4 pm every day")
    for back in ("2027-03-10 16:20", "2027-03-14 20:00", "2027-03-14 20:30"):
        home.skip_to(back)
        async with stopped.running():
            await asyncio.sleep(60)
    assert home.rings == [("kitchen", "It's 4:20 PM. Sorry, this is your alarm from 4 PM.")]
    assert home.announced == [("kitchen", "Sorry, I couldn't ring your alarm at 4 PM.")]


async def test_setting_the_clock_moves_only_what_was_set_by_the_clock(home):
    await home.say("set an alarm for 4 pm every day and set an alarm for 20 minutes")
    home.set_clock(minutes=50)
    await asyncio.sleep(6 * 60)
    home.set_clock(minutes=-10)
    await asyncio.sleep(1800)
    assert home.rung_at == ["Wed 16:00 GMT", "Wed 16:05 GMT"]


async def test_a_clock_that_leaps_a_year_by_mistake_loses_no_repeat(home):
    await home.say("set an alarm for 4 pm every day")
    for days in (365, -365):
        home.set_clock(days=days)
        await asyncio.sleep(60)
    await asyncio.sleep(3600)
    assert home.rung_at == ["Wed 16:00 GMT"]


async def test_a_hub_that_starts_in_the_past_waits_for_its_clock(stopped):
    async with stopped.running() as home:
        await home.say("set an alarm for 20 minutes")
    home.set_clock(days=-400)
    async with stopped.running():
        await asyncio.sleep(60)
        home.set_clock(days=400)
        await asyncio.sleep(1800)
    assert home.rung_at == ["Wed 15:25 GMT"]


@pytest.mark.parametrize(
    "text", ["wake me at six", "remind me at six to eat", "turn on the worktop at six"]
)
async def test_what_cannot_be_written_is_not_confirmed(home, text):
    await home.database.execute("PRAGMA query_only = ON")
    reply = await home.reply(text)
    assert (reply.text, reply.failed) == (
        "Sorry, I couldn't save that, so I haven't done it.",
        True,
    )


DOOMED_HUB = """
import asyncio, pathlib, sys
from tests.kit.text_home import Home

async def main():
    async with Home(pathlib.Path(sys.argv[1])).running() as home:
        home.set_clock(seconds=-asyncio.get_running_loop().time())
        for text in "set an alarm for 4 pm", "remind me at 4 to eat", "turn on the worktop at 4":
            await home.say(text)
        print("confirmed", flush=True)
        await asyncio.sleep(60)

asyncio.run(main())
"""


@pytest.mark.real_time
async def test_all_three_kinds_survive_kill_9(stopped, tmp_path):
    hub = await asyncio.create_subprocess_exec(
        *(sys.executable, "-c", DOOMED_HUB, tmp_path),
        cwd=ROOT,
        stdout=asyncio.subprocess.PIPE,
    )
    try:
        assert await hub.stdout.readline() == b"confirmed\n"
    finally:
        hub.kill()
        await hub.wait()
    stopped.set_clock(minutes=55, seconds=-asyncio.get_running_loop().time())
    async with stopped.running() as home, asyncio.timeout(30):
        while len(home.rings) < 2 or not home.lit():  # noqa: ASYNC110
            await asyncio.sleep(0.01)
    assert {text for _, text in home.rings} == {"It's 4 PM.", "This is your reminder to eat."}


async def test_a_weekly_time_after_midnight_stays_on_that_night(stopped):
    async with stopped.running() as home:
        assert await home.say("set an alarm for every Friday night at one") == (
            "Alarm set for 1 AM every Saturday."
        )
    for day in (13, 20):
        home.skip_to(f"2027-03-{day} 00:59")
        async with stopped.running():
            await asyncio.sleep(120)
    assert home.rung_at == ["Sat 01:00 GMT"] * 2
    assert home.rung_at == ["Sat 01:00 GMT"] * 2


async def test_more_minutes_are_for_an_alarm_while_it_rings_and_else_for_a_timer(home):
    await home.say("set a timer for an hour and wake me in 5 minutes")
    await home.until("2027-03-10 15:10:10")
    assert await home.say("five more minutes") == "Snoozing for 5 minutes."
    await asyncio.sleep(60)
    assert await home.say("five more minutes") == "Added 5 minutes."
