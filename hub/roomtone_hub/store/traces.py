"""What happened in each turn, so that anyone can tell why a request went as it did."""

import asyncio
import json
import logging
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import Any, NamedTuple, NoReturn

from roomtone_hub.store.database import Database, StoreError
from roomtone_hub.support.tasks import Tasks

log = logging.getLogger(__name__)

FORGET_EVERY_S = 3600
SEARCHED_AT_ONCE = 10_000  # turns; a search shares the database with timers and lists
LONGEST_TURN = timedelta(minutes=10)
MIN_KEPT = timedelta(days=1)  # of traces without words

_NEVER = datetime(9000, 1, 1, tzinfo=UTC)
_ID_RANGE = "SELECT (SELECT min(id) FROM turns), (SELECT max(id) FROM turns)"
_SEARCH = """
    SELECT * FROM turns WHERE id >= ? AND id < ?
    AND room = coalesce(?, room) AND outcome = coalesce(?, outcome) AND fits(text || ' ' || reply)
    ORDER BY id DESC LIMIT ?
"""


class Origin(NamedTuple):
    """What forgetting needs to know of some words, besides the words."""

    person: str | None = None
    drew_on: Sequence[int] = ()  # facts that the turn stated or told
    given: Sequence[int] | None = ()  # those that its reply was written with; None if not recorded
    claimed: str | None = None  # a name that was only said
    is_off_the_record: bool = False  # their skill says that they must not be kept

    def as_row(self) -> dict[str, object]:
        given = None if self.given is None else json.dumps(self.given)
        whose = {"person": self.person, "claimed": self.claimed}
        return whose | {"drew_on": json.dumps(self.drew_on), "given": given}


HOUSEHOLD = Origin()

MustGo = Callable[[str, Origin], bool]


class TurnOutcome(StrEnum):
    DONE = "done"
    ASKED = "asked"
    NOT_UNDERSTOOD = "not understood"
    FAILED = "failed"
    IGNORED = "ignored"
    INTERRUPTED = "interrupted"

    @classmethod
    def of(cls, failed: bool, asks: bool) -> "TurnOutcome":
        return cls.FAILED if failed else cls.ASKED if asks else cls.DONE


@dataclass
class Trace:
    started_at: datetime
    room: str
    source: str
    text: str = ""
    route: str = "none"
    reason: str = ""
    steps: list[dict[str, Any]] = field(default_factory=list)
    reply: str = ""
    outcome: TurnOutcome = TurnOutcome.INTERRUPTED  # until it gets further
    timings_ms: dict[str, int] = field(default_factory=dict)  # after the end of speech

    def summary(self) -> str:
        """This has none of the words, as logs outlive the setting for keeping them."""
        parts = [self.outcome, *(step["intent"] for step in self.steps)]
        if answered_ms := self.timings_ms.get("speaking"):
            parts.append(f"answered in {answered_ms} ms")
        return ", ".join(parts)

    def without_words(self) -> "Trace":
        steps = [{"intent": step["intent"]} for step in self.steps]
        return replace(self, text="", reason="", reply="", steps=steps)


class Traces:
    def __init__(self, database: Database, keep_days: int, now: Callable[[], datetime]) -> None:
        self._database, self._keep, self._now = database, timedelta(days=keep_days), now
        self._writes = Tasks()
        self._withheld: list[tuple[datetime, MustGo]] = []
        self.listeners: list[Callable[[Trace], None]] = []  # they get only what is kept

    def add_soon(self, trace: Trace, origin: Origin = HOUSEHOLD) -> None:
        """A turn that is being cancelled cannot wait for the disk; `flush` does."""
        self._writes.start(self._add(trace, origin))

    @contextmanager
    def withholding(self, must_go: MustGo) -> Iterator[None]:
        """Keep no words of a turn that begins before this ends, if they pass the test."""
        self._withheld.append(ongoing := (_NEVER, must_go))
        try:
            yield
        finally:
            self._withheld.remove(ongoing)
            now = self._now()
            recent = [one for one in self._withheld if now - one[0] < LONGEST_TURN]
            self._withheld = [*recent, (now, must_go)]

    def is_withheld(self, trace: Trace, origin: Origin) -> bool:
        words = f"{trace.text} {trace.reply}"
        return origin.is_off_the_record or any(
            trace.started_at < since and must_go(words, origin) for since, must_go in self._withheld
        )

    async def flush(self) -> None:
        await self._writes.finish()

    async def _add(self, trace: Trace, origin: Origin) -> None:
        log.info("%s: %s", trace.room or trace.source, trace.summary())
        has_words = self._keep and not self.is_withheld(trace, origin)
        kept = trace if has_words else trace.without_words()
        for listener in self.listeners:
            listener(kept)
        row = vars(kept) | {
            "started_at": stored_moment(kept.started_at),
            "steps": json.dumps(kept.steps),
            "timings_ms": json.dumps(kept.timings_ms),
            **origin.as_row(),
        }
        insert = f"INSERT INTO turns ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        await self._write(insert, *row.values())

    async def recent(self, limit: int, room: str | None = None) -> list[Trace]:
        """Return the newest first."""
        await self.flush()
        where, values = ("WHERE room = ?", [room, limit]) if room else ("", [limit])
        query = f"SELECT * FROM turns {where} ORDER BY id DESC LIMIT ?"
        return [self._trace(dict(row)) for row in await self._database.execute(query, values)]

    async def search(
        self,
        fits: Callable[[str], bool],
        room: str | None,
        outcome: str | None,
        before: int | None,
        limit: int,
    ) -> tuple[dict[int, Trace], int | None]:
        """Return turns by id, newest first, and the `before` to go on with if there are more.

        One call looks at a bounded number of turns, so it may find none and yet not be the last.
        """
        await self.flush()
        [(first, last)] = await self._database.execute(_ID_RANGE)
        if first is None:
            return {}, None
        before = min(before or last + 1, last + 1)
        lowest = before - SEARCHED_AT_ONCE

        def find(sqlite: sqlite3.Connection) -> list[sqlite3.Row]:
            sqlite.create_function("fits", 1, fits)
            return sqlite.execute(_SEARCH, [lowest, before, room, outcome, limit]).fetchall()

        rows = await self._database.transaction(find)
        lowest = rows[-1]["id"] if len(rows) == limit else lowest
        found = {row["id"]: self._trace(dict(row)) for row in rows}
        return found, lowest if lowest > first else None

    async def between(self, start: datetime, end: datetime) -> list[Trace]:
        """Return the oldest first."""
        await self.flush()
        query = "SELECT * FROM turns WHERE started_at BETWEEN ? AND ? ORDER BY started_at, id"
        rows = await self._database.execute(query, [stored_moment(start), stored_moment(end)])
        return [self._trace(dict(row)) for row in rows]

    async def keep_forgetting(self) -> NoReturn:
        while True:
            kept_for = max(self._keep, MIN_KEPT) + self._database.clock.doubt()
            oldest = stored_moment(self._now() - kept_for)
            await self._write("DELETE FROM turns WHERE started_at < ?", oldest)
            if not self._keep:  # the setting may be new
                await self._write("DELETE FROM turns WHERE text != ''")
            await asyncio.sleep(FORGET_EVERY_S)

    async def _write(self, sql: str, *values: object) -> None:
        try:
            await self._database.execute(sql, values)
        except StoreError as error:  # a full disk must not silence the house
            log.error("%s", error)

    def _trace(self, row: dict[str, Any]) -> Trace:
        for column in ("id", *Origin().as_row()):
            del row[column]
        row["started_at"] = datetime.fromisoformat(row["started_at"]).astimezone(self._now().tzinfo)
        row["steps"], row["timings_ms"] = json.loads(row["steps"]), json.loads(row["timings_ms"])
        row["outcome"] = TurnOutcome(row["outcome"])
        return Trace(**row)


def stored_moment(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds")
