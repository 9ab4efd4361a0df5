"""A cue sheet divides a rip of a whole disc, or of each side, into its tracks."""

import logging
import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from roomtone_hub.music.terms import Track, tidy

log = logging.getLogger(__name__)

SUFFIX = ".cue"
FRAMES_A_SECOND = 75
ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # rippers on Windows still write the last

_COMMAND = re.compile(r"(?:REM\s+)?(\w+)\s+(.+)", re.IGNORECASE)
_FILE = re.compile(r'"(.*)"(?:\s+\w+)?|(.*?)(?:\s+(?:WAVE?|MP3|AIFF|FLAC|BINARY|MOTOROLA))?', re.I)
_INDEX = re.compile(r"(\d{1,2})\s+(\d{1,5}):([0-5]?\d)[:.](\d{1,2})")


class BadSheet(ValueError):
    """The message says where, and what to change."""


@dataclass
class Cue:
    number: int
    tags: dict[str, str] = field(default_factory=dict)
    file: str = ""
    start_s: float | None = None


def cues_in(content: bytes) -> list[Cue]:
    """Its audio tracks, each with the disc's tags too. Raises `BadSheet`."""
    from charset_normalizer import from_bytes

    text = str(from_bytes(content, cp_isolation=ENCODINGS, threshold=1).best() or "")
    disc, file = Cue(0), ""
    cue, cues = disc, list[Cue]()
    for number, line in enumerate(text.splitlines(), start=1):
        if not (command := _COMMAND.fullmatch(line.strip())):
            continue
        match command[1].lower(), command[2]:
            case "file", value if named := _FILE.fullmatch(value):
                file = named[1] or named[2] or ""
            case "track", value:
                cue = Cue(len(cues) + 1)
                cues += [] if re.search(r"MODE|CDI", value.upper()) else [cue]
            case "index", value:
                if not (index := _INDEX.fullmatch(value)):
                    raise BadSheet(f"line {number} should be like INDEX 01 03:25:00")
                # The gap before a track, INDEX 00, may be in the file before.
                if int(index[1]) == 1:
                    minutes, seconds, frames = map(int, index.groups()[1:])
                    cue.file, cue.start_s = file, 60 * minutes + seconds + frames / FRAMES_A_SECOND
            case tag, value:
                is_quoted = value[0] == value[-1] == '"'
                cue.tags[tag] = tidy(value[1:-1] if is_quoted else value)
    for before, cue in zip([disc, *cues], cues, strict=False):
        if cue.start_s is None:
            raise BadSheet(f"track {cue.number} needs an INDEX 01")
        if before.file == cue.file and before.start_s is not None and cue.start_s <= before.start_s:
            raise BadSheet(f"track {cue.number} must start later than the one before it")
        of_the_disc = {f"disc {tag}": value for tag, value in disc.tags.items()}
        cue.tags = {tag: value for tag, value in (of_the_disc | cue.tags).items() if value}
    if not cues:
        raise BadSheet("it has no audio TRACK")
    return cues


def divided(files: Sequence[Track], sheets: Mapping[str, bytes]) -> list[Track]:
    """A file that a sheet describes gives way to its tracks. With a bad sheet, it stays whole."""
    by_stem: dict[str, list[Track]] = defaultdict(list)
    for file in files if sheets else ():
        by_stem[_stem(file.path)].append(file)
    cut: dict[str, list[Track]] = {}
    for path, content in sheets.items():
        try:
            cut = dict(_files(path, cues_in(content), by_stem)) | cut
        except BadSheet as why:
            log.warning("The cue sheet %r is left out: %s.", path, why)
    return [track for file in files for track in cut.get(file.path, [file])]


def _files(
    sheet: str, cues: Iterable[Cue], by_stem: Mapping[str, Sequence[Track]]
) -> Iterator[tuple[str, list[Track]]]:
    """A rip is often compressed or renamed later, while its sheet still names the WAV file."""
    by_file: dict[str, list[Cue]] = defaultdict(list)
    for cue in cues:
        by_file[cue.file.replace("\\", "/")].append(cue)
    for name, some in by_file.items():
        ways = [name, posixpath.basename(name)]
        if len(by_file) == 1:
            ways += [sheet, sheet[: -len(SUFFIX)]]  # "Album.cue" and "Album.flac.cue"
        stems = (_stem(posixpath.join(posixpath.dirname(sheet), way)) for way in ways)
        if not (found := next(filter(None, map(by_stem.get, stems)), None)):
            raise BadSheet(f"put {name!r} beside it, or mend its FILE line")
        starts = [cue.start_s or 0 for cue in some]
        for file in found:
            if file.length_s and starts[-1] >= file.length_s:
                raise BadSheet(f"track {some[-1].number} starts after the end of {name!r}")
            spans = zip(some, starts, [*starts[1:], 0], strict=True)
            yield file.path, [_tagged(file.cut(start, end), cue) for cue, start, end in spans]


def _tagged(track: Track, cue: Cue) -> Track:
    tags, is_whole = cue.tags, not (track.start_s or track.end_s)
    year, disc = (
        re.match(r"\d{1,4}", tags.get(f"disc {tag}", "")) for tag in ("date", "discnumber")
    )
    return track._replace(
        title=tags.get("title", track.title if is_whole else f"{track.title} {cue.number}"),
        artist=tags.get("performer", tags.get("disc performer", track.artist)),
        album=tags.get("disc title", track.album or track.title),
        album_artist=tags.get("disc performer", track.album_artist),
        genre=tags.get("disc genre", track.genre),
        composer=tags.get("songwriter", tags.get("composer", track.composer)),
        year=int(year[0]) if year else track.year,
        disc=int(disc[0]) if disc else track.disc,
        number=cue.number,
    )


def _stem(path: str) -> str:
    return unicodedata.normalize("NFC", posixpath.splitext(posixpath.normpath(path))[0]).casefold()
