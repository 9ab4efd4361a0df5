import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from roomtone_hub.store import database as store
from roomtone_hub.store.database import Database, StoreError, latest_version
from roomtone_hub.store.snapshots import KEPT_FOR_S, drop_lapsed_snapshots
from tests.kit.lived_in import RELEASED, assert_all_is_there, habits_of, hub_in
from tests.kit.quiet_hub import write_config


def read(database, sql):
    with closing(sqlite3.connect(database)) as connection:
        return [row[0] for row in connection.execute(sql)]


@pytest.mark.parametrize("released", sorted(RELEASED.glob("*.db")), ids=lambda path: path.stem)
async def test_a_released_database_opens_whole(released, tmp_path):
    write_config(tmp_path)
    (tmp_path / "data").mkdir()
    database = shutil.copy(released, tmp_path / "data/roomtone.db")
    habits = habits_of(*read(database, "PRAGMA user_version"))
    async with hub_in(tmp_path) as hub:
        await assert_all_is_there(hub, habits)
    assert read(database, "PRAGMA user_version") == [latest_version()]
    assert {said for said, _, _ in habits} <= set(read(database, "SELECT text FROM turns"))


async def test_a_migration_that_fails_changes_nothing_and_leaves_a_snapshot(tmp_path, monkeypatch):
    scripts, database = tmp_path / "scripts", tmp_path / "house.db"
    scripts.mkdir()
    monkeypatch.setattr(store, "MIGRATIONS", scripts)
    (scripts / "1.sql").write_text("CREATE TABLE cats (name); INSERT INTO cats VALUES ('Tom')")
    async with Database.open(database):
        assert not (tmp_path / "snapshots").exists()

    (scripts / "2.sql").write_text("DELETE FROM cats; DELETE FROM dogs")
    with pytest.raises(StoreError):
        async with Database.open(database):
            pass
    snapshot = tmp_path / "snapshots/version-1.db"
    for file in (database, snapshot):
        assert read(file, "SELECT name FROM cats") == ["Tom"]
    assert snapshot.stat().st_mode & 0o777 == 0o600

    drop_lapsed_snapshots(tmp_path, time.time() + KEPT_FOR_S - 60)
    assert snapshot.exists()
    drop_lapsed_snapshots(tmp_path, time.time() + KEPT_FOR_S + 60)
    assert not snapshot.exists()
