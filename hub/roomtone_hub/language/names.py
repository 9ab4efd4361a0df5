"""Find known names among words, allowing for a slip but never for a different thing.

A slip is mended a word at a time, and only when one word of one name is close. Numbers and short
words must be exact, so "bedroom 3" is never "bedroom 2" and "wall" is never "hall".
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby
from typing import Generic, TypeVar

from rapidfuzz import process
from rapidfuzz.distance import OSA

from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import MISHEARD_COST, RAN_OUT, Found, MatchAttempt
from roomtone_hub.support.words import run_together, split_words

Thing = TypeVar("Thing")

SHORTEST_MISHEARD = 5  # letters
SHORTEST_WITH_WRONG_CONSONANT = 7


class Names(Generic[Thing]):
    def __init__(self, language: Language, named: Iterable[tuple[str, Thing]]) -> None:
        self._language = language
        self._things: dict[str, dict[Thing, None]] = {}
        self._starts: set[str] = set()
        self._words: set[str] = set()
        for name, thing in named:
            ways = map(split_words, language.spellings(name))
            for words in (words for way in ways for words in self._spellings(way)):
                self._things.setdefault(run_together(words), {})[thing] = None
                self._starts.update(run_together(words[:count]) for count in range(1, len(words)))
                self._words.update(words)
        self._long_words = [word for word in self._words if len(word) >= SHORTEST_MISHEARD]

    def read(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """Each name that starts here, with all the things that bear it as its value."""
        words: list[str] = []
        cost = 0
        for end, heard in enumerate(reading.words[at:], start=at + 1):
            words.append(self._mend(heard))
            cost += MISHEARD_COST * (words[-1] != heard)
            if things := self._things.get(key := run_together(words)):
                yield Found(end, tuple(things), cost)
            if key not in self._starts:
                # One word may have been written as two: "bed room".
                joined = run_together([*words[:-1], *reading.words[end - 1 : end + 1]])
                if end == len(reading.words) or not self._leads_to_name(joined):
                    return
                words[-1] = heard
        reading.name_cut_short = True
        yield Found(RAN_OUT, cost=cost)

    def _leads_to_name(self, key: str) -> bool:
        return key in self._things or key in self._starts

    def _spellings(self, words: list[str]) -> list[list[str]]:
        """The name as written, with its numbers in digits, and with them in words."""
        numbers = self._language.numbers
        digits = [str(numbers.values.get(word, word)) for word in words]
        spelled = [
            numbers.spelled[int(word)] if word.isdecimal() and len(word) <= 3 else word
            for word in words
        ]
        return [words, digits, " ".join(spelled).replace("&", self._language.ampersand).split()]

    def _mend(self, heard: str) -> str:
        language = self._language
        if (
            len(heard) < SHORTEST_MISHEARD
            or heard in self._words
            or heard in language.never_misheard
            or heard in language.never_names
            or language.numbers.is_number(heard)
        ):
            return heard
        near = process.extract(
            heard, self._long_words, scorer=OSA.distance, score_cutoff=2, limit=None
        )
        slips = [word for word, edits, _ in near if self._is_slip(heard, word, edits)]
        return slips[0] if len(slips) == 1 else heard

    def _is_slip(self, heard: str, word: str, edits: float) -> bool:
        if heard[0] != word[0] or self._language.numbers.is_number(word):
            return False
        if self._consonants(heard) == self._consonants(word):
            return edits == 1 or len(word) > SHORTEST_MISHEARD
        return edits == 1 and (
            len(heard) != len(word) or len(word) >= SHORTEST_WITH_WRONG_CONSONANT
        )

    def _consonants(self, word: str) -> list[str]:
        return [letter for letter, _ in groupby(word) if letter not in self._language.vowels]


@lru_cache(maxsize=32)
def plain_names(language: Language, names: tuple[str, ...]) -> Names[str]:
    """For a short list that changes now and then, such as the rooms."""
    return Names(language, zip(names, names, strict=True))
