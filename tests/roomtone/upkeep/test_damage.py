"""A bad page, an emptied file and a full disk are noticed, and cost as little as they can."""

import asyncio
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import timedelta

import pytest

from roomtone.doctor.storage import check_storage
from roomtone_hub.store.damage import fault_in, salvage
from roomtone_hub.store.database import Database, StoreError
from roomtone_hub.store.snapshots import DAILY_KEPT, newest_snapshot, reading, take_daily_snapshot
from tests.kit import lived_in
from tests.kit.lived_in import THEN, assert_all_is_there, live_in
from tests.kit.memory_home import home_in
from tests.kit.quiet_hub import paired_satellite, write_config
from tests.kit.text_home import Home

PAGE_BYTES = 4096


@pytest.fixture
def file(tmp_path):
    write_config(tmp_path)
    return tmp_path / "data/roomtone.db"


def hub_in(folder):
    loop = asyncio.get_running_loop()
    return lived_in.hub_in(folder, lambda: THEN + timedelta(seconds=loop.time()))


def zero(file, page):
    with file.open("r+b") as opened:
        opened.seek((page - 1) * PAGE_BYTES)
        opened.write(bytes(PAGE_BYTES))


def root_of(file, table):
    with reading(file) as sqlite:
        query = "SELECT rootpage FROM sqlite_schema WHERE name = ?"
        return sqlite.execute(query, [table]).fetchone()[0]


def status_of(hub, name):
    return next(one for one in hub.health.statuses() if one.name == name)


def doctors_word(file):
    return next(one for one in check_storage(file.parent) if one.name == "Database")


async def live_until_a_snapshot(folder):
    async with hub_in(folder) as hub:
        await live_in(hub)
        await asyncio.sleep(90)
    return newest_snapshot(folder / "data")


@pytest.mark.parametrize("shape", ["", "WITHOUT ROWID"])
@pytest.mark.parametrize("pages", [[3], [20], [-1], [10, 30]])
def test_only_the_rows_on_a_bad_page_are_lost(tmp_path, shape, pages):
    with closing(sqlite3.connect(file := tmp_path / "a.db")) as sqlite, sqlite:
        sqlite.execute(f"CREATE TABLE notes (id INTEGER PRIMARY KEY, text) {shape}")
        rows = [(id, f"note {id} ".ljust(200, ".")) for id in range(1, 900)]
        sqlite.executemany("INSERT INTO notes VALUES (?, ?)", rows)
    for page in pages:
        zero(file, page % (file.stat().st_size // PAGE_BYTES + 1))
    on_disk = set(map(int, re.findall(rb"note (\d+) \.", file.read_bytes())))

    with reading(file) as damaged:
        assert salvage(damaged, tmp_path / "b.db") == "Some notes were lost."
    assert not fault_in(tmp_path / "b.db")
    with reading(tmp_path / "b.db") as sound:
        saved = set(sound.execute("SELECT * FROM notes"))
    assert saved < set(rows)
    if not shape:
        assert {id for id, _ in saved} == on_disk
    elif len(pages) == 1:  # a scan stops one row short of the damage
        assert len(on_disk) - len(saved) <= 3


@pytest.mark.parametrize("table", ["appointments", "turns_by_time", "sessions"])
async def test_a_hub_starts_on_a_bad_page_says_so_and_keeps_its_alarms(tmp_path, file, table):
    snapshot = await live_until_a_snapshot(tmp_path)
    zero(file, root_of(file, table))
    assert "is damaged" in doctors_word(file).detail

    async with hub_in(tmp_path) as hub:
        await asyncio.sleep(5)
        status = status_of(hub, "Database")
        assert not status.ok
        assert str(snapshot) in status.detail
        await assert_all_is_there(hub)
        assert not doctors_word(file).ok
        (tmp_path / "data/damage.txt").unlink()
        assert status_of(hub, "Database").ok
    assert doctors_word(file).ok


async def test_pairings_come_back_from_a_snapshot_but_for_the_revoked(tmp_path, file):
    async with hub_in(tmp_path) as hub:
        for room in ("hall", "loft"):
            async with paired_satellite(await hub.pairing.invite(room)):
                pass
        await asyncio.sleep(90)
        await hub.pairing.revoke("loft")
    zero(file, root_of(file, "satellites"))
    async with hub_in(tmp_path) as hub:
        assert [one.name for one in await hub.pairing.list()] == ["hall"]
        assert "satellites are as they were" in status_of(hub, "Database").detail


@pytest.mark.parametrize("harm", ["empty", "missing", "not a database"])
async def test_a_lost_database_is_refused_and_the_cure_works(tmp_path, file, harm, beside_a_hub):
    snapshot, config = await live_until_a_snapshot(tmp_path), tmp_path / "house.toml"
    await beside_a_hub("backup", tmp_path / "b.zip", "--config", config)
    if harm == "missing":
        file.unlink()
    else:
        file.write_bytes(b"" if harm == "empty" else bytes(file.stat().st_size))

    for _ in range(2):
        with pytest.raises(StoreError, match=harm) as refusal:
            async with hub_in(tmp_path):
                pass
    for said in (str(refusal.value), doctors_word(file).detail):
        assert f"--replace {snapshot}`" in said
        assert f"--replace {tmp_path / 'b.zip'}`" in said
    assert (await beside_a_hub("backup", tmp_path / "c.zip", "--config", config)).failure

    assert not (await beside_a_hub("restore", "--replace", snapshot, "--config", config)).failure
    async with hub_in(tmp_path) as hub:
        await assert_all_is_there(hub)


async def test_a_file_that_is_emptied_under_a_hub_shows_and_spares_the_snapshot(tmp_path, file):
    snapshot = await live_until_a_snapshot(tmp_path)
    kept = snapshot.read_bytes()
    async with hub_in(tmp_path) as hub:
        await asyncio.sleep(5)
        file.write_bytes(b"")
        await asyncio.sleep(70)
        assert "is empty" in status_of(hub, "Database").detail
    assert snapshot.read_bytes() == kept
    with pytest.raises(StoreError, match=snapshot.name):
        async with hub_in(tmp_path):
            pass


async def test_every_backup_of_a_database_with_a_bad_page_restores(tmp_path, file, beside_a_hub):
    await live_until_a_snapshot(tmp_path)
    whole, config = file.read_bytes(), tmp_path / "house.toml"

    def back_up_and_restore(command):
        reported = 0
        for page in range(1, len(whole) // PAGE_BYTES + 1):
            file.write_bytes(whole)
            zero(file, page)
            is_damaged, to = bool(fault_in(file)), tmp_path / str(page)
            failure = command("backup", to / "b.zip", "--config", config).failure
            assert bool(failure) == is_damaged
            reported += is_damaged and "can be restored" in failure
            ran = command("restore", to / "b.zip", "--config", to / "house.toml")
            assert not ran.failure
            with reading(to / "data/roomtone.db") as restored:
                assert restored.execute("SELECT count(*) FROM appointments").fetchone() == (3,)
            assert not fault_in(to / "data/roomtone.db")
        return reported

    assert await asyncio.to_thread(back_up_and_restore, *beside_a_hub.args) > 30


async def test_only_the_last_few_daily_snapshots_are_kept(tmp_path):
    async with Database.open(tmp_path / "hub.db"):
        with reading(tmp_path / "hub.db") as sqlite:
            for day in (7, 8, 9, 10, 11):
                take_daily_snapshot(sqlite, tmp_path, day)
    kept = [*(tmp_path / "snapshots").iterdir()]
    assert {one.name for one in kept} == {f"daily-{11 - n}.db" for n in range(DAILY_KEPT)}
    assert {one.stat().st_mode & 0o777 for one in kept} == {0o600}


async def test_what_is_forgotten_leaves_the_snapshots_and_a_new_one_is_taken(tmp_path):
    async with home_in(tmp_path) as home:
        await home.say("remember that the spare key is in the aspidistra")
        await asyncio.sleep(90)
        assert any(name.startswith("daily") for name in await home.files_with("aspidistra"))
        await home.memory.forget([one.id for one in await home.memory.facts(None)], None)
        assert not await home.files_with("aspidistra")
        await asyncio.sleep(90)
        assert newest_snapshot(tmp_path / "data")
        assert not await home.files_with("aspidistra")


@pytest.mark.parametrize(
    "wish", ["turn on the worktop for 3 seconds", "switch the bedroom lights on for an hour"]
)
async def test_a_step_whose_ending_cannot_be_saved_is_not_taken(tmp_path, wish):
    async with Home(tmp_path).running() as home:
        await home.database.execute("PRAGMA query_only = ON")
        reply = await home.reply(wish)
        assert reply.failed
        assert reply.text.startswith("Sorry")
        assert not home.lit()
        await home.database.execute("PRAGMA query_only = OFF")
        assert not (await home.reply(wish)).failed
        assert home.lit()


@pytest.mark.needs("ip", "mount")
def test_a_hub_on_a_really_full_disk(tmp_path, in_an_empty_network):
    """`full_disk.py` has the story. It needs a disk of its own."""
    script = 'mount -t tmpfs -o size=8m disk "$1" && ip link set lo up && exec "$2" -m $3 "$1"'
    arguments = ["sh", tmp_path, sys.executable, "tests.roomtone.upkeep.full_disk"]
    command = [*in_an_empty_network, "--mount", "sh", "-c", script, *arguments]
    ran = subprocess.run(command, capture_output=True, text=True, timeout=180)
    assert ran.stdout.endswith("All held.\n"), ran.stderr[-3000:]
