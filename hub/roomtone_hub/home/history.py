"""The history of readings, as summaries of spans of time (docs/reference/satellites.md).

Each value goes into a span of every length at once. Thinning is then only deleting, and a long
period is answered from whole days, with shorter spans at its two ends.
"""

import math
import sqlite3
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from typing import NamedTuple

from roomtone_hub.store.database import Database

DAY_S = 86_400
KEPT_FOR_S = {DAY_S: math.inf, 3600: 400 * DAY_S, 300: 14 * DAY_S}  # by length of span
SHORTEST_SPAN_S = min(KEPT_FOR_S)
SPANS_A_PAGE = 8  # an export shares the database with turns, so it reads a little at a time

_ADD = """
    INSERT INTO readings
    SELECT ?, ?, ?, id, ?, ?, ?, ? FROM reading_sources WHERE room = ? AND name = ?
    ON CONFLICT DO UPDATE SET
        lowest = min(lowest, excluded.lowest),
        highest = max(highest, excluded.highest),
        mean = (mean * measured_s + excluded.mean * excluded.measured_s)
            / (measured_s + excluded.measured_s),
        measured_s = measured_s + excluded.measured_s
"""
_WITHIN = """
    FROM readings CROSS JOIN reading_sources ON id = source
    WHERE quantity = ? AND span_s = ? AND start >= ? AND start < ? AND room = coalesce(?, room)
"""
_SUMMARISE = f"""
    SELECT room, min(lowest), max(highest), sum(mean * measured_s) / sum(measured_s),
        sum(measured_s) {_WITHIN} GROUP BY room
"""
_SERIES = f"""
    SELECT room, start / ? * ? AS step, min(lowest), max(highest),
        sum(mean * measured_s) / sum(measured_s), sum(measured_s) {_WITHIN} GROUP BY room, step
"""
_FIRST = f"SELECT min(start) FROM readings WHERE quantity = ? AND span_s = {DAY_S}"
_LIST = f"SELECT start, span_s, room, name, quantity, lowest, highest, mean, measured_s {_WITHIN}"


class Summary(NamedTuple):
    lowest: float
    highest: float
    mean: float  # over time, not over reports
    measured_s: float

    def merged(self, other: "Summary | None") -> "Summary":
        if not other:
            return self
        measured_s = self.measured_s + other.measured_s
        mean = self.mean + (other.mean - self.mean) * other.measured_s / measured_s
        lowest, highest = min(self.lowest, other.lowest), max(self.highest, other.highest)
        return Summary(lowest, highest, mean, measured_s)


class HistoryBucket(NamedTuple):
    start: int  # Unix time
    length_s: int
    room: str
    source: str
    quantity: str


class History:
    """Times are Unix times, and a period is widened to the spans that are left of it."""

    def __init__(self, database: Database, quantities: Iterable[str]) -> None:
        self._database, self._quantities = database, list(quantities)

    async def add(self, batch: Mapping[HistoryBucket, Summary], now: float) -> None:
        """Store spans of the shortest length, and thin the old ones, in one write."""
        now -= self._database.clock.doubt().total_seconds()

        def write(sqlite: sqlite3.Connection) -> None:
            sources = {(span.room, span.source) for span in batch}
            sqlite.executemany("INSERT OR IGNORE INTO reading_sources VALUES (NULL, ?, ?)", sources)
            for length_s in KEPT_FOR_S:
                rows = (
                    (quantity, length_s, _floor(start, length_s), *summary, room, source)
                    for (start, _, room, source, quantity), summary in batch.items()
                )
                sqlite.executemany(_ADD, rows)
                oldest = _kept_since(length_s, now) - DAY_S  # an export may be reading that day
                sqlite.executemany(
                    "DELETE FROM readings WHERE quantity = ? AND span_s = ? AND start < ?",
                    [(each, length_s, oldest) for each in self._quantities],
                )

        await self._database.transaction(write)

    async def rooms(self) -> set[str]:
        return {
            room for (room,) in await self._database.execute("SELECT room FROM reading_sources")
        }

    async def summaries(self, quantity: str, period: range, room: str | None) -> dict[str, Summary]:
        """Return one for each room that has readings in the period."""

        def read(sqlite: sqlite3.Connection) -> dict[str, Summary]:
            by_room: dict[str, Summary] = {}
            for starts in _fewest_spans(period.start, period.stop, list(KEPT_FOR_S)):
                values = (quantity, starts.step, starts.start, starts.stop, room)
                for name, *figures in sqlite.execute(_SUMMARISE, values):
                    by_room[name] = Summary(*figures).merged(by_room.get(name))
            return by_room

        return await self._database.transaction(read)

    async def series(
        self, quantity: str, starts: range, room: str | None
    ) -> dict[str, dict[int, Summary]]:
        """Return each room's summary of each step that has readings. A step is whole spans."""
        length_s = max(each for each in KEPT_FOR_S if starts.step % each == 0)
        values = (starts.step, starts.step, quantity, length_s, starts.start, starts.stop, room)
        by_room: dict[str, dict[int, Summary]] = {}
        for name, start, *figures in await self._database.execute(_SERIES, values):
            by_room.setdefault(name, {})[start] = Summary(*figures)
        return by_room

    async def pages(
        self, period: range, room: str | None, now: float
    ) -> AsyncIterator[list[tuple[HistoryBucket, Summary]]]:
        """Yield the period once, oldest first, in the shortest spans that are left of it."""
        firsts = [(await self._database.execute(_FIRST, [each]))[0][0] for each in self._quantities]
        oldest = min((first for first in firsts if first is not None), default=period.stop)
        start = max(period.start, oldest)
        while start < period.stop:
            length_s = _finest_at(start, now)
            stop = start + length_s
            while stop < min(period.stop, start + SPANS_A_PAGE * length_s):
                if _finest_at(stop, now) != length_s:
                    break
                stop += length_s
            yield await self._page(range(start, stop, length_s), room)
            start = stop

    async def _page(self, starts: range, room: str | None) -> list[tuple[HistoryBucket, Summary]]:
        def read(sqlite: sqlite3.Connection) -> list[tuple[HistoryBucket, Summary]]:
            return sorted(
                (HistoryBucket(*row[:5]), Summary(*row[5:]))
                for quantity in self._quantities
                for row in sqlite.execute(
                    _LIST, (quantity, starts.step, starts.start, starts.stop, room)
                )
            )

        return await self._database.transaction(read)


def whole_spans(since: float, until: float, now: float) -> range:
    """Widen a period until both of its ends fall between spans that are still kept."""
    until = min(until, now + 1)
    if since >= until:
        return range(0)
    return range(_floor(since, _finest_at(since, now)), -_floor(-until, _finest_at(until, now)))


def _fewest_spans(start: int, stop: int, lengths_s: list[int]) -> Iterator[range]:
    if start >= stop:
        return
    length_s, *shorter = lengths_s
    first, last = -_floor(-start, length_s), _floor(stop, length_s)
    if first >= last:
        yield from _fewest_spans(start, stop, shorter)
        return
    yield range(first, last, length_s)
    yield from _fewest_spans(start, first, shorter)
    yield from _fewest_spans(last, stop, shorter)


def _finest_at(moment: float, now: float) -> int:
    return min((n for n in KEPT_FOR_S if moment >= _kept_since(n, now)), default=DAY_S)


def _kept_since(length_s: int, now: float) -> int:
    return _floor(max(0, now - KEPT_FOR_S[length_s]), DAY_S)


def _floor(moment: float, length_s: int) -> int:
    return int(moment // length_s * length_s)
