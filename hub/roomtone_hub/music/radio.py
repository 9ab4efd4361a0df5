"""A live station. A stream that breaks is fetched again, and a paused one is not fetched at all."""

import asyncio
import logging

from roomtone_hub.music.decoding import Decoding, Undecodable
from roomtone_hub.music.sessions import FedSession, MusicSessions
from roomtone_hub.music.stations import StationUnreachable, stream_pieces
from roomtone_hub.music.stream import FRAME_BYTES, RATE
from roomtone_hub.music.terms import Heading, Trouble

log = logging.getLogger(__name__)

RETRY_AFTER_S = (0.5, 2, 5, 10)
STEADY_AFTER_S = 30  # of audio; a stream that breaks sooner each time is given up


class Radio(FedSession):
    origin = "radio"

    def __init__(self, sessions: MusicSessions, name: str, url: str) -> None:
        super().__init__(sessions)
        self._name, self._url = name, url
        self._title = ""
        self._decoding: Decoding | None = None
        self._is_tuned_in = False  # between two tries as well
        self._breaks = self._frames_since_break = 0

    async def prepare(self) -> None:
        try:
            await self._tuned().has_more()
        except (StationUnreachable, Undecodable) as why:
            log.warning("Cannot play the station %s: %s", self._name, why)
            key = "dead_station" if isinstance(why, StationUnreachable) else "silent_station"
            raise Trouble(key, name=self._name) from None

    async def read(self, frames: int) -> bytes:
        while True:
            try:
                await (decoding := self._tuned()).has_more()
                audio = decoding.take(frames)
                self._frames_since_break += len(audio) // FRAME_BYTES
                return audio
            except (StationUnreachable, Undecodable) as why:
                log.info("The station %s broke off: %s", self._name, why)
            self.close()
            if self._frames_since_break >= STEADY_AFTER_S * RATE:
                self._breaks = 0
            if self._breaks == len(RETRY_AFTER_S):
                self.tell(Trouble("lost_station", name=self._name))
                return b""
            self._breaks, self._frames_since_break = self._breaks + 1, 0
            await asyncio.sleep(RETRY_AFTER_S[self._breaks - 1])

    def heading(self) -> Heading:
        artist, _, title = self._title.rpartition(" - ")
        return Heading(title, artist, self._name)

    def state_changed(self) -> None:
        if self.paused and self._is_tuned_in:
            self._is_tuned_in, self._breaks = False, 0
            self.close()
            self.stream.flush()

    def close(self) -> None:
        if self._decoding:
            self._decoding.close()
        self._decoding, self._title = None, ""

    def _tuned(self) -> Decoding:
        self._is_tuned_in = True
        self._decoding = self._decoding or Decoding(stream_pieces(self._url, self._take_title))
        return self._decoding

    def _take_title(self, title: str) -> None:
        self._title = title
