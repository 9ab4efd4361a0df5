"""The hub's disk and database."""

import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from roomtone.doctor.finding import Finding
from roomtone_hub.store.damage import fault_in, version_of
from roomtone_hub.store.data_folder import DATABASE_FILE, lost_database
from roomtone_hub.store.database import latest_version
from roomtone_hub.store.snapshots import reading
from roomtone_hub.store.upkeep import database_status, disk_status


def check_storage(data_dir: Path) -> Iterator[Finding]:
    database = data_dir / DATABASE_FILE
    nearest = next(folder for folder in (data_dir, *data_dir.parents) if os.access(folder, os.F_OK))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        cure = "Run this as the hub's user, or set data_dir to a folder of your own."
        yield Finding("Disk", False, f"Cannot write in {nearest}. {cure}")
        return
    yield Finding(*disk_status(nearest))
    if loss := lost_database(database):
        yield Finding("Database", False, loss)
    elif database.exists():
        yield _check_database(database)


def _check_database(file: Path) -> Finding:
    try:
        if not (fault := fault_in(file)):
            with reading(file) as database:
                if version_of(database) > latest_version():
                    return Finding(
                        "Database", False, "A newer Roomtone wrote it. Upgrade this one."
                    )
    except sqlite3.Error as error:
        return Finding("Database", False, f"Cannot open {file}: {error}. Check the disk's room.")
    return Finding(*database_status(file, fault))
