"""Named lists, and the notes, on disk and in memory."""

import asyncio
import json
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from roomtone_hub.skills.lists.merge import Agreed, Entry, Merged, merge
from roomtone_hub.store.database import Database
from roomtone_hub.support.words import name_key

Items = tuple[str, ...]

_AGREE = "INSERT INTO agreed_items VALUES (?, ?, ?, ?, ?)"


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
        self.out_of_step: frozenset[str] = frozenset()  # those whose twin cannot be reached
        self.lock = asyncio.Lock()  # held from reading a list to writing it
        self.listeners: list[Callable[[], None]] = []  # told of each `write`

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
            sqlite.execute(
                "UPDATE agreed_items SET was_removed = 1"
                " WHERE list = ? AND item NOT IN (SELECT value FROM json_each(?))",
                [name, json.dumps(items or [])],
            )

        await self._database.transaction(write)
        lists = {**self.lists, name: items}
        self.lists = {other: kept for other, kept in lists.items() if kept is not None}
        self.own = {other: kept for other, kept in {**self.own, key: own}.items() if kept}
        for listener in self.listeners:
            listener()

    async def merge(self, name: str, twin: str, entries: Sequence[Entry]) -> Merged:
        """Take in what the list's twin has. The list and what is agreed change together."""
        async with self.lock:
            rows = await self._database.execute(
                "SELECT item, uid, was_removed FROM agreed_items WHERE list = ? AND twin = ?",
                [name, twin],
            )
            items, agreed = self.lists.get(name, ()), [Agreed(*row) for row in rows]
            merged = await asyncio.to_thread(merge, items, agreed, entries)

            def write(sqlite: sqlite3.Connection) -> None:
                if merged.items != items:
                    values = [name, json.dumps(merged.items)]
                    sqlite.execute("INSERT OR REPLACE INTO lists VALUES (?, ?)", values)
                sqlite.execute("DELETE FROM agreed_items WHERE list = ?", [name])
                sqlite.executemany(_AGREE, [(name, twin, *one) for one in merged.agreed])

            if (merged.items, merged.agreed) != (items, agreed):
                await self._database.transaction(write)
            if merged.items != items:
                self.lists = {**self.lists, name: merged.items}
            return merged

    async def note_sent(self, name: str, twin: str, item: str) -> None:
        async with self.lock:
            was_removed = item not in self.lists.get(name, ())
            await self._database.execute(_AGREE, [name, twin, item, "", was_removed])

    async def note_ticked_off(self, name: str, twin: str, uid: str) -> None:
        await self._database.execute(
            "DELETE FROM agreed_items WHERE list = ? AND twin = ? AND uid = ?", [name, twin, uid]
        )

    def _key(self, name: str, person: str) -> tuple[str, str]:
        same = (key for key in self.own if key[0] == name and name_key(key[1]) == name_key(person))
        return next(same, (name, person))
