"""The settings under [music] (docs/guide/music.md)."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from roomtone_hub.config.fields import Folder, Name, NameOrPath, Room, Section, WebAddress

SPOTIFY_LOGIN = Path("connections", "spotify.json")  # in the data folder


class Station(Section):
    """Or a podcast, with the address of its feed."""

    name: Name
    url: Annotated[WebAddress, Field(repr=False)]  # it may hold a listener's key
    aliases: tuple[Name, ...] = ()


class SpotifySettings(Section):
    program: NameOrPath = "go-librespot"
    rooms: list[Room] | None = None  # all that can play music, if left out
    speakers: dict[Room, Name] = {}  # rooms that play through a Connect speaker of their own


class MusicSettings(Section):
    folder: Folder | None = None
    audiobooks: Folder | None = None
    station: Annotated[list[Station], Field(max_length=1000)] = []
    podcast: Annotated[list[Station], Field(max_length=1000)] = []
    spotify: SpotifySettings | None = None

    def is_set_up(self, data_dir: Path) -> bool:
        sources = self.folder, self.audiobooks, self.station, self.podcast
        return any(sources) or self.uses_spotify(data_dir)

    def uses_spotify(self, data_dir: Path) -> bool:
        """Signing in is enough, with no settings."""
        return self.spotify is not None or (data_dir / SPOTIFY_LOGIN).exists()
