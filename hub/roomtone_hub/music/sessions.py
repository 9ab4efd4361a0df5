"""Something that plays in some rooms, whatever its source, and the list of all that do."""

import asyncio
import logging
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import ClassVar

from roomtone_hub.language.language import Language
from roomtone_hub.music.room_playback import RoomPlayback
from roomtone_hub.music.stream import Stream, StreamState
from roomtone_hub.music.terms import Heading, Origin, Repeat, Trouble
from roomtone_hub.support.tasks import Tasks

log = logging.getLogger(__name__)

Announce = Callable[[str, str], Awaitable[bool]]  # as `Speakers.announce`


class MusicSession(ABC):
    origin: ClassVar[Origin]
    volume: int | None = None  # of a speaker that has its own

    def __init__(self, sessions: "MusicSessions") -> None:
        self._sessions = sessions
        self.sleeps_at: float | None = None
        self._sleep: asyncio.Task[None] | None = None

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
    async def run(self) -> None:
        """Return when it is over, having let go of all that it held."""

    @abstractmethod
    def leave(self, rooms: Iterable[str]) -> None: ...

    @abstractmethod
    async def pause(self) -> None: ...

    @abstractmethod
    async def resume(self) -> None: ...

    async def skip(self, by: int) -> None:
        """To the next track, the previous one or, by 0, the start of this one."""
        raise Trouble("no_skipping")

    async def shuffle(self, on: bool) -> None:
        raise Trouble("no_skipping")

    async def repeat(self, what: Repeat) -> None:
        raise Trouble("no_skipping")

    async def refresh(self) -> None:  # noqa: B027
        """Only a speaker that the hub does not feed can change without its knowing."""

    async def set_volume(self, percent: int) -> None:
        raise NotImplementedError

    def sleep_at(self, moment: float | None) -> None:
        if self._sleep:
            self._sleep.cancel()
        self.sleeps_at = moment
        self._sleep = None if moment is None else self._sessions.tasks.start(self._doze(moment))

    async def _doze(self, moment: float) -> None:
        await asyncio.sleep(moment - asyncio.get_running_loop().time())
        self.sleeps_at = self._sleep = None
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
        if self.sleeps_at is None:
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
                if other.sleeps_at and set(other.rooms) == set(rooms):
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
