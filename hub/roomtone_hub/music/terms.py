"""What the skill, the jukebox and the sources say to each other. None of it is audio."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum
from typing import Literal, NamedTuple, Protocol, cast

from roomtone_hub.language.language import Language

LONGEST_NAME = 120

Origin = Literal["folder", "radio", "spotify"]
Repeat = Literal["track", "context", "off"]  # a context is all that was asked for


class MusicKind(StrEnum):
    """Of two things with the same name, the earlier kind is meant."""

    STATION = "station"
    PLAYLIST = "playlist"
    GENRE = "genre"
    ARTIST = "artist"
    ALBUM = "album"
    TRACK = "track"
    FOLDER = "folder"
    LIKED = "liked"
    ANYTHING = "anything"


class Wish(NamedTuple):
    """One way to read a request. "Stand by me" has two: a name, and a name by an artist."""

    name: str = ""
    kind: MusicKind | None = None
    artist: str = ""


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


class Choice(NamedTuple):
    """What a request was taken to mean."""

    kind: MusicKind
    name: str = ""
    artist: str = ""


class Heading(NamedTuple):
    title: str = ""
    artist: str = ""
    album: str = ""  # or the station


@dataclass(frozen=True)
class NowPlaying:
    rooms: tuple[str, ...]
    title: str
    artist: str
    album: str
    source: Origin
    paused: bool
    sleep_in_s: int | None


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

    async def play(
        self, request: MusicRequest, rooms: Sequence[str], asked_in: str
    ) -> Choice | None:
        """Return once it plays, or with None if it is still starting. Raises `Occupied`."""

    async def pause(self, room: str) -> None: ...

    async def resume(self, room: str) -> None: ...

    async def next(self, room: str) -> None: ...

    async def previous(self, room: str) -> None: ...

    async def restart(self, room: str) -> None: ...

    async def shuffle(self, room: str, on: bool) -> None: ...

    async def repeat(self, room: str, what: Repeat) -> None: ...

    async def refresh(self, room: str) -> None:
        """Bring `playing` up to date for a speaker that the hub does not feed."""

    async def regroup(self, room: str, rooms: Sequence[str]) -> None:
        """What the room has plays in exactly these rooms from now on."""

    def sleep(self, room: str, seconds: int | None) -> None: ...

    def give_up_starting(self, room: str) -> bool:
        """Forget a request that has not begun to play. Return whether there was one."""

    async def stop_in(self, room: str) -> None: ...

    def speaker_volume(self, room: str) -> int | None:
        """That of the room's own Connect speaker, while it plays."""

    async def set_speaker_volume(self, room: str, percent: int) -> None: ...


class _DryControls:
    is_dry = True

    def playing(self) -> list[NowPlaying]:
        return []

    def likely(self, request: MusicRequest) -> None:
        return None

    def names(self) -> Sequence[str]:
        return ()

    async def stop_in(self, room: str) -> None:
        pass

    def speaker_volume(self, room: str) -> None:
        return None


NO_MUSIC = cast(Controls, _DryControls())  # for a dry run; skills ask no more of one that `is_dry`


def tidy(text: object) -> str:
    """A name from a tag, a stream or a service, made fit to be shown and spoken."""
    words = str(text or "")[: 4 * LONGEST_NAME].split()
    return "".join(filter(str.isprintable, " ".join(words)))[:LONGEST_NAME].strip()
