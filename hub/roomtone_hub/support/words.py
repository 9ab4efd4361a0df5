"""Split text into words, the same for a transcript, a typed line, a template and a name."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

_APOSTROPHE = "['`\u2018\u2019\u02bc]"
# Before a vowel it stands between two words, as in "l'entrée". In "don't" it is within one.
_ELISION = rf"{_APOSTROPHE}(?=[aeiouhyàâäéèêëíìîïóòôöúùûüœæ])"
_APOSTROPHES, _ELISIONS = re.compile(_APOSTROPHE), re.compile(_ELISION)
# Without its apostrophe, "we'll" would be "well", and "we'd" a day of the week.
_MODAL = re.compile(rf"(?<=\w){_APOSTROPHE}(?P<will>ll)\b|(?<=\bwe){_APOSTROPHE}d\b")
# These are written without spaces, so each letter counts as a word: Thai, Lao, Khmer, kana, Han.
_UNSPACED = "\u0e01-\u0edf\u1780-\u17dd\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff"
# Python counts these as no letters, though they are the vowels of India's scripts and of Thai.
_SIGNS = "".join(
    sign for sign in map(chr, range(0x900, 0x1800)) if unicodedata.category(sign)[0] == "M"
)
LETTERS = rf"[{_UNSPACED}][{_SIGNS}]*|(?:[^\W\d_{_UNSPACED}]+[{_SIGNS}]*)+"  # those of one word
_WORD = re.compile(
    rf"""
    (?:(?<![\w.-])[-\u2013])?           # a minus sign, unlike the hyphen of "a-5-minute"
    (?:(?<!\.)\.)?\d+(?:[.,:/]\d+)*     # a number keeps its marks: 2.5 is never 25
    | {LETTERS}
    | \S
    """,
    re.VERBOSE,
)
_AS_WRITTEN = re.compile(
    rf"[{_UNSPACED}][{_SIGNS}\u3099\u309a]*|[^\s{_UNSPACED}]+?(?:{_ELISION}|(?![^\s{_UNSPACED}]))",
    re.IGNORECASE,
)
_MEANINGFUL_MARKS = "%&/"
# People leave out the accents of these. Elsewhere a mark makes another letter, as in "й" and "が".
_WITH_ACCENTS = ("LATIN", "GREEK", "HEBREW", "ARABIC")
_NO_ACCENT_TO_DROP = {
    "æ": "ae",
    "œ": "oe",
    "ø": "o",
    "ł": "l",
    "đ": "d",
    "\u0131": "i",
    "ё": "\u0435",
}


def split_words(text: str) -> list[str]:
    """Lower-case words without accents or punctuation. Symbols stay, as they may matter."""
    if text.isascii() and text.isalpha():  # most calls are for one such word
        return [text.lower()]
    text = _MODAL.sub(lambda short: " will" if short["will"] else " would", folded(text))
    text = _APOSTROPHES.sub("", _ELISIONS.sub(" ", text))
    return [word for word in _WORD.findall(text) if not _is_punctuation(word)]


def written_pieces(text: str) -> Iterable[re.Match[str]]:
    """What stands between spaces, or would in a language that had them."""
    return _AS_WRITTEN.finditer(text)


def folded(text: str) -> str:
    """In lower case and without accents: "Straße" is "strasse", and "Küche" is "kuche"."""
    if text.isascii():
        return text.lower()
    return "".join(map(_plain, unicodedata.normalize("NFC", text)))


def name_key(name: str) -> str:
    """Two names of devices, rooms or people are the same if their keys are, as they sound alike.

    Case, accents, Unicode forms, apostrophes, hyphens and spaces do not count.
    """
    return _name_key(str(name))  # the cache would keep a WrittenWord's whole sentence


@lru_cache(maxsize=4096)
def _name_key(name: str) -> str:
    return run_together(split_words(name.replace("-", " "))) or name.strip()


def run_together(words: Iterable[str]) -> str:
    """Spaces do not count, except after a number: "1 2" is not "12"."""
    return "".join([f"{word} " if word[-1].isdigit() else word for word in words])


@lru_cache(maxsize=4096)
def _plain(character: str) -> str:
    category = unicodedata.category(character)
    if category in ("Mn", "Cf") and character not in _SIGNS:
        return ""
    plain = unicodedata.normalize("NFKC", character).casefold().replace("\u2044", "/")
    if category[0] == "S" or unicodedata.name(plain[0], "").startswith(_WITH_ACCENTS):
        parts = unicodedata.normalize("NFKD", plain)
        plain = "".join(part for part in parts if not unicodedata.combining(part))
    if category == "Nd":
        return str(unicodedata.digit(character))
    # Without the space, one and a half written with a fraction sign would become 11/2.
    return f" {plain} " if category == "No" else _NO_ACCENT_TO_DROP.get(plain, plain)


def _is_punctuation(word: str) -> bool:
    return len(word) == 1 and word not in _MEANINGFUL_MARKS and unicodedata.category(word)[0] == "P"
