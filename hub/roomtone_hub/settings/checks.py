"""Trying what is new in an edit against the house and the services, before anything is saved."""

import asyncio
import os
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import httpx

from roomtone_hub.config import Config
from roomtone_hub.config.fields import is_web_address
from roomtone_hub.config.music import Station
from roomtone_hub.music.podcasts import download_feed, episodes_in
from roomtone_hub.settings.accounts import with_accounts
from roomtone_hub.settings.change import Change
from roomtone_hub.settings.refusals import Refused
from roomtone_hub.skills.routines.checks import mistakes_in
from roomtone_hub.skills.routines.skill import Routines

ANSWER_WITHIN_S = 30


async def checked(
    change: Change, before: Config, after: Config, routines: Sequence[Routines], password: str
) -> Change:
    """Return it with what its checks found. `password` is for the account that it adds."""
    for routine in (one for one in after.routine if one not in before.routine):
        for skill in (one for one in routines if one.is_in_our_language(routine)):
            if mistake := await asyncio.to_thread(next, mistakes_in(routine, skill), ""):
                raise Refused(mistake.rstrip(".") + "." * (not mistake.endswith("?")))
    for folder in _folders(after) - _folders(before):
        if not await asyncio.to_thread(_is_open, folder):
            raise Refused(f"The hub cannot read a folder at {folder}. Give its path on the hub.")
    for url in {one.url for one in after.calendar} - {one.url for one in before.calendar}:
        if url and not is_web_address(url.get_secret_value()):
            raise Refused("Give its https or webcal address. A file goes in the config file.")
    try:
        async with asyncio.timeout(ANSWER_WITHIN_S):
            known = {one.url for one in before.music.station}
            for station in (one for one in after.music.station if one.url not in known):
                await _check_station(station)
            known = {one.url for one in before.music.podcast}
            for podcast in (one for one in after.music.podcast if one.url not in known):
                await _check_podcast(podcast)
            return await with_accounts(change, before, after, password)
    except TimeoutError:
        raise Refused("It does not answer. Check its address, and try again.") from None


def _folders(config: Config) -> set[Path]:
    return set(filter(None, [config.music.folder, config.music.audiobooks]))


async def _check_podcast(podcast: Station) -> None:
    try:
        feed = await download_feed(podcast.url)
    except (httpx.HTTPError, httpx.InvalidURL):
        raise Refused(f"{podcast.name} does not answer. Check its address.") from None
    if not await asyncio.to_thread(episodes_in, feed):
        raise Refused(f"{podcast.name} has no episodes there. Give the address of its RSS feed.")


def _is_open(folder: Path) -> bool:
    return os.access(folder, os.R_OK) and folder.is_dir()


async def _check_station(station: Station) -> None:
    from roomtone_hub.music.decoding import Decoding, Undecodable, Unreachable  # slow to import
    from roomtone_hub.music.stations import stream_pieces

    try:
        with closing(Decoding(stream_pieces(station.url, lambda _: None))) as decoding:
            await decoding.has_more()
    except Unreachable:
        raise Refused(f"{station.name} does not answer. Check its address.") from None
    except Undecodable:
        cure = "Give the address of the stream itself, and not of the station's page."
        raise Refused(f"What answers for {station.name} is not sound. {cure}") from None
