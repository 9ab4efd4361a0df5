"""All the music in the house: it finds what was asked for, starts it, and passes on commands.

What a room is playing goes on until the new request has audio, so a failed one costs nothing.
"""

import asyncio
import random
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Protocol

from roomtone_hub.music import waking
from roomtone_hub.music.catalogue import CatalogueMatch
from roomtone_hub.music.library import Library, Selection
from roomtone_hub.music.names import SURE
from roomtone_hub.music.play_queue import PlayQueue
from roomtone_hub.music.queue_session import LeftOff, QueueSession
from roomtone_hub.music.room_playback import Obstacle
from roomtone_hub.music.sessions import FedSession, MusicSession, MusicSessions
from roomtone_hub.music.terms import (
    SPOKEN,
    Choice,
    MusicKind,
    MusicRequest,
    NowPlaying,
    Occupied,
    Placing,
    Trouble,
    Undo,
)

SPEAKERS_BACK_WITHIN_S = 10
ANSWER_WITHIN_S = 2.5  # after that the reply says that it is starting, and a failure is announced

_NO_SONGS = (MusicKind.STATION, *SPOKEN)
_NEXT_BEST_WILL_DO = ("not_found", "nothing_liked", "spotify_away", "spotify_busy", "spotify_quota")
_FOLDER_MAY_SAY_WHY = ("not_found", "spotify_not_connected")  # the app's speakers need no sign-in

_Starting = asyncio.Task[Choice | Trouble | Occupied]


class StreamingService(Protocol):
    @property
    def is_signed_in(self) -> bool: ...

    async def play(self, request: MusicRequest, rooms: Sequence[str]) -> Choice: ...

    async def enqueue(self, request: MusicRequest, session: MusicSession) -> Choice: ...

    async def look_at_queue(self, session: MusicSession) -> None: ...

    def must_hand_over(self, session: MusicSession, rooms: Sequence[str]) -> bool: ...

    async def hand_over(self, session: MusicSession, rooms: Sequence[str]) -> None: ...


class Jukebox:
    """It is the skill's `Controls`. Any thread may call what is not awaited and changes nothing."""

    is_dry = False

    def __init__(
        self, sessions: MusicSessions, library: Library, spotify: StreamingService | None = None
    ) -> None:
        self._sessions, self._library = sessions, library
        self.folder, self.spotify = library.folder, spotify
        self._waiting: list[LeftOff] = []  # for their speakers
        self._last_requests: dict[str, MusicRequest] = {}  # by room
        self._starting: dict[_Starting, set[str]] = {}  # with the rooms that each concerns

    def playing(self) -> list[NowPlaying]:
        return [
            NowPlaying(
                tuple(one.rooms),
                *one.heading(),
                source=one.origin,
                paused=one.paused,
                sleep_in_s=one.sleep_in_s,
                sleeps_at_end=one.sleeps_at_end,
                kind=one.kind,
            )
            for one in self._sessions.current()
        ]

    def left_off(self) -> list[LeftOff]:
        """Spotify's own players stop with the hub, so it is not among them."""
        ours = [one.left_off() for one in self._sessions.current() if isinstance(one, QueueSession)]
        return [*ours, *self._waiting]

    def carry_on(self, left_off: Sequence[LeftOff]) -> None:
        """Go on where an earlier hub stopped, as soon as the rooms' speakers are back."""
        self._waiting += left_off
        for one in left_off:
            self._sessions.tasks.start(self._carry_on(one))

    async def _carry_on(self, left: LeftOff) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(SPEAKERS_BACK_WITHIN_S):
                await self._sessions.playback.until_playable(left.rooms)
        session = QueueSession(
            self._sessions, self._library.bookmarks, left.queue, left.first, left.from_s
        )
        rooms = []
        try:
            with suppress(Trouble):
                await session.prepare()
                free = (one for one in left.rooms if not self._sessions.in_room(one))
                rooms = list(filter(self.can_play, free))
        finally:
            self._waiting.remove(left)
            if not rooms:
                session.close()
        if rooms:
            session.begin(rooms)
            session.sleep_at(*left.sleep)
            if left.paused:
                await session.pause()

    def can_play(self, room: str) -> bool:
        return not self._sessions.playback.obstacle(room)

    def likely(self, request: MusicRequest) -> Choice | None:
        match = self._library.find(request)
        return match.listing.choice if match and not self._is_for_spotify(request, match) else None

    def names(self) -> Sequence[str]:
        return self._library.catalogue.names

    def titles(self, kind: MusicKind) -> Sequence[str]:
        spoken = self._library.catalogue.spoken
        return [one.choice.name for one in spoken if one.choice.kind is kind]

    async def play(
        self, request: MusicRequest, rooms: Sequence[str], asked_in: str
    ) -> Choice | None:
        for room in rooms:
            self.give_up_starting(room)
        starting = self._sessions.tasks.start(self._try(request, rooms))
        self._starting[starting] = set(rooms)
        starting.add_done_callback(self._starting.pop)
        await asyncio.wait([starting], timeout=ANSWER_WITHIN_S)
        if not starting.done():
            self._sessions.tasks.start(self._tell_if_it_fails(starting, [asked_in, *rooms]))
            return None
        if starting.cancelled():
            raise Trouble("called_off")
        if isinstance(result := starting.result(), Exception):
            raise result
        return result

    def give_up_starting(self, room: str) -> bool:
        return any([task.cancel() for task, rooms in self._starting.items() if room in rooms])  # noqa: C419

    async def enqueue(
        self, request: MusicRequest, room: str, placing: Placing
    ) -> tuple[Choice, Undo | None]:
        try:
            async with asyncio.timeout(ANSWER_WITHIN_S):
                return await self._enqueue(request, room, placing)
        except TimeoutError:
            is_spotify = self.session_in(room).origin == "spotify"
            raise Trouble("spotify_away" if is_spotify else "too_slow") from None

    def last_request(self, room: str) -> MusicRequest | None:
        return self._last_requests.get(room)

    def session_in(self, room: str) -> MusicSession:
        if session := self._sessions.in_room(room):
            return session
        raise Trouble("not_playing")

    async def look_at_queue(self, room: str) -> None:
        session = self.session_in(room)
        if self.spotify and session.origin == "spotify":
            await self.spotify.look_at_queue(session)

    def check_alarm(self, request: MusicRequest, room: str) -> None:
        """A satellite that is away now may be back by then."""
        if self._sessions.playback.obstacle(room) is Obstacle.SPEECH_ONLY:
            raise Trouble(Obstacle.SPEECH_ONLY, room=room)
        if not self._library.find(request):
            if self.spotify and request.origin != "radio":
                raise Trouble("not_for_alarms", words=request.words)
            raise self._library.why_not_found(request, has_spotify=False)

    async def wake_with(
        self, request: MusicRequest, room: str, for_s: float, is_hushed: Callable[[], bool]
    ) -> bool:
        with suppress(Trouble, TimeoutError):
            async with asyncio.timeout(waking.STARTS_WITHIN_S):
                if self.folder and not self.folder.catalogue.names:  # the hub has only just begun
                    await self.folder.scanned.wait()
                if not (match := await self._find(request)):
                    return False
                session = await self._begin(await self._library.select(match, request), [room])
            return await waking.sounds_until_stopped(session, room, for_s, is_hushed)
        return False

    async def regroup(self, room: str, rooms: Sequence[str]) -> None:
        session = self.session_in(room)
        if set(rooms) <= set(session.rooms):
            session.leave(set(session.rooms).difference(rooms))
        elif self.spotify and self.spotify.must_hand_over(session, rooms):
            await self.spotify.hand_over(session, rooms)
        else:
            assert isinstance(session, FedSession)
            self._sessions.check_speakers([one for one in rooms if one not in session.rooms])
            session.regroup(rooms)

    async def stop_in(self, room: str) -> None:
        """For a bare "stop", which gets no reply."""
        self.give_up_starting(room)
        if (session := self._sessions.in_room(room)) and not session.paused:
            try:
                await session.pause()
            except Trouble as trouble:
                self._sessions.tell([room], trouble)

    async def stop_alarm_in(self, room: str) -> None:
        if (session := self._sessions.in_room(room)) and session.is_an_alarm:
            await session.pause()

    def speaker_volume(self, room: str) -> int | None:
        session = self._sessions.in_room(room)
        return session.volume if session and not session.paused else None

    async def set_speaker_volume(self, room: str, percent: int) -> None:
        await self.session_in(room).set_volume(percent)

    async def _try(
        self, request: MusicRequest, rooms: Sequence[str]
    ) -> Choice | Trouble | Occupied:
        try:
            choice = await self._start(request, rooms)
            if request.sleep_s:
                self.session_in(rooms[0]).sleep_in(request.sleep_s)
            if request.repeat and choice.kind is not MusicKind.STATION:
                await self.session_in(rooms[0]).repeat("context")
        except (Trouble, Occupied) as why_not:
            return why_not
        self._last_requests |= dict.fromkeys(rooms, replace(request, sleep_s=None, may_take=False))
        if choice.kind not in SPOKEN:
            self._library.bookmarks.forget_rooms(rooms)
        return choice

    async def _tell_if_it_fails(self, starting: _Starting, rooms: Sequence[str]) -> None:
        await asyncio.wait([starting])
        if not starting.cancelled():
            result = Trouble("broken") if starting.exception() else starting.result()
            if isinstance(result, Occupied):  # too late to ask
                result = Trouble("spotify_in_use")
            if isinstance(result, Trouble):
                self._sessions.tell(rooms, result)

    async def _start(self, request: MusicRequest, rooms: Sequence[str]) -> Choice:
        match = await self._find(request)
        if self.spotify and self._is_for_spotify(request, match):
            try:
                return await self.spotify.play(request, rooms)
            except Trouble as trouble:
                if match and trouble.key not in _NEXT_BEST_WILL_DO:
                    raise
                if not match and not (self.folder and trouble.key in _FOLDER_MAY_SAY_WHY):
                    raise
        if not match:
            raise self._why_not_found(request)
        selection = await self._library.select(match, request)
        await self._begin(selection, rooms)
        return selection.choice

    async def _enqueue(
        self, request: MusicRequest, room: str, placing: Placing
    ) -> tuple[Choice, Undo | None]:
        """Spotify has a queue of its own, so the room's source decides where to look."""
        match, session = await self._find(request), self.session_in(room)
        if not isinstance(session, QueueSession):
            assert self.spotify
            is_music = not match or match.score < SURE or match.listing.choice.kind not in _NO_SONGS
            if not is_music or not _may_be_on_spotify(request):
                raise Trouble("mixed_queue")
            return await self.spotify.enqueue(request, session), None
        if not match:
            is_there = (
                self._is_for_spotify(request, None) and self.spotify and self.spotify.is_signed_in
            )
            raise (
                Trouble("only_on_spotify", words=request.words)
                if is_there
                else self._why_not_found(request)
            )
        chosen = await self._library.select(match, request)
        tracks = list(chosen.tracks[chosen.first :])
        if chosen.choice.kind is MusicKind.PODCAST:
            del tracks[1:]
        if chosen.is_shuffled:
            tracks = random.sample(tracks, len(tracks))
        if not session.rooms:
            raise Trouble("not_playing")
        return chosen.choice._replace(is_resumed=False), session.add(tracks, placing)

    async def _find(self, request: MusicRequest) -> CatalogueMatch | None:
        for session in self._sessions.current():  # the book may be playing in another room
            session.mark()
        return await asyncio.to_thread(self._library.find, request)

    def _is_for_spotify(self, request: MusicRequest, match: CatalogueMatch | None) -> bool:
        if not self.spotify or not _may_be_on_spotify(request):
            return False
        return not match or (match.score < SURE and self.spotify.is_signed_in)

    async def _begin(self, chosen: Selection, rooms: Sequence[str]) -> QueueSession:
        self._sessions.check_speakers(rooms)
        queue, bookmarks = PlayQueue(chosen.tracks, chosen.is_shuffled), self._library.bookmarks
        session = QueueSession(self._sessions, bookmarks, queue, chosen.first, chosen.from_s)
        try:
            await session.prepare()
        except BaseException:
            session.close()
            raise
        session.begin(rooms)
        return session

    def _why_not_found(self, request: MusicRequest) -> Trouble:
        if request.origin == "spotify" and not (self.spotify and self.spotify.is_signed_in):
            return Trouble("spotify_not_connected")
        if self.folder and request.origin in (None, "folder"):
            self.folder.look_again()
        return self._library.why_not_found(request, bool(self.spotify))


def _may_be_on_spotify(request: MusicRequest) -> bool:
    """The hub asks it for no book or podcast, but "The Book of Love" is a song."""
    meant = request.wishes[-1]
    return request.origin in (None, "spotify") and (meant.kind not in SPOKEN or bool(meant.name))
