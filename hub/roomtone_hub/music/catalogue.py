"""The music, books, stations and podcasts that need no account, and which a request means."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import NamedTuple

from roomtone_hub.config.music import Station
from roomtone_hub.music.names import CLOSE, EXACT, SURE, MusicWords, NameIndex
from roomtone_hub.music.terms import SPOKEN, Choice, MusicKind, MusicRequest, Track, Wish, tidy

LONGEST_ARTIST = 5  # in words, when nothing marks where the title starts

# Many people's playlists are folders, and nobody can tell from outside how a play was tagged.
_ALSO = {
    MusicKind.PLAYLIST: MusicKind.FOLDER,
    MusicKind.ALBUM: MusicKind.BOOK,
    MusicKind.BOOK: MusicKind.ALBUM,
}


class Listing(NamedTuple):
    choice: Choice
    tracks: Sequence[Track] = ()
    feed: str = ""  # the address of a podcast


class CatalogueMatch(NamedTuple):
    score: float
    listing: Listing
    wish: Wish = Wish()  # the reading that it fits


class Catalogue:
    """It never changes, so any thread may search it."""

    def __init__(
        self,
        words: MusicWords,
        tracks: Iterable[Track] = (),
        playlists: Mapping[str, Sequence[Track]] | None = None,
        stations: Sequence[Station] = (),
        podcasts: Sequence[Station] = (),
        books: Sequence[Sequence[Track]] = (),
    ) -> None:
        self._words = words
        self.tracks = sorted(tracks, key=lambda one: (one.album, one.disc, one.number, one.path))
        self.stations = [
            Listing(
                Choice(MusicKind.STATION, one.name),
                [Track(one.url, one.name, kind=MusicKind.STATION)],
            )
            for one in stations
        ]
        shows = [Listing(Choice(MusicKind.PODCAST, one.name), feed=one.url) for one in podcasts]
        shelf = [Listing(Choice(MusicKind.BOOK, one[0].album, one[0].artist), one) for one in books]
        self.spoken = shows + shelf
        listings = [
            *shelf,
            *(
                Listing(Choice(MusicKind.PLAYLIST, n), some)
                for n, some in (playlists or {}).items()
            ),
            *self._grouped(MusicKind.GENRE, "genre"),
            *self._decades(),
            *self._grouped(MusicKind.ARTIST, "artist", "album_artist"),
            *self._grouped(MusicKind.ARTIST, "composer"),  # if no performer has that name
            *_folders(self.tracks),
            *_albums(self.tracks),
            *(
                Listing(Choice(MusicKind.TRACK, one.title, one.artist), (one,))
                for one in self.tracks
            ),
        ]
        self.names = tuple(
            dict.fromkeys(words.spoken(one.choice.name) for one in self.stations + shows + listings)
        )
        self._names = {
            MusicKind.STATION: NameIndex(words, _by_alias(stations, self.stations)),
            MusicKind.PODCAST: NameIndex(words, _by_alias(podcasts, shows)),
        } | {
            kind: NameIndex(
                words, ((one.choice.name, one) for one in listings if one.choice.kind is kind)
            )
            for kind in (
                MusicKind.PLAYLIST,
                MusicKind.GENRE,
                MusicKind.ARTIST,
                MusicKind.ALBUM,
                MusicKind.BOOK,
                MusicKind.TRACK,
                MusicKind.FOLDER,
            )
        }

    def find(self, request: MusicRequest) -> CatalogueMatch | None:
        """Of equal matches, the more literal reading wins, and then the broader kind."""
        best = None
        for wish in self._readings(request) if request.origin != "spotify" else ():
            for match in self._matches(wish):
                fits = request.origin != "radio" or match.listing.choice.kind is MusicKind.STATION
                if fits and (not best or match.score > best.score):
                    best = match._replace(wish=wish)
                    if best.score == EXACT:
                        return best
        return None if request.strict and best and best.score < SURE else best

    def _readings(self, request: MusicRequest) -> Iterator[Wish]:
        """Only a list of artists can tell where "Taylor Swift's 1989" or "ABBA Gold" divides."""
        yield from request.wishes
        meant = request.wishes[-1]
        if meant.name and meant.kind in _ALSO:
            yield meant._replace(kind=_ALSO[meant.kind])
        if not meant.artist and meant.kind in (None, MusicKind.ALBUM, MusicKind.TRACK):
            words = meant.name.split()
            for at in range(1, min(len(words), LONGEST_ARTIST + 1)):
                artist = self._words.patterns["possessive"].sub("", " ".join(words[:at]))
                if next(self._names[MusicKind.ARTIST].matches(artist), (0,))[0] >= SURE:
                    yield Wish(" ".join(words[at:]), meant.kind, artist)

    def _matches(self, wish: Wish) -> Iterator[CatalogueMatch]:
        """The best of each kind."""
        if wish.kind is MusicKind.LIKED:
            for name in self._words.data["liked"]:
                found = self._matches(Wish(name, MusicKind.PLAYLIST))
                yield from (one for one in found if one.score >= SURE)
        elif not wish.name:
            if self.tracks and wish.kind is MusicKind.ANYTHING:
                yield CatalogueMatch(EXACT, Listing(Choice(MusicKind.ANYTHING), self.tracks))
            if (
                self.stations and wish.kind not in SPOKEN
            ):  # for "some music", only if there is nothing better
                yield CatalogueMatch(
                    EXACT if wish.kind is MusicKind.STATION else CLOSE, self.stations[0]
                )
        else:
            kinds = (
                (MusicKind.TRACK, MusicKind.ALBUM, MusicKind.BOOK) if wish.artist else self._names
            )
            for kind in [wish.kind] if wish.kind else kinds:
                if match := self._best(wish, kind):
                    yield match

    def _best(self, wish: Wish, kind: MusicKind) -> CatalogueMatch | None:
        matches = (CatalogueMatch(*one) for one in self._names[kind].matches(wish.name))
        if wish.artist and kind is MusicKind.BOOK:
            authors = NameIndex(self._words, ((one.listing.choice.artist, one) for one in matches))
            return max(
                (one for _, one in authors.matches(wish.artist)),
                key=lambda one: one.score,
                default=None,
            )
        if wish.artist:
            return self._by_artist(matches, wish.artist)
        best = next(matches, None)
        if best and kind is MusicKind.GENRE:  # "jazz" takes in "vocal jazz"
            words = set(self._words.plain(best.listing.choice.name))
            kin = (
                m.listing for m in matches if words <= set(self._words.plain(m.listing.choice.name))
            )
            tracks = dict.fromkeys(track for one in (best.listing, *kin) for track in one.tracks)
            return CatalogueMatch(best.score, best.listing._replace(tracks=list(tracks)))
        return best

    def _by_artist(self, matches: Iterable[CatalogueMatch], artist: str) -> CatalogueMatch | None:
        artists = list(self._names[MusicKind.ARTIST].matches(artist))
        scores = {track[:2]: score for score, one in reversed(artists) for track in one.tracks}
        theirs = (
            CatalogueMatch((score + scores[listing.tracks[0][:2]]) / 2, listing)
            for score, listing, _ in (matches if scores else ())
            if listing.tracks[0][:2] in scores
        )
        return max(theirs, key=lambda match: match.score, default=None)

    def _grouped(self, kind: MusicKind, *tags: str) -> list[Listing]:
        """A track by "A feat. B" is listed under that, under A and under B."""
        by_tag: dict[str, list[Track]] = defaultdict(list)
        for track in self.tracks:
            for written in {getattr(track, tag) for tag in tags}:
                by_tag[written].append(track)
        groups: dict[str, tuple[str, dict[Track, None]]] = {}
        for written, some in sorted(by_tag.items(), key=lambda pair: -len(pair[1])):
            for name in (written, *self._words.patterns["separators"].split(written)):
                _, group = groups.setdefault("".join(self._words.plain(name)), (name, {}))
                group.update(dict.fromkeys(some))
        return [Listing(Choice(kind, name), list(group)) for name, group in groups.values()]

    def _decades(self) -> list[Listing]:
        """Each is a genre, as "the 1980s" and as "the 80s"."""
        decades: dict[int, list[Track]] = defaultdict(list)
        for track in self.tracks:
            if track.year >= 1900:
                decades[track.year // 10 * 10].append(track)
        return [
            Listing(Choice(MusicKind.GENRE, self._words.data["decade"].format(start=start)), some)
            for decade, some in decades.items()
            for start in ([decade, decade - 1900] if decade < 2000 else [decade])
        ]


def _by_alias(
    listed: Sequence[Station], listings: Sequence[Listing]
) -> Iterator[tuple[str, Listing]]:
    for one, listing in zip(listed, listings, strict=True):
        yield from ((name, listing) for name in (one.name, *one.aliases))


def _folders(tracks: Sequence[Track]) -> list[Listing]:
    """Each one that holds some of the tracks and not all."""
    folders: dict[str, list[Track]] = defaultdict(list)
    for track in sorted(tracks, key=lambda one: (one.path, one.start_s)):
        path = track.path
        while path := path.rpartition("/")[0]:
            folders[path].append(track)
    return [
        Listing(Choice(MusicKind.FOLDER, tidy(posixpath.basename(path).replace("_", " "))), some)
        for path, some in folders.items()
        if len(some) < len(tracks)
    ]


def _albums(tracks: Iterable[Track]) -> Iterator[Listing]:
    """Two "Greatest Hits" are two albums, but a compilation is one."""
    in_folders: dict[tuple[str, PurePath], list[Track]] = defaultdict(list)
    for track in tracks:
        in_folders[track.album, PurePath(track.path).parent].append(track)
    albums: dict[tuple[str, str], list[Track]] = defaultdict(list)
    for (album, _), some in in_folders.items():
        owners: dict[str, list[Track]] = defaultdict(list)
        for track in some:
            owners[track.album_artist or track.artist].append(track)
        numbers = {(track.disc, track.number) for track in some}
        for owner, theirs in owners.items():
            is_shared = len(owners) > 1 and len(numbers) == len(some)
            albums[album, "" if is_shared else owner] += theirs
    for (album, artist), some in albums.items():
        some.sort(key=lambda one: (one.disc, one.number, one.path))
        yield Listing(Choice(MusicKind.ALBUM, album, artist), some)
