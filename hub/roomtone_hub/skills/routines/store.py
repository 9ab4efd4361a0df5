"""Routines that were made by voice, on disk, and how far each routine has got."""

import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

from pydantic import TypeAdapter

from roomtone_hub.config import Routine
from roomtone_hub.home.asker import Asker
from roomtone_hub.skills.routines.triggers import Trigger
from roomtone_hub.store.database import Database

# Armed: the next change counts. Holding: it has come, and must last. Due: it has lasted.
# Told: it must end before it counts again.
Phase = Literal["armed", "holding", "due", "told"]
Progress = Phase | float  # or, for a time of day, the Unix time up to which it is dealt with


@dataclass(frozen=True)
class Automation:
    """A routine that starts by itself. One with nothing to do is an alert."""

    id: str
    trigger: Trigger
    asker: Asker  # whose rights it runs with; its room is the one that is meant, and told
    command: str = ""  # what is left of a routine after a wait has a sentence on each line
    once: bool = False
    written: Routine | None = field(default=None, compare=False)  # if it is the config's

    @property
    def is_alert(self) -> bool:
        return not (self.command or self.written)


@cache
def _triggers() -> TypeAdapter[Trigger]:
    return TypeAdapter(Trigger)


async def load_automations(database: Database) -> list[Automation]:
    return [
        Automation(
            row["id"],
            _triggers().validate_json(row["starts_on"]),
            Asker(row["room"], row["channel"], person=row["person"]),
            row["command"],
            bool(row["once"]),
        )
        for row in await database.execute("SELECT * FROM routines ORDER BY rowid")
    ]


async def load_progress(database: Database) -> dict[str, Progress]:
    rows = await database.execute("SELECT * FROM routine_progress")
    return {row["id"]: row["progress"] for row in rows}


async def write(
    database: Database,
    added: Sequence[Automation],
    removed_ids: Sequence[str],
    progress: Mapping[str, Progress],
) -> None:
    rows = [
        (
            *(one.id, _triggers().dump_json(one.trigger).decode()),
            *(one.asker.room, one.asker.channel, one.asker.person, one.command, one.once),
        )
        for one in added
    ]

    def change(sqlite: sqlite3.Connection) -> None:
        sqlite.executemany("DELETE FROM routines WHERE id = ?", zip(removed_ids))
        sqlite.executemany("DELETE FROM routine_progress WHERE id = ?", zip(removed_ids))
        sqlite.executemany("INSERT INTO routines VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
        sqlite.executemany("REPLACE INTO routine_progress VALUES (?, ?)", progress.items())

    await database.transaction(change)
