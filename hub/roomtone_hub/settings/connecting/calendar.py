"""A calendar (docs/guide/calendar.md)."""

from datetime import datetime
from functools import partial

from roomtone_hub.config import Config
from roomtone_hub.config.calendar import CalendarSettings
from roomtone_hub.connectors.calendars.sources import connection_of, source_of
from roomtone_hub.home.connections import Login
from roomtone_hub.skills.calendar.calendars import Calendar
from roomtone_hub.support.health import Status


async def check_calendar(
    settings: CalendarSettings, config: Config, password: str = ""
) -> tuple[Status, bool]:
    """How reading it went, and whether a password would help. Nothing is saved."""
    source, now = source_of(settings, config, password), partial(datetime.now, config.zone)
    calendar = Calendar(settings, source, config.data_dir, now)
    await calendar.refresh()
    is_refused = calendar.trouble and calendar.trouble.why == "login"
    return calendar.status(), bool(settings.caldav and is_refused)


def save_password(settings: CalendarSettings, config: Config, password: str) -> None:
    """With the address that it is for, so that it is never sent to another."""
    assert settings.caldav
    connection_of(settings, config).save_login(Login(address=settings.caldav, secret=password))
