"""What was done, by whom, where and with what result. It listens at the hook after a skill."""

import asyncio
import json
import logging
import sqlite3
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import aclosing, asynccontextmanager
from datetime import datetime, timedelta
from typing import Any, Literal, NoReturn

from pydantic import BaseModel

from roomtone_hub.actions.hooks import Action, Result
from roomtone_hub.actions.registry import Registry
from roomtone_hub.home.asker import Asker
from roomtone_hub.memory.erasing import ACTIONS
from roomtone_hub.memory.facts import Claimed
from roomtone_hub.memory.learner import Said
from roomtone_hub.memory.memory import Memory
from roomtone_hub.store.database import Database, StoreError
from roomtone_hub.store.traces import FORGET_EVERY_S, MIN_KEPT, Trace, stored_moment
from roomtone_hub.support.tasks import Tasks

log = logging.getLogger(__name__)

WRITE_AFTER_S = 1  # by then the turn's own writes, which its reply waits for, are done


class LoggedAction(BaseModel):
    at: datetime
    skill: str
    intent: str
    arguments: dict[str, Any]
    room: str | None
    channel: str
    person: str | None
    outcome: Literal["done", "failed", "refused"]
    refused_by: str | None
    reply: str
    claimed: str | None = None  # a name that was only said


_INSERT = "INSERT INTO actions ({}, given) VALUES (:{}, '[]')".format(
    ", ".join(LoggedAction.model_fields), ", :".join(LoggedAction.model_fields)
)
_OF_A_TURN = "at >= ? AND channel = ? AND room IS ? AND person IS ?"
_NOTE_SOURCES = f"""
    INSERT OR IGNORE INTO provenance SELECT value, 'actions', actions.id, TRUE
    FROM actions, json_each(?) WHERE {_OF_A_TURN}
"""
_BLANK = f"UPDATE actions SET {ACTIONS.blank_reply} WHERE {_OF_A_TURN}"


class ActionLog:
    def __init__(
        self,
        database: Database,
        skills: Registry,
        memory: Memory,
        keep_days: int,
        now: Callable[[], datetime],
    ) -> None:
        self._database, self._skills, self._people = database, skills, memory.people
        self._keep, self._now = timedelta(days=keep_days), now
        self._unwritten: list[LoggedAction] = []
        self._unnoted: list[tuple[str, Sequence[str | None]]] = []  # SQL, and its values
        self._tasks = Tasks()
        memory.on_forget.append(lambda _: self._flush())  # memory blanks what is in the table
        memory.after_turn.append(self._note_sources)
        skills.hooks.recorders.append(self._record)

    @asynccontextmanager
    async def running(self) -> AsyncIterator["ActionLog"]:
        async with aclosing(self._tasks):
            self._tasks.start(self._keep_forgetting())
            try:
                yield self
            finally:
                await self._flush()

    async def recent(self, limit: int, room: str | None = None) -> list[LoggedAction]:
        """Return the newest first."""
        await self._flush()
        query = "SELECT * FROM actions WHERE ?1 IS NULL OR room = ?1 ORDER BY id DESC LIMIT ?2"
        rows = await self._database.execute(query, [room, limit])
        return [self._entry(row) for row in rows]

    def _note_sources(self, asker: Asker, trace: Trace, said: Said) -> None:
        """What an LLM chose to do drew on whatever its turn did."""
        sources = [*said.origin.drew_on, *(said.origin.given or ())]
        if sources and any("arguments" in step for step in trace.steps):
            whose = asker.channel, asker.room or None, said.origin.person
            turn = stored_moment(trace.started_at), *whose
            if said.is_forgotten:  # while the turn was under way
                self._unnoted.append((_BLANK, turn))
            else:
                self._unnoted.append((_NOTE_SOURCES, (json.dumps(sources), *turn)))
            self._tasks.start(self._flush())

    def _record(self, action: Action, result: Result) -> None:
        has_words = self._keep and not self._skills[action.skill].is_private
        speaker = self._people.speaker(action.asker)
        entry = LoggedAction(
            at=self._now(),
            skill=action.skill,
            intent=action.intent,
            arguments=dict(action.arguments) if has_words else {},
            room=action.asker.room or None,
            channel=action.asker.channel,
            person=self._people.person_of(action.asker),
            claimed=speaker.name if isinstance(speaker, Claimed) else None,
            outcome="refused" if result.refused_by else "failed" if result.failed else "done",
            refused_by=result.refused_by,
            reply=result.text.partition("\n\n")[0] if has_words else "",
        )
        if not self._unwritten:
            self._tasks.start(self._flush(WRITE_AFTER_S))
        self._unwritten.append(entry)

    async def _flush(self, after_s: float = 0) -> None:
        await asyncio.sleep(after_s)
        entries, self._unwritten = self._unwritten, []
        notes, self._unnoted = self._unnoted, []

        def write(sqlite: sqlite3.Connection) -> None:
            sqlite.executemany(_INSERT, map(_row, entries))
            for sql, values in notes:
                sqlite.execute(sql, values)

        if entries or notes:
            await self._write(write)

    async def _keep_forgetting(self) -> NoReturn:
        def forget(sqlite: sqlite3.Connection) -> None:
            sqlite.execute("DELETE FROM actions WHERE at < ?", [oldest])
            if not self._keep:  # the setting may be new
                sqlite.execute(
                    f"UPDATE actions SET {ACTIONS.blank_reply}"
                    " WHERE reply != '' OR arguments != '{}'"
                )

        while True:
            kept_for = max(self._keep, MIN_KEPT) + self._database.clock.doubt()
            oldest = stored_moment(self._now() - kept_for)
            await self._write(forget)
            await asyncio.sleep(FORGET_EVERY_S)

    async def _write(self, work: Callable[[sqlite3.Connection], object]) -> None:
        try:
            await self._database.transaction(work)
        except StoreError as error:  # a full disk must not silence the house
            log.error("%s", error)

    def _entry(self, row: sqlite3.Row) -> LoggedAction:
        at = datetime.fromisoformat(row["at"]).astimezone(self._now().tzinfo)
        return LoggedAction.model_validate(
            dict(row) | {"at": at, "arguments": json.loads(row["arguments"])}
        )


def _row(entry: LoggedAction) -> dict[str, object]:
    return vars(entry) | {"at": stored_moment(entry.at), "arguments": json.dumps(entry.arguments)}
