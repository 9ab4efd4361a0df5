"""One stopwatch for each place. They go by the date, so they count on through a restart."""

from collections.abc import Mapping
from typing import NamedTuple

from roomtone_hub.store.database import Database


class Stopwatch(NamedTuple):
    counted_s: float = 0
    since: float | None = None  # Unix time, if it is running

    def shows(self, now: float) -> float:
        return self.counted_s + (0 if self.since is None else max(0, now - self.since))


class Stopwatches:
    """`by_place` is replaced, never changed in place, so any thread may read it."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.by_place: Mapping[str, Stopwatch] = {}

    async def load(self) -> None:
        rows = await self._database.execute("SELECT place, counted_s, since FROM stopwatches")
        self.by_place = {place: Stopwatch(counted_s, since) for place, counted_s, since in rows}

    async def put(self, place: str, watch: Stopwatch | None) -> None:
        """Raises `StoreError`, and then nothing has changed."""
        if watch is None:
            await self._database.execute("DELETE FROM stopwatches WHERE place = ?", (place,))
            self.by_place = {key: one for key, one in self.by_place.items() if key != place}
        else:
            statement = "REPLACE INTO stopwatches VALUES (?, ?, ?)"
            await self._database.execute(statement, (place, *watch))
            self.by_place = {**self.by_place, place: watch}
