"""Readers for the slots that several skills have."""

import re
from collections.abc import Iterator
from functools import lru_cache

from roomtone_hub.home.house import House
from roomtone_hub.home.layout import Room
from roomtone_hub.language.free_text import TEXT_COST, as_written
from roomtone_hub.language.language import Language
from roomtone_hub.language.names import Names
from roomtone_hub.language.patterns import Found, MatchAttempt, Reader
from roomtone_hub.support.words import name_key

_POSSESSIVE = re.compile("['\u2019]s?$")


def room_reader(language: Language, house: House) -> Reader:
    """Reads the names and aliases of the rooms, those added later included."""
    return lambda reading, at: _room_names(language, house.layout).read(reading, at)


@lru_cache(maxsize=8)
def _room_names(language: Language, layout: tuple[Room, ...]) -> Names[str]:
    """An alias never takes the name of another room."""
    taken = {name_key(room.name) for room in layout}
    aliases = [(one, room.name) for room in layout for one in room.aliases]
    free = [(alias, room) for alias, room in aliases if name_key(alias) not in taken]
    return Names(language, [*((room.name, room.name) for room in layout), *free])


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
