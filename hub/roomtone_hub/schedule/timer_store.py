"""Timers on disk."""

import sqlite3
from collections.abc import Sequence
from dataclasses import astuple, dataclass

from roomtone_hub.store.database import Database


@dataclass(frozen=True)
class Timer:
    id: str
    room: str
    name: str | None
    set_seconds: int  # as first set: it stays "the ten minute timer" when time is added
    total_seconds: int
    seconds_left: float  # at `counting_since`
    counting_since: float | None  # Unix time, which knows no daylight saving; None while paused
    person: str | None = None  # whom to tell, if it has no room

    def left_at(self, moment: float) -> float:
        """Seconds to go, or less than zero once it has ended."""
        if self.counting_since is None:
            return self.seconds_left
        return self.seconds_left - (moment - self.counting_since)


async def load_timers(database: Database) -> list[Timer]:
    return [Timer(**row) for row in await database.execute("SELECT * FROM timers ORDER BY rowid")]


async def write_timers(
    database: Database,
    saved: Sequence[Timer] = (),
    removed: Sequence[Timer] = (),
    insist: bool = False,
) -> None:
    def write(sqlite: sqlite3.Connection) -> None:
        sqlite.executemany(
            "REPLACE INTO timers VALUES (?, ?, ?, ?, ?, ?, ?, ?)", map(astuple, saved)
        )
        sqlite.executemany("DELETE FROM timers WHERE id = ?", [(timer.id,) for timer in removed])

    await database.transaction(write, insist=insist)
