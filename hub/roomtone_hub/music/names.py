"""Find the name of a track, an artist or a station from words that were misheard or cut short.

Scores run to 100. Numbers must be exact, so "Radio 2" is never "Radio 1".
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import Generic, TypeVar

from rapidfuzz import fuzz, process

from roomtone_hub.language.language import Language
from roomtone_hub.support.words import split_words

Thing = TypeVar("Thing")

EXACT = 100
SURE = 90  # no other source need be asked
SOUNDS_ALIKE = 85
PART = 78  # all the words are in the name; more, the more of it they are
CLOSE = 80  # the least that a different spelling may score
SHORTEST_SOUND = 5  # fewer letters sound like too much
MOST_SPELLINGS = 20

_DIGITS = re.compile(r"\d+")


class MusicWords:
    """How a language writes and says the names of music."""

    def __init__(self, language: Language) -> None:
        self.language, self.data = language, language.wording_of(__file__).data
        self.patterns = {name: re.compile(text) for name, text in self.data["patterns"].items()}
        self._sounds = [(re.compile(pattern), sound) for pattern, sound in self.data["sounds"]]
        self._letters = str.maketrans(self.data["same_letters"])
        self.sound_of = lru_cache(maxsize=4096)(self._sound_of)

    def plain(self, name: str) -> list[str]:
        """The same for "The Jackson 5" and "jackson five"."""
        written = split_words(name.lower().translate(self._letters))
        said = " ".join(self.data["same_words"].get(word, word) for word in written).split()
        numbers, at = self.language.numbers, 0
        words: list[str] = []
        while at < len(said):
            number = said[at] in numbers.values and numbers.longest_at(said, at)
            word, at = (str(number[0]), number[1]) if number else (said[at], at + 1)
            if word.isdecimal() and words and words[-1] in self.data["before_numbers"]:
                words.pop()
            if word != "/":
                words.append(self.language.ampersand if word == "&" else word)
        return words[1:] if len(words) > 1 and words[0] in self.data["articles"] else words

    def spoken(self, name: str) -> str:
        """Without an ending such as "(2011 Remaster)"."""
        return self.patterns["unspoken"].sub("", name) or name

    def chapter(self, number: int) -> str:
        return str(self.data["chapter"]).format(number=number)

    def _sound_of(self, word: str) -> str:
        for pattern, sound in self._sounds if word.isalpha() else ():
            word = pattern.sub(sound, word)
        return word


@cache
def music_words(language: Language) -> MusicWords:
    return MusicWords(language)


class NameIndex(Generic[Thing]):
    """It never changes, so any thread may search it."""

    def __init__(self, words: MusicWords, named: Iterable[tuple[str, Thing]]) -> None:
        self._words = words
        self._things: dict[str, list[Thing]] = {}  # by a name's words, run together
        self._by_sound: dict[str, list[str]] = defaultdict(list)
        self._by_word: dict[str, list[str]] = defaultdict(list)
        for name, thing in named:
            for spelling in dict.fromkeys([name, self._words.patterns["extras"].sub("", name)]):
                if plain := self._words.plain(spelling):
                    self._add(plain, thing)
        self._keys = list(self._things)

    def matches(self, name: str) -> Iterator[tuple[float, Thing]]:
        """Whatever may be meant, the likeliest first."""
        scores = self._scores(self._words.plain(name))
        for key in sorted(scores, key=scores.__getitem__, reverse=True):
            yield from ((scores[key], thing) for thing in self._things[key])

    def _add(self, words: list[str], thing: Thing) -> None:
        if (key := "".join(words)) not in self._things:
            self._by_sound["".join(map(self._words.sound_of, words))].append(key)
            for word in set(words):
                self._by_word[word].append(key)
        self._things.setdefault(key, []).append(thing)

    def _scores(self, words: list[str]) -> dict[str, float]:
        if not words:
            return {}
        key, sound = "".join(words), "".join(map(self._words.sound_of, words))
        near = process.extract(
            key, self._keys, scorer=fuzz.ratio, score_cutoff=CLOSE, limit=MOST_SPELLINGS
        )
        numbers = _DIGITS.findall(key)
        found = [(one, score) for one, score, _ in near if _DIGITS.findall(one) == numbers]
        if len(sound) >= SHORTEST_SOUND:
            found += [(one, SOUNDS_ALIKE) for one in self._by_sound.get(sound, ())]
        if not self._words.language.never_names.issuperset(words):
            rarest, *others = sorted((self._by_word.get(word, []) for word in words), key=len)
            holding = set(rarest).intersection(*others)
            found += [(one, PART + 10 * len(key) / len(one)) for one in rarest if one in holding]
        return dict(sorted(found, key=lambda pair: pair[1]))  # the best score of each stays
