"""Which of the folder's tracks a playlist's path means. A list made elsewhere has other paths.

Many artists have a "Greatest Hits/01 Track 1.mp3", so the last parts of a path are not enough.
"""

import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

from roomtone_hub.music.names import MusicWords
from roomtone_hub.music.terms import Track

_Parts = tuple[str, ...]  # of a path, the file's name first


class TrackPaths:
    def __init__(self, folder: Path, tracks: Iterable[Track], words: MusicWords) -> None:
        self._folder, self._plain = _parts(str(folder)), words.plain
        self._by_ending: dict[_Parts, list[tuple[_Parts, Track]]] = defaultdict(list)
        for track in tracks:
            parts = _parts(track.path)
            self._by_ending[parts[:2]].append((parts, track))

    def track_at(self, location: str, playlist: Path) -> Track | None:
        """VLC writes a path as a URL, even a relative one."""
        ways = (one.replace("\\", "/") for one in (location, unquote(location)))
        return next(filter(None, (self._find(written, playlist) for written in ways)), None)

    def _find(self, written: str, playlist: Path) -> Track | None:
        wanted = _parts(posixpath.join(playlist.parent, written))
        is_foreign = PureWindowsPath(written).drive or written.startswith("file:")
        is_in_folder = wanted[-len(self._folder) :] == self._folder and not is_foreign
        fitting: dict[int, list[Track]] = defaultdict(list)  # by how many parts they share
        for parts, track in self._by_ending.get(wanted[:2], ()):
            pairs = takewhile(lambda pair: pair[0] == pair[1], zip(parts, wanted, strict=False))
            shared, within = parts[: len(list(pairs))], parts[: -len(self._folder)]
            is_all_of_it = len(shared) >= len(within) and (
                not is_in_folder or _parts(written) == within
            )
            if parts == wanted or is_all_of_it or self._names_the_artist(shared, track):
                fitting[len(shared)].append(track)
        best = fitting[max(fitting, default=0)]
        return best[0] if len(best) == 1 else None

    def _names_the_artist(self, parts: _Parts, track: Track) -> bool:
        said = f" {' '.join(self._plain(' '.join(parts)))} "
        names = (" ".join(self._plain(one)) for one in (track.artist, track.album_artist))
        return any(name and f" {name} " in said for name in names)


def _parts(path: str) -> _Parts:
    plain = unicodedata.normalize("NFC", posixpath.normpath(path)).casefold()
    return tuple(reversed(plain.split("/")))
