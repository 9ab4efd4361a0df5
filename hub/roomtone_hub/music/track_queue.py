"""Files of the music folder, one straight after another."""

import logging
import random
from collections import deque
from collections.abc import Sequence

from roomtone_hub.music.decoding import Decoding, Undecodable, file_pieces
from roomtone_hub.music.sessions import FedSession, MusicSessions
from roomtone_hub.music.tags import Track
from roomtone_hub.music.terms import Heading, Repeat, Trouble

log = logging.getLogger(__name__)

MOST_BAD_IN_A_ROW = 30  # then the disk has gone, and trying thousands more helps nobody


class TrackQueue(FedSession):
    """Decoding runs ahead of what is heard, and "next" counts from what is heard."""

    origin = "folder"

    def __init__(self, sessions: MusicSessions, tracks: Sequence[Track], shuffled: bool) -> None:
        super().__init__(sessions)
        self._tracks = tracks
        self._order = list(range(len(tracks)))
        if shuffled:
            random.shuffle(self._order)
        self._repeat: Repeat = "off"
        self._bad: set[int] = set()
        self._skipped: list[Track] = []  # since the last audio
        self._has_told = False
        self._starts: deque[tuple[int, int]] = deque(maxlen=100)  # a first frame, and its track
        self._decoding: Decoding | None = None
        self._open(self._order[0])

    async def prepare(self) -> None:
        """Return once there is audio, or raise the reason why there will be none."""
        if not await self._has_more():
            raise self._last_trouble()

    async def read(self, frames: int) -> bytes:
        has_more = await self._has_more()
        gave_up = len(self._skipped) >= MOST_BAD_IN_A_ROW
        if self._skipped and (gave_up or not self._has_told):
            skipped = Trouble("skipped_file", title=self._skipped[0].title)
            self.tell(skipped if has_more else self._last_trouble())
            self._has_told = True
        self._skipped.clear()
        if not self._decoding:
            return b""
        if not self._starts or self._starts[-1][1] != self._reading:
            self._starts.append((self.stream.read_frames, self._reading))
        return self._decoding.take(frames)

    def heading(self) -> Heading:
        track = self._tracks[self._heard()]
        return Heading(track.title, track.artist, track.album)

    async def skip(self, by: int) -> None:
        heard = self._heard()
        wanted = self._beside(heard, by) if by else heard
        if wanted is None and by > 0:
            raise Trouble("last_track")
        self._open(heard if wanted is None else wanted)
        self._starts.clear()
        self.stream.flush()
        self.stream.resume()

    async def shuffle(self, on: bool) -> None:
        self._order.sort()
        if on:
            random.shuffle(self._order)
            self._order = list(dict.fromkeys([self._heard(), self._reading, *self._order]))

    async def repeat(self, what: Repeat) -> None:
        self._repeat = what

    def close(self) -> None:
        if self._decoding:
            self._decoding.close()
        self._decoding = None

    def _open(self, track: int) -> None:
        self.close()
        self._reading, self._decoding = track, Decoding(file_pieces(self._tracks[track].path))

    async def _has_more(self) -> bool:
        while self._decoding:
            try:
                if await self._decoding.has_more():
                    return True
            except Undecodable as why:
                log.warning("Skipping %r: %s", self._tracks[self._reading].path, why)
                self._bad.add(self._reading)
                self._skipped.append(self._tracks[self._reading])
            again = self._repeat == "track" and self._reading not in self._bad
            following = self._reading if again else self._beside(self._reading, 1)
            if following is None or len(self._skipped) >= MOST_BAD_IN_A_ROW:
                self.close()
            else:
                self._open(following)
        return False

    def _last_trouble(self) -> Trouble:
        key = "bad_file" if len(self._skipped) == 1 else "bad_files"
        return Trouble(key, title=self._skipped[0].title)

    def _beside(self, track: int, direction: int) -> int | None:
        onwards = self._order[self._order.index(track) :: direction][1:]
        if self._repeat == "context":
            onwards += self._order[::direction]
        return next((other for other in onwards if other not in self._bad), None)

    def _heard(self) -> int:
        starts, heard = tuple(self._starts), self.stream.heard_frames
        return next((track for first, track in starts[::-1] if first <= heard), self._reading)
