"""Check the calendars and the shared lists of the config file (docs/guide/calendar.md)."""

import asyncio
from typing import Annotated

import typer

from roomtone.errors import Failure
from roomtone.logs import printable
from roomtone.options import ConfigFile, ask_secret
from roomtone_hub.config import Config, load_config
from roomtone_hub.config.calendar import CalendarSettings
from roomtone_hub.home.connections import HOME_ASSISTANT, Connection
from roomtone_hub.support.health import Status

app = typer.Typer()


@app.command()
def calendar(
    config_file: ConfigFile = None,
    forget: Annotated[bool, typer.Option("--forget", help="Remove the passwords.")] = False,
) -> None:
    """Check each calendar in the config file, and ask for any password that it needs."""
    from roomtone_hub.connectors.calendars.sources import connection_of

    config = load_config(config_file)
    if not config.calendar:
        raise Failure("The config file has no [[calendar]]. See docs/guide/calendar.md.")
    if forget:
        for one in config.calendar:
            connection_of(one, config).forget()
        print("Forgotten. Revoke the passwords with the services too.")
        return
    report([_check(one, config) for one in config.calendar])


@app.command()
def lists(config_file: ConfigFile = None) -> None:
    """Check the Home Assistant to-do lists that the config file names."""
    from roomtone_hub.connectors.home_assistant.todo import TodoList
    from roomtone_hub.connectors.services import Away

    config = load_config(config_file)
    if not config.home_assistant.lists:
        raise Failure("The config file has no [home_assistant.lists]. See docs/guide/calendar.md.")
    login, statuses = Connection(config.data_dir, HOME_ASSISTANT).login(), []
    for name, entity in config.home_assistant.lists.items():
        try:
            count = len(asyncio.run(TodoList(login, entity).entries()))
            statuses.append(Status(f"list {name}", True, f"{entity} has {count} open items."))
        except Away as why:
            statuses.append(Status(f"list {name}", False, str(why)))
    report(statuses)


def _check(settings: CalendarSettings, config: Config) -> Status:
    from roomtone_hub.settings.connecting.calendar import check_calendar, save_password

    status, wants_password = asyncio.run(check_calendar(settings, config))
    if wants_password:
        password = ask_secret(f"The password of {settings.username}, for {settings.name}")
        status, _ = asyncio.run(check_calendar(settings, config, password))
        if status.ok:
            save_password(settings, config, password)
    return status


def report(statuses: list[Status]) -> None:
    for status in statuses:
        print(printable(f"{status.name}: {status.detail}"))
    if not all(status.ok for status in statuses):
        raise Failure("Could not connect to all of them.")
    print("Connected.")
