"""Named lists, and the notes, on disk and in memory."""

import asyncio
import json
from collections.abc import Mapping

from hub.store.database import Database

Items = tuple[str, ...]


class ListStore:
    """`lists` is replaced, never changed in place, so any thread may read it."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.lists: Mapping[str, Items] = {}
        self.lock = asyncio.Lock()  # held from reading a list to writing it

    async def load(self) -> None:
        rows = await self._database.execute("SELECT name, items FROM lists ORDER BY name")
        self.lists = {name: tuple(json.loads(items)) for name, items in rows}

    async def write(self, name: str, items: Items | None) -> None:
        """With None, the list is deleted."""
        if items is None:
            await self._database.execute("DELETE FROM lists WHERE name = ?", [name])
            self.lists = {other: kept for other, kept in self.lists.items() if other != name}
        else:
            await self._database.execute(
                "REPLACE INTO lists VALUES (?, ?)", [name, json.dumps(items)]
            )
            self.lists = {**self.lists, name: items}
