"""Readers for the slots that several skills have."""

import re
from collections.abc import Iterator

from roomtone_hub.home.house import House
from roomtone_hub.language.free_text import TEXT_COST, accented, as_written, written_words
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Found, MatchAttempt, Reader
from roomtone_hub.skills.shared.places import PlaceReader
from roomtone_hub.support.words import split_words

_POSSESSIVE = re.compile("['\u2019]s?$")


def room_reader(language: Language, house: House) -> Reader:
    """Reads any name of one room, those added later included."""
    return PlaceReader(language, house, widely=False)


def place_reader(language: Language, house: House) -> Reader:
    """Also reads "upstairs" and "Emma's". The value is a `Place`."""
    return PlaceReader(language, house, widely=True)


def few_words_reader(language: Language, most: int = 6) -> Reader:
    def read(reading: MatchAttempt, at: int) -> Iterator[Found]:
        for end in range(at + 1, min(at + most, len(reading.words)) + 1):
            if reading.words[end - 1] == language.ampersand:
                return
            yield Found(end, as_written(reading.words[at:end]), TEXT_COST * (end - at))

    return read


def new_name_reader(language: Language, numbered: bool = True) -> Reader:
    """Reads a name that is kept and said back, and so keeps its accents."""

    def read(reading: MatchAttempt, at: int) -> Iterator[Found]:
        for found in language.read_unknown_name(reading, at, numbered):
            yield found._replace(value=" ".join(map(accented, reading.words[at : found.end])))

    return read


def compound_reader(names: Reader, noun: str) -> Reader:
    """Reads a name that is written as one word with the noun: "Nudeltimer"."""
    noun = noun.lower()

    def read(reading: MatchAttempt, at: int) -> Iterator[Found]:
        word = accented(reading.words[at])
        if word.endswith(noun) and len(name := written_words(word.removesuffix(noun))) == 1:
            whole = (one for one in names(MatchAttempt(name), 0) if one.end == 1)
            yield from (found._replace(end=at + 1) for found in whole)

    return read


def written_name_reader(language: Language) -> Reader:
    """Reads a name as it was written, so that "Apple's" is not taken for "apples"."""

    def read(reading: MatchAttempt, at: int) -> Iterator[Found]:
        for found in language.read_unknown_name(reading, at):
            name = as_written(reading.words[at : found.end])
            whole = name.split("-")
            while whole[1:] and len(split_words(" ".join(whole))) > found.end - at:
                name = "-".join(whole := whole[:-1])  # the "Shell" of "Shell-Aktie"
            yield found._replace(value=_POSSESSIVE.sub("", name))

    return read
