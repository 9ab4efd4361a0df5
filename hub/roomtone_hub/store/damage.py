"""Finding damage in a database, and saving every row that can still be read."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from roomtone_hub.store.snapshots import newest_snapshot, reading

PROBED_ROWS = 20_000  # how far to look into a table whose end cannot be read
# Yesterday's rows would take an invitation twice, or ring a timer that is over.
NEVER_FROM_A_SNAPSHOT = {"invitations", "timers", "clock"}

Row = Sequence[Any]


def is_damage(error: sqlite3.Error) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # the rest says which kind
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def version_of(sqlite: sqlite3.Connection) -> int:
    return int(sqlite.execute("PRAGMA user_version").fetchone()[0])


def fault_in(file: Path) -> str | None:
    """What is wrong with a database, such as "is empty". It reads every page."""
    if not file.exists():
        return "is missing"
    if not file.stat().st_size:  # asked first, as opening it would delete its log
        return "is empty"
    try:
        with reading(file) as sqlite:
            (verdict,) = sqlite.execute("PRAGMA quick_check(1)").fetchone()
    except sqlite3.Error as error:
        if not is_damage(error):
            raise
        verdict = str(error)
    return None if verdict == "ok" else f"is damaged ({verdict.splitlines()[-1]})"


def salvage(damaged: sqlite3.Connection, to: Path, data_dir: Path | None = None) -> str:
    """Build a sound database, and say what it lacks. Raises if the list of tables is lost.

    A table of which nothing can be read is taken from the data folder's newest snapshot.
    """
    schema = damaged.execute("SELECT type, name, sql FROM sqlite_schema ORDER BY rowid").fetchall()
    kinds = dict(map(tuple, damaged.execute("SELECT name, type FROM pragma_table_list")))
    schema = [one for one in schema if one[2] and not one[1].startswith("sqlite_")]
    schema = [one for one in schema if kinds.get(one[1]) != "shadow"]
    version, losses = version_of(damaged), []
    snapshot = newest_snapshot(data_dir) if data_dir else None
    to.touch(mode=0o600)
    with closing(sqlite3.connect(to)) as sound, sound:
        sound.execute(f"PRAGMA page_size = {damaged.execute('PRAGMA page_size').fetchone()[0]}")
        sound.execute(f"PRAGMA user_version = {version}")
        for kind, name, sql in schema:
            if kind == "table":
                sound.execute(sql)
                if kinds[name] == "table" and not _copy(damaged, sound, name):
                    losses.append(_make_up_for(name, sound, snapshot, version))
        for kind, name, sql in schema:  # triggers last, or they would fire
            if kind != "table":
                sound.execute(sql)
            elif kinds[name] == "virtual":
                sound.execute(f"INSERT INTO {name} ({name}) VALUES ('rebuild')")
        with suppress(sqlite3.DatabaseError):  # so that no id is used twice
            for name, last in damaged.execute("SELECT * FROM sqlite_sequence").fetchall():
                sound.execute("DELETE FROM sqlite_sequence WHERE name = ?", [name])
                sound.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", [name, last])
    return " ".join(losses) or "Nothing was lost."


def _make_up_for(table: str, sound: sqlite3.Connection, snapshot: Path | None, version: int) -> str:
    if sound.execute(f"SELECT 1 FROM {table}").fetchone():
        return f"Some {table} were lost."
    if snapshot and table not in NEVER_FROM_A_SNAPSHOT:
        with suppress(sqlite3.Error), reading(snapshot) as earlier:
            if version_of(earlier) == version and _copy(earlier, sound, table):
                return f"The {table} are as they were in the last daily snapshot."
    return f"All {table} were lost."


def _copy(source: sqlite3.Connection, to: sqlite3.Connection, table: str) -> bool:
    """Return whether that was all of it."""
    columns = [one[0] for one in to.execute(f"SELECT * FROM {table}").description]
    (has_no_rowid,) = to.execute("SELECT wr FROM pragma_table_list(?)", [table]).fetchone()
    columns = [*(() if has_no_rowid else ["rowid"]), *map(_quoted, columns)]
    listed, marks = ", ".join(columns), ", ".join("?" * len(columns))
    select = f"SELECT {listed} FROM {table}"
    errors: list[sqlite3.Error] = []

    def rows(query: str, *values: object) -> Iterator[Row]:
        try:
            yield from map(tuple, source.execute(query, values))
        except sqlite3.DatabaseError as error:
            errors.append(error)

    def keep(found: Iterator[Row]) -> Row | None:
        last = None
        for last in found:
            to.execute(f"INSERT OR IGNORE INTO {table} ({listed}) VALUES ({marks})", last)
        return last

    keys = to.execute("SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", [table])
    order = [_quoted(name) for (name,) in keys] if has_no_rowid else ["rowid"]
    before = keep(rows(f"{select} ORDER BY {', '.join(order)}"))
    if not errors:
        return True
    after = keep(rows(f"{select} ORDER BY {' DESC, '.join(order)} DESC"))
    if not has_no_rowid:  # the rows between two bad pages, one by one
        first, last = (row[0] if row else None for row in (before, after))
        first = first or max(0, (last or 0) - PROBED_ROWS)
        for rowid in range(first, last or first + PROBED_ROWS):
            keep(rows(f"{select} WHERE rowid = ?", rowid))
            errors.clear()
    return False


def _quoted(name: str) -> str:
    return f'"{name}"'
