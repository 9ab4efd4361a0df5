"""Keeps one go-librespot and its rooms in step, whether the app or a voice is in charge."""

import asyncio
import logging
import math
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

from roomtone_hub.connectors.spotify.librespot import GONE, Librespot, OnEvent
from roomtone_hub.connectors.spotify.web_api import position_ms, skips
from roomtone_hub.music.decoding import BYTES_A_SECOND
from roomtone_hub.music.sessions import FedSession, MusicSessions
from roomtone_hub.music.stream import FRAME_BYTES
from roomtone_hub.music.terms import Heading, Progress, Repeat, Trouble, tidy

log = logging.getLogger(__name__)

SILENT_AFTER_S = 12.0
PAUSE_TAKES_S = 1.0  # until then, it may start more tracks
MOST_EMPTY_TRACKS = 4  # in a row


class ConnectSession(FedSession):
    def __init__(self, sessions: MusicSessions, receiver: "Receiver") -> None:
        super().__init__(sessions)
        self.receiver, self._player = receiver, receiver.player

    async def read(self, frames: int) -> bytes:
        return await self._player.pipe.read(frames)

    def heading(self) -> Heading:
        return self.receiver.heading

    def progress(self) -> Progress:
        """go-librespot counts what it has written, which the rooms have not all heard."""
        pipe, stream = self._player.pipe, self.stream
        received, (position_s, length_s), length_before_s = self.receiver.anchor
        unheard = pipe.unread + FRAME_BYTES * (stream.read_frames - stream.heard_frames)
        position_s += (pipe.received - received - unheard) / BYTES_A_SECOND
        if position_s < 0 < length_before_s:
            return Progress(length_before_s + position_s, length_before_s)
        return Progress(max(0, position_s), length_s)

    async def resume(self) -> None:
        await self._player.command("resume")

    async def skip(self, by: int) -> None:
        for _ in skips(by):
            if by < 0:  # later in a track, "prev" would only rewind it
                await self._player.command("seek", position=0)
            await self._player.command("next" if by > 0 else "prev")
        if self.paused:
            await self.resume()

    async def seek(self, seconds: float, is_relative: bool = False) -> None:
        to_ms = position_ms(self.progress(), seconds, is_relative)
        await self._player.command("seek", position=to_ms)

    async def add(self, uri: str) -> None:
        await self._player.command("add_to_queue", uri=uri)

    async def shuffle(self, on: bool) -> None:
        await self._player.command("shuffle_context", shuffle_context=on)

    async def repeat(self, what: Repeat) -> None:
        await self._player.command("repeat_track", repeat_track=what == "track")
        await self._player.command("repeat_context", repeat_context=what == "context")

    def state_changed(self) -> None:
        if self is self.receiver.last_session and (self.paused or not self.rooms):
            self.receiver.hold()


class Receiver:
    def __init__(
        self,
        sessions: MusicSessions,
        usual_rooms: Callable[[], list[str]],
        new_player: Callable[[OnEvent], Librespot],
        on_playing: Callable[[Sequence[str]], None],
    ) -> None:
        self._sessions, self.usual_rooms, self._on_playing = sessions, usual_rooms, on_playing
        self.player = new_player(self._on_event)
        self.heading = Heading()
        # So many bytes had come at this point of the track, which followed one of this length.
        self.anchor = 0, Progress(0, 0), 0.0
        self.last_session: ConnectSession | None = None
        self._gave_up = False
        self._clock = asyncio.get_running_loop().time
        self._playing = asyncio.Event()  # by go-librespot's last word
        self._asked: tuple[Sequence[str], asyncio.Future[None]] | None = None
        self._unwanted_until = -math.inf
        self._watch: asyncio.Task[None] | None = None
        self._ended_itself = False  # the last track did, so the next follows with no flush
        self._is_loading = False  # a track that Spotify refuses gets no further
        self._is_over = False  # the last track has ended, and nothing has been played since
        self._received_at_start = self._empty_tracks = 0

    @property
    def session(self) -> ConnectSession | None:
        return self.last_session if self.last_session and self.last_session.rooms else None

    @property
    def is_silent(self) -> bool:
        """It was found to play nothing, which has been said, and it has played nothing since."""
        return self._gave_up and self._is_track_empty()

    async def start(self, rooms: Sequence[str], send: Callable[[], Awaitable[None]]) -> None:
        """Have `send` tell Spotify to play here, and return once there is audio in the rooms."""
        self._asked = asked = rooms, asyncio.get_running_loop().create_future()
        self._unwanted_until, self._empty_tracks = -math.inf, 0
        try:
            await send()
            await asyncio.wait([asked[1]], timeout=SILENT_AFTER_S)
            if not asked[1].done():
                self._give_up()
            asked[1].result()
        except asyncio.CancelledError:
            if self._asked is asked:  # Spotify may have the request already
                self._unwanted_until = self._clock() + SILENT_AFTER_S
                if not self.session:
                    self._stop_watching()
                    self.hold()
            raise
        finally:
            if self._asked is asked:
                self._asked = None

    def hold(self) -> None:
        """Nobody is listening any more."""
        if self._playing.is_set():
            self._playing.clear()
            self._send_soon("pause")

    def _on_event(self, kind: str, data: Mapping[str, Any]) -> None:
        match kind:
            case "will_play":
                self._next_track()
            case "metadata":
                self._is_loading = False
                self._anchor(data, self.anchor[1].length_s if self._ended_itself else 0)
                artists = data.get("artist_names")
                artist = artists[0] if artists and isinstance(artists, list) else ""
                self.heading = Heading(
                    *map(tidy, (data.get("name"), artist, data.get("album_name")))
                )
            case "playing":
                self._began()
            case "not_playing" | "playback_error":
                self._ended_itself = True
            case "seek":
                self._flush()
                self._anchor(data)
            case "paused" | "stopped":
                self._halted(is_over=kind == "stopped")
            case "inactive":
                self._end()
            case _ if kind == GONE:
                if self._asked or (self.session and not self.session.paused):
                    self._report(Trouble("spotify_crashed"))
                self._end()

    def _anchor(self, data: Mapping[str, Any], length_before_s: float = 0) -> None:
        times = (data.get(key) for key in ("position", "duration"))
        progress = Progress(*(ms / 1000 if isinstance(ms, int) else 0 for ms in times))
        self.anchor = self.player.pipe.received, progress, length_before_s

    def _next_track(self) -> None:
        was_empty = self._ended_itself and self._is_track_empty()
        self._gave_up, self._received_at_start = self.is_silent, self.player.pipe.received
        self._empty_tracks = self._empty_tracks + 1 if was_empty else 0
        self._is_loading = True
        self._playing.clear()
        self.player.pipe.finish(False)
        if not self._ended_itself:
            self._flush()
        if self._empty_tracks >= MOST_EMPTY_TRACKS:
            self._give_up()
        else:
            self._expect_audio()

    def _is_track_empty(self) -> bool:
        return self.player.pipe.received - self._received_at_start < BYTES_A_SECOND

    def _began(self) -> None:
        self._ended_itself = self._is_over = False
        self._playing.set()
        self.player.pipe.finish(False)
        if self._clock() < self._unwanted_until:
            self._unwanted_until = min(self._unwanted_until, self._clock() + PAUSE_TAKES_S)
            self._stop_watching()
            self.hold()
            return
        if self.session:
            self.session.stream.resume()
        self._expect_audio()

    def _halted(self, is_over: bool) -> None:
        """At the end it loads the first track again, and says both "stopped" and "paused"."""
        self._playing.clear()
        if is_over and self._watch and self._is_loading:
            self._give_up()
            return
        self._stop_watching()
        if is_over and self.session and self.session.paused:
            self._end()
        elif is_over or self._ended_itself:  # the last of the last track is still to be heard
            self.player.pipe.finish()
            self._ended_itself, self._is_over = False, True
        elif self.session and not self._is_over:
            self.session.stream.pause()

    def _flush(self) -> None:
        self.player.pipe.clear()
        if self.session:
            self.session.stream.flush()

    def _expect_audio(self) -> None:
        self._watch = self._watch or self._sessions.tasks.start(self._await_audio())

    def _stop_watching(self) -> None:
        if self._watch:
            self._watch.cancel()
        self._watch = None

    async def _await_audio(self) -> None:
        try:
            async with asyncio.timeout(SILENT_AFTER_S):
                await self._playing.wait()
                await self.player.pipe.until_more()
        except TimeoutError:
            self._watch = None
            self._give_up()
        else:
            self._watch = None
            self._sound()

    def _sound(self) -> None:
        rooms = self._rooms()
        if not rooms:
            self.hold()
        elif not self.session:
            self.last_session = ConnectSession(self._sessions, self)
            self.last_session.begin(rooms)
            if self._asked:  # a slider that was left low in the app would make it seem broken
                self._send_soon("volume", volume=100)
            self._on_playing(rooms)
        elif self._asked:
            self.session.regroup(rooms)
            self._on_playing(rooms)
        if self._asked and not self._asked[1].done():
            self._asked[1].set_result(None)

    def _rooms(self) -> Sequence[str]:
        if self._asked:
            return self._asked[0]
        return self.session.rooms if self.session else self.usual_rooms()

    def _give_up(self) -> None:
        if self._asked or not self.is_silent:
            self._report(Trouble("spotify_silent"))
        self._gave_up, self._empty_tracks = True, 0
        self._received_at_start = self.player.pipe.received
        self._unwanted_until = self._clock() + PAUSE_TAKES_S
        self._end()
        self._send_soon("pause")

    def _report(self, trouble: Trouble) -> None:
        if self._asked and not self._asked[1].done():
            self._asked[1].set_exception(trouble)
        elif not self._asked:
            self._sessions.tell(self._rooms(), trouble)

    def _end(self) -> None:
        self._stop_watching()
        self._playing.clear()
        self._ended_itself = False
        self.player.pipe.clear()
        if self.session:
            self.session.stream.stop()

    def _send_soon(self, command: str, **body: object) -> None:
        async def send() -> None:
            try:
                await self.player.command(command, **body)
            except Trouble as trouble:
                log.info("go-librespot did not take %s: %s", command, trouble)

        self._sessions.tasks.start(send())
