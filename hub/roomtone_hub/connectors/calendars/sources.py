"""Giving each calendar its source. Only the kinds that are set up are imported."""

from roomtone_hub.config import Config
from roomtone_hub.config.calendar import CalendarSettings
from roomtone_hub.home.connections import HOME_ASSISTANT, Connection
from roomtone_hub.skills.calendar.events import Source
from roomtone_hub.support.extras import require_extra


def connection_of(settings: CalendarSettings, config: Config) -> Connection:
    """Where a CalDAV password is kept."""
    return Connection.named(config.data_dir, "calendar", settings.name)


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
