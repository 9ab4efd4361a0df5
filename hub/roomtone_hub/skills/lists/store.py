"""Named lists, and the notes, on disk and in memory."""

import asyncio
import json
import sqlite3
from collections.abc import Mapping
from typing import NamedTuple

from roomtone_hub.store.database import Database
from roomtone_hub.support.words import name_key

Items = tuple[str, ...]


class Contents(NamedTuple):
    """A list as one person has it."""

    shared: Items | None  # None, if the household has no such list
    own: Items = ()


class ListStore:
    """`lists` and `own` are replaced, never changed in place, so any thread may read them."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.lists: Mapping[str, Items] = {}  # the household's
        self.own: Mapping[tuple[str, str], Items] = {}  # by list and person
        self.lock = asyncio.Lock()  # held from reading a list to writing it

    async def load(self) -> None:
        rows = await self._database.execute("SELECT name, items FROM lists ORDER BY name")
        self.lists = {name: tuple(json.loads(items)) for name, items in rows}
        rows = await self._database.execute("SELECT list, person, items FROM own_items")
        self.own = {(name, person): tuple(json.loads(items)) for name, person, items in rows}

    def contents(self, name: str, person: str | None) -> Contents:
        return Contents(self.lists.get(name), self.own.get(self._key(name, person or ""), ()))

    async def write(
        self, name: str, items: Items | None, own: Items = (), person: str | None = None
    ) -> None:
        """With None, the household's list is deleted. `own` is for the person alone."""
        key = self._key(name, person or "")

        def write(sqlite: sqlite3.Connection) -> None:
            sqlite.execute("DELETE FROM lists WHERE name = ?", [name])
            if items is not None:
                sqlite.execute("INSERT INTO lists VALUES (?, ?)", [name, json.dumps(items)])
            sqlite.execute("DELETE FROM own_items WHERE list = ? AND person = ?", key)
            if own:
                sqlite.execute("INSERT INTO own_items VALUES (?, ?, ?)", [*key, json.dumps(own)])

        await self._database.transaction(write)
        lists = {**self.lists, name: items}
        self.lists = {other: kept for other, kept in lists.items() if kept is not None}
        self.own = {other: kept for other, kept in {**self.own, key: own}.items() if kept}

    def _key(self, name: str, person: str) -> tuple[str, str]:
        same = (key for key in self.own if key[0] == name and name_key(key[1]) == name_key(person))
        return next(same, (name, person))
