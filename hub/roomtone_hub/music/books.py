"""Which of the files are audiobooks, and each book's chapters in order."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePath

from roomtone_hub.music.names import MusicWords
from roomtone_hub.music.terms import MusicKind, Track, tidy

WHOLE_BOOK = ".m4b"


def sort_out(
    tracks: Iterable[Track], music: PurePath | None, shelf: PurePath | None, words: MusicWords
) -> tuple[list[Track], list[list[Track]]]:
    """The music, and the books. Everything on the `shelf` is a book."""
    songs: list[Track] = []
    books: dict[tuple[PurePath, str], list[Track]] = defaultdict(list)
    spoken, on_the_shelf = words.patterns["audiobooks"], f"{shelf}/"
    for track in tracks:
        folders = track.path.removeprefix(f"{music}/").split("/")[:-1]
        if (
            track.path.lower().endswith(WHOLE_BOOK)
            or (shelf and track.path.startswith(on_the_shelf))
            or any(map(spoken.fullmatch, [track.genre, *folders]))
        ):
            books[_book_of(track, (music, shelf), words)].append(track)
        else:
            songs.append(track)
    return songs, [_chapters(title, files, words) for (_, title), files in books.items()]


def _book_of(
    track: Track, tops: Sequence[PurePath | None], words: MusicWords
) -> tuple[PurePath, str]:
    """Its folder and its title. An .m4b is a book by itself, unless it says that it is a part."""
    path, patterns = PurePath(track.path), words.patterns
    folder = path.parent.parent if patterns["disc"].fullmatch(path.parent.name) else path.parent
    is_loose = folder in tops or patterns["audiobooks"].fullmatch(folder.name)
    around = track.album or ("" if is_loose else tidy(folder.name.replace("_", " ")))
    if path.suffix.lower() == WHOLE_BOOK and not (track.start_s or track.end_s):
        return folder, patterns["part"].sub("", track.title) or around or track.title
    return folder, around or track.title


def _chapters(title: str, files: list[Track], words: MusicWords) -> list[Track]:
    files.sort(key=_place)
    author = files[0].album_artist or files[0].artist
    if author == title or words.patterns["audiobooks"].fullmatch(author):  # a guess from its path
        author = ""
    work = f"{MusicKind.BOOK} {title} / {author}"
    parts = [part for file in files for part in _parts(file)]
    return [
        part._replace(
            title=part.title if part.title.strip("0123456789 ") else words.chapter(number),
            artist=author,
            album=title,
            number=number,
            kind=MusicKind.BOOK,
            work=work,
        )
        for number, part in enumerate(parts, start=1)
    ]


def _parts(file: Track) -> Iterator[Track]:
    """Each runs up to the next, so that nothing between two chapter marks is left out."""
    marks = json.loads(file.chapters) if file.chapters else [(0, file.title)]
    if len(marks) == 1:
        yield file
        return
    starts = [0, *(start_s for start_s, _ in marks[1:]), 0]
    for (_, title), start_s, end_s in zip(marks, starts, starts[1:], strict=False):
        yield file.cut(start_s, end_s)._replace(title=title)


def _place(file: Track) -> tuple[object, ...]:
    """The numbers of tracks start again on each disc, often with no tag to say so."""
    folder, _, name = file.path.rpartition("/")
    return _natural(folder), file.disc, file.number, _natural(name), file.start_s


def _natural(name: str) -> list[object]:
    """It puts 2 before 10."""
    pieces = re.split(r"(\d{1,9})", name.casefold())
    return [int(piece) if at % 2 else piece for at, piece in enumerate(pieces)]
