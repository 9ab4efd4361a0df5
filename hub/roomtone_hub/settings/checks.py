"""Trying what is new in an edit against the house and the services, before anything is saved."""

import asyncio
import os
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import httpx

from roomtone_hub.config import Config
from roomtone_hub.config.fields import is_web_address
from roomtone_hub.config.music import Station
from roomtone_hub.home.house import House
from roomtone_hub.language.language import Language
from roomtone_hub.music.podcasts import download_feed, episodes_in
from roomtone_hub.settings.accounts import with_accounts
from roomtone_hub.settings.change import Change
from roomtone_hub.settings.names import new_name_mistake
from roomtone_hub.settings.refusals import Refused
from roomtone_hub.skills.routines.checks import mistakes_in
from roomtone_hub.skills.routines.skill import Routines
from roomtone_hub.skills.shared.fetching import Unavailable
from roomtone_hub.skills.weather.skill import Weather

ANSWER_WITHIN_S = 30


async def checked(
    change: Change, before: Config, after: Config, routines: Sequence[Routines], password: str
) -> Change:
    """Return it with what its checks found. `password` is for the account that it adds."""
    if mistake := await asyncio.to_thread(new_name_mistake, before, after):
        raise Refused(mistake)
    for routine in (one for one in after.routine if one not in before.routine):
        others = [one for one in after.routine if one is not routine]
        for skill in (one for one in routines if one.is_in_our_language(routine)):
            if mistake := await asyncio.to_thread(next, mistakes_in(routine, others, skill), ""):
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
            if after.weather != before.weather:
                notes = await _check_town(after, routines[0].language)
                change = replace(change, notes=[*change.notes, *notes])
            return await with_accounts(change, before, after, password)
    except TimeoutError:
        raise Refused("It does not answer. Check its address, and try again.") from None


def _folders(config: Config) -> set[Path]:
    return set(filter(None, [config.music.folder, config.music.audiobooks]))


async def _check_town(config: Config, language: Language) -> list[str]:
    """Many towns share a name, so the note says which one it is."""
    if not (weather := config.weather) or not weather.place:
        return []
    if weather.latitude is not None:
        return ["Forecasts are still for the latitude and longitude in the config file."]
    skill = Weather(language, House(), weather, config.units, datetime.now)
    try:
        if found := await skill.find(weather.place):
            return [f"That is {found.spoken}."]
    except Unavailable as why:
        return [f"It is not checked, as Open-Meteo {why.trouble}."]
    raise Refused(
        f"Open-Meteo knows no “{weather.place}”. Check the spelling, or try a larger town."
    )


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
