"""A queue as it plays: files, chapters, episodes and stations, one straight after another.

Decoding runs ahead of what is heard, and every command counts from what is heard.
"""

import asyncio
from collections import deque
from collections.abc import Sequence
from contextlib import aclosing
from datetime import timedelta
from functools import partial
from typing import NamedTuple, NoReturn

from roomtone_hub.music.bookmarks import Bookmarks
from roomtone_hub.music.play_queue import PlayQueue
from roomtone_hub.music.sessions import FedSession, MusicSessions
from roomtone_hub.music.stream import RATE
from roomtone_hub.music.terms import (
    Entry,
    Heading,
    MusicKind,
    Origin,
    Placing,
    Progress,
    Repeat,
    Track,
    Trouble,
    Undo,
)
from roomtone_hub.music.track_reader import TrackReader
from roomtone_hub.support.tasks import Tasks

MOST_BAD_IN_A_ROW = 30  # then the disk has gone, and trying thousands more helps nobody
BOOKMARK_EVERY_S = 10  # the most that a power cut loses

_ORIGINS: dict[MusicKind, Origin] = {MusicKind.STATION: "radio", MusicKind.PODCAST: "podcast"}


class LeftOff(NamedTuple):
    """All that another hub needs to go on with a queue."""

    queue: PlayQueue
    first: int
    from_s: float
    rooms: list[str]
    paused: bool
    sleep: tuple[float | None, bool]  # as `sleep_at` takes it


class QueueSession(FedSession):
    can_edit = True

    def __init__(
        self,
        sessions: MusicSessions,
        bookmarks: Bookmarks,
        queue: PlayQueue,
        first: int = 0,
        from_s: float = 0,
    ) -> None:
        super().__init__(sessions)
        self._bookmarks, self._queue = bookmarks, queue
        self._reader: TrackReader | None = None
        reader = self._open(queue.order[first], from_s)
        self._starts = deque([(0, reader)], maxlen=100)  # each with its first frame
        self._troubles: list[tuple[Track, Trouble]] = []  # since the last audio
        self._has_told = self._is_tuned_in = False
        self._marked: tuple[TrackReader, float] | None = None

    # What there is to know.

    @property
    def origin(self) -> Origin:
        return _ORIGINS.get(self.kind, "folder")

    @property
    def kind(self) -> MusicKind:
        return self._heard()[0].track.kind

    def heading(self) -> Heading:
        return self._heard()[0].heading()

    def progress(self) -> Progress | None:
        reader, position_s = self._heard()
        if reader.track.kind is MusicKind.STATION:
            return None
        return Progress(position_s, reader.length_s and max(reader.length_s, reader.read_s))

    def left_off(self) -> LeftOff:
        entry, order, progress = self._heard()[0].entry, self._queue.order, self.progress()
        first = order.index(entry) if entry in order else 0
        from_s, sleep = progress.position_s if progress else 0, (self.sleeps_at, self.sleeps_at_end)
        return LeftOff(self._queue, first, from_s, self.rooms, self.paused, sleep)

    def upcoming(self, offset: int, limit: int) -> tuple[list[Entry], int]:
        entries = self._queue.beyond(self._heard()[0].entry)
        return list(map(self._described, entries[offset : offset + limit])), len(entries)

    def entry(self, entry: int) -> Entry:
        if entry not in self._queue.order:
            raise Trouble("not_in_the_queue")
        return self._described(entry)

    # Moving about.

    async def skip(self, by: int) -> Undo:
        entry = self._heard()[0].entry
        onwards = self._queue.beyond(entry, 1 if by > 0 else -1)[: abs(by)]
        if not onwards:
            self._check_not_live()
        if len(onwards) < by:
            raise Trouble("only_so_many", count=len(onwards)) if onwards else Trouble("last_track")
        return self._jump(onwards[-1]) if onwards else self._jump(entry, 0)

    async def seek(self, seconds: float, is_relative: bool = False) -> Undo:
        """A relative one runs on into a book's other chapters."""
        self._check_not_live()
        reader, position_s = self._heard()
        entry, length_s, work = reader.entry, reader.length_s, reader.track.work
        to_s = seconds + (position_s if is_relative else 0)
        for other in self._queue.beyond(entry, -1 if to_s < 0 else 1) if is_relative else ():
            track = self._queue[other]
            if not (work and track.work == work and length_s) or 0 <= to_s < length_s:
                break
            to_s += track.length_s if to_s < 0 else -length_s
            entry, length_s = other, track.length_s
        if length_s and to_s >= length_s:
            raise Trouble("past_the_end", length=timedelta(seconds=max(1, round(reader.length_s))))
        return self._jump(entry, max(0, to_s), resumes=False)

    async def jump(self, entry: int) -> Undo:
        self.entry(entry)
        return self._jump(entry)

    async def jump_to_number(self, number: int) -> Undo:
        """That chapter of the book, that episode, or else that track of the queue."""
        self._check_not_live()
        now, queue = self._heard()[0].track, self._queue
        if now.kind is MusicKind.TRACK:
            found = queue.order[max(0, number - 1) : number]
        else:
            wanted = now.kind, now.album, number
            found = [
                e for e in queue.order if (queue[e].kind, queue[e].album, queue[e].number) == wanted
            ]
        if not found:
            raise Trouble("no_such_number", number=number)
        return self._jump(found[0], None if now.kind is MusicKind.PODCAST else 0)

    # Changing what is to come.

    async def shuffle(self, on: bool) -> None:
        self._check_not_live()
        heard = self._heard()[0]
        if on and heard.track.kind is MusicKind.BOOK:
            raise Trouble("no_shuffling")
        self._queue.shuffle(on, [heard.entry])
        self._read_ahead_again()

    async def repeat(self, what: Repeat) -> None:
        self._check_not_live()
        self._queue.repeat = what
        self._read_ahead_again()

    def add(self, tracks: Sequence[Track], placing: Placing) -> Undo:
        added = self._queue.add(tracks, placing, self._heard()[0].entry)
        self._read_ahead_again()

        async def undo() -> bool:
            if not self.rooms or self._heard()[0].entry in added:
                return False
            await self.remove(*added)
            return True

        return undo

    async def remove(self, *entries: int) -> Undo:
        before = self._queue.arrangement()
        if self._heard()[0].entry in entries or set(entries).isdisjoint(self._queue.order):
            raise Trouble("not_in_the_queue")
        self._queue.remove(entries)
        self._read_ahead_again()
        return partial(self._put_back, before, self._queue.order)

    async def clear(self) -> Undo:
        """What plays goes on, and so does the rest of its book."""
        heard, queue = self._heard()[0], self._queue
        others = [one for one in queue.beyond(heard.entry) if one != heard.entry]
        if heard.track.work:
            others = [one for one in others if queue[one].work != heard.track.work]
        if not others:
            raise Trouble("nothing_queued")
        return await self.remove(*others)

    # The audio.

    async def prepare(self) -> None:
        """Return once there is audio, or raise the reason why there will be none."""
        if not await self._has_more():
            raise self._last_trouble() if self._troubles else Trouble("last_track")
        assert self._reader
        self._starts[0] = (0, self._reader)

    async def run(self) -> None:
        async with aclosing(Tasks()) as tasks:
            tasks.start(self._keep_marking())
            try:
                await super().run()
            finally:
                self.mark()

    async def read(self, frames: int) -> bytes:
        self._is_tuned_in = True
        has_more = await self._has_more()
        if self._troubles:
            self._tell_troubles(has_more)
        if not self._reader:
            return b""
        if (before := self._starts[-1][1]) is not self._reader:
            if before.track.work not in ("", self._reader.track.work):
                self._bookmarks.note(before.track, before.read_s, before.length_s)
            self._starts.append((self.stream.read_frames, self._reader))
        return self._reader.take(frames)

    def state_changed(self) -> None:
        """A paused station is not fetched, and is live again when it resumes."""
        if self.paused:
            self.mark()
            if self.kind is MusicKind.STATION and self._is_tuned_in and self._reader:
                self._is_tuned_in = False
                self._reader.hang_up()
                self.stream.flush()

    def close(self) -> None:
        if self._reader:
            self._reader.close()
        self._reader = None

    def mark(self) -> None:
        """Note how far a book or an episode has got, unless it has not moved."""
        reader, position_s = heard = self._heard()
        if reader.track.work and heard != self._marked:
            self._marked = heard
            self._bookmarks.note(reader.track, position_s, reader.length_s, self.stream.rooms)

    async def _keep_marking(self) -> NoReturn:
        while True:
            self.mark()
            await asyncio.sleep(BOOKMARK_EVERY_S)

    def _heard(self) -> tuple[TrackReader, float]:
        """What is in the air, and how many seconds into it."""
        starts, heard = tuple(self._starts), self.stream.heard_frames
        first, reader = next((one for one in starts[::-1] if one[0] <= heard), starts[0])
        return reader, reader.from_s + max(0, heard - first) / RATE

    def _described(self, entry: int) -> Entry:
        track = self._queue[entry]
        artist = track.artist if track.kind is MusicKind.TRACK else ""
        return Entry(entry, track.title, artist, round(track.length_s, 1) or None)

    def _open(self, entry: int, from_s: float) -> TrackReader:
        self.close()
        self._reader = TrackReader(self._queue[entry], entry, from_s)
        return self._reader

    def _start_of(self, entry: int, after: Track) -> float:
        """A book or an episode that is come back to goes on from its bookmark."""
        track = self._queue[entry]
        return 0 if track.work == after.work else self._bookmarks.position_in(track) or 0

    def _jump(self, entry: int, from_s: float | None = None, resumes: bool = True) -> Undo:
        self.mark()
        left, position_s = self._heard()
        reader = self._open(entry, self._start_of(entry, left.track) if from_s is None else from_s)
        if entry == left.entry:
            reader.has_sounded, reader.length_s = left.has_sounded, left.length_s
        self.stream.flush()
        self._starts = deque([(self.stream.read_frames, reader)], maxlen=self._starts.maxlen)
        if resumes:
            self.stream.resume()
        self.mark()

        async def undo() -> bool:
            if is_possible := bool(self.rooms) and left.entry in self._queue.order:
                self._jump(left.entry, position_s, resumes=False)
            return is_possible

        return undo

    def _read_ahead_again(self) -> None:
        """In a track's last moments, what was to follow it has been read already."""
        heard, position_s = self._heard()
        is_right = self._reader and self._reader.entry == self._queue.following(heard.entry)
        if self._reader is not heard and not is_right:
            self._jump(heard.entry, position_s, resumes=False)

    async def _put_back(self, before: tuple[list[int], list[int]], after: list[int]) -> bool:
        if is_possible := bool(self.rooms) and self._queue.order is after:
            self._queue.rearrange(before)
            self._read_ahead_again()
        return is_possible

    async def _has_more(self) -> bool:
        while reader := self._reader:
            track = reader.track
            try:
                if await reader.has_more():
                    return True
                if not (reader.has_sounded or reader.from_s):  # or repeating it would spin
                    raise Trouble("bad_file", title=track.title)
            except Trouble as trouble:
                self._troubles.append((track, trouble))
                self._queue.unplayable.add(reader.entry)
            # A podcast's next episode is no stand-in for this one, and its server is the same.
            is_stuck = reader.entry in self._queue.unplayable and track.kind is MusicKind.PODCAST
            following = self._queue.following(reader.entry)
            if following is None or is_stuck or len(self._troubles) >= MOST_BAD_IN_A_ROW:
                self.close()
            else:
                self._open(following, self._start_of(following, track))
        return False

    def _tell_troubles(self, has_more: bool) -> None:
        track = self._troubles[0][0]
        if not self._has_told or track.is_on_the_web or len(self._troubles) >= MOST_BAD_IN_A_ROW:
            skipped = Trouble("skipped_file", title=track.title)
            self.tell(skipped if has_more else self._last_trouble())
        self._has_told = True
        self._troubles.clear()

    def _last_trouble(self) -> Trouble:
        return self._troubles[0][1] if len(self._troubles) == 1 else Trouble("bad_files")

    def _check_not_live(self) -> None:
        if self.kind is MusicKind.STATION:
            raise Trouble("no_skipping")
