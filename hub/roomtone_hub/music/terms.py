"""What the skill, the jukebox and the sources say to each other. None of it is audio."""

import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import asdict, dataclass
from datetime import timedelta
from enum import StrEnum
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol, cast

from roomtone_hub.language.language import Language

if TYPE_CHECKING:
    from roomtone_hub.music.sessions import MusicSession

LONGEST_NAME = 120

Origin = Literal["folder", "radio", "podcast", "spotify"]
Repeat = Literal["track", "context", "off"]  # a context is all that was asked for
Placing = Literal["next", "last"]  # in a queue
Undo = Callable[[], Awaitable[bool]]  # takes a change back, and says if that worked


class MusicKind(StrEnum):
    """Of two things with the same name, the earlier kind is meant."""

    STATION = "station"
    PODCAST = "podcast"
    PLAYLIST = "playlist"
    GENRE = "genre"
    ARTIST = "artist"
    ALBUM = "album"
    BOOK = "book"
    TRACK = "track"
    FOLDER = "folder"
    LIKED = "liked"
    ANYTHING = "anything"


SPOKEN = (MusicKind.BOOK, MusicKind.PODCAST)  # they go on from where they were left


class Track(NamedTuple):
    """One thing in a queue: a file or a part of one, an episode or a station."""

    path: str  # or a web address
    title: str
    artist: str = ""
    album: str = ""  # or its book, or its podcast
    album_artist: str = ""
    genre: str = ""
    disc: int = 0
    number: int = 0
    composer: str = ""
    year: int = 0
    length_s: float = 0  # if it is known
    chapters: str = ""  # each one's start and title, as JSON
    # A file's tags say nothing of the rest.
    start_s: float = 0
    end_s: float = 0  # unless it is the file's end
    kind: MusicKind = MusicKind.TRACK
    work: str = ""  # the key of its bookmark, which a book's chapters share

    @property
    def is_on_the_web(self) -> bool:
        return self.kind in (MusicKind.STATION, MusicKind.PODCAST)

    def cut(self, start_s: float, end_s: float) -> "Track":
        length_s = max(0, (end_s or self.length_s) - start_s)
        return self._replace(start_s=start_s, end_s=end_s, length_s=length_s, chapters="")


class Wish(NamedTuple):
    """One way to read a request. "Stand by me" has two: a name, and a name by an artist."""

    name: str = ""
    kind: MusicKind | None = None
    artist: str = ""
    part: str = ""  # the number or the title of a chapter or an episode
    latest: bool = False


@dataclass(frozen=True)
class MusicRequest:
    words: str  # for "I couldn't find ..."
    wishes: tuple[Wish, ...]  # the most literal first
    origin: Origin | None = None
    shuffle: bool = False
    repeat: bool = False
    strict: bool = False  # only a name that is all but exact will do
    may_take: bool = False  # the asker agreed to take Spotify from wherever it is playing
    sleep_s: int | None = None
    from_the_start: bool = False  # whatever its bookmark says
    resumes: bool = False  # the episode that was left is meant, even if there is a newer one
    left_in: str | None = None  # a book or an episode that was left in that room comes first

    def as_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "MusicRequest":
        fields = json.loads(text)
        wishes = map(Wish._make, fields["wishes"])
        fields["wishes"] = tuple(
            one._replace(kind=one.kind and MusicKind(one.kind)) for one in wishes
        )
        return cls(**fields)


class Choice(NamedTuple):
    """What a request was taken to mean."""

    kind: MusicKind
    name: str = ""
    artist: str = ""
    part: str = ""  # the chapter or the episode
    is_resumed: bool = False
    is_stale: bool = False  # its feed did not answer, so there may be a newer episode


class Heading(NamedTuple):
    title: str = ""
    artist: str = ""
    album: str = ""  # or the station


class Progress(NamedTuple):
    position_s: float
    length_s: float  # 0, until it is known


class Entry(NamedTuple):
    """A track that is still to come."""

    id: int | None  # with one, it can be played at once or removed
    title: str
    artist: str
    length_s: float | None


@dataclass(frozen=True)
class NowPlaying:
    rooms: tuple[str, ...]
    title: str
    artist: str
    album: str
    source: Origin
    paused: bool
    sleep_in_s: int | None
    sleeps_at_end: bool
    kind: MusicKind  # of the track


class Trouble(Exception):
    """Why there is no music, as the key of a reply and its values."""

    def __init__(self, key: str, /, **values: object) -> None:
        super().__init__(key)
        self.key, self._values = key, values

    def said(self, language: Language) -> str:
        values = {
            name: language.duration(int(one.total_seconds())) if isinstance(one, timedelta) else one
            for name, one in self._values.items()
        }
        return language.wording_of(__file__).say(self.key, **values)


class Occupied(Exception):
    """Spotify's one stream is in use: in some of our rooms, or else on the named device."""

    def __init__(self, rooms: Sequence[str], device: str) -> None:
        self.rooms, self.device = list(rooms), device


class Controls(Protocol):
    """The jukebox, as the skill sees it. Whatever is awaited may raise `Trouble`."""

    is_dry: bool  # it can look for nothing, so a step is only said back

    def playing(self) -> list[NowPlaying]: ...

    def can_play(self, room: str) -> bool: ...

    def likely(self, request: MusicRequest) -> Choice | None:
        """What `play` would choose, if that is known without asking anyone."""

    def names(self) -> Sequence[str]:
        """Those of the stations, and of the folder's playlists, artists, albums and tracks."""

    def titles(self, kind: MusicKind) -> Sequence[str]:
        """Of the books, or of the podcasts."""

    async def play(
        self, request: MusicRequest, rooms: Sequence[str], asked_in: str
    ) -> Choice | None:
        """Return once it plays, or with None if it is still starting. Raises `Occupied`."""

    async def enqueue(
        self, request: MusicRequest, room: str, placing: Placing
    ) -> tuple[Choice, Undo | None]:
        """Add it to what the room is playing."""

    def last_request(self, room: str) -> MusicRequest | None: ...

    def session_in(self, room: str) -> "MusicSession":
        """What the room is playing, to be asked and commanded. Raises `Trouble`."""

    async def look_at_queue(self, room: str) -> None:
        """Bring the session's `upcoming` up to date, if Spotify keeps its queue."""

    def check_alarm(self, request: MusicRequest, room: str) -> None:
        """Raises `Trouble`, if it is known already that it would not play."""

    async def wake_with(
        self, request: MusicRequest, room: str, for_s: float, is_hushed: Callable[[], bool]
    ) -> bool:
        """Play it as an alarm. Return False, with the music stopped, unless it really sounds."""

    async def regroup(self, room: str, rooms: Sequence[str]) -> None:
        """What the room has plays in exactly these rooms from now on."""

    def give_up_starting(self, room: str) -> bool:
        """Forget a request that has not begun to play. Return whether there was one."""

    async def stop_in(self, room: str) -> None: ...

    async def stop_alarm_in(self, room: str) -> None: ...

    def speaker_volume(self, room: str) -> int | None:
        """That of the room's own Connect speaker, while it plays."""

    async def set_speaker_volume(self, room: str, percent: int) -> None: ...


class _DryControls:
    is_dry = True

    def playing(self) -> list[NowPlaying]:
        return []

    def likely(self, request: MusicRequest) -> None:
        return None

    def last_request(self, room: str) -> None:
        return None

    def names(self) -> Sequence[str]:
        return ()

    def titles(self, kind: MusicKind) -> Sequence[str]:
        return ()

    async def stop_in(self, room: str) -> None:
        pass

    stop_alarm_in = stop_in

    def speaker_volume(self, room: str) -> None:
        return None


NO_MUSIC = cast(Controls, _DryControls())  # for a dry run; skills ask no more of one that `is_dry`


def tidy(text: object) -> str:
    """A name from a tag, a stream or a service, made fit to be shown and spoken."""
    words = str(text or "")[: 4 * LONGEST_NAME].split()
    return "".join(filter(str.isprintable, " ".join(words)))[:LONGEST_NAME].strip()
