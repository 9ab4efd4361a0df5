"""Telling a command from the wake word, from noises and from our own voice, by their words."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

from rapidfuzz import fuzz

_WORD = re.compile(r"[\w']+")
_SENTENCE_END = re.compile(r"[.?!] ")
_ENGLISH = tomllib.loads(Path(__file__).with_name("words.en.toml").read_text("utf-8"))
_NOISES = _ENGLISH["noises"]
_ONLY_NOISES = re.compile(rf"(?:(?:{'|'.join(sorted(_NOISES, key=len, reverse=True))}) )*+")

FAILURE: str = _ENGLISH["failure"]
STOP: str = _ENGLISH["stop"]
SOUNDS_ALIKE = 75  # of 100
ECHO_ALIKE = 85
MAX_WORDS_TO_SHORTEN = 24
MAX_WORDS_BEFORE_WAKE_WORD = 6


def plain(text: str) -> str:
    return " ".join(_WORD.findall(text.lower()))


def is_noise(text: str) -> bool:
    return _ONLY_NOISES.fullmatch("".join(f"{word} " for word in plain(text).split())) is not None


def is_echo(text: str, playing: str) -> bool:
    """Tell whether these words are just a piece of what the speaker is playing."""
    heard, said = plain(text), plain(playing)
    return len(heard) <= len(said) and fuzz.partial_ratio(f" {heard} ", f" {said} ") >= ECHO_ALIKE


def keeps_provisos(heard: str, alternative: str) -> bool:
    provisos = set(plain(heard).split()).intersection(_ENGLISH["provisos"])
    return all(proviso in plain(alternative) for proviso in provisos)


def shortenings(text: str) -> Iterator[str]:
    """Yield the text without words at its end, or sentences at its start: the longest first."""
    found = list(_WORD.finditer(text))[:MAX_WORDS_TO_SHORTEN]
    starts = [0, *(stop.end() for stop in _SENTENCE_END.finditer(text))]
    ends = [word.start() for word in found if word[0].lower() not in _ENGLISH["qualifiers"]]
    parts = (text[start:end].strip() for start in starts[:3] for end in [*ends, len(text)])
    for part in sorted(parts, key=len, reverse=True):
        if len(part.split()) > 1 and keeps_provisos(text, part):  # any one word could be the TV's
            yield part


def mentions(text: str, wake_word: str) -> bool:
    """The name decides: a detector fires on "Jarvis" with or without its "hey"."""
    name = plain(wake_word).rpartition(" ")[2]
    return any(fuzz.ratio(word, name) >= SOUNDS_ALIKE for word in plain(text).split())


def after_wake_word(text: str, wake_word: str) -> str:
    """Drop the wake word and all before it, if it comes early in the text."""
    for word in list(_WORD.finditer(text))[: MAX_WORDS_BEFORE_WAKE_WORD + len(wake_word.split())]:
        if mentions(word[0], wake_word):
            return text[word.end() :].lstrip(" ,.!?:;-")
    return text
