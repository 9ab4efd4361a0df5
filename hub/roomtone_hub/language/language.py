"""What all skills share of a language: its small words, numbers and stock phrases."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

import snowballstemmer

from roomtone_hub.language.numbers import UNIT_SECONDS, Numbers, add_up_duration
from roomtone_hub.language.patterns import UNKNOWN_COST, Found, MatchAttempt
from roomtone_hub.language.templates import Templates
from roomtone_hub.support.words import split_words

LONGEST_UNKNOWN_NAME = 3  # words
LONGEST_STEMMED = 40  # letters


class Wording:
    """The data file that stands beside a module: `skill.en.toml` for `skill.py`."""

    def __init__(self, module_file: str, code: str) -> None:
        self.path = Path(module_file).with_suffix(f".{code}.toml")
        self.data: dict[str, Any] = tomllib.loads(self.path.read_text(encoding="utf-8"))

    @cached_property
    def words(self) -> dict[str, frozenset[str]]:
        """The file's [words]."""
        return {name: frozenset(text.split()) for name, text in self.data["words"].items()}

    def phrase(self, key: str, /, **values: object) -> str:
        """A reply or a part of one. Of a pair, `count` picks the singular or the plural."""
        template: str | list[str] = self.data["replies"][key]
        if isinstance(template, list):
            template = template[values["count"] != 1]
        return template.format(**values)

    def say(self, key: str, /, **values: object) -> str:
        text = self.phrase(key, **values)
        return text[:1].upper() + text[1:]

    @cached_property
    def patterns(self) -> dict[str, re.Pattern[str]]:
        return {name: self.pattern(name) for name in self.data["patterns"]}

    def pattern(self, name: str) -> re.Pattern[str]:
        """One of the file's [patterns], in which {other} stands for another."""

        def written(name: str) -> str:
            text = self.data["patterns"][name]
            return re.sub(r"\{([a-z_]+)\}", lambda other: f"(?:{written(other[1])})", text)

        return re.compile(written(name), re.IGNORECASE | re.VERBOSE)


class Language:
    def __init__(self, code: str) -> None:
        self.code = code
        self.wording = Wording(__file__, code)
        data, words = self.wording.data, self.wording.words
        self._wordings: dict[str, Wording] = {}
        self.ignored, self.dangling = words["ignored"], words["dangling"]
        self.never_names, self.never_misheard = words["never_names"], words["never_misheard"]
        self.vowels: str = data["vowels"]
        self.ampersand: str = data["ampersand"]
        self.sound_alikes: dict[str, str] = data["sound_alikes"]
        self.numbers = Numbers(code, data["numbers"])
        readers = {"number": self.numbers.read, "unknown": self.read_unknown_name}
        self.templates = Templates(data, readers, {"duration": add_up_duration})

    def wording_of(self, module_file: str) -> Wording:
        """The data file beside a module, read once. It is shared, so nothing may change it."""
        if module_file not in self._wordings:
            self._wordings[module_file] = Wording(module_file, self.code)
        return self._wordings[module_file]

    def stem(self, word: str) -> str:
        """The same for "battery" and "batteries"."""
        return _stem(self.wording.data["stemmer"], word)

    def stems(self, text: str) -> list[str]:
        return [self.stem(word) for word in split_words(text)]

    def read_unknown_name(
        self, reading: MatchAttempt, at: int, numbered: bool = True
    ) -> Iterator[Found]:
        """Any few words that could be the name of something, such as "bedroom 3"."""
        for count, word in enumerate(reading.words[at : at + LONGEST_UNKNOWN_NAME], start=1):
            if self.numbers.is_number(word):
                if count == 1 or not numbered:
                    return
            elif word in self.never_names or not word.isalpha():
                return
            yield Found(at + count, " ".join(reading.words[at : at + count]), count * UNKNOWN_COST)

    def listed(self, items: Sequence[str], joiner: str = "and") -> str:
        if len(items) == 1:
            return items[0]
        return self.wording.phrase(joiner, first=", ".join(items[:-1]), last=items[-1])

    def duration(self, seconds: int, *, before_noun: bool = False) -> str:
        """Such as "1 hour and 5 minutes", or "1 hour 5 minute" to go before "timer"."""
        parts = []
        for unit, size in UNIT_SECONDS.items():
            count, seconds = divmod(seconds, size)
            if count:
                parts.append(self.wording.phrase(unit, count=1 if before_noun else count, n=count))
        return " ".join(parts) if before_noun else self.listed(parts)


@lru_cache(maxsize=16384)
def _stem(algorithm: str, word: str) -> str:
    """A stemmer has state, so threads cannot share one. It is slow on what is no word anyway."""
    if len(word) > LONGEST_STEMMED:
        return word
    return str(snowballstemmer.stemmer(algorithm).stemWord(word))


@cache
def load_language(code: str = "en") -> Language:
    """Call it only where a hub or a command starts, and pass the language on."""
    return Language(code)
