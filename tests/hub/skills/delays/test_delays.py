import asyncio

import pytest

from roomtone_hub.actions.pin import store_pin
from roomtone_hub.home.devices import Device, Kind
from roomtone_hub.home.house import House
from tests.kit.guessing import guessing
from tests.kit.schedule_home import Household
from tests.kit.text_home import dry

HALL = {"hall/Hall Pendant"}


async def lit_after(home, seconds):
    await asyncio.sleep(seconds)
    return home.lit()


async def test_a_command_is_carried_out_then_and_only_then(stopped):
    async with stopped.running() as home:
        assert await home.say("turn on the hall light in ten minutes") == (
            "I'll turn on the Hall Pendant in 10 minutes."
        )
    async with stopped.running():
        assert [await lit_after(home, s) for s in (599, 2)] == [set(), HALL]
        await home.say("turn off the hall light")
    async with stopped.running():
        assert await lit_after(home, 60) == set()
    assert home.announced == home.rings == []


async def test_a_time_just_after_a_command_takes_it_back_until_then(home):
    await home.say("turn on the hall light")
    await home.say("turn off the hall light")
    await home.say("in ten minutes")
    await home.say("no, in twenty minutes")
    assert [await lit_after(home, s) for s in (0, 1199, 2)] == [HALL, HALL, set()]


async def test_a_time_long_after_a_command_changes_nothing(home):
    await home.say("turn on the hall light")
    await asyncio.sleep(60)
    await home.say("in ten minutes")
    assert home.lit() == HALL


@pytest.mark.parametrize(
    "lines",
    [
        ["turn on the lights in five minutes", "in the hall"],
        ["turn on the shed light in five minutes", "the hall"],
        ["turn on the hall light this afternoon at ten past three"],
        ["turn on the hall light on Wednesday", "3:10 pm"],
    ],
)
async def test_a_follow_up_keeps_the_delay(home, lines):
    for line in lines:
        await home.say(line)
    assert [await lit_after(home, s) for s in (299, 2)] == [set(), HALL]


async def test_they_are_listed_and_cancelled(home):
    await home.say("turn on the hall light at four and turn on the worktop at five")
    assert "2 scheduled commands" in await home.say("what's scheduled")
    assert (await home.reply("cancel the scheduled command")).asks
    assert "Worktop" in await home.say("the worktop one")
    assert await lit_after(home, 7200) == HALL


@pytest.mark.parametrize("restart", [True, False])
async def test_a_stale_command_is_reported_and_not_carried_out(stopped, restart):
    async with stopped.running() as home:
        await home.say("turn on the hall light at four")
        if not restart:
            home.set_clock(hours=3)
            await asyncio.sleep(10)
    await asyncio.sleep(3 * 3600)
    async with stopped.running():
        assert await lit_after(home, 60) == set()
    ((_, text),) = home.announced
    assert text.startswith("I didn't turn on the Hall Pendant at 4 PM.")


async def test_one_that_a_crash_interrupted_is_not_repeated(stopped):
    async with stopped.running() as home:
        await home.say("turn on the hall light in one minute")
        await home.database.execute("UPDATE appointments SET state = 'begun'")
    async with stopped.running():
        assert await lit_after(home, 120) == set()
    assert "may not have happened" in home.announced[0][1]


async def test_a_door_is_approved_when_asked_for_and_never_for_a_repeat(tmp_path):
    store_pin(tmp_path, "4821")
    door = Device("Front Door", "hall", Kind.LOCK, may_open=True)
    async with Household(tmp_path, House([], [door])).running() as home:
        await home.say("unlock the front door every day at nine")
        assert "can't repeat" in await home.say("4821")
        assert "PIN" in await home.say("unlock the front door in ten minutes")
        assert "I'll unlock the Front Door" in await home.say("4821")
        locked = home.house.state(door)
        await asyncio.sleep(599)
        assert home.house.state(door) == locked
        await asyncio.sleep(2)
        assert home.house.state(door) != locked


@pytest.mark.parametrize(
    "lines",
    [
        ["turn on the hall light for ten minutes"],
        ["turn on the hall light", "for ten minutes"],
        ["turn on the hall light for a minute", "turn the hall light on just for 10 minutes"],
        ["turn on the kitchen light for ten minutes", "no, the hall"],
        ["turn on the kitchen light for ten minutes", "in the hall"],
        ["turn on the hall light for two minutes", "no, ten"],
        ["turn on the hall light for ten minutes", "in an hour"],
    ],
)
async def test_a_light_that_is_on_for_a_while_goes_off_again(stopped, lines):
    async with stopped.running() as home:
        for line in lines:
            await home.say(line)
        assert [await lit_after(home, s) for s in (0, 599, 2, 7200)] == [HALL, HALL, set(), set()]


@pytest.mark.parametrize(
    "text",
    [
        "at four turn on the hall light for ten minutes",
        "turn on the hall light at four for ten minutes",
        "turn on the hall light for ten minutes at four",
        "set the hall light to 50 percent for ten minutes",
        "turn on the hall light for 0 minutes",
        "is the hall light on for ten minutes",
    ],
)
async def test_a_length_that_cannot_be_kept_switches_nothing(home, text):
    await home.say(text)
    assert [await lit_after(home, s) for s in (0, 7200)] == [set(), set()]


async def test_undoing_a_spell_takes_back_its_end_too(home):
    await home.say("turn on the hall light for ten minutes")
    await home.say("undo that")
    assert home.lit() == set()
    await home.say("turn on the hall light")
    assert await lit_after(home, 700) == HALL


@pytest.mark.parametrize("vague", ["in a bit", "for a bit", "for a little while"])
def test_a_vague_time_is_asked_about(vague):
    (step,) = guessing().plan(f"turn on the hall light {vague}", "hall").steps
    assert step.missing


async def test_a_spell_ends_however_late_the_hub_returns(stopped):
    async with stopped.running() as home:
        await home.say("turn on the hall light for ten minutes")
    await asyncio.sleep(7200)
    async with stopped.running():
        assert await lit_after(home, 5) == set()


@pytest.mark.parametrize(
    "text",
    [
        "remind me at 8 am and 8 pm to take my pills",
        "remind me to take my pills every day at 8 am and 8 pm",
        "remind me to take my pills at 8 and again at 10",
    ],
)
def test_neither_of_two_times_is_lost_unsaid(text):
    assert not guessing().plan(text, "hall").is_whole


@pytest.mark.parametrize(
    "text",
    [
        "remind me at 5 to ask if we meet at 6 or 7",
        "remind me in an hour and ten minutes to stir the soup",
        "turn on the hall light in a hundred and ten minutes",
        "wake me every Monday and Thursday at 7",
    ],
)
def test_one_time_with_an_and_is_not_taken_for_two(text):
    assert dry().plan(text, "hall").is_whole
