"""Something that plays in some rooms, whatever its source, and the list of all that do."""

import asyncio
import logging
import math
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterable, Sequence

from roomtone_hub.language.language import Language
from roomtone_hub.music.room_playback import RoomPlayback
from roomtone_hub.music.stream import Stream, StreamState
from roomtone_hub.music.terms import (
    Entry,
    Heading,
    MusicKind,
    Origin,
    Progress,
    Repeat,
    Trouble,
    Undo,
)
from roomtone_hub.support.tasks import Tasks

log = logging.getLogger(__name__)

LOOK_FOR_THE_END_EVERY_S = 0.25

Announce = Callable[[str, str], Awaitable[bool]]  # as `Speakers.announce`


class MusicSession(ABC):
    """Any thread may call what is not awaited and changes nothing. The rest may raise `Trouble`.

    The defaults are Spotify's, which shows its queue and lets nobody change it.
    """

    can_edit = False  # its queue
    is_an_alarm = False
    volume: int | None = None  # of a speaker that has its own

    def __init__(self, sessions: "MusicSessions") -> None:
        self._sessions = sessions
        self.sleeps_at: float | None = None
        self.sleeps_at_end = False  # of the track
        self._clock = asyncio.get_running_loop().time
        self.last_seen_queue: tuple[Heading, list[Entry]] = Heading(), []  # with what played then
        self._sleep: asyncio.Task[None] | None = None

    @property
    def origin(self) -> Origin:
        return "spotify"

    @property
    def kind(self) -> MusicKind:
        return MusicKind.TRACK

    @property
    @abstractmethod
    def rooms(self) -> list[str]:
        """None, once it is over."""

    @property
    @abstractmethod
    def paused(self) -> bool: ...

    @abstractmethod
    def heading(self) -> Heading: ...

    @abstractmethod
    def progress(self) -> Progress | None:
        """None, if it is live."""

    @abstractmethod
    async def run(self) -> None:
        """Return when it is over, having let go of all that it held."""

    @abstractmethod
    def leave(self, rooms: Iterable[str]) -> None: ...

    @abstractmethod
    async def pause(self) -> None: ...

    @abstractmethod
    async def resume(self) -> None: ...

    @abstractmethod
    async def skip(self, by: int) -> Undo | None:
        """So many tracks on or back."""

    @abstractmethod
    async def seek(self, seconds: float, is_relative: bool = False) -> Undo | None: ...

    @abstractmethod
    async def shuffle(self, on: bool) -> None: ...

    @abstractmethod
    async def repeat(self, what: Repeat) -> None: ...

    def upcoming(self, offset: int, limit: int) -> tuple[list[Entry], int]:
        """Some of the tracks that are still to come, and how many there are in all."""
        heading, entries = self.last_seen_queue
        return (entries[offset:][:limit], len(entries)) if heading == self.heading() else ([], 0)

    def entry(self, entry: int) -> Entry:
        raise Trouble("spotify_fixed_queue")

    async def jump(self, entry: int) -> Undo:
        raise Trouble("spotify_fixed_queue")

    async def jump_to_number(self, number: int) -> Undo:
        raise Trouble("spotify_fixed_queue")

    async def remove(self, *entries: int) -> Undo:
        raise Trouble("spotify_fixed_queue")

    async def clear(self) -> Undo:
        raise Trouble("spotify_fixed_queue")

    def mark(self) -> None:  # noqa: B027
        """Bring its bookmark up to date, if it has one."""

    async def refresh(self) -> None:  # noqa: B027
        """Only a speaker that the hub does not feed can change without its knowing."""

    async def set_volume(self, percent: int) -> None:
        raise NotImplementedError

    @property
    def sleep_in_s(self) -> int | None:
        if self.sleeps_at_end:
            return math.ceil(left_s) if (left_s := self._left_s()) < math.inf else None
        return math.ceil(self.sleeps_at - self._clock()) if self.sleeps_at else None

    def sleep_in(self, seconds: float | None) -> Undo:
        return self.sleep_at(self._clock() + seconds if seconds else None)

    def sleep_at(self, moment: float | None, at_end: bool = False) -> Undo:
        """Pause at that time, or at the end of the track, or with neither not at all."""
        if at_end and not self.progress():
            raise Trouble("no_end")
        if self._sleep:
            self._sleep.cancel()
        before = self.sleeps_at, self.sleeps_at_end
        self.sleeps_at, self.sleeps_at_end = moment, at_end
        self._sleep = self._sessions.tasks.start(self._doze()) if moment or at_end else None

        async def undo() -> bool:
            if is_possible := bool(self.rooms and (self.progress() or not before[1])):
                self.sleep_at(*before)
            return is_possible

        return undo

    def _left_s(self) -> float:
        progress = self.progress()
        return (
            progress.length_s - progress.position_s if progress and progress.length_s else math.inf
        )

    async def _doze(self) -> None:
        if self.sleeps_at:
            await asyncio.sleep(self.sleeps_at - self._clock())
        else:  # a pause, a seek or a skip moves the end
            while (left_s := self._left_s()) > 2 * LOOK_FOR_THE_END_EVERY_S:  # noqa: ASYNC110
                await asyncio.sleep(LOOK_FOR_THE_END_EVERY_S)
            await asyncio.sleep(left_s)
        self.sleeps_at = self._sleep = None
        self.sleeps_at_end = False
        try:
            await self.pause()
        except Trouble as trouble:  # not spoken, as somebody may be asleep
            log.warning("The sleep timer could not pause the music: %s", trouble)


class FedSession(MusicSession):
    """One whose audio the hub sends to the satellites. It is its own stream's source."""

    stream: Stream

    @abstractmethod
    async def read(self, frames: int) -> bytes: ...

    def close(self) -> None:
        """Let go of the source."""

    def state_changed(self) -> None:
        """A satellite's button pauses the stream too."""

    def begin(self, rooms: Sequence[str]) -> None:
        self._sessions.make_way(self, rooms)
        self.stream = self._sessions.playback.play(self, rooms)
        self._sessions.add(self)

    def regroup(self, rooms: Sequence[str]) -> None:
        self._sessions.make_way(self, rooms)
        self.stream.regroup(rooms)

    @property
    def rooms(self) -> list[str]:
        return [] if self.stream.state is StreamState.ENDED else sorted(self.stream.rooms)

    @property
    def paused(self) -> bool:
        return self.stream.state is StreamState.PAUSED

    async def run(self) -> None:
        try:
            await self.stream.ended()
            if self.stream.error:
                self.tell(Trouble("broken"))
        finally:
            self.stream.stop()
            self.close()

    def leave(self, rooms: Iterable[str]) -> None:
        self.stream.regroup(self.stream.rooms.difference(rooms))

    async def pause(self) -> None:
        self.stream.pause()

    async def resume(self) -> None:
        self.stream.resume()

    def tell(self, trouble: Trouble) -> None:
        if not self._sleep:
            self._sessions.tell(sorted(self.stream.rooms), trouble)
        else:  # somebody may be asleep
            log.warning("Music: %s", trouble.key)


class MusicSessions:
    def __init__(self, playback: RoomPlayback, announce: Announce, language: Language) -> None:
        self.language = language
        self.playback, self._announce = playback, announce
        self.tasks = Tasks()
        self._all: tuple[
            MusicSession, ...
        ] = ()  # replaced, never changed, so any thread may read it
        playback.watchers.append(self._stream_changed)

    def current(self) -> list[MusicSession]:
        return [session for session in self._all if session.rooms]

    def in_room(self, room: str) -> MusicSession | None:
        return next((session for session in self._all if room in session.rooms), None)

    def check_speakers(self, rooms: Iterable[str]) -> None:
        for room in rooms:
            if obstacle := self.playback.obstacle(room):
                raise Trouble(obstacle, room=room)

    def add(self, session: MusicSession) -> None:
        self._all = (*self._all, session)
        self.tasks.start(self._run(session))

    def make_way(self, session: MusicSession, rooms: Sequence[str]) -> None:
        """Whoever set a sleep timer and then asks for something else still wants to sleep."""
        for other in self.current():
            if other is not session:
                if other.sleeps_at and not other.is_an_alarm and set(other.rooms) == set(rooms):
                    session.sleep_at(other.sleeps_at)
                if set(other.rooms) & set(rooms):
                    other.leave(rooms)

    def tell(self, rooms: Sequence[str], trouble: Trouble) -> None:
        """Say it once, in the first of the rooms that hears it."""
        log.warning("Music: %s", trouble.key)  # the sentence may hold a request's words
        self.tasks.start(self._tell(rooms, trouble.said(self.language)))

    async def _tell(self, rooms: Sequence[str], text: str) -> None:
        for room in rooms:
            if await self._announce(room, text):
                return

    async def _run(self, session: MusicSession) -> None:
        try:
            await session.run()
        finally:
            session.sleep_at(None)
            self._all = tuple(other for other in self._all if other is not session)

    def _stream_changed(self, stream: Stream) -> None:
        if isinstance(stream.source, FedSession):
            stream.source.state_changed()
