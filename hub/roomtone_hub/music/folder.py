"""Keeps a catalogue of the music and the books, with an index on disk for a quick start."""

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
from roomtone_hub.config.music import MusicSettings, Station
from roomtone_hub.music import books, cue_sheets, playlists, tags
from roomtone_hub.music.catalogue import Catalogue
from roomtone_hub.music.names import MusicWords
from roomtone_hub.music.playlist_paths import TrackPaths
from roomtone_hub.music.terms import Track, tidy
from roomtone_hub.store.database import Database, StoreError
from roomtone_hub.support.health import Status

log = logging.getLogger(__name__)

SCAN_EVERY_S = 3600
SCANS_APART_S = 60  # however often somebody asks for what is not there
FILES_AT_ONCE = 100
DEEPEST = 32
COLUMNS = Track._fields.index("start_s")  # so many of its fields are stored


class MusicFolder:
    def __init__(
        self, settings: MusicSettings, listed: Catalogue, database: Database, words: MusicWords
    ) -> None:
        self._settings, self._database, self._words = settings, database, words
        tops = {settings.audiobooks: "audiobooks", settings.folder: "folder"}
        self._tops = {top: key for top, key in tops.items() if top}  # with its key in the settings
        self.catalogue = listed
        self.is_catching_up = True  # there may be files that the catalogue lacks
        self.fault = ""
        self.scanned = asyncio.Event()  # at least once
        self._known: dict[str, tuple[str, Track]] = {}  # by path, with the version that was read
        self._lists: dict[str, str] = {}  # the versions of playlists and cue sheets, by path
        self._published = 0  # files
        self._wanted = asyncio.Event()
        self._thread = ThreadPoolExecutor(1, "music folder")

    def status(self) -> Status:
        tracks = len(self.catalogue.tracks)
        count = f"{tracks} track{'s' * (tracks != 1)}" + " so far" * self.is_catching_up
        if shelf := len(self.catalogue.spoken) - len(self._settings.podcast):
            count = f"{shelf} audiobook{'s' * (shelf > 1)} and {count}"
        where = " and ".join(map(str, self._tops))
        return Status("Music folder", not self.fault, self.fault or f"{count} in {where}.")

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
                    async with asyncio.timeout(SCAN_EVERY_S):
                        await self._wanted.wait()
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
        files, lists, faults = dict[str, str](), dict[str, str](), list[str]()
        for top, key in self._tops.items():
            try:
                theirs = await aside(_survey, top)
                fault = (
                    ""
                    if any(theirs)
                    else f"There is no music in {top}. Add some, or mount its disk."
                )
            except OSError as error:
                fault = f"Cannot read {top}: {error.strerror}. Check [music] {key}."
            if fault:  # as with an unmounted disk, whose index is worth keeping
                faults.append(fault)
                known = {path: version for path, (version, _) in self._known.items()}
                theirs = _within(top, known), _within(top, self._lists)
            files, lists = files | theirs[0], lists | theirs[1]
        if faults and " ".join(faults) != self.fault:
            log.warning("%s", " ".join(faults))
        self.fault = " ".join(faults)
        if len(faults) == len(self._tops):
            return
        gone = [path for path in self._known if path not in files]
        new = [path for path in files if files[path] != self._known.get(path, ("",))[0]]
        await self._keep({}, gone)
        for start in range(0, len(new), FILES_AT_ONCE):
            self.is_catching_up = True
            batch = new[start : start + FILES_AT_ONCE]
            await self._keep(await aside(self._read, {path: files[path] for path in batch}), [])
            # Only at each doubling, so that a first scan's cost grows no faster than the folder.
            if len(self._known) > 2 * self._published and batch[-1] != new[-1]:
                await self._publish()
        if gone or new or lists != self._lists:
            self._lists = lists
            await self._publish()

    def _read(self, versions: Mapping[str, str]) -> dict[str, tuple[str, Track]]:
        read = {}
        for path, version in versions.items():
            top = next(top for top in self._tops if Path(path).is_relative_to(top))
            try:
                read[path] = version, tags.read_track(Path(path), top, self._words)
            except OSError:  # as when a share drops out; with no version, it is read again
                read[path] = "", tags.by_path(Path(path), top, self._words)
        return read

    async def _keep(self, read: Mapping[str, tuple[str, Track]], gone: Sequence[str]) -> None:
        self._known.update(read)
        for path in gone:
            del self._known[path]

        def write(sqlite: sqlite3.Connection) -> None:
            rows = [
                (os.fsencode(one.path), version, *one[1:COLUMNS]) for version, one in read.values()
            ]
            sqlite.executemany(f"REPLACE INTO tracks VALUES (?{', ?' * COLUMNS})", rows)
            sqlite.executemany("DELETE FROM tracks WHERE path = ?", zip(map(os.fsencode, gone)))

        try:
            await self._database.transaction(write)
        except StoreError as error:
            log.error("The music folder will be read again at the next start. %s", error)

    async def _publish(self) -> None:
        tracks = [track for _, track in self._known.values()]
        build = partial(_catalogue, self._words, self._settings, tracks, list(self._lists))
        self.catalogue = await asyncio.get_running_loop().run_in_executor(self._thread, build)
        self._published = len(tracks)


def _within(top: Path, versions: Mapping[str, str]) -> dict[str, str]:
    return {path: version for path, version in versions.items() if path.startswith(f"{top}/")}


def _survey(folder: Path) -> tuple[dict[str, str], dict[str, str]]:
    """The versions of the music files, and those of the playlists and cue sheets."""
    files: dict[str, str] = {}
    lists: dict[str, str] = {}
    for path, status in _files_in(folder, set()):
        suffix = path.suffix.lower()
        if suffix in tags.SUFFIXES or suffix in (*playlists.SUFFIXES, cue_sheets.SUFFIX):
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
    words: MusicWords, settings: MusicSettings, files: list[Track], lists: list[str]
) -> Catalogue:
    sheets = {one: _content(Path(one)) for one in lists if one.lower().endswith(cue_sheets.SUFFIX)}
    lists, folder = (
        [one for one in lists if one not in sheets],
        settings.folder or settings.audiobooks,
    )
    assert folder
    tracks, shelf = books.sort_out(
        cue_sheets.divided(files, sheets), settings.folder, settings.audiobooks, words
    )
    paths = TrackPaths(folder, files if lists else (), words)
    named, stations = {}, list(settings.station)
    for path in map(Path, lists):
        name, entries = tidy(path.stem.replace("_", " ")), playlists.entries(_content(path))
        streams = [one for one in entries if is_web_address(one.location)]
        places = [one.location for one in entries if not is_web_address(one.location)]
        found = [paths.track_at(location, path) for location in places]
        if any(found):
            named[name] = list(filter(None, found))
        if None in found:
            log.warning(
                "The playlist %r has entries that the music folder lacks: %d, such as %.200r."
                " Mend its paths, and save it as UTF-8.",
                *(path.name, found.count(None), places[found.index(None)]),
            )
        for number, (url, title) in enumerate(streams):
            # The first goes by the file's name too, as the rest are often only its mirrors.
            names = [name, tidy(title)] if number == 0 else [tidy(title)]
            stations += [Station.model_construct(name=one, url=url) for one in names if one]
    # A rip's own playlist has the album's name, and would play it as one track.
    divided = {one.path for one in tracks if one.start_s}
    named = {name: some for name, some in named.items() if {one.path for one in some} - divided}
    return Catalogue(words, tracks, named, stations, settings.podcast, shelf)


def _content(path: Path) -> bytes:
    try:
        if path.stat().st_size <= playlists.LARGEST_BYTES:
            return path.read_bytes()
        log.warning("%r is left out, as it is larger than 4 MiB", path.name)
    except OSError as error:
        log.warning("Cannot read %r: %s", path.name, error.strerror)
    return b""
