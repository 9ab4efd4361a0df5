"""Split text into words, the same for a transcript, a typed line, a template and a name."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

_APOSTROPHES = re.compile("['`\u2018\u2019\u02bc]")
_WORD = re.compile(
    r"""
    (?:(?<![\w.-])[-\u2013])?           # a minus sign, unlike the hyphen of "a-5-minute"
    (?:(?<!\.)\.)?\d+(?:[.,:/]\d+)*     # a number keeps its marks: 2.5 is never 25
    | [^\W\d_]+
    | \S
    """,
    re.VERBOSE,
)
_MEANINGFUL_MARKS = "%&/"


def split_words(text: str) -> list[str]:
    """Lower-case words without accents or punctuation. Symbols stay, as they may matter."""
    if not text.isascii():
        text = "".join(map(_plain, text))
    text = _APOSTROPHES.sub("", text.casefold())
    return [word for word in _WORD.findall(text) if not _is_punctuation(word)]


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """Two names of devices, rooms or people are the same if their keys are, as they sound alike.

    Case, accents, Unicode forms, apostrophes, hyphens and spaces do not count.
    """
    return run_together(split_words(name.replace("-", " "))) or name.strip()


def run_together(words: Iterable[str]) -> str:
    """Spaces do not count, except after a number: "1 2" is not "12"."""
    return "".join(f"{word} " if word[-1].isdigit() else word for word in words)


def _plain(character: str) -> str:
    if unicodedata.category(character) in ("Mn", "Cf") or _APOSTROPHES.match(character):
        return ""
    parts = unicodedata.normalize("NFKD", character).replace("\u2044", "/")
    plain = "".join(part for part in parts if not unicodedata.combining(part))
    # Without the space, one and a half written with a fraction sign would become 11/2.
    return f" {plain} " if unicodedata.category(character) == "No" else plain


def _is_punctuation(word: str) -> bool:
    return len(word) == 1 and word not in _MEANINGFUL_MARKS and unicodedata.category(word)[0] == "P"
