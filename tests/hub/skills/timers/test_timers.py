import asyncio
import random
import sys
from datetime import datetime

import pytest

from tests.kit.paths import ROOT
from tests.kit.text_home import LONDON, Home


async def rings_in(home, seconds):
    """Whether the next ring comes then, to within a second."""
    before = len(home.rings)
    await asyncio.sleep(seconds - 1)
    early = len(home.rings) > before
    await asyncio.sleep(2)
    return not early and len(home.rings) == before + 1


async def test_a_timer_rings_once_in_the_room_that_set_it(home):
    assert await home.say("Set a pasta timer for 9 minutes.") == "Pasta timer set for 9 minutes."
    assert await rings_in(home, 540)
    await asyncio.sleep(3600)
    assert home.rings == [("kitchen", "The pasta timer is done.")]
    shown = [(room, one.kind, one.seconds_left, one.is_active) for room, one in home.shown]
    assert shown == [("kitchen", "started", 540, True), ("kitchen", "finished", 0, False)]


async def test_the_length_is_asked_for(home):
    assert (await home.reply("set a noodle timer")).asks
    assert "didn't understand" in await home.say("five minutes", "hall")
    assert await home.say("Five minutes.") == "Noodle timer set for 5 minutes."


async def test_pausing_and_changing(home):
    await home.say("set a timer for 10 minutes")
    await asyncio.sleep(60)
    assert await home.say("pause the timer") == "Timer paused."
    await asyncio.sleep(3600)
    assert (
        await home.say("how long is left") == "The 10 minute timer is paused with 9 minutes left."
    )
    await home.say("resume the timer")
    assert await home.say("add another minute") == "Added 1 minute."
    assert await home.say("take 4 minutes off the ten minute timer") == "Took off 4 minutes."
    assert await home.say("take an hour off the timer") == "There isn't that much time left."
    assert await home.say("how much time is left") == "6 minutes left."
    assert await rings_in(home, 360)


async def test_which_timer_is_asked_and_other_rooms_are_left_alone(home):
    await home.say("set a noodle timer for 5 minutes and set a timer for 20 minutes")
    await home.say("set a timer for an hour", "bedroom")
    assert (
        await home.say("cancel the timer") == "Which one: the noodle timer or the 20 minute timer?"
    )
    assert await home.say("both") == "2 timers cancelled."
    assert await home.say("cancel the rice timer") == "I can't find that timer."
    assert await home.say("check the timer") == "The 1 hour timer in the bedroom has 1 hour left."
    assert await home.say("cancel all timers") == "All timers cancelled."
    await asyncio.sleep(7200)
    assert home.rings == []


async def test_a_timer_is_picked_by_a_misheard_name(home):
    await home.say("set a noodle timer for 5 minutes and set a tea timer for 4 minutes")
    await home.say("cancel the timer")
    assert await home.say("the noodles") == "Timer cancelled."
    await asyncio.sleep(600)
    assert home.rings == [("kitchen", "The tea timer is done.")]


async def test_stopping_a_ringing_timer_spares_the_running_one(home):
    await home.say("set a timer for 1 minute and set a timer for 10 minutes")
    await asyncio.sleep(65)
    assert await home.say("stop the timer") == ""
    assert home.hushed == ["kitchen"]
    assert await rings_in(home, 535)


async def test_a_room_that_was_away_hears_how_late_it_is(home, caplog):
    await home.say("set a tea timer for 3 minutes")
    home.away.add("kitchen")
    await asyncio.sleep(13 * 60 + 5)
    assert await home.say("check the timer", "hall") == (
        "The tea timer in the kitchen ended 10 minutes ago."
    )
    home.away.clear()
    await asyncio.sleep(3600)
    assert home.rings == [("kitchen", "The tea timer ended 10 minutes ago.")]
    assert caplog.text.count("has not heard its timer") == 1


@pytest.mark.parametrize(
    ("down_s", "text"),
    [(60, "The tea timer is done."), (900, "The tea timer ended 10 minutes ago.")],
)
async def test_a_restart_before_or_across_the_end_rings_once(tmp_path, down_s, text):
    home = Home(tmp_path)
    async with home.running():
        await home.say("set a tea timer for 5 minutes and set an egg timer for 1 minute")
        await home.say("pause the egg timer")
    await asyncio.sleep(down_s)
    for _ in range(2):
        async with home.running():
            await asyncio.sleep(600)
            assert "paused with 1 minute left" in await home.say("check the timer")
    assert home.rings == [("kitchen", text)]


@pytest.mark.parametrize("hours", [-5, 5])
@pytest.mark.parametrize("restart", [False, True])
async def test_setting_the_clock_moves_no_timer(tmp_path, hours, restart):
    home = Home(tmp_path)
    async with home.running():
        await home.say("set a timer for 10 minutes")
        home.set_clock(hours=hours)
        await asyncio.sleep(100)
        assert restart or await rings_in(home, 500)
    async with home.running():
        assert not restart or await rings_in(home, 500)


async def test_a_hub_that_starts_in_the_past_catches_up_with_its_clock(tmp_path):
    home = Home(tmp_path)
    async with home.running():
        await home.say("set a timer for 10 minutes")
    await asyncio.sleep(200)
    home.set_clock(days=-400)
    async with home.running():
        assert await home.say("how long is left") == "10 minutes left."
        await asyncio.sleep(20)
        home.set_clock(days=400)
        assert await rings_in(home, 380)


@pytest.mark.parametrize("day", [(3, 28), (10, 31)])
async def test_daylight_saving_moves_no_timer(tmp_path, day):
    home = Home(tmp_path, start=datetime(2027, *day, 0, 30, tzinfo=LONDON))
    async with home.running():
        await home.say("set a timer for 3 hours")
    await asyncio.sleep(7200)
    async with home.running():
        assert await rings_in(home, 3600)


async def test_a_timer_that_cannot_be_written_is_not_confirmed(home):
    await home.database.execute("PRAGMA query_only = ON")
    reply = await home.reply("set a timer for 1 minute")
    assert (reply.text, reply.failed) == (
        "Sorry, I couldn't save the timer, so it isn't set.",
        True,
    )
    assert await home.say("how long is left") == "There are no timers."


async def test_a_turn_cancelled_during_the_write_still_leaves_a_timer_that_rings(home):
    turn = asyncio.create_task(home.say("set a timer for 1 minute"))
    await asyncio.sleep(0)
    turn.cancel()
    assert await rings_in(home, 60)


async def test_any_order_of_rings_stops_and_absences_leaves_timers_working(home):
    lines = ["set a timer for 20 seconds", "set an egg timer for 1 minute", "stop", "the egg one"]
    lines += [
        f"{verb} the timer" for verb in ("stop", "pause", "resume", "add 9 seconds to", "check")
    ]
    chance = random.Random(2)
    for _ in range(300):
        home.away = set(chance.sample(["kitchen", "hall"], chance.randrange(2)))
        assert not (
            await home.reply(chance.choice(lines), chance.choice(["kitchen", "hall"]))
        ).failed
        await asyncio.sleep(chance.choice([0, 5, 20]))
    home.away = set()
    await home.say("resume all timers")
    await asyncio.sleep(3600)
    assert await home.database.execute("SELECT * FROM timers") == []
    await home.say("set a timer for 1 minute")
    assert await rings_in(home, 60)


DOOMED_HUB = """
import asyncio, pathlib, sys
from tests.kit.text_home import Home

async def main():
    async with Home(pathlib.Path(sys.argv[1])).running() as home:
        print(await home.say("set a tea timer for 5 minutes", "bedroom"), flush=True)
        await asyncio.sleep(60)

asyncio.run(main())
"""


@pytest.mark.real_time
async def test_a_confirmed_timer_survives_kill_9(tmp_path):
    hub = await asyncio.create_subprocess_exec(
        *(sys.executable, "-c", DOOMED_HUB, tmp_path),
        cwd=ROOT,
        stdout=asyncio.subprocess.PIPE,
    )
    try:
        assert await hub.stdout.readline() == b"Tea timer set for 5 minutes.\n"
    finally:
        hub.kill()
        await hub.wait()
    home = Home(tmp_path)
    home.set_clock(hours=1)
    async with home.running(), asyncio.timeout(30):
        while not home.rings:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
    ((room, text),) = home.rings
    assert room == "bedroom"
    assert text.startswith("The tea timer ended 5")
