"""The SQLite file and its migrations. All work on it happens on one thread of its own."""

import asyncio
import logging
import sqlite3
import tempfile
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TypeVar

from roomtone_hub.store.damage import is_damage, salvage, version_of
from roomtone_hub.store.data_folder import lost_database
from roomtone_hub.store.reserve import make_room, spend_reserve
from roomtone_hub.store.snapshots import (
    SNAPSHOTS,
    copy_database,
    how_to_restore,
    reading,
    take_snapshot,
)
from roomtone_hub.store.wall_clock import WallClock

log = logging.getLogger(__name__)

Result = TypeVar("Result")

MIGRATIONS = Path(__file__).with_name("migrations")
MAX_OWED = 10_000  # writes that wait for room on the disk; the oldest give way
DAMAGE_FILE = "damage.txt"  # what a repair could not save
REPAIR_AGAIN_AFTER_S = 600


class StoreError(Exception):
    """The database could not be read or written; the message gives the cure."""


def latest_version() -> int:
    return len([*MIGRATIONS.glob("*.sql")])


def _is_full(error: sqlite3.Error) -> bool:
    code = getattr(error, "sqlite_errorcode", None)
    return code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE)


class Database:
    """One that turns out to be damaged is rebuilt from what is sound, and the work goes on."""

    _connection: sqlite3.Connection

    def __init__(self, path: Path, now: Callable[[], datetime] | None) -> None:
        self.path, self.folder = path, path.parent
        self.clock = WallClock(now)
        self.copying = asyncio.Lock()  # held while a snapshot is taken
        self._thread = ThreadPoolExecutor(1, "database")
        self._owed: deque[Callable[[sqlite3.Connection], object]] = deque(maxlen=MAX_OWED)
        self._next_repair_at = 0.0

    @classmethod
    @asynccontextmanager
    async def open(
        cls, path: Path, now: Callable[[], datetime] | None = None
    ) -> AsyncIterator["Database"]:
        """With `now`, it keeps track of how far that clock can be trusted."""
        database = cls(path, now)
        try:
            await database._on_thread(database._connect)
            try:
                if now:
                    await database.transaction(database.clock.load)
                yield database
            finally:
                await database._on_thread(partial(database._close, database.clock.saving()))
        finally:
            database._thread.shutdown(wait=False)

    async def execute(self, sql: str, values: Sequence[object] = ()) -> list[sqlite3.Row]:
        """Run one statement. Whatever it wrote is on disk when this returns."""
        return await self.transaction(lambda sqlite: sqlite.execute(sql, values).fetchall())

    async def transaction(
        self,
        work: Callable[[sqlite3.Connection], Result],
        *,
        insist: bool = False,
        vital: bool = False,
    ) -> Result:
        """Run `work`, and keep all of its changes or none.

        Insist on recording what has happened anyway, such as a ring. A full disk still raises, but
        the work is then done once there is room, ahead of any later write. Vital work, such as
        revoking a key, first draws on the reserve.
        """

        def attempt() -> Result:
            still_full = self._catch_up()
            with self._connection:
                result = work(self._connection)
                if still_full and self._connection.in_transaction:
                    raise still_full
                return result

        def run() -> Result:
            while True:
                try:
                    return self._repairing(attempt)
                except sqlite3.Error as error:
                    if vital and _is_full(error) and spend_reserve(self.folder):
                        continue
                    if insist and _is_full(error):
                        self._owed.append(work)
                    raise

        return await self._on_thread(run)

    async def save_clock(self) -> None:
        with suppress(StoreError):  # the leaps stay in doubt, and it is tried again
            await self.transaction(self.clock.saving())

    async def repair(self) -> bool:
        """Return whether it is sound again."""
        return await self._on_thread(self._repair)

    def _repairing(self, work: Callable[[], Result]) -> Result:
        try:
            return work()
        except sqlite3.Error as error:
            if not (is_damage(error) and self._repair()):
                raise
        return work()

    def _repair(self) -> bool:
        """The file is rewritten in one transaction, so another program may have it open."""
        if time.monotonic() < self._next_repair_at:
            return False
        try:
            kept = self.folder / SNAPSHOTS / "damaged.db"
            copy_database(self._connection, kept)
            with tempfile.NamedTemporaryFile(dir=kept.parent) as rebuilt:
                losses = salvage(self._connection, Path(rebuilt.name), self.folder)
                with (self.folder / DAMAGE_FILE).open("a", encoding="utf-8") as note:
                    note.write(f" {losses}" if note.tell() else losses)
                with reading(Path(rebuilt.name)) as sound:
                    sound.backup(self._connection)
        except (sqlite3.Error, OSError) as error:
            log.error("The database is damaged, and cannot be rebuilt: %s", error)
            self._next_repair_at = time.monotonic() + REPAIR_AGAIN_AFTER_S
            return False
        log.error(
            "The database was damaged, and has been rebuilt. %s The old one is %s.", losses, kept
        )
        return True

    def _catch_up(self) -> sqlite3.Error | None:
        """Return the error, if the disk is still full."""
        while self._owed:
            try:
                with self._connection:
                    self._owed[0](self._connection)
            except sqlite3.Error as error:
                if _is_full(error):
                    return error
                if is_damage(error):
                    raise
                log.error("A write that waited for room on the disk has failed: %s", error)
            self._owed.popleft()
        return None

    def _close(self, last_work: Callable[[sqlite3.Connection], object]) -> None:
        with suppress(sqlite3.Error):  # nothing more can be done about it
            self._catch_up()
            with self._connection:
                last_work(self._connection)
        self._connection.close()

    async def _on_thread(self, work: Callable[[], Result]) -> Result:
        try:
            # Shielded, so that a write that was asked for happens even if its turn is cancelled.
            job = asyncio.get_running_loop().run_in_executor(self._thread, work)
            return await asyncio.shield(job)
        except (sqlite3.Error, OSError) as error:
            cure = "Check that the disk has room and that this user may write there."
            if isinstance(error, sqlite3.Error) and is_damage(error):
                cure = await asyncio.to_thread(how_to_restore, self.folder)
            raise StoreError(f"Cannot use the database {self.path}: {error}. {cure}") from error

    def _connect(self) -> None:
        if loss := lost_database(self.path):
            raise StoreError(loss)
        make_room(self.folder)
        self.path.touch(mode=0o600)  # it holds what was said at home
        self._connection = sqlite3.connect(self.path)
        self._connection.row_factory = sqlite3.Row
        try:
            self._connection.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON"
            )
            # Not waiting for the disk after each: one that a power cut undoes is run again.
            self._repairing(self._migrate)
            self._connection.execute("PRAGMA synchronous = FULL")
        except BaseException:
            self._connection.close()
            raise

    def _migrate(self) -> None:
        scripts = sorted(MIGRATIONS.glob("*.sql"))
        version = version_of(self._connection)
        if version > len(scripts):
            raise StoreError(f"{self.path} was written by a newer Roomtone. Upgrade this one.")
        if 0 < version < len(scripts):
            take_snapshot(self._connection, self.folder, version)
        for number, script in enumerate(scripts[version:], start=version + 1):
            sql = script.read_text(encoding="utf-8")
            with self._connection:
                self._connection.executescript(f"BEGIN; {sql}; PRAGMA user_version = {number}")
