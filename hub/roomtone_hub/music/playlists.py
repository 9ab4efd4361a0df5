"""The entries of an .m3u or a .pls file."""

import json
import re
from typing import NamedTuple

SUFFIXES = (".m3u", ".m3u8", ".pls")
LARGEST_BYTES = 4 * 1024 * 1024

_PLS_LINE = re.compile(r"(file|title)(\d{1,9})\s*=\s*(\"?)(.+)\3", re.IGNORECASE)
_EXTINF = re.compile(r'(?:[^",]|"[^"]*")*+,(.*)')  # an attribute in quotes may hold a comma


class PlaylistEntry(NamedTuple):
    location: str
    title: str = ""


def entries(content: bytes) -> list[PlaylistEntry]:
    encoding = json.detect_encoding(content)  # UTF-8, or UTF-16 as Windows saves "Unicode"
    # Bytes that are not UTF-8 stay as they are, and so still match a file of that name.
    text = content.decode(encoding, "surrogateescape" if "8" in encoding else "replace")
    lines = [line.strip() for line in text.splitlines()]
    if any(line.lower() == "[playlist]" for line in lines):
        said = {(m[1].lower(), int(m[2])): m[4] for m in map(_PLS_LINE.fullmatch, lines) if m}
        numbers = sorted(number for key, number in said if key == "file")
        return [
            PlaylistEntry(said["file", number], said.get(("title", number), ""))
            for number in numbers
        ]
    found, title = [], ""
    for line in filter(None, lines):
        if line.upper().startswith("#EXTINF"):
            title = named[1].strip() if (named := _EXTINF.match(line)) else ""
        elif not line.startswith("#"):
            found.append(PlaylistEntry(line, title))
            title = ""
    return found
