"""Find the name of a track, an artist or a station from words that were misheard or cut short.

Scores run to 100. Numbers must be exact, so "Radio 2" is never "Radio 1".
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Generic, TypeVar

from rapidfuzz import fuzz, process

from roomtone_hub.language.language import load_language
from roomtone_hub.music.terms import WORDING
from roomtone_hub.support.words import split_words

Thing = TypeVar("Thing")

EXACT = 100
SURE = 90  # no other source need be asked
SOUNDS_ALIKE = 85
PART = 78  # all the words are in the name; more, the more of it they are
CLOSE = 80  # the least that a different spelling may score
SHORTEST_SOUND = 5  # fewer letters sound like too much
MOST_SPELLINGS = 20

_DATA = WORDING.data["names"]
_LANGUAGE = load_language()
_EXTRAS = re.compile(_DATA["extras"])
_SOUNDS = [(re.compile(pattern), sound) for pattern, sound in _DATA["sounds"]]
_LETTERS = str.maketrans(_DATA["same_letters"])
_DIGITS = re.compile(r"\d+")


def plain_words(name: str) -> list[str]:
    """The same for "The Jackson 5" and "jackson five"."""
    written = split_words(name.lower().translate(_LETTERS))
    said = " ".join(_DATA["same_words"].get(word, word) for word in written).split()
    words: list[str] = []
    at = 0
    while at < len(said):
        word, at = _number_at(said, at)
        if word.isdecimal() and words and words[-1] in _DATA["before_numbers"]:
            words.pop()
        if word != "/":
            words.append(_LANGUAGE.ampersand if word == "&" else word)
    return words[1:] if len(words) > 1 and words[0] in _DATA["articles"] else words


def _number_at(words: list[str], at: int) -> tuple[str, int]:
    values = _LANGUAGE.numbers.values
    if words[at] in values:
        for end in range(min(at + 4, len(words)), at, -1):
            if (value := values.get(" ".join(words[at:end]))) is not None:
                return str(value), end
    return words[at], at + 1


@lru_cache(maxsize=4096)
def _sound_of(word: str) -> str:
    for pattern, sound in _SOUNDS if word.isalpha() else ():
        word = pattern.sub(sound, word)
    return word


class NameIndex(Generic[Thing]):
    """It never changes, so any thread may search it."""

    def __init__(self, named: Iterable[tuple[str, Thing]]) -> None:
        self._things: dict[str, list[Thing]] = {}  # by a name's words, run together
        self._by_sound: dict[str, list[str]] = defaultdict(list)
        self._by_word: dict[str, list[str]] = defaultdict(list)
        for name, thing in named:
            for spelling in dict.fromkeys([name, _EXTRAS.sub("", name)]):
                if words := plain_words(spelling):
                    self._add(words, thing)
        self._keys = list(self._things)

    def matches(self, name: str) -> Iterator[tuple[float, Thing]]:
        """Whatever may be meant, the likeliest first."""
        scores = self._scores(plain_words(name))
        for key in sorted(scores, key=scores.__getitem__, reverse=True):
            yield from ((scores[key], thing) for thing in self._things[key])

    def _add(self, words: list[str], thing: Thing) -> None:
        if (key := "".join(words)) not in self._things:
            self._by_sound["".join(map(_sound_of, words))].append(key)
            for word in set(words):
                self._by_word[word].append(key)
        self._things.setdefault(key, []).append(thing)

    def _scores(self, words: list[str]) -> dict[str, float]:
        if not words:
            return {}
        key, sound = "".join(words), "".join(map(_sound_of, words))
        near = process.extract(
            key, self._keys, scorer=fuzz.ratio, score_cutoff=CLOSE, limit=MOST_SPELLINGS
        )
        numbers = _DIGITS.findall(key)
        found = [(one, score) for one, score, _ in near if _DIGITS.findall(one) == numbers]
        if len(sound) >= SHORTEST_SOUND:
            found += [(one, SOUNDS_ALIKE) for one in self._by_sound.get(sound, ())]
        if not _LANGUAGE.never_names.issuperset(words):
            rarest, *others = sorted((self._by_word.get(word, []) for word in words), key=len)
            holding = set(rarest).intersection(*others)
            found += [(one, PART + 10 * len(key) / len(one)) for one in rarest if one in holding]
        return dict(sorted(found, key=lambda pair: pair[1]))  # the best score of each stays
