"""A clock that is wrong for a while, and is then corrected, loses nothing."""

import asyncio
import os
import sqlite3
from contextlib import asynccontextmanager, closing
from datetime import UTC, datetime, timedelta

import pytest

from roomtone_hub.app.startup import running_hub
from roomtone_hub.config import load_config
from roomtone_hub.speech.engines import Engines
from roomtone_hub.store import upkeep, wall_clock
from roomtone_hub.store.database import Database
from roomtone_hub.store.wall_clock import DOUBTED_FOR_S, HOUR_S
from tests.kit.quiet_hub import Silence, write_config
from tests.kit.schedule_home import Household

WRONG_DAYS = [3, 365, -3]
HOW = ["running", "at the start", "at both starts"]


class Watched(Household):
    """Its clock starts at 15:05 on Wednesday 10 March 2027."""

    async def ring(self, *arguments, **keywords):
        await asyncio.sleep(0.01)  # the scheduler may be a millisecond early
        await super().ring(*arguments, **keywords)

    @asynccontextmanager
    async def whole_hub(self):
        config = load_config(write_config(self.path.parent))
        async with running_hub(
            config, Engines(Silence(), Silence(), Silence, Silence), self.now
        ) as hub:
            yield hub


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setattr(upkeep, "has_network_time", lambda: None)
    return Watched(tmp_path)


@asynccontextmanager
async def after_a_wrong_clock(home, days, how, before, meanwhile, running=None):
    """Yield what is running five minutes after the clock went wrong, and was then put right."""
    running = running or home.running

    async def wrongly(hub):
        await asyncio.sleep(150)
        await meanwhile(hub)
        await asyncio.sleep(150)

    async def correct():
        home.set_clock(days=-days)
        await asyncio.sleep(70)

    async with running() as hub:
        await before(hub)
        if how == "running":
            home.set_clock(days=days)
            await wrongly(hub)
            await correct()
            yield hub
            return
    home.set_clock(days=days)
    async with running() as hub:
        await wrongly(hub)
        if how == "at the start":
            await correct()
            yield hub
            return
    await correct()
    async with running() as hub:
        yield hub


def saying(*sentences):
    async def say(home):
        for sentence in sentences:
            assert not (await home.reply(sentence)).failed

    return say


@pytest.mark.parametrize("how", HOW)
@pytest.mark.parametrize("days", WRONG_DAYS)
@pytest.mark.parametrize("is_set_meanwhile", [False, True])
async def test_all_that_was_set_happens_at_its_time(home, days, how, is_set_meanwhile):
    setting = saying(
        "set an alarm for 3:20 pm every day",
        "set an alarm for 3:25 pm",
        "remind me at 3:30 pm to feed the cat",
        "remind me in 30 minutes to stir",
        "turn on the worktop at 3:40 pm",
    )
    before, meanwhile = (saying(), setting) if is_set_meanwhile else (setting, saying())
    async with after_a_wrong_clock(home, days, how, before, meanwhile):
        assert not home.rung_at
        await home.until("2027-03-10 15:39")
        assert not home.lit()
        await home.until("2027-03-10 15:41")
        assert home.lit()
        left = await home.database.execute("SELECT due FROM appointments")
    assert home.rung_at[:3] == ["Wed 15:20 GMT", "Wed 15:25 GMT", "Wed 15:30 GMT"]
    assert "15:35" <= home.rung_at[3][4:9] <= "15:38"  # a stop's length is not known
    assert len(home.rung_at) == 4
    assert [f"{datetime.fromtimestamp(due, UTC):%F %R}" for (due,) in left] == ["2027-03-11 15:20"]


@pytest.mark.parametrize("days", WRONG_DAYS)
async def test_a_daily_alarm_rings_while_the_date_is_wrong(home, days):
    async with home.running():
        await home.say("set an alarm for 3:15 pm every day")
        home.set_clock(days=days)
        await asyncio.sleep(900)
        assert [at[4:9] for at in home.rung_at] == ["15:15"]
        announced = len(home.announced)
        home.set_clock(days=-days)
        await asyncio.sleep(60)
        assert "3:15 PM every day" in await home.say("when is my next alarm")
        (alarm,) = home.services.timers.agenda.appointments
    assert f"{datetime.fromtimestamp(alarm.due, UTC):%F %R}" == "2027-03-11 15:15"
    assert (len(home.rung_at), len(home.announced)) == (1, announced)


async def test_a_timer_that_a_wrong_start_ended_gets_its_time_back(home):
    setting = saying("set a timer for 20 minutes")
    async with after_a_wrong_clock(home, 3, "at the start", setting, saying()):
        await home.until("2027-03-10 15:30")
    assert home.rung_at[-1] == "Wed 15:25 GMT"


async def test_what_was_missed_in_a_real_absence_is_told_once(home):
    async with home.running():
        await home.say("remind me at 4 pm to ring Tom")
    home.set_clock(days=3)
    for _ in range(2):
        async with home.running():
            await asyncio.sleep(60)
    async with home.running():
        assert await home.say("what are my reminders") == "There are no reminders."
        await asyncio.sleep(HOUR_S)
        assert not await home.database.execute("SELECT * FROM appointments")
    assert len(home.announced) == 1


async def test_each_leap_is_believed_after_its_own_week(home, monkeypatch):
    ran_s = 0
    monkeypatch.setattr(wall_clock, "steady_s", lambda loop: loop.time() + ran_s)
    doubted_days = []
    for leap_days in (0, 40, 2, 0, 0):
        home.set_clock(days=leap_days)
        async with Database.open(home.path, home.now) as database:
            doubted_days.append(round(database.clock.doubt() / timedelta(days=1)))
            ran_s += 0.6 * DOUBTED_FOR_S
            home.set_clock(seconds=0.6 * DOUBTED_FOR_S)
    assert doubted_days == [0, 40, 42, 2, 0]


@pytest.mark.parametrize("how", HOW)
@pytest.mark.parametrize("days", [365, -365])
async def test_it_shows_in_health_and_purges_nothing(home, days, how, tmp_path):
    def clock_of(hub):
        return next(one for one in hub.health.statuses() if one.name == "Clock")

    async def live(hub):
        await hub.responder.ask("turn on the lamp", "study")
        hub.readings.report("study", "shelf", "temperature", 20)
        await asyncio.sleep(700)

    async def meanwhile(hub):
        assert not clock_of(hub).ok
        assert f"{abs(days)} days" in clock_of(hub).detail
        await live(hub)
        await asyncio.sleep(HOUR_S)

    (old := tmp_path / "data/snapshots/version-1.db").parent.mkdir(parents=True)
    old.touch()
    os.utime(old, (home.now().timestamp(),) * 2)
    began = home.now()
    async with after_a_wrong_clock(home, days, how, live, meanwhile, home.whole_hub) as hub:
        await asyncio.sleep(HOUR_S)
        assert clock_of(hub).ok
        turns, actions = await hub.traces.recent(9), await hub.actions.recent(9)
        assert [began <= one.started_at < home.now() for one in turns] == [True, True]
        assert [began <= one.at < home.now() for one in actions] == [True, True]
    with closing(sqlite3.connect(tmp_path / "data/roomtone.db")) as sqlite:
        finest = "SELECT 1 FROM readings WHERE span_s = 300 AND start = ?"
        assert sqlite.execute(finest, [began.timestamp()]).fetchone()
    assert old.exists()
    assert len([*old.parent.glob("daily-*")]) == 1
