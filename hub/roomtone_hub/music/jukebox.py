"""All the music in the house: it finds what was asked for, starts it, and passes on commands.

What a room is playing goes on until the new request has audio, so a failed one costs nothing.
"""

import asyncio
import math
from collections.abc import Sequence
from typing import Protocol

from roomtone_hub.music.catalogue import Catalogue, CatalogueMatch, Listing
from roomtone_hub.music.folder import MusicFolder
from roomtone_hub.music.names import SURE
from roomtone_hub.music.radio import Radio
from roomtone_hub.music.sessions import FedSession, MusicSession, MusicSessions
from roomtone_hub.music.terms import (
    Choice,
    MusicKind,
    MusicRequest,
    NowPlaying,
    Occupied,
    Repeat,
    Trouble,
)
from roomtone_hub.music.track_queue import TrackQueue

ANSWER_WITHIN_S = 2.5  # after that the reply says that it is starting, and a failure is announced

_ALWAYS_SHUFFLED = (MusicKind.ARTIST, MusicKind.GENRE, MusicKind.LIKED, MusicKind.ANYTHING)
_NEXT_BEST_WILL_DO = ("not_found", "nothing_liked", "spotify_away", "spotify_busy", "spotify_quota")
_FOLDER_MAY_SAY_WHY = ("not_found", "spotify_not_connected")  # the app's speakers need no sign-in

_Starting = asyncio.Task[Choice | Trouble | Occupied]


class StreamingService(Protocol):
    @property
    def is_signed_in(self) -> bool: ...

    async def play(self, request: MusicRequest, rooms: Sequence[str]) -> Choice: ...

    def must_hand_over(self, session: MusicSession, rooms: Sequence[str]) -> bool: ...

    async def hand_over(self, session: MusicSession, rooms: Sequence[str]) -> None: ...


class Jukebox:
    """It is the skill's `Controls`. Any thread may call what is not awaited and changes nothing."""

    is_dry = False

    def __init__(
        self,
        sessions: MusicSessions,
        stations: Catalogue,
        folder: MusicFolder | None = None,
        spotify: StreamingService | None = None,
    ) -> None:
        self._sessions, self._stations = sessions, stations
        self.folder, self.spotify = folder, spotify
        self._clock = asyncio.get_running_loop().time
        self._starting: dict[_Starting, set[str]] = {}  # with the rooms that each concerns

    def playing(self) -> list[NowPlaying]:
        return [
            NowPlaying(
                tuple(one.rooms),
                *one.heading(),
                source=one.origin,
                paused=one.paused,
                sleep_in_s=math.ceil(one.sleeps_at - self._clock()) if one.sleeps_at else None,
            )
            for one in self._sessions.current()
        ]

    def can_play(self, room: str) -> bool:
        return not self._sessions.playback.obstacle(room)

    def likely(self, request: MusicRequest) -> Choice | None:
        match = self._catalogue.find(request)
        return match.listing.choice if match and not self._is_for_spotify(request, match) else None

    def names(self) -> Sequence[str]:
        return self._catalogue.names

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

    async def pause(self, room: str) -> None:
        await self._in(room).pause()

    async def resume(self, room: str) -> None:
        await self._in(room).resume()

    async def next(self, room: str) -> None:
        await self._in(room).skip(1)

    async def previous(self, room: str) -> None:
        await self._in(room).skip(-1)

    async def restart(self, room: str) -> None:
        await self._in(room).skip(0)

    async def shuffle(self, room: str, on: bool) -> None:
        await self._in(room).shuffle(on)

    async def repeat(self, room: str, what: Repeat) -> None:
        await self._in(room).repeat(what)

    async def refresh(self, room: str) -> None:
        await self._in(room).refresh()

    async def regroup(self, room: str, rooms: Sequence[str]) -> None:
        session = self._in(room)
        if set(rooms) <= set(session.rooms):
            session.leave(set(session.rooms).difference(rooms))
        elif self.spotify and self.spotify.must_hand_over(session, rooms):
            await self.spotify.hand_over(session, rooms)
        else:
            assert isinstance(session, FedSession)
            self._sessions.check_speakers([one for one in rooms if one not in session.rooms])
            session.regroup(rooms)

    def sleep(self, room: str, seconds: int | None) -> None:
        self._in(room).sleep_at(self._clock() + seconds if seconds else None)

    async def stop_in(self, room: str) -> None:
        """For a bare "stop", which gets no reply."""
        self.give_up_starting(room)
        if (session := self._sessions.in_room(room)) and not session.paused:
            try:
                await session.pause()
            except Trouble as trouble:
                self._sessions.tell([room], trouble)

    def speaker_volume(self, room: str) -> int | None:
        session = self._sessions.in_room(room)
        return session.volume if session and not session.paused else None

    async def set_speaker_volume(self, room: str, percent: int) -> None:
        await self._in(room).set_volume(percent)

    @property
    def _catalogue(self) -> Catalogue:
        return self.folder.catalogue if self.folder else self._stations

    def _in(self, room: str) -> MusicSession:
        if session := self._sessions.in_room(room):
            return session
        raise Trouble("not_playing")

    async def _try(
        self, request: MusicRequest, rooms: Sequence[str]
    ) -> Choice | Trouble | Occupied:
        try:
            choice = await self._start(request, rooms)
            if request.sleep_s:
                self.sleep(rooms[0], request.sleep_s)
            if request.repeat and choice.kind is not MusicKind.STATION:
                await self.repeat(rooms[0], "context")
        except (Trouble, Occupied) as why_not:
            return why_not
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
        match = await asyncio.to_thread(self._catalogue.find, request)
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
        await self._start_listing(match.listing, request.shuffle, rooms)
        return match.listing.choice

    def _is_for_spotify(self, request: MusicRequest, match: CatalogueMatch | None) -> bool:
        if not self.spotify or request.origin in ("folder", "radio"):
            return False
        return not match or (match.score < SURE and self.spotify.is_signed_in)

    async def _start_listing(self, listing: Listing, shuffle: bool, rooms: Sequence[str]) -> None:
        self._sessions.check_speakers(rooms)
        shuffle = shuffle or listing.choice.kind in _ALWAYS_SHUFFLED
        session = (
            Radio(self._sessions, listing.choice.name, listing.url)
            if listing.url
            else TrackQueue(self._sessions, listing.tracks, shuffle)
        )
        try:
            await session.prepare()
        except BaseException:
            session.close()
            raise
        session.begin(rooms)

    def _why_not_found(self, request: MusicRequest) -> Trouble:
        catalogue, folder = self._catalogue, self.folder
        if request.origin == "spotify" and not (self.spotify and self.spotify.is_signed_in):
            return Trouble("spotify_not_connected")
        if not (folder or catalogue.stations or self.spotify):
            return Trouble("not_set_up")
        if request.origin == "radio" and not catalogue.stations:
            return Trouble("no_stations")
        if folder and request.origin in (None, "folder"):
            folder.look_again()
            if folder.is_catching_up:
                return Trouble("still_scanning", words=request.words)
            if not catalogue.tracks and not self.spotify:
                return Trouble("no_tracks")
        if request.wishes[-1].kind is MusicKind.LIKED:
            return Trouble("nothing_liked")
        return Trouble("not_found", words=request.words)
