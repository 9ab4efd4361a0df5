"""Keeps a catalogue of the music folder, with an index in the database for a quick start."""

import asyncio
import logging
import os
import sqlite3
import stat
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NoReturn

from roomtone_hub.config.fields import is_web_address
from roomtone_hub.config.music import Station
from roomtone_hub.music import playlists, tags
from roomtone_hub.music.catalogue import Catalogue
from roomtone_hub.music.names import MusicWords
from roomtone_hub.music.playlist_paths import TrackPaths
from roomtone_hub.music.tags import Track
from roomtone_hub.music.terms import tidy
from roomtone_hub.store.database import Database, StoreError
from roomtone_hub.support.health import Status

log = logging.getLogger(__name__)

SCAN_EVERY_S = 3600
SCANS_APART_S = 60  # however often somebody asks for what is not there
FILES_AT_ONCE = 100
DEEPEST = 32


class MusicFolder:
    def __init__(
        self, folder: Path, stations: Sequence[Station], database: Database, words: MusicWords
    ) -> None:
        self._words = words
        self._folder, self._stations, self._database = folder, stations, database
        self.catalogue = Catalogue(words, stations=stations)
        self.is_catching_up = True  # there may be files that the catalogue lacks
        self.fault = ""
        self.scanned = asyncio.Event()  # at least once
        self._known: dict[str, tuple[str, Track]] = {}  # by path, with the version that was read
        self._lists: dict[str, str] = {}  # the playlists' versions, by path
        self._wanted = asyncio.Event()
        self._thread = ThreadPoolExecutor(1, "music folder")

    def status(self) -> Status:
        count = f"{len(self.catalogue.tracks)} tracks" + " so far" * self.is_catching_up
        return Status("Music folder", not self.fault, self.fault or f"{count} in {self._folder}.")

    def look_again(self) -> None:
        self._wanted.set()

    async def keep_scanning(self) -> NoReturn:
        try:
            await self._load()
            while True:
                self._wanted.clear()
                await self._scan()
                self.is_catching_up = False
                self.scanned.set()
                await asyncio.sleep(SCANS_APART_S)
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._wanted.wait(), SCAN_EVERY_S)
        finally:
            self._thread.shutdown(wait=False)

    async def _load(self) -> None:
        rows = await self._database.execute("SELECT * FROM tracks")
        for path, version, *fields in rows:
            self._known[os.fsdecode(path)] = version, Track(os.fsdecode(path), *fields)
        if rows:
            await self._publish()

    async def _scan(self) -> None:
        aside = partial(asyncio.get_running_loop().run_in_executor, self._thread)
        try:
            files, lists = await aside(_survey, self._folder)
        except OSError as error:
            self._fail(f"Cannot read {self._folder}: {error.strerror}. Check [music] folder.")
            return
        if not files and not lists:  # as an unmounted disk is, whose index is worth keeping
            self._fail(f"There is no music in {self._folder}. Add some, or mount its disk.")
            return
        self.fault = ""
        gone = [path for path in self._known if path not in files]
        new = [path for path in files if files[path] != self._known.get(path, ("",))[0]]
        await self._keep({}, gone)
        for start in range(0, len(new), FILES_AT_ONCE):
            self.is_catching_up = True
            batch = new[start : start + FILES_AT_ONCE]
            await self._keep(await aside(self._read, {path: files[path] for path in batch}), [])
            # Only at each doubling, so that a first scan's cost grows no faster than the folder.
            if len(self._known) > 2 * len(self.catalogue.tracks) and batch[-1] != new[-1]:
                await self._publish()
        if gone or new or lists != self._lists:
            self._lists = lists
            await self._publish()

    def _read(self, versions: Mapping[str, str]) -> dict[str, tuple[str, Track]]:
        read = {}
        for path, version in versions.items():
            try:
                read[path] = version, tags.read_track(Path(path), self._folder, self._words)
            except OSError:  # as when a share drops out; with no version, it is read again
                read[path] = "", tags.by_path(Path(path), self._folder, self._words)
        return read

    def _fail(self, fault: str) -> None:
        if fault != self.fault:
            log.warning("%s", fault)
        self.fault = fault

    async def _keep(self, read: Mapping[str, tuple[str, Track]], gone: Sequence[str]) -> None:
        self._known.update(read)
        for path in gone:
            del self._known[path]

        def write(sqlite: sqlite3.Connection) -> None:
            rows = [(os.fsencode(one.path), version, *one[1:]) for version, one in read.values()]
            sqlite.executemany(f"REPLACE INTO tracks VALUES (?{', ?' * len(Track._fields)})", rows)
            sqlite.executemany("DELETE FROM tracks WHERE path = ?", zip(map(os.fsencode, gone)))

        try:
            await self._database.transaction(write)
        except StoreError as error:
            log.error("The music folder will be read again at the next start. %s", error)

    async def _publish(self) -> None:
        tracks = [track for _, track in self._known.values()]
        self.catalogue = await asyncio.get_running_loop().run_in_executor(
            self._thread,
            _catalogue,
            self._words,
            self._folder,
            tracks,
            list(self._lists),
            self._stations,
        )


def _survey(folder: Path) -> tuple[dict[str, str], dict[str, str]]:
    """The versions of the music files, and those of the playlists."""
    files: dict[str, str] = {}
    lists: dict[str, str] = {}
    for path, status in _files_in(folder, set()):
        suffix = path.suffix.lower()
        if suffix in tags.SUFFIXES or suffix in playlists.SUFFIXES:
            versions = files if suffix in tags.SUFFIXES else lists
            versions[str(path)] = f"{status.st_size} {status.st_mtime_ns}"
    return files, lists


def _files_in(
    folder: Path, seen: set[tuple[int, int]], depth: int = 0
) -> Iterator[tuple[Path, os.stat_result]]:
    """Links are followed, but into no folder twice. Only the top folder has to be readable."""
    identity = (own := folder.stat()).st_dev, own.st_ino
    if identity in seen or depth > DEEPEST:
        return
    seen.add(identity)
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "@eaDir", "#recycle", "$RECYCLE")):
            continue
        try:
            if stat.S_ISDIR((status := path.stat()).st_mode):
                yield from _files_in(path, seen, depth + 1)
            elif stat.S_ISREG(status.st_mode):
                yield path, status
        except OSError as error:
            log.debug("Cannot read %r: %s", path, error.strerror)


def _catalogue(
    words: MusicWords,
    folder: Path,
    tracks: list[Track],
    lists: list[str],
    stations: Sequence[Station],
) -> Catalogue:
    paths = TrackPaths(folder, tracks if lists else (), words)
    named, stations = {}, list(stations)
    for path in map(Path, lists):
        name, entries = tidy(path.stem.replace("_", " ")), _entries(path)
        streams = [one for one in entries if is_web_address(one.location)]
        files = [one.location for one in entries if not is_web_address(one.location)]
        found = [paths.track_at(location, path) for location in files]
        if any(found):
            named[name] = list(filter(None, found))
        if None in found:
            log.warning(
                "The playlist %r has entries that the music folder lacks: %d, such as %.200r."
                " Mend its paths, and save it as UTF-8.",
                *(path.name, found.count(None), files[found.index(None)]),
            )
        for number, (url, title) in enumerate(streams):
            # The first goes by the file's name too, as the rest are often only its mirrors.
            names = [name, tidy(title)] if number == 0 else [tidy(title)]
            stations += [Station.model_construct(name=one, url=url) for one in names if one]
    return Catalogue(words, tracks, named, stations)


def _entries(path: Path) -> list[playlists.PlaylistEntry]:
    try:
        if path.stat().st_size <= playlists.LARGEST_BYTES:
            return playlists.entries(path.read_bytes())
        log.warning("The playlist %r is left out, as it is larger than 4 MiB", path.name)
    except OSError as error:
        log.warning("Cannot read the playlist %r: %s", path.name, error.strerror)
    return []
