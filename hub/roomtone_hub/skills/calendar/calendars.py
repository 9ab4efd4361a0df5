"""The local copy of each calendar, which all questions are answered from."""

import asyncio
import hashlib
import json
import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import NoReturn

from roomtone_hub.config.calendar import CalendarSettings
from roomtone_hub.skills.calendar.events import CalendarError, Event, Listing, Source, Window
from roomtone_hub.skills.shared.online import ANSWER_WITHIN_S, REFUSED_RETRY_S
from roomtone_hub.store.private_files import write_private
from roomtone_hub.support.errors import StartupError
from roomtone_hub.support.health import Status
from roomtone_hub.support.words import split_words

log = logging.getLogger(__name__)

DAYS_BACK, DAYS_AHEAD = 31, 400
STALE_AFTER_S = 3600
RETRY_S = 60
SHARED_LETTERS = 3  # at the start of two words with one stem


@dataclass(frozen=True)
class Copy:
    listing: Listing  # its events are in order
    window: Window
    read_at: float
    by_start_of_word: dict[str, dict[str, list[int]]]  # the places of the events with each word

    @classmethod
    def of(cls, listing: Listing, window: Window, read_at: float) -> "Copy":
        """Call it on a thread."""
        events, places = sorted(listing.events), defaultdict(list)
        for at, event in enumerate(events):
            places[event.title].append(at)
        index: dict[str, dict[str, list[int]]] = {}
        for title, some in places.items():
            for word in split_words(title):
                index.setdefault(word[:SHARED_LETTERS], {}).setdefault(word, []).extend(some)
        return cls(listing._replace(events=events), window, read_at, index)

    def titled(self, words: Iterable[str], stem: Callable[[str], str]) -> Sequence[Event]:
        """Those whose title has all of the words."""
        found: set[int] | None = None
        for word in words:
            alike, wanted = self.by_start_of_word.get(word[:SHARED_LETTERS], {}), stem(word)
            close = (one for one in alike if one.startswith(wanted[:-2]) and stem(one) == wanted)
            places = {at for one in close for at in alike[one]}
            found = places if found is None else found & places
        events = self.listing.events
        return events if found is None else [events[at] for at in sorted(found)]


class Calendar:
    """`copy` is replaced, never changed in place, so any thread may read it."""

    def __init__(
        self, settings: CalendarSettings, source: Source, folder: Path, now: Callable[[], datetime]
    ) -> None:
        self.name, self.person = settings.name, settings.person
        self._source, self._now = source, now
        # So that a copy is never taken for that of another source, or of another zone.
        url = settings.url and settings.url.get_secret_value()
        key = [self.name, url, settings.caldav, settings.username, settings.entity]
        digest = hashlib.sha256(f"{key} {now().tzinfo}".encode()).hexdigest()
        self.file = folder / f"{digest[:32]}.json"
        self.copy: Copy | None = None
        self.trouble: CalendarError | None = None  # with the last reading
        self.has_tried = asyncio.Event()
        self._outdated, self._replacing = asyncio.Event(), asyncio.Lock()

    def allows(self, change: str) -> bool:
        return bool(self.copy and change in self.copy.listing.allows)

    def is_stale(self) -> bool:
        age_s = self._now().timestamp() - self.copy.read_at if self.copy else 0
        return bool(self.trouble) or age_s > STALE_AFTER_S

    def status(self) -> Status:
        name = f"calendar {self.name}"
        if self.trouble or not self.copy:
            return Status(name, False, str(self.trouble or "It is still being read."))
        listing = self.copy.listing
        detail = f"It has {len(listing.events)} events, from last month to a year ahead."
        if listing.left_out:
            detail += (
                f" {listing.left_out} more are left out, as they are malformed, name an unknown"
                " time zone or repeat too often."
            )
        return Status(name, True, detail)

    async def load(self) -> None:
        """The file is only a memory, which the source will refresh."""

        def read() -> Copy:
            (events, *rest), days, read_at = json.loads(self.file.read_bytes())
            listing = Listing([Event(*one) for one in events], *rest)
            return Copy.of(listing, Window(*map(date.fromisoformat, days)), read_at)

        with suppress(OSError, ValueError, TypeError):
            self.copy = await asyncio.to_thread(read)

    async def refresh(self) -> None:
        now, old = self._now(), self.copy
        window = Window(now.date() - timedelta(DAYS_BACK), now.date() + timedelta(DAYS_AHEAD))
        known = old.listing.version if old and old.window == window else ""
        try:
            listing = await self._source.read(window, known)
        except CalendarError as error:
            self.trouble = error
            return
        async with self._replacing:
            self.trouble = None
            if self.copy is not old:  # what was read may be from before a change of ours
                return
            if listing:
                self.copy = await asyncio.to_thread(Copy.of, listing, window, now.timestamp())
            elif old:
                self.copy = Copy(old.listing, window, now.timestamp(), old.by_start_of_word)

    async def keep_fresh(self) -> NoReturn:
        await self.load()
        saved = self.copy
        while True:
            self._outdated.clear()
            logged = self.trouble
            await self.refresh()
            if self.trouble and str(self.trouble) != str(logged):
                log.warning("Cannot read the %s calendar: %s", self.name, self.trouble)
            self.has_tried.set()
            if self.copy:
                saved = await asyncio.to_thread(self._saved, self.copy, saved)
            wait_s = self._source.every_s
            if self.trouble:
                wait_s = REFUSED_RETRY_S if self.trouble.why == "login" else RETRY_S
            with suppress(TimeoutError):
                await asyncio.wait_for(self._outdated.wait(), wait_s)

    async def write(self, old: Event | None, new: Event | None) -> None:
        """Raises `CalendarError`."""
        try:
            async with asyncio.timeout(ANSWER_WITHIN_S):
                kept = await self._source.write(old, new)
            async with self._replacing:
                copy = self.copy
                assert copy
                events = [one for one in copy.listing.events if one not in (old, kept)]
                listing = copy.listing._replace(events=[*events, *filter(None, [kept])], version="")
                self.copy = await asyncio.to_thread(Copy.of, listing, copy.window, copy.read_at)
        except TimeoutError:
            raise CalendarError("unsure") from None
        finally:
            self._outdated.set()

    def _saved(self, copy: Copy, saved: Copy | None) -> Copy | None:
        """Return what is on disk now. An unchanged one is written seldom, to spare an SD card."""
        if saved and copy.listing == saved.listing and copy.read_at - saved.read_at < STALE_AFTER_S:
            return saved
        stored = json.dumps([copy.listing, copy.window, copy.read_at], default=str)
        try:
            write_private(self.file, stored.encode())
        except StartupError as error:
            log.error("%s", error)
            return saved
        return copy
