"""A Connect speaker that the house already has. Spotify feeds it, and the hub only commands it."""

import asyncio
import math
from collections.abc import Iterable
from contextlib import suppress

from roomtone_hub.connectors.spotify.web_api import (
    SpotifyDevice,
    WebApi,
    in_time,
    position_ms,
    skips,
)
from roomtone_hub.music.sessions import MusicSession, MusicSessions
from roomtone_hub.music.terms import Heading, Progress, Repeat, Trouble

SETTLES_IN_S = 5  # until then, Spotify may still report what was before a command
LOOK_EVERY_S = 20
FORGET_AFTER_S = 1800  # of being paused, so that a quiet house asks Spotify nothing


class SpeakerSession(MusicSession):
    def __init__(
        self, sessions: MusicSessions, api: WebApi, device: SpotifyDevice, room: str
    ) -> None:
        super().__init__(sessions)
        self._api, self.device, self._room = api, device.id or "", room
        self.volume = device.volume_percent
        self._heading, self._paused = Heading(), False
        self._commanded_at = self._played_at = self._clock()
        self._progress, self._progress_at = Progress(0, 0), self._clock()
        self._over = asyncio.Event()
        self._must_pause = False
        self.is_being_taken = False  # a pause would then reach wherever the stream has gone

    @property
    def rooms(self) -> list[str]:
        return [] if self._over.is_set() else [self._room]

    @property
    def paused(self) -> bool:
        return self._paused

    def heading(self) -> Heading:
        return self._heading

    def progress(self) -> Progress:
        position_s, length_s = self._progress
        since_s = 0 if self._paused else self._clock() - self._progress_at
        return Progress(min(position_s + since_s, length_s or math.inf), length_s)

    async def run(self) -> None:
        wait_s = SETTLES_IN_S
        while not self._over.is_set() and self._clock() - self._played_at < FORGET_AFTER_S:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._over.wait(), wait_s)
                break
            with suppress(Trouble):
                await self.refresh()
            wait_s = LOOK_EVERY_S
        if self._must_pause:
            try:
                await self.pause()
            except Trouble as trouble:
                self._sessions.tell([self._room], trouble)

    def leave(self, rooms: Iterable[str]) -> None:
        if self._room in rooms:
            self._must_pause = not self.is_being_taken
            self._over.set()

    def forget(self) -> None:
        self._over.set()

    async def pause(self) -> None:
        """Spotify refuses to pause what is paused, and the app may have changed that."""
        if self._paused and self.rooms:
            await self.refresh()
        if not self._paused:
            await self._command("pause")
        self._paused = True

    async def resume(self) -> None:
        if not self._paused:
            await self.refresh()
        if self._paused:
            await self._command("play")
        self._paused = False

    async def skip(self, by: int) -> None:
        for _ in skips(by):
            await self._command("next" if by > 0 else "previous")
        self._paused, self._progress = False, Progress(0, 0)

    async def seek(self, seconds: float, is_relative: bool = False) -> None:
        """The Web API seeks only to a place, so a relative one first asks where it is."""
        async with in_time():
            if seconds:
                await self.refresh()
            to_ms = position_ms(self.progress(), seconds, is_relative)
            await self._command("seek", position_ms=to_ms)
        self._progress = self._progress._replace(position_s=to_ms / 1000)

    async def add(self, uri: str) -> None:
        await self._command("queue", uri=uri)

    async def shuffle(self, on: bool) -> None:
        await self._command("shuffle", state=on)

    async def repeat(self, what: Repeat) -> None:
        await self._command("repeat", state=what)

    async def set_volume(self, percent: int) -> None:
        await self._command("volume", volume_percent=percent)
        self.volume = percent

    async def refresh(self) -> None:
        async with in_time():
            playback = await self._api.playback()
        is_here = playback.device.id == self.device
        has_settled = self._clock() - self._commanded_at >= SETTLES_IN_S
        if is_here and playback.item:
            self._heading = playback.item.heading()
            reported_s = (playback.progress_ms or 0) / 1000
            position_s = reported_s if has_settled else self.progress().position_s
            self._progress = Progress(position_s, playback.item.duration_ms / 1000)
            self._progress_at = self._clock()
        if not has_settled:
            return
        self._paused = not (is_here and playback.is_playing)
        self.volume = playback.device.volume_percent
        if not is_here:
            self.forget()
        elif playback.is_playing:
            self._played_at = self._clock()

    async def _command(self, name: str, **query: object) -> None:
        async with in_time():
            await self._api.command(name, self.device, **query)
        self._progress = self.progress()
        self._commanded_at = self._played_at = self._progress_at = self._clock()
