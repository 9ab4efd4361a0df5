"""Giving each calendar its source. Only the kinds that are set up are imported."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import aclosing, asynccontextmanager, suppress
from datetime import datetime

from roomtone_hub.config import Config
from roomtone_hub.config.calendar import CalendarSettings
from roomtone_hub.home.connections import HOME_ASSISTANT, Connection
from roomtone_hub.skills.calendar.calendars import Calendar
from roomtone_hub.skills.calendar.events import CalendarError, Source
from roomtone_hub.support.extras import require_extra
from roomtone_hub.support.health import Health
from roomtone_hub.support.tasks import Tasks
from roomtone_hub.support.words import name_key

FOLDER = "calendars"
DRY_RUN_WAITS_S = 20


def connection_of(settings: CalendarSettings, config: Config) -> Connection:
    """Where a CalDAV password is kept."""
    return Connection(config.data_dir, f"calendar-{name_key(settings.name).encode().hex()[:200]}")


def source_of(settings: CalendarSettings, config: Config, password: str = "") -> Source:
    if settings.entity:
        require_extra("A Home Assistant calendar", HOME_ASSISTANT, "aiohttp")
        from roomtone_hub.connectors.home_assistant.calendar import HomeAssistantCalendar

        login = Connection(config.data_dir, HOME_ASSISTANT).login()
        return HomeAssistantCalendar(login, settings.entity, config.zone)
    if settings.url:
        from roomtone_hub.connectors.calendars.ics import IcsFile

        return IcsFile(settings.url.get_secret_value(), config.zone)
    from roomtone_hub.connectors.calendars.caldav import CalDav

    assert settings.caldav
    assert settings.username
    login = connection_of(settings, config).login()
    password = password or (login.secret if login and login.address == settings.caldav else "")
    return CalDav(settings.name, settings.caldav, settings.username, password, config.zone)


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
