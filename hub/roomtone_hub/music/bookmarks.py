"""Where each audiobook and episode was left. They are the household's, and outlast a restart."""

import asyncio
import json
import logging
import math
import sqlite3
from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from typing import NamedTuple, NoReturn

from roomtone_hub.music.terms import Track, tidy
from roomtone_hub.store.database import Database, StoreError

log = logging.getLogger(__name__)

RECAP_S = 3  # heard again, to pick up the thread
# What is left of something that counts as finished: its credits.
CREDITS_SHARE, SHORTEST_CREDITS_S, LONGEST_CREDITS_S = 0.02, 3, 60


class Bookmark(NamedTuple):
    work: str
    album: str  # the book, or the podcast
    file: str
    seconds: float  # into the file
    is_at_the_end: bool  # of its chapter or episode
    heard_at: float  # Unix time
    rooms: list[str]  # where nothing else has been asked for since


class Bookmarks:
    """Any thread may read them."""

    def __init__(self, database: Database, now: Callable[[], datetime]) -> None:
        self._database, self._now = database, now
        self._marks: dict[str, Bookmark] = {}  # by work, the last heard last
        self._unsaved: set[str] = set()
        self._changed = asyncio.Event()

    async def load(self) -> None:
        for *row, rooms in await self._database.execute(
            "SELECT * FROM bookmarks ORDER BY heard_at"
        ):
            self._marks[row[0]] = Bookmark._make([*row, json.loads(rooms)])

    def latest_first(self) -> list[Bookmark]:
        return list(self._marks.values())[::-1]

    def position_in(self, track: Track) -> float | None:
        """None, unless it was left part of the way through this very track."""
        mark = self._mark_in(track)
        if not mark or mark.is_at_the_end:
            return None
        return max(0, mark.seconds - track.start_s - RECAP_S)

    def place_in(self, chapters: Sequence[Track]) -> tuple[int, float] | None:
        """The chapter and the second to go on from. None, if it is unread or finished."""
        for number, chapter in enumerate(chapters):
            if not (mark := self._mark_in(chapter)):
                continue
            if mark.is_at_the_end and number + 1 == len(chapters):
                return None
            position_s = mark.seconds - chapter.start_s
            if mark.is_at_the_end and position_s > chapter.length_s - 1:
                return number + 1, 0
            return number, max(0, position_s - RECAP_S)
        return None

    def note(
        self, track: Track, position_s: float, length_s: float, rooms: Collection[str] = ()
    ) -> None:
        credits_s = min(max(SHORTEST_CREDITS_S, CREDITS_SHARE * length_s), LONGEST_CREDITS_S)
        is_at_the_end = bool(length_s) and position_s >= length_s - credits_s
        position_s = min(position_s, max(0, length_s - 0.1) or math.inf)  # not in the next chapter
        seconds, now = track.start_s + position_s, self._now().timestamp()
        self.forget_rooms(rooms)
        self._marks.pop(track.work, None)
        self._keep(
            Bookmark(track.work, track.album, _file(track), seconds, is_at_the_end, now, [*rooms])
        )

    def forget_rooms(self, rooms: Collection[str]) -> None:
        """They have gone on to something else, so "resume" there is no longer about a bookmark."""
        for mark in self.latest_first():
            if mark.rooms and not set(mark.rooms).isdisjoint(rooms):
                self._keep(mark._replace(rooms=[one for one in mark.rooms if one not in rooms]))

    async def keep_saving(self) -> NoReturn:
        while True:
            await self._changed.wait()
            await self.save()

    async def save(self) -> None:
        self._changed.clear()
        marks = [self._marks[work] for work in self._unsaved]

        def write(sqlite: sqlite3.Connection) -> None:
            rows = [(*one[:-1], json.dumps(one.rooms)) for one in marks]
            sqlite.executemany("REPLACE INTO bookmarks VALUES (?, ?, ?, ?, ?, ?, ?)", rows)

        try:
            if marks:
                await self._database.transaction(write)
            self._unsaved -= {one.work for one in marks if self._marks[one.work] is one}
        except StoreError as error:
            log.error("A restart now would lose the place in a book or a podcast. %s", error)

    def _keep(self, mark: Bookmark) -> None:
        self._marks[mark.work] = mark
        self._unsaved.add(mark.work)
        self._changed.set()

    def _mark_in(self, track: Track) -> Bookmark | None:
        mark = self._marks.get(track.work)
        is_within = mark and track.start_s <= mark.seconds < (track.end_s or math.inf)
        return mark if mark and is_within and mark.file == _file(track) else None


def _file(track: Track) -> str:
    """The same when the library has moved. An episode's address changes, and it has only one."""
    return "" if track.is_on_the_web else tidy("/".join(track.path.split("/")[:-3:-1]))
