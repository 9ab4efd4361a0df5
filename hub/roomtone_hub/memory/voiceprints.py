"""Whose voices the house knows. Only embeddings are stored, and none counts until it is approved.

The model is not loaded, or even downloaded, until someone enrols.
"""

import asyncio
import logging
import secrets
import sqlite3
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from dataclasses import astuple, dataclass, field, replace
from datetime import datetime

import numpy as np

from roomtone_hub.home.talkers import Speech, TalkerModel
from roomtone_hub.memory.erasing import scrub
from roomtone_hub.store.database import Database
from roomtone_hub.store.snapshots import drop_snapshots
from roomtone_hub.support.health import Health, Status
from roomtone_hub.support.tasks import Tasks
from roomtone_hub.support.words import name_key
from roomtone_models.errors import ModelError

log = logging.getLogger(__name__)

ENROL_WITHIN_S = 120
MOST_WAITING = 10  # anyone in a room can add one


class NotLearnt(Exception):
    """Its message is a key of the skill's replies."""


@dataclass(frozen=True)
class Voiceprint:
    id: str
    person: str
    room: str  # each colours a voice, so a person may have one for each; none for the page's
    model: str
    added_at: float  # Unix time
    is_approved: bool
    embedding: bytes = field(repr=False)

    def is_of(self, person: str) -> bool:
        return name_key(self.person) == name_key(person)


class Voiceprints:
    def __init__(self, database: Database, now: Callable[[], datetime]) -> None:
        self._database, self._now, self._tasks = database, now, Tasks()
        self.all: tuple[Voiceprint, ...] = ()
        self._load_model: Callable[[], TalkerModel] | None = None
        self._model: TalkerModel | None = None
        self._problem, self._health = "", Health()
        self._enrolling: dict[str, list[Speech]] = {}  # by room
        self._writing, self._loading = asyncio.Lock(), asyncio.Lock()

    @asynccontextmanager
    async def running(
        self, load_model: Callable[[], TalkerModel] | None, health: Health
    ) -> AsyncIterator[None]:
        self._load_model, self._health = load_model, health
        await self._read()
        async with aclosing(self._tasks):
            if self.is_on:
                self._tasks.start(self._loaded())
            yield

    @property
    def is_on(self) -> bool:
        return any(one.is_approved for one in self.all)

    def is_outdated(self, one: Voiceprint) -> bool:
        return self._model is not None and one.model != self._model.name

    async def identify(self, speech: Speech, expected: str | None = None) -> str | None:
        if not self._model:
            return None
        usable = (one for one in self.all if one.is_approved and not self.is_outdated(one))
        known = [(one.person, one.embedding) for one in usable]
        expected = next((one.person for one in self.of(expected or "") if one.is_approved), None)
        return await asyncio.to_thread(self._model.identify, speech, known, expected)

    # Enrolling by voice. The sound is held in memory, and only until it is learnt or given up.

    def begin(self, room: str) -> None:
        self._enrolling[room] = heard = list[Speech]()
        self._tasks.start(self._loaded())
        self._tasks.start(self._give_up(room, heard))

    def is_enrolling(self, room: str) -> bool:
        return room in self._enrolling

    def hear(self, room: str, speech: Speech) -> None:
        self._enrolling.get(room, []).append(speech)

    async def finish(self, room: str, person: str) -> None:
        """Raises `NotLearnt` or `StoreError`."""
        heard = self._enrolling.pop(room, [])
        speech = np.concatenate([np.zeros(0, np.int16), *heard])
        heard.clear()
        await self.learn(person, speech, room)

    async def _give_up(self, room: str, heard: list[Speech]) -> None:
        await asyncio.sleep(ENROL_WITHIN_S)
        if self._enrolling.get(room) is heard:
            del self._enrolling[room]

    # What is stored. Each of these raises `StoreError`.

    async def learn(self, person: str, speech: Speech, room: str = "") -> Voiceprint:
        """It then waits for approval. Raises `NotLearnt`."""
        if not (model := await self._loaded()):
            raise NotLearnt("no_model")
        if not (embedding := await asyncio.to_thread(model.voiceprint, speech)):
            raise NotLearnt("too_little")
        added_at = self._now().timestamp()
        new = Voiceprint(secrets.token_hex(8), person, room, model.name, added_at, False, embedding)
        async with self._writing:
            if sum(not one.is_approved for one in self.all) >= MOST_WAITING:
                raise NotLearnt("too_many")
            await self._write(new)
        return new

    async def approve(self, id_: str, person: str | None = None) -> bool:
        """It takes the place of the person's earlier one from that room. False if it has gone."""
        async with self._writing:
            if not (found := next((one for one in self.all if one.id == id_), None)):
                return False
            person = person or found.person
            theirs = [one for one in self.all if one.is_approved and one.is_of(person)]
            spelling = theirs[0].person if theirs else person
            await self._write(replace(found, person=spelling, is_approved=True))
        self._tasks.start(self._loaded())
        await self.erase(*(one.id for one in theirs if one.room == found.room and one.id != id_))
        return True

    async def erase(self, *ids: str) -> None:
        """For good: from the file's free pages and from the snapshots too."""
        if ids:
            async with self._database.copying:
                await asyncio.to_thread(drop_snapshots, self._database.folder)
                await self.delete(*ids)
                await self._database.transaction(scrub)

    async def delete(self, *ids: str) -> None:
        """Only the rows. Memory sees to the rest, when it forgets all of a person."""

        def work(sqlite: sqlite3.Connection) -> None:
            sqlite.executemany("DELETE FROM voiceprints WHERE id = ?", [[one] for one in ids])
            sqlite.execute("REPLACE INTO rewrite_due VALUES (TRUE)")

        async with self._writing:
            await self._database.transaction(work)
            await self._read()

    def of(self, person: str) -> list[Voiceprint]:
        return [one for one in self.all if one.is_of(person)]

    async def _write(self, one: Voiceprint) -> None:
        await self._database.execute(
            "REPLACE INTO voiceprints VALUES (?,?,?,?,?,?,?)", astuple(one)
        )
        await self._read()

    async def _read(self) -> None:
        rows = await self._database.execute("SELECT * FROM voiceprints ORDER BY added_at")
        self.all = tuple(Voiceprint(*row) for row in rows)

    def _status(self) -> Status:
        return Status("voices", not self._problem, self._problem or "The model is loaded.")

    async def _loaded(self) -> TalkerModel | None:
        async with self._loading:
            if self._load_model and not self._model:
                try:
                    self._model, self._problem = await asyncio.to_thread(self._load_model), ""
                except ModelError as error:
                    log.warning("No voice will be recognised. %s", error)
                    self._problem = str(error)
                    if self._status not in self._health:
                        self._health.append(self._status)
        return self._model
