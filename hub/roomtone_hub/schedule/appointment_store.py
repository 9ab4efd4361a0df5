"""Alarms, reminders and delayed commands on disk."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass, replace
from typing import Literal

from roomtone_hub.language.time_said import Repeat
from roomtone_hub.store.database import Database
from roomtone_hub.support.words import name_key

Kind = Literal["alarm", "reminder", "delay"]


@dataclass(frozen=True)
class Appointment:
    id: str
    kind: Kind
    room: str
    words: str | None  # an alarm's name, a reminder's text, or what a command does
    steps: str | None  # a command's, as JSON
    due: float  # Unix time
    on_clock: str | None  # the local time that it was first set for; None for "in ten minutes"
    repeat: Repeat | None
    set_at: float
    state: Literal["waiting", "snoozed", "begun"] = "waiting"
    person: str | None = None  # whose reminder it is; the rest are the household's
    language: str | None = None  # that its words were given in; with none, it is its room's
    music: str | None = None  # what an alarm wakes with, in place of the bell

    def is_of(self, person: str | None) -> bool:
        return name_key(self.person or "") == name_key(person or "")


async def load_appointments(database: Database) -> list[Appointment]:
    rows = await database.execute("SELECT * FROM appointments ORDER BY set_at, rowid")
    return [replace(Appointment(**row), repeat=_repeat(row["repeat"])) for row in map(dict, rows)]


async def write_appointments(
    database: Database,
    saved: Sequence[Appointment],
    removed: Sequence[Appointment],
    insist: bool = False,
) -> None:
    rows = [
        asdict(one) | {"repeat": one.repeat and json.dumps(astuple(one.repeat))} for one in saved
    ]

    def write(sqlite: sqlite3.Connection) -> None:
        sqlite.executemany("DELETE FROM appointments WHERE id = ?", [(one.id,) for one in removed])
        sqlite.executemany(
            "REPLACE INTO appointments VALUES (:id, :kind, :room, :words, :steps, :due, :on_clock,"
            " :repeat, :set_at, :state, :person, :language, :music)",
            rows,
        )

    await database.transaction(write, insist=insist)


def _repeat(written: str | None) -> Repeat | None:
    if not written:
        return None
    unit, every, weekdays, day, nth, *skipped = json.loads(written)
    return Repeat(unit, every, tuple(weekdays), day, nth, tuple(*skipped))
