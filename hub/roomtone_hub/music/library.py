"""All that the hub plays by itself: what a request means, and where in it to start."""

from collections.abc import Sequence
from typing import NamedTuple

from roomtone_hub.music.bookmarks import Bookmark, Bookmarks
from roomtone_hub.music.catalogue import Catalogue, CatalogueMatch, Listing
from roomtone_hub.music.folder import MusicFolder
from roomtone_hub.music.names import EXACT, MusicWords, NameIndex
from roomtone_hub.music.podcasts import Episode, Podcasts
from roomtone_hub.music.terms import SPOKEN, Choice, MusicKind, MusicRequest, Track, Trouble, Wish

MOST_NAMED = 4  # books or podcasts, to choose from

_ALWAYS_SHUFFLED = (MusicKind.ARTIST, MusicKind.GENRE, MusicKind.LIKED, MusicKind.ANYTHING)


class Selection(NamedTuple):
    choice: Choice
    tracks: Sequence[Track]
    first: int = 0
    from_s: float = 0
    is_shuffled: bool = False


class Library:
    """Any thread may call what is not awaited."""

    def __init__(
        self,
        words: MusicWords,
        listed: Catalogue,
        folder: MusicFolder | None,
        bookmarks: Bookmarks,
        podcasts: Podcasts,
    ) -> None:
        self._words, self._listed, self._podcasts = words, listed, podcasts
        self.folder, self.bookmarks = folder, bookmarks

    @property
    def catalogue(self) -> Catalogue:
        return self.folder.catalogue if self.folder else self._listed

    def find(self, request: MusicRequest) -> CatalogueMatch | None:
        meant, marks = request.wishes[-1], self.bookmarks.latest_first()
        spoken = self.catalogue.spoken
        if meant.kind in SPOKEN and not meant.name:  # "my audiobook" is the one last heard
            theirs = [one for one in spoken if one.choice.kind is meant.kind]
            found = _last_heard(theirs, marks) or (theirs[0] if len(theirs) == 1 else None)
            return CatalogueMatch(EXACT, found, meant) if found else None
        left_here = [one for one in marks if request.left_in in one.rooms]
        if (found := _last_heard(spoken, left_here)) and self._is_unfinished(found, left_here[0]):
            return CatalogueMatch(EXACT, found)
        return self.catalogue.find(request)

    async def select(self, match: CatalogueMatch, request: MusicRequest) -> Selection:
        listing = match.listing
        if listing.choice.kind is MusicKind.PODCAST:
            return await self._in_podcast(listing, match.wish, request)
        if listing.choice.kind is MusicKind.BOOK:
            return self._in_book(listing, match.wish, request)
        is_shuffled = request.shuffle or listing.choice.kind in _ALWAYS_SHUFFLED
        return Selection(listing.choice, listing.tracks, is_shuffled=is_shuffled)

    def why_not_found(self, request: MusicRequest, has_spotify: bool) -> Trouble:
        catalogue, folder, meant = self.catalogue, self.folder, request.wishes[-1]
        if not (folder or catalogue.stations or catalogue.spoken or has_spotify):
            return Trouble("not_set_up")
        if request.origin == "radio" and not catalogue.stations:
            return Trouble("no_stations")
        if folder and request.origin in (None, "folder") and meant.kind is not MusicKind.PODCAST:
            if folder.is_catching_up:
                return Trouble("still_scanning", words=request.words)
            if not (catalogue.tracks or catalogue.spoken or has_spotify):
                return Trouble("no_tracks")
        if meant.kind in SPOKEN:
            names = [one.choice.name for one in catalogue.spoken if one.choice.kind is meant.kind]
            if not names:
                return Trouble(f"no_{meant.kind}s")
            if not meant.name:
                return Trouble(
                    "name_one", names=self._words.language.listed(names[:MOST_NAMED], "or")
                )
        if meant.kind is MusicKind.LIKED:
            return Trouble("nothing_liked")
        return Trouble("not_found", words=request.words)

    def _is_unfinished(self, listing: Listing, mark: Bookmark) -> bool:
        return not mark.is_at_the_end or self.bookmarks.place_in(listing.tracks) is not None

    def _in_book(self, book: Listing, wish: Wish, request: MusicRequest) -> Selection:
        place = None if request.from_the_start else self.bookmarks.place_in(book.tracks)
        if wish.part:
            first, place = self._part(book.tracks, wish.part, book.choice), None
        else:
            first = place[0] if place else 0
        says_where = (place or wish.part) and len(book.tracks) > 1
        part = book.tracks[first].title if says_where else ""
        choice = book.choice._replace(part=part, is_resumed=bool(place))
        return Selection(choice, book.tracks, first, place[1] if place else 0)

    async def _in_podcast(self, show: Listing, wish: Wish, request: MusicRequest) -> Selection:
        """The episode that was left, unless a new one has come out since. Or else the newest."""
        name, marks = show.choice.name, self.bookmarks.latest_first()
        left = next((one for one in marks if one.album == name), None)
        if left and (left.is_at_the_end or wish.latest or wish.part):
            left = None
        episodes, is_stale = await self._podcasts.copy_of(show.feed), False
        if not (left and request.resumes and episodes):  # which need not wait for the feed
            episodes, is_stale = await self._podcasts.episodes(name, show.feed)
        tracks, first = [_as_track(one, name) for one in episodes], len(episodes) - 1
        if wish.part:
            first, is_stale = self._part(tracks, wish.part, show.choice), False
        elif left and (request.resumes or left.heard_at >= episodes[-1].published):
            first = next((at for at, one in enumerate(tracks) if one.work == left.work), first)
        from_s = None if request.from_the_start else self.bookmarks.position_in(tracks[first])
        choice = show.choice._replace(
            part=tracks[first].title, is_resumed=bool(from_s), is_stale=is_stale and not from_s
        )
        return Selection(choice, tracks, first, from_s or 0)

    def _part(self, tracks: Sequence[Track], said: str, whole: Choice) -> int:
        """By its number, or else by its title."""
        number = "".join(self._words.plain(said))
        numbered = (at for at, one in enumerate(tracks) if str(one.number) == number)
        titles = NameIndex(self._words, [(one.title, at) for at, one in enumerate(tracks)][::-1])
        found = [*numbered, *(at for _, at in titles.matches(said))]
        if not found:
            raise Trouble(f"not_in_{whole.kind}", part=said, name=whole.name)
        return found[0]


def _last_heard(listings: Sequence[Listing], marks: Sequence[Bookmark]) -> Listing | None:
    if not marks:
        return None
    by_key = {one.tracks[0].work if one.tracks else one.choice.name: one for one in listings}
    found = (by_key.get(mark.work if mark.file else mark.album) for mark in marks)
    return next(filter(None, found), None)


def _as_track(episode: Episode, show: str) -> Track:
    return Track(
        episode.url,
        episode.title or show,
        album=show,
        number=episode.number,
        length_s=episode.length_s,
        kind=MusicKind.PODCAST,
        work=f"{MusicKind.PODCAST} {show} / {episode.id}",
    )
