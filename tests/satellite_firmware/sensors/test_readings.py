import asyncio
import logging
import random
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta

import pytest

from roomtone_hub.home.history import DAY_S, History, HistoryBucket, Summary, whole_spans
from roomtone_hub.home.readings import SAVE_EVERY_S, STALE_AFTER_S, Readings
from roomtone_hub.store.database import Database

NOON = datetime(2027, 3, 14, 12, tzinfo=UTC)
HOUR = timedelta(hours=1)


def now():
    return NOON + timedelta(seconds=asyncio.get_running_loop().time())


@pytest.fixture
def database(tmp_path):
    return Database.open(tmp_path / "test.db")


@pytest.fixture
def readings(tmp_path):
    @asynccontextmanager
    async def running():
        async with (
            Database.open(tmp_path / "test.db") as database,
            Readings.running(database, now) as readings,
        ):
            yield readings

    return running()


async def hold(readings, value, minutes, room="hall"):
    for _ in range(minutes):
        readings.report(room, room, "temperature", value)
        await asyncio.sleep(60)


async def lately(readings, room=None):
    return await readings.summaries("temperature", NOON - HOUR, now(), room)


async def test_the_latest_reading_ages_goes_stale_and_moves_with_its_satellite(readings):
    readings.report("hall", "old", "temperature", 19)
    await asyncio.sleep(STALE_AFTER_S)
    readings.report("hall", "new", "temperature", 20)
    readings.report("hall", "new", "humidity", 50)
    await asyncio.sleep(10)
    seen = [(r.value, round(r.age_s), r.stale) for r in readings.latest("hall", "temperature")]
    assert seen == [(20, 10, False), (19, STALE_AFTER_S + 10, True)]

    readings.report("attic", "old", "temperature", 19)
    assert {each.source for each in readings.latest("hall")} == {"new"}


@pytest.mark.parametrize(
    ("quantity", "value"),
    [
        *[("temperature", v) for v in (None, "20", [1], float("nan"), float("inf"), 10**400, -99)],
        *[(q, 1) for q in (None, ["humidity"], "radon")],
        ("humidity", 101),
        ("presence", 0.5),
    ],
)
async def test_nonsense_is_dropped_with_one_line(readings, caplog, quantity, value):
    for _ in range(3):
        readings.report("hall", "hall", quantity, value)
    assert (readings.latest(), len(caplog.records)) == ([], 1)


async def test_a_flood_is_cut_short_and_silences_no_other_sensor(readings, caplog):
    changes = []
    with readings.subscribed(changes.append):
        for count in range(5000):
            readings.report("hall", "hall", "distance", count % 100)
        readings.report("hall", "hall", "presence", 1)
        await asyncio.sleep(3)
        readings.report("hall", "hall", "distance", 500)
    assert [each.value for each in changes] == [*range(20), 1, 500]
    assert len(caplog.records) == 1


async def test_subscribers_hear_only_news_and_a_broken_one_harms_nobody(readings):
    changes = []
    with readings.subscribed(lambda _: 1 / 0), readings.subscribed(changes.append):
        await hold(readings, 20, 2)
        await hold(readings, 21, 1)
        await asyncio.sleep(STALE_AFTER_S)
        await hold(readings, 21, 1)
    await hold(readings, 22, 1)
    assert [each.value for each in changes] == [20, 21, 21]


async def test_the_mean_is_over_time_and_a_brief_peak_is_kept(readings):
    await hold(readings, 10, 45)
    readings.report("hall", "hall", "temperature", 35)
    for _ in range(15 * 60):
        readings.report("hall", "hall", "temperature", 30)
        await asyncio.sleep(1)
    assert (await lately(readings))["hall"] == pytest.approx((10, 35, 15, 3600), rel=0.001)


async def test_a_silent_sensor_adds_nothing_once_it_is_stale(readings):
    await hold(readings, 10, 1, "attic")
    await hold(readings, 20, 120)
    assert (await lately(readings))["attic"].measured_s == pytest.approx(STALE_AFTER_S, abs=0.1)
    assert list(await lately(readings, "hall")) == ["hall"]
    assert list(await readings.summaries("temperature", now() - HOUR, now())) == ["hall"]


async def test_writes_are_batched_and_a_restart_loses_nothing(database):
    async with Readings.running(database, now) as readings:
        await hold(readings, 20, 9)
        assert await database.execute("SELECT * FROM readings") == []
        await hold(readings, 20, 2)
        assert await database.execute("SELECT * FROM readings")
        await hold(readings, 25, 1)
    async with Readings.running(database, now) as readings:
        summary = (await lately(readings))["hall"]
    assert summary == pytest.approx((20, 25, 245 / 12, 720), rel=0.001)


async def test_readings_wait_while_the_disk_cannot_be_written(database, caplog):
    async with Readings.running(database, now) as readings:
        await database.execute("PRAGMA query_only = ON")
        await hold(readings, 20, 15)
        await database.execute("PRAGMA query_only = OFF")
        await hold(readings, 20, SAVE_EVERY_S // 60)
    assert [record.levelno for record in caplog.records] == [logging.ERROR]
    summary = (await lately(Readings(database, now)))["hall"]
    assert summary.measured_s == pytest.approx(25 * 60, abs=0.1)


async def test_thinned_history_agrees_with_the_readings_over_any_period(database):
    chance, today = random.Random(1), int(NOON.timestamp())
    ages = [chance.randrange(days * DAY_S) for days in (1, 20, 500) for _ in range(400)]
    values = {(today - age) // 300 * 300: chance.uniform(-10, 30) for age in ages}
    history = History(database, ["temperature"])
    batch = {
        HistoryBucket(start, 300, "hall", "hall", "temperature"): Summary(value, value, value, 300)
        for start, value in values.items()
    }
    await history.add(batch, today)
    oldest = dict(await database.execute("SELECT span_s, min(start) FROM readings GROUP BY 1"))
    assert 13 * DAY_S < today - oldest[300] < 16 * DAY_S
    assert 395 * DAY_S < today - oldest[3600] < 402 * DAY_S

    for _ in range(60):
        since, until = sorted(today - chance.choice(ages) for _ in range(2))
        period = whole_spans(since, until + 1, today)
        assert period.start <= since <= until < period.stop
        assert since - period.start < (300 if today - since < 14 * DAY_S else DAY_S)
        within = [value for start, value in values.items() if start in period]
        truth = (min(within), max(within), sum(within) / len(within), 300 * len(within))
        summaries = await history.summaries("temperature", period, None)
        assert summaries["hall"] == pytest.approx(truth)

        rows = [row async for page in history.pages(period, "hall", today) for row in page]
        assert rows == sorted(rows)
        assert sum(summary.measured_s for _, summary in rows) == truth[3]
