"""Which of Spotify's tracks, albums, artists and playlists a request means."""

import asyncio
import math
import random
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from roomtone_hub.connectors.spotify.web_api import Item, WebApi
from roomtone_hub.music.names import SURE, MusicWords, NameIndex
from roomtone_hub.music.terms import SPOKEN, Choice, MusicKind, MusicRequest, Trouble, Wish

KEEP_PLAYLISTS_S = 300
MOST_LIKED = 100  # in one request to play

_SEARCHED = (
    MusicKind.ARTIST,
    MusicKind.TRACK,
    MusicKind.ALBUM,
    MusicKind.PLAYLIST,
)  # of equals, the first wins

_Results = Mapping[MusicKind, Sequence[Item]]


class Playable(NamedTuple):
    choice: Choice
    context: str  # the URI of its album, artist, playlist or the liked songs
    tracks: Sequence[str] = ()  # the URIs of the songs that were asked for within that

    def body(self, needs_context: bool) -> dict[str, object]:
        """Of the request that plays it. go-librespot refuses tracks that come with no context."""
        if not self.tracks:
            return {"context_uri": self.context}
        if needs_context and self.context:
            return {"context_uri": self.context, "offset": {"uri": self.tracks[0]}}
        return {"uris": self.tracks}


class Finder:
    def __init__(self, api: WebApi, words: MusicWords) -> None:
        self._api, self._words = api, words
        self._styles = frozenset(words.plain(words.data["styles"]))
        self._playlists: NameIndex[Item] = NameIndex(self._words, ())
        self._playlists_until = -math.inf

    async def find(self, request: MusicRequest) -> Playable:
        meant = request.wishes[-1]
        if meant.kind in (MusicKind.LIKED, MusicKind.ANYTHING):
            return await self._liked(request.shuffle or meant.kind is MusicKind.ANYTHING)
        own, results = await asyncio.gather(self._own_playlist(request), self._search(request))
        if found := (_as_found(MusicKind.PLAYLIST, own) if own else self._choose(request, results)):
            return found
        raise Trouble("not_found", words=request.words)

    async def _liked(self, shuffled: bool) -> Playable:
        liked, context = await asyncio.gather(self._api.liked(), self._api.liked_context())
        uris = [one.uri for one in liked if one.uri.startswith("spotify:track:")]
        if not uris:
            raise Trouble("nothing_liked")
        if shuffled:
            random.shuffle(uris)
        return Playable(Choice(MusicKind.LIKED), context, uris[:MOST_LIKED])

    async def _own_playlist(self, request: MusicRequest) -> Item | None:
        """A search knows nothing of private ones."""
        meant = request.wishes[-1]
        if meant.artist or meant.kind not in (None, MusicKind.PLAYLIST, MusicKind.GENRE):
            return None
        if (now := asyncio.get_running_loop().time()) >= self._playlists_until:
            self._playlists = NameIndex(
                self._words, ((one.name, one) for one in await self._api.playlists())
            )
            self._playlists_until = now + KEEP_PLAYLISTS_S
        least = 0 if meant.kind is MusicKind.PLAYLIST else SURE
        matches = (match for wish in request.wishes for match in self._playlists.matches(wish.name))
        score, playlist = max(matches, key=lambda match: match[0], default=(0, None))
        return playlist if score >= least else None

    async def _search(self, request: MusicRequest) -> _Results:
        """For the words as they were read, and as they stand: "Some Nights" is not "nights"."""
        readings = (request.wishes[-1], request.wishes[0])
        queries = dict.fromkeys(f"{wish.name} {wish.artist}".strip() for wish in readings)
        found = await asyncio.gather(*(self._api.search(words, _SEARCHED) for words in queries))
        return {kind: [item for each in found for item in each[kind]] for kind in _SEARCHED}

    def _choose(self, request: MusicRequest, results: _Results) -> Playable | None:
        meant, playlists = request.wishes[-1], results[MusicKind.PLAYLIST]
        is_style = meant.kind in (None, MusicKind.GENRE) and not meant.artist
        if is_style and playlists and self._styles.issuperset(self._words.plain(meant.name)):
            return _as_found(MusicKind.PLAYLIST, playlists[0])
        scored = (one for wish in request.wishes for one in self._scored(wish, results))
        score, found = max(scored, key=lambda one: one[0], default=(0, None))
        if score >= SURE or request.strict or meant.kind in SPOKEN:
            return found if score >= SURE else None
        # Spotify's own ranking knows more than a spelling does, and the reply names what it chose.
        kind = (
            MusicKind.PLAYLIST if meant.kind is MusicKind.GENRE else meant.kind or MusicKind.TRACK
        )
        if found and meant.kind is not MusicKind.GENRE:
            return found
        return next((_as_found(kind, item) for item in results.get(kind, ())), found)

    def _scored(self, wish: Wish, results: _Results) -> Iterator[tuple[float, Playable]]:
        kinds = (MusicKind.TRACK, MusicKind.ALBUM) if wish.artist else _SEARCHED[:-1]
        for kind in [wish.kind] if wish.kind else kinds:
            items = results.get(kind, ())
            if kind is MusicKind.ARTIST and not wish.kind:
                # Somebody has taken nearly every title as a name. A real match has tracks here too.
                known = {one.name for track in results[MusicKind.TRACK] for one in track.artists}
                items = [artist for artist in items if artist.name in known]
            for score, item in NameIndex(self._words, ((one.name, one) for one in items)).matches(
                wish.name
            ):
                artists = NameIndex(self._words, ((one.name, one) for one in item.artists))
                if not wish.artist or any(artists.matches(wish.artist)):
                    yield score, _as_found(kind, item)


def _as_found(kind: MusicKind, item: Item) -> Playable:
    choice = Choice(kind, item.name, item.artist)
    if kind is MusicKind.TRACK:
        return Playable(choice, item.album.uri if item.album else "", [item.uri])
    return Playable(choice, item.uri)
