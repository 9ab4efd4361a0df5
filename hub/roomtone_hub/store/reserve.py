"""Room on the disk that is set aside, so that on a full one the hub can still start and revoke.

It is spent a little at a time, as whatever filled the disk soon takes all that is left over.
"""

import os
import shutil
from contextlib import suppress
from pathlib import Path

RESERVE_FILE = "reserve"
PORTION_BYTES = 128 * 1024
RESERVE_BYTES = 16 * PORTION_BYTES


def make_room(data_dir: Path) -> None:
    """Call it before opening the database: even to read it, SQLite makes two more files."""
    if shutil.disk_usage(data_dir).free < PORTION_BYTES // 2:
        spend_reserve(data_dir)


def fill_reserve(data_dir: Path) -> None:
    """It never takes the last of the room."""
    file = data_dir / RESERVE_FILE
    with suppress(OSError):
        file.touch(mode=0o600)
        spare = shutil.disk_usage(data_dir).free // 2
        if (lacking := min(RESERVE_BYTES - file.stat().st_size, spare)) >= PORTION_BYTES:
            with file.open("ab") as reserve:
                reserve.write(bytes(lacking))


def spend_reserve(data_dir: Path) -> bool:
    """Return whether that made any room."""
    file = data_dir / RESERVE_FILE
    try:
        size = file.stat().st_size
        os.truncate(file, max(0, size - PORTION_BYTES))
    except OSError:
        return False
    return size > 0
