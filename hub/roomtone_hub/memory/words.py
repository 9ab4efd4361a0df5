"""What a sentence is about, and what kind of sentence it is, judged by its words alone."""

import re
from functools import cache

from roomtone_hub.language.language import Language
from roomtone_hub.support.words import folded, split_words

SHORTEST_STEM_SEARCHED = 4  # letters

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")


class MemoryWords:
    def __init__(self, language: Language) -> None:
        self.wording, self.stem = language.wording_of(__file__), language.stem
        self._numbers = language.numbers
        self.lists, data = self.wording.words, self.wording.data
        self.patterns = {name: re.compile(text) for name, text in data["patterns"].items()}
        self._said_back: dict[str, str] = data["said_back"]
        turned = "|".join(sorted(self._said_back, key=len, reverse=True))
        self._first_person = re.compile(rf"(?<![\w'.@-])(?:{turned})(?![\w'@-])", re.I)
        self._usual: dict[str, str] = data["spellings"]
        unusual = "|".join(self._usual).replace(" ", "[ -]")
        self._unusual = re.compile(rf"\b(?:{unusual})(?={re.escape(data['plural'])}\b|\b)")
        attributes = "|".join(self.lists["attributes"])
        self._attribute_is = re.compile(rf"\b({attributes}){data['patterns']['short_is']}")

    def respelt(self, text: str) -> str:
        """In lower case, and with one spelling for "Wi-Fi" and "wifi"."""
        return self._unusual.sub(lambda word: self._usual[word[0].replace("-", " ")], text.lower())

    def spellings_of(self, word: str) -> list[str]:
        stem = self.stem(word)
        return [word, *(other for other, usual in self._usual.items() if self.stem(usual) == stem)]

    def search_terms(self, word: str) -> list[str]:
        """For the index of words, which knows the endings of English only."""
        stem = self.stem(word)
        by_stem = self.wording.data["search_by_stem"] and len(stem) >= SHORTEST_STEM_SEARCHED
        return [f'"{one}"' for one in self.spellings_of(word)] + [f'"{stem}"*'] * by_stem

    def singular(self, word: str) -> str:
        return word.removesuffix(self.wording.data["plural"])

    def as_typed(self, text: str) -> list[str]:
        """What stands between spaces, so that "hunter_2" is not taken for "hunter 2"."""
        data = self.wording.data
        text = self._attribute_is.sub(rf"\1 {data['be']}", folded(self.respelt(text)))
        tokens = (word.strip('.,;:!?"()') for word in re.sub("['\u2019]", "", text).split())
        return " ".join(data["contractions"].get(word, word) for word in tokens).split()

    def key_words(self, text: str) -> list[str]:
        """The stems of the words that carry its meaning, in order."""
        return list(map(self.stem, self._telling(text)))

    def digested_words(self, text: str) -> list[str]:
        """Without numbers: trying each of 10,000 would bring a gate code back from its digest.

        Digests are stored, so they cannot go by a stemmer that a new release may change.
        """
        words = self._telling(text)
        for ending in self.wording.data["digest_endings"]:
            words = [re.sub(ending, "", word) for word in words]
        return ["#" if word[-1].isdigit() else word for word in words]

    def fits(self, pattern: str, text: str) -> bool:
        return bool(self.patterns[pattern].match(" ".join(self.as_typed(text))))

    def is_question(self, text: str) -> bool:
        return "?" in text or not self.lists["asking"].isdisjoint(split_words(text)[:1])

    def asks_for_a_fact(self, text: str) -> bool:
        return self.is_question(text) or self._holds("request", text)

    def says_when(self, text: str) -> bool:
        words = {form for word in split_words(text) for form in (word, self.singular(word))}
        times = self.lists["dates"] | self.lists["digits"] | self.lists["times"]
        return any(map(str.isdigit, text)) or bool(words & times)

    def is_setting(self, text: str) -> bool:
        return self._holds("setting", text)

    def holds_a_pin(self, text: str) -> bool:
        """A number may be one word, however many digits it has: "viertausendelf"."""
        numbers = (
            0 if word in self.lists["digits"] else self._numbers.in_one_word(word)
            for word in filter(str.isalpha, split_words(text))
        )
        spelled = sum(len(str(number)) for number in numbers if number is not None)
        return sum(map(str.isdigit, text)) + spelled >= 4 and self._holds("pin", text)

    def is_negative(self, text: str) -> bool:
        return not self.lists["negations"].isdisjoint(split_words(text))

    def is_correction(self, text: str) -> bool:
        return not self.lists["correcting"].isdisjoint(split_words(text))

    def in_first_person(self, text: str) -> bool:
        return not self.lists["first_person"].isdisjoint(split_words(text))

    def statements_in(self, text: str) -> str:
        """The text without its questions, orders and settings."""
        return " ".join(
            one
            for one in _SENTENCE_END.split(text)
            if not (self.is_question(one) or self.is_setting(one) or self.holds_a_pin(one))
            and self.lists["ordering"].isdisjoint(split_words(one)[:1])
        )

    def said_back(self, text: str) -> str:
        """ "My car is red." as a clause for its speaker: "your car is red"."""

        def turned(word: re.Match[str]) -> str:
            is_initials = len(word[0]) > 1 and word[0].isupper()  # "US"
            return word[0] if is_initials else self._said_back.get(word[0].lower(), word[0])

        first, space, rest = text.replace("\u2019", "'").rstrip(".").partition(" ")
        first = first.lower() if first.lower() in self.lists["articles"] else first
        return self._first_person.sub(turned, first + space + rest)

    def _telling(self, text: str) -> list[str]:
        return [word for word in split_words(self.respelt(text)) if word not in self.lists["small"]]

    def _holds(self, pattern: str, text: str) -> bool:
        return bool(self.patterns[pattern].search(" ".join(split_words(text))))


@cache
def memory_words(language: Language) -> MemoryWords:
    return MemoryWords(language)
