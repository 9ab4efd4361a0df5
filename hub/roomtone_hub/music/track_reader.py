"""One track's audio, from some point on: a file or a part of one, an episode or a station.

Audio from the web that breaks off is fetched again: a station live, an episode from where it was.
"""

import asyncio
import logging

from roomtone_hub.music.decoding import (
    BYTES_A_SECOND,
    Decoding,
    Pieces,
    Undecodable,
    Unreachable,
    episode_pieces,
    file_pieces,
)
from roomtone_hub.music.stations import stream_pieces
from roomtone_hub.music.terms import Heading, MusicKind, Track, Trouble

log = logging.getLogger(__name__)

RETRY_AFTER_S = (0.5, 2, 5, 10)
STEADY_AFTER_S = 30  # of audio; a stream that breaks sooner each time is given up


class TrackReader:
    def __init__(self, track: Track, entry: int, from_s: float = 0) -> None:
        self.track, self.entry, self.from_s = track, entry, from_s
        self.read_s, self.length_s = from_s, track.length_s
        self.has_sounded = False
        self._song = ""  # as a station announces it
        self._decoding: Decoding | None = None
        self._breaks, self._broke_at_s = 0, from_s

    def heading(self) -> Heading:
        if self.track.kind is MusicKind.STATION:
            artist, _, title = self._song.rpartition(" - ")
            return Heading(title, artist, self.track.title)
        return Heading(self.track.title, self.track.artist, self.track.album)

    async def has_more(self) -> bool:
        """Waits until there is audio or an end. Raises `Trouble`."""
        while True:
            self._decoding = self._decoding or Decoding(self._pieces())
            try:
                if await self._decoding.has_more():
                    return True
                self.length_s = self.read_s  # a file's header may only have guessed
                return False
            except (Unreachable, Undecodable) as why:
                self.close()
                log.warning("Cannot play %r: %s", self._name_for_the_log(), why)
                if not (self.track.is_on_the_web and self.has_sounded):
                    raise self._trouble(why) from None
            await self._wait_to_try_again()

    def take(self, frames: int) -> bytes:
        assert self._decoding
        audio, self.has_sounded = self._decoding.take(frames), True
        self.read_s += len(audio) / BYTES_A_SECOND
        return audio

    def close(self) -> None:
        if self._decoding:
            self._decoding.close()
        self._decoding, self._song = None, ""

    def hang_up(self) -> None:
        """Until it is read again, with all its tries."""
        self.close()
        self._breaks = 0

    async def _wait_to_try_again(self) -> None:
        if self.read_s - self._broke_at_s >= STEADY_AFTER_S:
            self._breaks = 0
        if self._breaks == len(RETRY_AFTER_S):
            raise Trouble("lost_station", name=self.track.title)
        self._breaks, self._broke_at_s = self._breaks + 1, self.read_s
        await asyncio.sleep(RETRY_AFTER_S[self._breaks - 1])

    def _pieces(self) -> Pieces:
        track = self.track
        if track.kind is MusicKind.STATION:
            return stream_pieces(track.path, self._take_song)
        if track.kind is MusicKind.PODCAST:
            return episode_pieces(track.path, self.read_s, self._take_length)
        return file_pieces(track.path, track.start_s + self.read_s, track.end_s)

    def _trouble(self, why: Exception) -> Trouble:
        if not self.track.is_on_the_web:
            return Trouble("bad_file", title=self.track.title)
        key = "dead_station" if isinstance(why, Unreachable) else "silent_station"
        return Trouble(key, name=self.track.title)

    def _name_for_the_log(self) -> str:
        """An address may hold a listener's key."""
        return self.track.title if self.track.is_on_the_web else self.track.path

    def _take_song(self, title: str) -> None:
        self._song = title

    def _take_length(self, seconds: float) -> None:
        self.length_s = seconds
