"""What all skills share of a language: its small words, numbers and stock phrases."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

import snowballstemmer

from roomtone_hub.language.inflection import Phrase
from roomtone_hub.language.numbers import UNIT_SECONDS, Numbers, add_up_duration
from roomtone_hub.language.patterns import UNKNOWN_COST, Found, MatchAttempt
from roomtone_hub.language.templates import Templates
from roomtone_hub.language.wording import ENGLISH, inflection, path_of, stock_errors
from roomtone_hub.language.wording import Wording as Wording
from roomtone_hub.support.words import split_words

LONGEST_UNKNOWN_NAME = 3  # words
LONGEST_STEMMED = 40  # letters
STOCK_REPLIES = {"not_understood": "no_intent", "too_long": "no_intent", "failed": "handle_error"}


class Language:
    def __init__(self, code: str) -> None:
        self.code, self.base = code, code.partition("-")[0]  # "pt-BR" and "pt"
        self.is_complete = code == ENGLISH  # no reply can be lacking
        self.wording = Wording(__file__, code)
        data, words = self.wording.data, self.wording.words
        for key, error in STOCK_REPLIES.items():
            if data["replies"][key] is None:
                data["replies"][key] = stock_errors(code)[error].strip()
        self._wordings: dict[str, Wording] = {}
        self.ignored, self.dangling = words["ignored"], words["dangling"]
        self.please = words.get("please", frozenset())
        self.never_names, self.never_misheard = words["never_names"], words["never_misheard"]
        self.vowels: str = data["vowels"]
        self.ampersand: str = data["ampersand"]
        self.sound_alikes: dict[str, str] = data["sound_alikes"]
        self.numbers = Numbers(code, data["numbers"])
        readers = {
            "number": self.numbers.read,
            "counted": self.numbers.read_counted,
            "unknown": self.read_unknown_name,
        }
        self.templates = Templates(data, readers, {"duration": add_up_duration})

    def wording_of(self, module_file: str) -> Wording:
        """The data file beside a module, read once. It is shared, so nothing may change it."""
        if module_file not in self._wordings:
            self._wordings[module_file] = Wording(module_file, self.code)
        return self._wordings[module_file]

    def has_words_for(self, module_file: str) -> bool:
        return path_of(module_file, self.code).exists()

    def stem(self, word: str) -> str:
        """The same for "battery" and "batteries"."""
        plain = str(word)  # the cache would keep a WrittenWord's whole sentence
        return _stem(self.wording.data["stemmer"], plain)

    def spellings(self, name: str) -> list[str]:
        """With its accents and as it is typed without: "küche" and "kueche"."""
        accented = plain = name = name.lower()
        for letter, letters in self.wording.data["respellings"].items():
            accented, plain = accented.replace(letters, letter), plain.replace(letter, letters)
        return list(dict.fromkeys([name, accented, plain]))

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
            elif word in self.never_names or not word[0].isalpha():
                return
            yield Found(at + count, " ".join(reading.words[at : at + count]), count * UNKNOWN_COST)

    def listed(self, items: Sequence[str], joiner: str = "and") -> str:
        """A form that a reply asks of the list is asked of each item."""

        def in_form(form: str) -> str:
            *first, last = (inflection(self.code).inflected(item, form) for item in items)
            return self.wording.phrase(joiner, first=", ".join(first), last=last)

        return items[0] if len(items) == 1 else Phrase.of(in_form)

    def duration(self, seconds: int, *, before_noun: bool = False) -> str:
        """Such as "1 hour and 5 minutes", or "1 hour 5 minute" to go before "timer"."""
        parts = []
        for unit, size in UNIT_SECONDS.items():
            count, seconds = divmod(seconds, size)
            if count:
                parts.append(self.wording.phrase(unit, count=count, n=count))
        whole, inflected = self.listed(parts), inflection(self.code).inflected
        if not before_noun:
            return whole
        short = " ".join(inflected(one, "before_noun") for one in parts)
        # A reply that asks for a case puts it after the noun: "der Timer über einen Tag und ...".
        return Phrase.of(lambda form: inflected(whole, form) if form == "accusative" else short)


@lru_cache(maxsize=16384)
def _stem(algorithm: str, word: str) -> str:
    """A stemmer has state, so threads cannot share one. It is slow on what is no word anyway."""
    if not algorithm or len(word) > LONGEST_STEMMED:
        return word
    return str(snowballstemmer.stemmer(algorithm).stemWord(word))


@cache
def load_language(code: str = ENGLISH) -> Language:
    """Call it only where a hub or a command starts, and pass the language on."""
    return Language(code)
