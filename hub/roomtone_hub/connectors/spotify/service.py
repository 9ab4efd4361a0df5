"""Spotify in the house: a Connect speaker for each room, and playing by name on the right one.

The hub routes a receiver's audio, so any that the account has picked once can serve any room.
"""

import asyncio
import hashlib
import logging
import shutil
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import aclosing, asynccontextmanager, suppress
from datetime import date, datetime
from functools import partial
from typing import NoReturn

import httpx

from roomtone_hub.config import Config
from roomtone_hub.config import music as settings
from roomtone_hub.connectors.spotify import account, librespot
from roomtone_hub.connectors.spotify.finder import Finder
from roomtone_hub.connectors.spotify.receiver import ConnectSession, Receiver
from roomtone_hub.connectors.spotify.speaker import SpeakerSession
from roomtone_hub.connectors.spotify.web_api import Playback, SpotifyDevice, WebApi, in_time
from roomtone_hub.music.names import SURE, NameIndex, music_words
from roomtone_hub.music.sessions import MusicSession, MusicSessions
from roomtone_hub.music.terms import Choice, Entry, MusicKind, MusicRequest, Occupied, Trouble
from roomtone_hub.support.health import Status
from roomtone_hub.support.tasks import Tasks

log = logging.getLogger(__name__)

LOOK_EVERY_S = 5.0  # for new rooms, a new sign-in and the program
WAIT_FOR_PLAYER_S = 5

Send = Callable[[str], Awaitable[None]]  # makes Spotify play on the device with this id


class Spotify:
    def __init__(
        self,
        config: Config,
        sessions: MusicSessions,
        now: Callable[[], datetime],
        client: httpx.AsyncClient,
        local_client: httpx.AsyncClient,
    ) -> None:
        self._settings = config.music.spotify or settings.SpotifySettings()
        self._folder = config.data_dir / "spotify"
        self._sessions, self._now, self._local_client = sessions, now, local_client
        self._tasks = Tasks()
        self._account = account.Account(config.data_dir, client, now)
        self._api = WebApi(client, self._account, self._tasks)
        self._language, self._words = sessions.language, music_words(sessions.language)
        self._finder = Finder(self._api, self._words)
        self._receivers: dict[str, Receiver] = {}  # by name
        self._program: str | None = None
        self._warned_on: date | None = None

    @classmethod
    @asynccontextmanager
    async def running(
        cls, config: Config, sessions: MusicSessions, now: Callable[[], datetime]
    ) -> AsyncIterator["Spotify"]:
        async with (
            await asyncio.to_thread(account.new_client) as client,
            # No proxy, and no certificates to load: it only ever speaks plain HTTP to loopback.
            httpx.AsyncClient(timeout=WAIT_FOR_PLAYER_S, trust_env=False, verify=False) as local,
        ):
            spotify = cls(config, sessions, now, client, local)
            async with aclosing(spotify._tasks):
                await spotify._look()
                if not (status := spotify.connect_status()).ok:
                    log.warning("%s", status.detail)
                spotify._tasks.start(spotify._keep_looking())
                yield spotify

    @property
    def is_signed_in(self) -> bool:
        return not self._account.obstacle()

    def account_status(self) -> Status:
        trouble = self._account.obstacle() or self._account.warning()
        is_ok = not trouble or not self._account.login  # Connect alone needs no sign-in
        return Status("Spotify", is_ok, trouble.said(self._language) if trouble else "Signed in.")

    def connect_status(self) -> Status:
        status = partial(Status, "Spotify Connect")
        if not self._program and self._settings.rooms != []:
            return status(False, f"{self._settings.program} is not installed. {librespot.INSTALL}")
        for name, receiver in self._receivers.items():
            if fault := receiver.player.fault:
                return status(False, f"go-librespot for {name} is being restarted: {fault}")
            if receiver.is_silent:
                return status(False, "Spotify refused every track. Try updating go-librespot.")
        running = [name for name, one in self._receivers.items() if one.player.is_running]
        return status(True, f"Speakers in the app: {', '.join(running) or 'none'}.")

    async def play(self, request: MusicRequest, rooms: Sequence[str]) -> Choice:
        self._check_rooms(rooms)
        found, devices, playback = await asyncio.gather(
            self._finder.find(request), self._api.devices(), self._api.playback()
        )
        ours = await self._receivers_by_id()
        # A speaker that takes no commands is left out of the list, and shows only while it plays.
        restricted = [playback.device] if playback.device.is_restricted else []
        device = self._device_for(rooms, devices + restricted, ours)
        if playback.is_playing and not request.may_take:
            holder = self._session_on(playback.device.id, ours)
            if holder and not set(holder.rooms) <= set(rooms):
                raise Occupied([room for room in holder.rooms if room not in rooms], "")
            if not holder and playback.device.id != device.id:
                raise Occupied([], playback.device.name)
        body = found.body(needs_context=device.id in ours)
        await self._start(device, ours, rooms, partial(self._send, body, request, playback))
        return found.choice

    async def enqueue(self, request: MusicRequest, session: MusicSession) -> Choice:
        """It has one way to add: a single track, behind those that were added before."""
        assert isinstance(session, ConnectSession | SpeakerSession)
        found = await self._finder.find(request)
        if found.choice.kind is not MusicKind.TRACK:
            raise Trouble("spotify_only_songs")
        await session.add(found.tracks[0])
        return found.choice

    async def look_at_queue(self, session: MusicSession) -> None:
        """A guest's account may be playing in the room, and the hub sees only its own."""
        async with in_time():
            await session.refresh()
            seen = await self._api.queue()
        if not seen.currently_playing or seen.currently_playing.name != session.heading().title:
            raise Trouble("spotify_hidden_queue")
        items = filter(None, seen.queue)
        entries = [
            Entry(None, one.name, one.artist, one.duration_ms / 1000 or None) for one in items
        ]
        session.last_seen_queue = session.heading(), entries

    def must_hand_over(self, session: MusicSession, rooms: Sequence[str]) -> bool:
        """The hub cannot itself move music to or from a speaker that it does not feed."""
        if session.origin == "spotify":
            self._check_rooms([room for room in rooms if room not in session.rooms], len(rooms))
        is_remote = isinstance(session, SpeakerSession) or self._own_speaker(rooms)
        return session.origin == "spotify" and bool(is_remote)

    async def hand_over(self, session: MusicSession, rooms: Sequence[str]) -> None:
        self._check_rooms(rooms)
        ours, sleeps_at = await self._receivers_by_id(), session.sleeps_at
        device = self._device_for(rooms, await self._api.devices(), ours)
        await self._start(device, ours, rooms, self._api.transfer)
        session.leave(session.rooms)
        if moved := self._sessions.in_room(rooms[0]):
            moved.sleep_at(sleeps_at)

    async def _send(
        self, body: object, request: MusicRequest, playback: Playback, device: str
    ) -> None:
        """Spotify keeps shuffle and repeat from the last request, so each request sets its own.

        They are set before play, as shuffle picks the first track, and again after it. An idle
        speaker may refuse them, and an idle go-librespot ignores shuffle but reports success.
        """
        wanted = {"shuffle": request.shuffle, "repeat": "off"}
        now = {"shuffle": playback.shuffle_state, "repeat": playback.repeat_state}
        unset = [
            mode for mode in wanted if playback.device.id != device or now[mode] != wanted[mode]
        ]

        async def set_mode(mode: str) -> None:
            with suppress(Trouble):
                await self._api.command(mode, device, state=wanted[mode])

        await asyncio.gather(*map(set_mode, unset))
        await self._api.command("play", device, body)
        await asyncio.gather(*map(set_mode, unset))

    async def _start(
        self, device: SpotifyDevice, ours: dict[str, Receiver], rooms: Sequence[str], send: Send
    ) -> None:
        assert device.id
        earlier = [one for one in self._sessions.current() if isinstance(one, SpeakerSession)]

        async def take() -> None:
            for session in earlier:
                session.is_being_taken = True
            try:
                await send(device.id or "")
            finally:
                for session in earlier:
                    session.is_being_taken = False
            for session in earlier:
                session.forget()

        if receiver := ours.get(device.id):
            await receiver.start(rooms, take)
            return
        session = SpeakerSession(self._sessions, self._api, device, rooms[0])
        before = self._sessions.in_room(rooms[0])
        sleeps_at = before.sleeps_at if before else None
        await take()
        self._sessions.make_way(session, rooms)
        self._sessions.add(session)
        session.sleep_at(sleeps_at)
        self._warn(rooms)

    def _own_speaker(self, rooms: Sequence[str]) -> str | None:
        """In a group, a room plays through its satellite like the rest."""
        return self._settings.speakers.get(rooms[0]) if len(rooms) == 1 else None

    def _check_rooms(self, rooms: Sequence[str], in_all: int = 0) -> None:
        for room in rooms:
            speaker = self._settings.speakers.get(room)
            if not speaker:
                self._sessions.check_speakers([room])
            elif (in_all or len(rooms)) > 1 and self._sessions.playback.obstacle(room):
                raise Trouble("spotify_own_speaker", room=room, name=speaker)

    def _device_for(
        self, rooms: Sequence[str], devices: Sequence[SpotifyDevice], ours: dict[str, Receiver]
    ) -> SpotifyDevice:
        if name := self._own_speaker(rooms):
            listed = NameIndex(
                self._words, ((one.name, one) for one in devices if one.id not in ours)
            )
            device = next((one for score, one in listed.matches(name) if score >= SURE), None)
            if device and (device.is_restricted or not device.id):
                raise Trouble("spotify_restricted", name=name)
        else:
            if not self._receivers:
                raise Trouble("spotify_no_room" if self._program else "spotify_no_program")

            def fit(device: SpotifyDevice) -> tuple[bool, bool]:
                receiver = ours[device.id or ""]
                return bool(receiver.session), receiver.usual_rooms() == sorted(rooms)

            device = max((one for one in devices if one.id in ours), key=fit, default=None)
            if not device and not any(one.player.is_running for one in self._receivers.values()):
                raise Trouble("spotify_player_away")
            name = own if (own := _name_of(rooms[0])) in self._receivers else min(self._receivers)
        if not device:
            raise Trouble("spotify_no_speaker", name=name)
        return device

    def _session_on(self, device: str | None, ours: dict[str, Receiver]) -> MusicSession | None:
        if device in ours:
            return ours[device].session
        speakers = (one for one in self._sessions.current() if isinstance(one, SpeakerSession))
        return next((one for one in speakers if one.device == device), None)

    async def _receivers_by_id(self) -> dict[str, Receiver]:
        receivers = list(self._receivers.values())
        ids = await asyncio.gather(*(receiver.player.device_id() for receiver in receivers))
        return {id_: receiver for id_, receiver in zip(ids, receivers, strict=True) if id_}

    def _warn(self, rooms: Sequence[str]) -> None:
        """Once a day, to whoever is listening to Spotify."""
        if (warning := self._account.warning()) and self._warned_on != self._now().date():
            self._warned_on = self._now().date()
            self._sessions.tell(rooms, warning)

    async def _keep_looking(self) -> NoReturn:
        while True:
            await asyncio.sleep(LOOK_EVERY_S)
            await self._look()

    async def _look(self) -> None:
        await self._account.reload()
        self._program = self._program or await asyncio.to_thread(
            shutil.which, self._settings.program
        )
        rooms = self._rooms()
        for room in rooms:
            if room not in self._settings.speakers:
                self._offer(_name_of(room), partial(list, [room]))
        if len(rooms) > 1:
            self._offer(self._words.data["everywhere"], self._rooms)

    def _rooms(self) -> list[str]:
        chosen = self._settings.rooms
        return [
            room for room in self._sessions.playback.rooms() if chosen is None or room in chosen
        ]

    def _offer(self, name: str, rooms: Callable[[], list[str]]) -> None:
        if self._program and name not in self._receivers:
            folder = self._folder / hashlib.sha256(name.encode()).hexdigest()[:16]  # any name fits
            player = partial(librespot.Librespot, self._program, name, folder, self._local_client)
            self._receivers[name] = receiver = Receiver(self._sessions, rooms, player, self._warn)
            self._tasks.start(receiver.player.keep_running())


def _name_of(room: str) -> str:
    return room[:1].upper() + room[1:]
