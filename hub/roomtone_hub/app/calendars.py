"""Keeping the calendars fresh."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import aclosing, asynccontextmanager, suppress
from datetime import datetime

from roomtone_hub.config import Config
from roomtone_hub.connectors.calendars.sources import source_of
from roomtone_hub.skills.calendar.calendars import Calendar
from roomtone_hub.skills.calendar.events import CalendarError
from roomtone_hub.support.health import Health
from roomtone_hub.support.tasks import Tasks

FOLDER = "calendars"
DRY_RUN_WAITS_S = 20


def calendars_of(config: Config, now: Callable[[], datetime]) -> list[Calendar]:
    folder = config.data_dir / FOLDER
    return [Calendar(one, source_of(one, config), folder, now) for one in config.calendar]


@asynccontextmanager
async def following_calendars(
    config: Config, calendars: Sequence[Calendar], health: Health
) -> AsyncIterator[None]:
    def delete_unused_copies() -> None:
        for file in {*(config.data_dir / FOLDER).glob("*")} - {one.file for one in calendars}:
            with suppress(OSError):
                file.unlink()

    await asyncio.to_thread(delete_unused_copies)
    async with aclosing(Tasks()) as background:
        for one in calendars:
            health.append(one.status)
            background.start(one.keep_fresh())
        yield


async def read_once(calendar: Calendar) -> None:
    """For a dry run, so nothing is saved."""
    await calendar.load()
    try:
        await asyncio.wait_for(calendar.refresh(), DRY_RUN_WAITS_S)
    except TimeoutError:
        calendar.trouble = CalendarError("away")
