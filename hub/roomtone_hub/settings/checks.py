"""Trying what is new in an edit against the house and the services, before anything is saved."""

import asyncio
import os
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from roomtone_hub.config import Config
from roomtone_hub.config.calendar import CalendarSettings
from roomtone_hub.config.fields import is_web_address
from roomtone_hub.config.music import Station
from roomtone_hub.connectors.calendars.sources import connection_of
from roomtone_hub.settings.change import Change
from roomtone_hub.settings.connecting.calendar import check_calendar, save_password
from roomtone_hub.settings.refusals import Refused
from roomtone_hub.skills.routines.checks import mistakes_in
from roomtone_hub.skills.routines.skill import Routines

ANSWER_WITHIN_S = 30

Entry = TypeVar("Entry")


async def checked(
    change: Change, before: Config, after: Config, routines: Sequence[Routines], password: str
) -> Change:
    """Return it with what its checks found. `password` is for the account that it adds."""
    for routine in _new(before.routine, after.routine):
        for skill in (one for one in routines if one.is_in_our_language(routine)):
            if mistake := await asyncio.to_thread(next, mistakes_in(routine, skill), ""):
                raise Refused(mistake.rstrip(".") + "." * (not mistake.endswith("?")))
    folder = after.music.folder
    if folder and folder != before.music.folder and not await asyncio.to_thread(_is_open, folder):
        raise Refused(f"The hub cannot read a folder at {folder}. Give its path on the hub.")
    try:
        async with asyncio.timeout(ANSWER_WITHIN_S):
            known = {one.url for one in before.music.station}
            for station in (one for one in after.music.station if one.url not in known):
                await _check_station(station)
            return await _with_calendars(change, before, after, password)
    except TimeoutError:
        raise Refused("It does not answer. Check its address, and try again.") from None


def _new(before: Sequence[Entry], after: Sequence[Entry]) -> list[Entry]:
    return [one for one in after if one not in before]


def _is_open(folder: Path) -> bool:
    return os.access(folder, os.R_OK) and folder.is_dir()


async def _check_station(station: Station) -> None:
    from roomtone_hub.music.decoding import Decoding, Undecodable  # these are slow to import
    from roomtone_hub.music.stations import StationUnreachable, stream_pieces

    try:
        with closing(Decoding(stream_pieces(station.url, lambda _: None))) as decoding:
            await decoding.has_more()
    except StationUnreachable:
        raise Refused(f"{station.name} does not answer. Check its address.") from None
    except Undecodable:
        cure = "Give the address of the stream itself, and not of the station's page."
        raise Refused(f"What answers for {station.name} is not sound. {cure}") from None


async def _with_calendars(change: Change, before: Config, after: Config, password: str) -> Change:
    """A password comes and goes with its calendar."""
    new = _new(before.calendar, after.calendar)
    names = {edit.was.get("name") for edit in change.edits if edit.is_of_an_entry("calendar")}
    if password and not new:  # the same calendar, with a new password
        new = [one for one in after.calendar if one.name in names]
    if password and len(new) != 1:
        raise Refused("A password is for one account. Add or change one at a time.")
    notes = [await _read(one, before, after, password) for one in new]
    saving = [one for one in new if password and one.caldav]
    in_use = {connection_of(one, after).service for one in after.calendar if one.caldav}
    old = [connection_of(one, before) for one in before.calendar if one.caldav]
    gone = [one for one in old if one.service not in in_use]
    steps = [partial(save_password, one, after, password) for one in saving]

    def write() -> None:
        for step in (*steps, *(one.forget for one in gone)):
            step()

    touched = [*(connection_of(one, after) for one in saving), *gone]
    files = [file for one in touched for file in one.files]
    return replace(change, files=files, write=write, notes=notes)


async def _read(calendar: CalendarSettings, before: Config, after: Config, password: str) -> str:
    is_a_path = calendar.url and not is_web_address(calendar.url.get_secret_value())
    if is_a_path and calendar.url not in (one.url for one in before.calendar):
        raise Refused(
            "Give the calendar's https or webcal address. A file goes in the config file."
        )
    status, wants_password = await check_calendar(calendar, after, password)
    if wants_password:
        cure = "Check both; many services need an app password." if password else "Type it."
        raise Refused(f"The server wants the right user name and password. {cure}")
    if not status.ok:
        raise Refused(status.detail)
    return status.detail
