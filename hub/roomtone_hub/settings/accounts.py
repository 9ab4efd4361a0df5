"""Calendars and mailboxes, whose passwords come and go with their entries in the config."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Generic, TypeVar

from roomtone_hub.config import Config
from roomtone_hub.config.calendar import CalendarSettings
from roomtone_hub.config.mail import MailboxSettings
from roomtone_hub.connectors.calendars import sources
from roomtone_hub.connectors.mail import accounts as mail
from roomtone_hub.home.connections import Connection
from roomtone_hub.settings.change import Change
from roomtone_hub.settings.connecting import calendar
from roomtone_hub.settings.refusals import Refused
from roomtone_hub.support.health import Status

Account = TypeVar("Account", CalendarSettings, MailboxSettings)


@dataclass(frozen=True)
class _Kind(Generic[Account]):
    key: str
    check: Callable[[Account, Config, str], Awaitable[tuple[Status, bool]]]
    connection_of: Callable[[Account, Config], Connection]
    save_password: Callable[[Account, Config, str], None]

    def all_in(self, config: Config) -> list[Account]:
        return list(getattr(config, self.key))

    def typed_in(self, change: Change, before: Config, after: Config) -> list[Account]:
        """One that is as it was may be getting a new password."""
        names = [one.was.get("name") for one in change.edits if one.is_of_an_entry(self.key)]
        earlier = self.all_in(before)
        return [one for one in self.all_in(after) if one not in earlier or one.name in names]

    async def checked(self, change: Change, before: Config, after: Config, password: str) -> Change:
        notes, files, steps = [*change.notes], [*change.files], [change.write]
        for one in self.typed_in(change, before, after):
            status, wants_password = await self.check(one, after, password)
            if wants_password:
                cure = "Check both; many services need an app password." if password else "Type it."
                raise Refused(f"The server wants the right user name and password. {cure}")
            if not status.ok:
                raise Refused(status.detail)
            notes.append(status.detail)
            if password:
                files += self.connection_of(one, after).files
                steps.append(partial(self.save_password, one, after, password))
        in_use = {self.connection_of(one, after).service for one in self.all_in(after)}
        for connection in (self.connection_of(one, before) for one in self.all_in(before)):
            if connection.service not in in_use:
                files += connection.files
                steps.append(connection.forget)

        def write() -> None:
            for step in steps:
                step()

        return replace(change, files=files, write=write, notes=notes)


_CALENDARS = _Kind(
    "calendar", calendar.check_calendar, sources.connection_of, calendar.save_password
)
_MAILBOXES = _Kind("mailbox", mail.try_mailbox, mail.connection_of, mail.save_password)


async def with_accounts(change: Change, before: Config, after: Config, password: str) -> Change:
    """Sign in to each that it adds or changes, and have it save and forget their passwords."""
    calendars = _CALENDARS.typed_in(change, before, after)
    typed = [*calendars, *_MAILBOXES.typed_in(change, before, after)]
    if password and (len(typed) != 1 or any(not one.caldav for one in calendars)):
        raise Refused("A password is for one mailbox or CalDAV calendar. Give one at a time.")
    change = await _CALENDARS.checked(change, before, after, password)
    return await _MAILBOXES.checked(change, before, after, password)
