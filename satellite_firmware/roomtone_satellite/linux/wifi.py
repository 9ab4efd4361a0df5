"""The strength of the Wi-Fi, from the kernel's table of wireless interfaces."""

import asyncio
import re
from collections.abc import Callable
from pathlib import Path

TABLE = Path("/proc/net/wireless")
CHECK_EVERY_S = 10
WEAKEST_DBM = -120  # a driver that has not joined gives -256

_LEVEL = re.compile(r"^\s*\S+: \S+ +\S+ +(-\d+)", re.MULTILINE)  # after the status and quality


def strongest_dbm(table: str) -> int | None:
    levels = map(int, _LEVEL.findall(table))
    return max((level for level in levels if level >= WEAKEST_DBM), default=None)


async def watch_signal(report: Callable[[int | None], None]) -> None:
    """This returns at once on a computer with no such table."""
    while True:
        try:
            table = await asyncio.to_thread(TABLE.read_text)
        except OSError:
            return
        report(strongest_dbm(table))
        await asyncio.sleep(CHECK_EVERY_S)
