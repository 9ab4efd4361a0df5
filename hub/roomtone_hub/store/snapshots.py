"""Copies of the database: daily ones, and those from before a migration or a repair.

They hold words that the hub has promised to drop, so they do not last.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path

SNAPSHOTS = "snapshots"
LAST_BACKUP_FILE = "last-backup"  # it holds a path
DAILY_KEPT = 3
KEPT_FOR_S = 7 * 86_400  # the others
_DAILY, _BEFORE_MIGRATION = "daily-", "version-"


def reading(file: Path) -> closing[sqlite3.Connection]:
    """Unlike a plain connection, it does not make a file that is missing."""
    return closing(sqlite3.connect(f"{file.absolute().as_uri()}?mode=rw", uri=True))


def copy_database(source: sqlite3.Connection, to: Path) -> None:
    """Page by page, damage and all. It is of one moment, even while another process writes."""
    with _whole_or_absent(to) as unfinished, closing(sqlite3.connect(unfinished)) as copy:
        source.backup(copy)


def take_snapshot(database: sqlite3.Connection, data_dir: Path, version: int) -> None:
    copy_database(database, data_dir / SNAPSHOTS / f"{_BEFORE_MIGRATION}{version}.db")


def daily_snapshot(data_dir: Path, day: int) -> Path:
    return data_dir / SNAPSHOTS / f"{_DAILY}{day}.db"


def take_daily_snapshot(database: sqlite3.Connection, data_dir: Path, day: int) -> None:
    """It is built row by row, so it is sound, and holds no scraps of deleted rows.

    They are kept by their number, and not by their age, so no clock can purge them.
    """
    with _whole_or_absent(daily_snapshot(data_dir, day)) as unfinished:
        database.execute("VACUUM INTO ?", [str(unfinished)])
    nearest_first = sorted(_dailies(data_dir), key=lambda file: abs(_number(file) - day))
    for file in nearest_first[DAILY_KEPT:]:
        file.unlink(missing_ok=True)


def newest_snapshot(data_dir: Path) -> Path | None:
    snapshots = _dailies(data_dir) or _numbered(data_dir, _BEFORE_MIGRATION)
    return max(snapshots, key=_number, default=None)


def drop_snapshots(data_dir: Path) -> None:
    for snapshot in data_dir.glob(f"{SNAPSHOTS}/*"):
        snapshot.unlink(missing_ok=True)


def drop_lapsed_snapshots(data_dir: Path, now: float) -> None:
    for snapshot in set(data_dir.glob(f"{SNAPSHOTS}/*")).difference(_dailies(data_dir)):
        if now - snapshot.stat().st_mtime > KEPT_FOR_S:
            snapshot.unlink()


def how_to_restore(data_dir: Path) -> str:
    note = data_dir / LAST_BACKUP_FILE
    ways = []
    if snapshot := newest_snapshot(data_dir):
        ways.append(f"the snapshot of {_date(snapshot)}: `roomtone restore --replace {snapshot}`")
    if note.exists():
        backup = note.read_text("utf-8", "replace")
        ways.append(f"the backup of {_date(note)}: `roomtone restore --replace {backup}`")
    if not ways:
        return "It has no snapshot. If you have a backup, run `roomtone restore --replace` on it."
    how = "If the hub runs with --config, add the same"
    return f"With the hub stopped, you can go back to {', or to '.join(ways)}. {how}."


def _date(file: Path) -> str:
    return f"{datetime.fromtimestamp(file.stat().st_mtime):%F %R}"


def _dailies(data_dir: Path) -> list[Path]:
    return _numbered(data_dir, _DAILY)


def _numbered(data_dir: Path, prefix: str) -> list[Path]:
    files = data_dir.glob(f"{SNAPSHOTS}/{prefix}*.db")
    return [file for file in files if file.stem.removeprefix(prefix).isdecimal()]


def _number(snapshot: Path) -> int:
    return int(snapshot.stem.partition("-")[2])


@contextmanager
def _whole_or_absent(to: Path) -> Iterator[Path]:
    to.parent.mkdir(mode=0o700, exist_ok=True)
    unfinished = to.with_suffix(".unfinished")
    unfinished.unlink(missing_ok=True)
    unfinished.touch(mode=0o600)
    try:
        yield unfinished
        with unfinished.open("rb") as written:
            os.fsync(written.fileno())
        unfinished.replace(to)
    finally:
        unfinished.unlink(missing_ok=True)
