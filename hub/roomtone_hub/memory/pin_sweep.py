"""Taking the PIN out of what was stored before it was set, or before the hub looked for it.

It is done once for each PIN: at a start, or as soon as it is set while the hub runs.
"""

import asyncio
import json
import logging
import sqlite3
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from functools import partial
from pathlib import Path

from roomtone_hub.actions.pin import PinFile
from roomtone_hub.actions.pin_filter import PinFilter
from roomtone_hub.language.language import Language
from roomtone_hub.memory.erasing import scrub
from roomtone_hub.store.database import Database, StoreError
from roomtone_hub.store.private_files import write_private
from roomtone_hub.store.snapshots import drop_snapshots
from roomtone_hub.support.errors import StartupError

log = logging.getLogger(__name__)

SWEPT_FILE = "pin-swept"
LOOK_EVERY_S = 2  # `roomtone pin` is another process
READ_OUT = {
    "memories": ["text"],
    "earlier_memories": ["text"],
    "appointments": ["words", "steps", "music"],
    "routines": ["command"],
    "timers": ["name"],
    "lists": ["items"],
    "own_items": ["items"],
    "agreed_items": ["item"],
}
HISTORY = {
    "turns": ["text", "reason", "reply", "steps"],
    "actions": ["arguments", "reply"],
    "sessions": ["state"],
    "training_examples": ["messages"],
}
JSON_COLUMNS = {"steps", "items", "arguments", "state", "messages"}
NOT_WORDS = {"at", "last_at", "summary_since", "asker", "ids", "targets", "approval"}  # JSON keys

Hide = Callable[[str], str]


async def for_each_pin(data_dir: Path, language: Language) -> AsyncIterator[Hide]:
    """Yield at once, and whenever the PIN has changed. Call what it yields on a thread."""
    file = PinFile(data_dir)
    while True:
        stored = await asyncio.to_thread(file.read)
        yield _hider(file, language)
        while await asyncio.to_thread(file.read) == stored:  # noqa: ASYNC110
            await asyncio.sleep(LOOK_EVERY_S)


def _hider(file: PinFile, language: Language) -> Hide:
    return partial(PinFilter(language, file).hide, is_a_guess=False)


async def keep_sweeping(
    database: Database, language: Language, *reloads: Callable[[], Awaitable[None]]
) -> None:
    """Each of `reloads` reads again what one part keeps in memory."""
    async for _ in for_each_pin(database.folder, language):
        await sweep_out_pin(database, language, *reloads)


async def sweep_out_pin(
    database: Database, language: Language, *reloads: Callable[[], Awaitable[None]]
) -> None:
    file, swept = PinFile(database.folder), database.folder / SWEPT_FILE
    hide = _hider(file, language)

    def mark() -> bytes:
        stored = file.read()
        return stored.salt + stored.tag if stored else b""

    def sweep(sqlite: sqlite3.Connection) -> int:
        count = _sweep(sqlite, READ_OUT, hide)
        # With no tag, every number in the history would take the slow hash.
        return count + (_sweep(sqlite, HISTORY, hide) if (now := file.read()) and now.tag else 0)

    if await asyncio.to_thread(lambda: mark() in (b"", swept.exists() and swept.read_bytes())):
        return
    try:
        # Until it is read again, a copy in memory may be written back.
        while count := await database.transaction(sweep):
            for reload in reloads:
                await reload()
            log.warning("The PIN was in %d stored texts, and has been taken out.", count)
            async with database.copying:  # a snapshot may be under way
                await asyncio.to_thread(drop_snapshots, database.folder)
            await database.transaction(scrub)
        await asyncio.to_thread(lambda: write_private(swept, mark()))
    except (StoreError, StartupError) as error:
        log.error("The PIN may still be in what was said earlier. %s", error)


def _sweep(sqlite: sqlite3.Connection, tables: Mapping[str, list[str]], hide: Hide) -> int:
    count = 0
    for table, column in ((table, one) for table, columns in tables.items() for one in columns):
        query = f"SELECT rowid, {column} FROM {table} WHERE {column} != ''"
        for row, written in sqlite.execute(query).fetchall():
            value = json.loads(written) if column in JSON_COLUMNS else written
            if (hidden := _hidden(value, hide)) != value:
                written = json.dumps(hidden) if column in JSON_COLUMNS else hidden
                sqlite.execute(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", [written, row])
                count += 1
    if count:  # FTS5 keeps a changed row's old words until they are merged away
        sqlite.execute("INSERT INTO memory_words (memory_words) VALUES ('rebuild')")
    return count


def _hidden(value: object, hide: Hide) -> object:
    if isinstance(value, list):
        return [_hidden(one, hide) for one in value]
    if isinstance(value, dict):
        return {key: one if key in NOT_WORDS else _hidden(one, hide) for key, one in value.items()}
    return hide(value) if isinstance(value, str) else value
