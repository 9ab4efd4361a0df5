import asyncio
from datetime import datetime

import pytest

from roomtone_hub.home.layout import Floor, Room
from roomtone_hub.skills.sensors.periods import named_period
from tests.kit.everyday_home import Home
from tests.kit.text_home import LONDON

DAMP = "tell me if the hall goes over 70 percent"


async def test_the_present_is_told_by_room(home):
    home.sense("kitchen", temperature=21.44, humidity=40)
    home.sense("hall", temperature=-0.01, humidity=71, presence=0)
    home.sense("office", presence=1)
    assert await home.say("how warm is it in here") == "It's 21.4° in the kitchen."
    assert await home.say("how cold is the hall in fahrenheit") == "It's 32° in the hall."
    assert await home.say("which room is the most humid") == "The hall is the most humid, at 71%."
    assert await home.say("which room is the coldest") == "The hall is the coldest, at 0°."
    assert await home.say("is anyone in the office") == "Yes. Someone is in the office."
    assert await home.say("is anyone in the hall") == "No. I sense nobody in the hall."
    assert await home.say("is anyone home") == "Someone is in the office."
    assert await home.say("is anyone in here") == "I have no presence reading from the kitchen."


async def test_a_stale_reading_is_called_stale_and_wins_nothing(home):
    home.sense("hall", temperature=30, presence=1)
    await asyncio.sleep(1200)
    home.sense("kitchen", temperature=20)
    home.sense("office", temperature=21)
    stale = "The reading from the hall is stale."
    assert await home.say("how warm is the hall") == f"{stale} It was 30°, 20 minutes ago."
    assert (await home.say("is anyone in the hall")).startswith(stale)
    assert await home.say("which room is warmest") == (
        "The office is the warmest, at 21°. I left out stale readings from the hall."
    )
    assert home.occupied_rooms() == []


async def test_last_night_is_answered_after_a_restart(tmp_path):
    home = Home(tmp_path, start=datetime(2027, 3, 9, 21, 0, tzinfo=LONDON))
    async with home.running():
        for minutes, degrees in ((50, 5), (240, 18), (60, 15.5), (260, 17), (30, 25)):
            await home.hold(minutes, "bedroom", temperature=degrees)
    async with home.running():
        assert await home.say("how cold did the bedroom get last night") == (
            "The lowest temperature in the bedroom last night was 15.5°."
        )
        assert await home.say("how warm did it get this week", "bedroom") == (
            "The highest temperature in the bedroom this week was 25°."
            " I have readings for only part of that time."
        )
        assert await home.say("how cold did the hall get last night") == (
            "I have no temperature readings from the hall last night."
        )


@pytest.mark.parametrize(
    ("name", "day", "hours"),
    [("last night", (3, 28), 8), ("last night", (10, 31), 10), ("last month", (4, 9), 31 * 24 - 1)],
)
def test_periods_follow_the_wall_clock(name, day, hours):
    since, until = named_period(name, datetime(2027, *day, 12, tzinfo=LONDON))
    assert until.timestamp() - since.timestamp() == 3600 * hours


async def test_units_are_a_setting(tmp_path):
    async with Home(tmp_path, units="imperial").running() as home:
        home.sense("kitchen", temperature=20, pressure=1013.25)
        assert await home.say("what's the temperature") == "It's 68° in the kitchen."
        assert "29.92 inches" in await home.say("what's the air pressure")
        await home.say("tell me if it goes over 77 degrees")
        await home.hold(3, "kitchen", temperature=24.9)
        await home.hold(3, "kitchen", temperature=26)
        assert home.announced == [
            ("kitchen", "The temperature in the kitchen is over 77°. It's 79°.")
        ]


async def test_a_value_that_hovers_at_the_limit_is_told_once(home):
    await home.say(DAMP)
    home.sense("hall", humidity=99)
    await asyncio.sleep(15)
    await home.hold(3, "hall", humidity=60)
    assert home.announced == []
    for humidity in (71, 69, 72, 68, 71):
        await home.hold(10, "hall", humidity=humidity)
    assert home.announced == [("kitchen", "The humidity in the hall is over 70%. It's 71%.")]
    await home.hold(10, "hall", humidity=60)
    await home.hold(2, "office", presence=1)
    await home.hold(2, "hall", humidity=80)
    assert [room for room, _ in home.announced] == ["kitchen", "office"]


async def test_a_crossing_outlasts_quiet_hours_and_restarts_and_is_told_once(tmp_path):
    home = Home(tmp_path)
    home.silences["kitchen"] = "quiet_hours"
    async with home.running():
        await home.say(DAMP)
        await home.hold(5, "hall", humidity=80)
    home.silences.clear()
    for _ in range(2):
        async with home.running():
            await asyncio.sleep(60)
            await home.hold(5, "hall", humidity=80)
    assert home.announced == [("kitchen", "Earlier, the humidity in the hall went over 70%.")]


async def test_alerts_are_listed_and_cancelled(home):
    home.sense("hall", humidity=75)
    assert (await home.say(DAMP)).endswith("It's already 75%.")
    await home.say(DAMP)
    assert await home.say("tell me if the hall falls below 5") == "The temperature or the humidity?"
    await home.say("the temperature")
    assert (await home.reply("tell me if the hall goes over 120 percent")).failed
    assert await home.say("what alerts are set") == (
        "There are 2 alerts: the hall humidity over 70% and the hall temperature under 5°."
    )
    assert (await home.reply("cancel the hall alert")).asks
    assert await home.say("the temperature one") == (
        "Cancelled the alert for the hall temperature under 5°."
    )
    await home.hold(3, "hall", temperature=0, humidity=75)
    assert home.announced == []
    await home.say("cancel all alerts")
    assert await home.say("list my alerts") == "There are no alerts."


async def test_a_floor_is_its_rooms_that_have_a_sensor(home):
    up = Floor("upstairs")
    home.house.take_rooms("", [Room("bedroom", up), Room("office", up), Room("patio")])
    home.sense("bedroom", temperature=17, presence=1)
    assert await home.say("how warm is it upstairs") == await home.say("how warm is the bedroom")
    assert await home.say("is anyone upstairs") == "Yes. Someone is in the bedroom."
    assert "patio" not in await home.say("what's the temperature outside")
    home.sense("patio", temperature=4)
    assert await home.say("what's the temperature outside") == "It's 4° in the patio."
