"""How words sound, by the espeak-ng that comes with Piper."""

import re
from collections.abc import Sequence
from functools import cache

from piper import voice as piper_voice
from piper.phonemize_espeak import EspeakPhonemizer

from roomtone_models.espeak import espeak_voice

_MARKS = re.compile("[\u02c8\u02cc\u02d0\u02b2\u0300-\u036f\\W]")  # stress, length and the like
_AT_ONCE = 50  # a reply's synthesis waits meanwhile
MOST_REMEMBERED = 50_000  # words of one language

# For the life of the process: Piper's bridge to espeak-ng never frees the text that it returns.
_remembered: dict[str, dict[str, str]] = {}


def phonemes(words: Sequence[str], language_code: str) -> list[str]:
    """Return each word in IPA, a letter to a sound. A word must have no punctuation around it."""
    if len(known := _remembered.setdefault(language_code, {})) > MOST_REMEMBERED:
        known = _remembered[language_code] = {}  # another thread may still be reading the old one
    if new := list(dict.fromkeys(str(word) for word in words if word not in known)):
        known.update(zip(new, _worked_out(new, espeak_voice(language_code)), strict=True))
    return [known[word] for word in words]


def _worked_out(words: Sequence[str], voice: str) -> list[str]:
    sounds: list[str] = []
    for at in range(0, len(words), _AT_ONCE):
        some = words[at : at + _AT_ONCE]
        together = _spoken(", ".join(some), voice).split(",")  # choosing the voice is the slow part
        sounds += together if len(together) == len(some) else [_spoken(one, voice) for one in some]
    return [_MARKS.sub("", sound) for sound in sounds]


def _spoken(text: str, voice: str) -> str:
    with piper_voice._ESPEAK_PHONEMIZER_LOCK:  # espeak-ng has one state, which Piper uses too
        return "".join(map("".join, _espeak().phonemize(voice, text)))


_espeak = cache(EspeakPhonemizer)
