"""What a music file is: by its tags, and by its path where it has none."""

import json
import re
from pathlib import Path

import av
from av.container import InputContainer

from roomtone_hub.music.decoding import length_of, open_file
from roomtone_hub.music.names import MusicWords
from roomtone_hub.music.terms import Track, tidy

SUFFIXES = frozenset(
    ".aac .aif .aiff .ape .flac .m4a .m4b .mka .mp2 .mp3 .mpc .oga .ogg .opus .wav .wma .wv".split()  # noqa: SIM905
)

# "03 Title", "3. Title" and "1-03 - Title", but not "99 Luftballons" unless it is in an album.
_NUMBERED = re.compile(r"(?:(\d)-)?(\d{1,3})(\s*[-.)]\s*|\s+)(\S.*)")


def read_track(path: Path, folder: Path, words: MusicWords) -> Track:
    """A damaged file is listed too, so that asking for it gets the reason. Raises `OSError`."""
    length_s, chapters = 0.0, ""
    try:
        with open_file(str(path)) as file:
            written = [file.metadata, *(stream.metadata for stream in file.streams.audio[:1])]
            length_s, chapters = length_of(file), _chapters(file)
    except OSError:
        path.open("rb").close()  # FFmpeg blames the disk for some damage too
        written = []
    except (av.FFmpegError, ValueError):
        written = []
    tags = {key.lower(): tidy(text) for table in written for key, text in table.items()}
    tags = {
        key: text
        for key, text in tags.items()
        if text and not words.patterns["placeholder"].fullmatch(text)
    }
    guess = by_path(path, folder, words)
    album_artist = tags.get("album_artist", tags.get("album artist", ""))
    artist = tags.get("artist", album_artist)
    is_tagged = artist and "title" in tags  # then its folder may be "Downloads", and no album
    album, disc = tags.get("album", "" if is_tagged else guess.album), guess.disc
    if of_disc := words.patterns["disc"].search(album):
        album, disc = album[: of_disc.start()], int(of_disc[1])
    return Track(
        str(path),
        tags.get("title", guess.title),
        _article_first(artist or guess.artist, words),
        album,
        _article_first(album_artist, words),
        tags.get("genre", ""),
        disc if of_disc else _count(tags.get("disc", "")) or disc,
        _count(tags.get("track", "")) or guess.number,
        tags.get("composer", ""),
        _count(tags.get("originaldate", tags.get("date", ""))),
        length_s,
        chapters,
    )


def _chapters(file: InputContainer) -> str:
    marks = {
        float(one["start"] * (one["time_base"] or 0)): tidy(one["metadata"].get("title"))
        for one in file.chapters()
    }
    return json.dumps(sorted(marks.items())) if len(marks) > 1 else ""


def by_path(path: Path, folder: Path, words: MusicWords) -> Track:
    """Reads Artist/Album/01 Title, Artist - Album/01 Title, Artist/Title and Artist - Title."""
    *folders, _ = (tidy(part.replace("_", " ")) for part in path.relative_to(folder).parts)
    title, disc, number = tidy(path.stem.replace("_", " ")), 0, 0
    if folders and (of_disc := words.patterns["disc"].fullmatch(folders[-1])):
        disc, folders = int(of_disc[1]), folders[:-1]
    if folders and " - " in folders[-1]:
        first, album = folders.pop().split(" - ", 1)
        folders += [album] if first.isdecimal() and folders else [first, album]  # "1969 - Album"
    artist, album = [*folders[-2:], "", ""][:2]
    numbered = _NUMBERED.fullmatch(title)
    if numbered and (album or numbered[2].startswith("0") or numbered[3].strip()):
        disc, number, title = int(numbered[1] or disc), int(numbered[2]), numbered[4]
    if " - " in title:
        first, rest = title.split(" - ", 1)
        if not album or first.casefold() == artist.casefold():
            artist, title = first, rest
    return Track(str(path), title, artist, album, disc=disc, number=number)


def _article_first(name: str, words: MusicWords) -> str:
    return (
        found.expand(r"\2 \1")
        if (found := words.patterns["article_last"].fullmatch(name))
        else name
    )


def _count(tag: str) -> int:
    digits = re.match(r"\d{1,4}", tag)  # "3/12", "1969-09-26"
    return int(digits[0]) if digits else 0
