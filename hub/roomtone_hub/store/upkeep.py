"""The daily snapshots, and the watch on the disk, database and clock (docs/guide/upkeep.md)."""

import asyncio
import logging
import shutil
import sqlite3
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from itertools import count
from pathlib import Path

from roomtone_hub.store import snapshots
from roomtone_hub.store.damage import fault_in
from roomtone_hub.store.database import DAMAGE_FILE, Database, StoreError
from roomtone_hub.store.reserve import fill_reserve
from roomtone_hub.store.wall_clock import DAY_S, HOUR_S, SET_THE_CLOCK, has_network_time
from roomtone_hub.support.health import Health, Status
from roomtone_hub.support.tasks import Tasks

log = logging.getLogger(__name__)

OWN_PARTS = ("Disk", "Database", "Clock")
MIB = 2**20
LEAST_FREE_MIB = 200
LOOK_EVERY_S = 60
CHECK_EVERY_LOOKS = 60  # a check reads the whole file


def disk_status(folder: Path) -> Status:
    """It gives no figure, as the dashboard sends on every change."""
    if shutil.disk_usage(folder).free >= LEAST_FREE_MIB * MIB:
        return Status("Disk", True, f"It has room for {folder}.")
    lack = f"Under {LEAST_FREE_MIB} MiB are free for {folder}"
    return Status("Disk", False, f"{lack}. On a full disk, nothing new can be kept. Free some.")


def database_status(file: Path, fault: str | None) -> Status:
    restore = snapshots.how_to_restore
    if fault:
        return Status("Database", False, f"{file} {fault}. {restore(file.parent)}")
    if (note := file.with_name(DAMAGE_FILE)).exists():
        losses = note.read_text("utf-8", "replace")
        cure = f"The disk may be failing. {restore(file.parent)} To carry on, delete {note}."
        return Status("Database", False, f"It was damaged, and has been rebuilt. {losses} {cure}")
    return Status("Database", True, "It is whole.")


class DatabaseUpkeep:
    def __init__(self, database: Database) -> None:
        self._database, self._folder, self._clock = database, database.folder, database.clock
        self._fault: str | None = None
        self._vouched_for_s = 0.0  # the leap that network time has confirmed

    @classmethod
    @asynccontextmanager
    async def running(cls, database: Database, health: Health) -> AsyncIterator[None]:
        upkeep = cls(database)
        await asyncio.to_thread(fill_reserve, database.folder)
        health.extend([upkeep._disk, upkeep._file, upkeep._time])
        async with aclosing(Tasks()) as tasks:
            tasks.start(upkeep._keep_looking())
            yield

    def _disk(self) -> Status:
        return disk_status(self._folder)

    def _file(self) -> Status:
        return database_status(self._database.path, self._fault)

    def _time(self) -> Status:
        if (leap_s := self._clock.suspect_s()) in (0, self._vouched_for_s):
            return Status("Clock", True, "It has kept time.")
        unit_s, unit = (DAY_S, "days") if abs(leap_s) >= 2 * DAY_S else (HOUR_S, "hours")
        far = f"{abs(leap_s) / unit_s:,.0f} {unit}"
        leap = f"leapt {far} ahead, or the hub was off" if leap_s > 0 else f"gone back by {far}"
        cure = f"If it is right now, this clears in a day. If not: {SET_THE_CLOCK}"
        return Status("Clock", False, f"It has {leap}. {cure}")

    async def _keep_looking(self) -> None:
        for look in count():
            is_due = look % CHECK_EVERY_LOOKS == 0
            if leap_s := self._clock.suspect_s():
                self._vouched_for_s = leap_s * bool(await asyncio.to_thread(has_network_time))
            if is_due or self._clock.has_unsaved_leaps():
                await self._database.save_clock()
            try:
                await self._look_after_the_file(is_due, may_copy=look > 0)
            except (StoreError, sqlite3.Error, OSError) as error:
                log.warning("The database could not be checked and copied: %s", error)
            await asyncio.sleep(LOOK_EVERY_S)

    async def _look_after_the_file(self, is_due: bool, may_copy: bool) -> None:
        """A start has enough to do, so the first snapshot waits."""
        now, file = self._clock.reckoning(), self._database.path
        day = int(now // DAY_S)
        async with self._database.copying:
            size, lacks_a_copy = await asyncio.to_thread(self._tidy, day, now)
            if is_due or not size or (may_copy and lacks_a_copy and not self._fault):
                self._fault = await asyncio.to_thread(fault_in, file)
                if self._fault and size and await self._database.repair():
                    self._fault = None
            if may_copy and lacks_a_copy and not self._fault:
                await asyncio.to_thread(self._take_snapshot, day)

    def _tidy(self, day: int, now: float) -> tuple[int, bool]:
        """Return the file's size, and whether a snapshot is due and would leave room."""
        fill_reserve(self._folder)
        snapshots.drop_lapsed_snapshots(self._folder, now)
        size = self._database.path.stat().st_size if self._database.path.exists() else 0
        has_room = shutil.disk_usage(self._folder).free > 3 * size
        return size, has_room and not snapshots.daily_snapshot(self._folder, day).exists()

    def _take_snapshot(self, day: int) -> None:
        with snapshots.reading(self._database.path) as sqlite:
            snapshots.take_daily_snapshot(sqlite, self._folder, day)
