"""Readers for the slots that several skills have."""

import re
from collections.abc import Iterator

from roomtone_hub.home.house import House
from roomtone_hub.language.free_text import TEXT_COST, as_written
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Found, MatchAttempt, Reader
from roomtone_hub.skills.shared.places import PlaceReader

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


def written_name_reader(language: Language) -> Reader:
    """Reads a name as it was written, so that "Apple's" is not taken for "apples"."""

    def read(reading: MatchAttempt, at: int) -> Iterator[Found]:
        for found in language.read_unknown_name(reading, at):
            name = as_written(reading.words[at : found.end])
            yield found._replace(value=_POSSESSIVE.sub("", name))

    return read
