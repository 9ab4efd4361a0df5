"""Thresholds on disk."""

import sqlite3
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Literal

from roomtone_hub.store.database import Database

State = Literal["armed", "due", "told"]  # due: it was crossed, and nobody has heard yet


@dataclass(frozen=True)
class Threshold:
    id: str
    asked_in: str
    room: str
    quantity: str
    above: bool
    value: float  # metric
    state: State

    def passed_by(self, value: float) -> float:
        """How far a value is beyond it, or less than zero if the value is within it."""
        return value - self.value if self.above else self.value - value


async def load_thresholds(database: Database) -> list[Threshold]:
    rows = await database.execute("SELECT * FROM thresholds ORDER BY rowid")
    return [Threshold(**row) for row in rows]


async def write_thresholds(
    database: Database, added: Sequence[Threshold], removed: Sequence[Threshold]
) -> None:
    def write(sqlite: sqlite3.Connection) -> None:
        sqlite.executemany("DELETE FROM thresholds WHERE id = ?", [(one.id,) for one in removed])
        sqlite.executemany(
            "REPLACE INTO thresholds VALUES (?, ?, ?, ?, ?, ?, ?)", map(astuple, added)
        )

    await database.transaction(write)


async def write_state(database: Database, threshold: Threshold, state: State) -> None:
    await database.execute("UPDATE thresholds SET state = ? WHERE id = ?", (state, threshold.id))
