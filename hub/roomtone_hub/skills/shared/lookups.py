"""The sentences of the skills that look something up: news, shares, the web and the manual."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from roomtone_hub.actions.offered import Offered
from roomtone_hub.actions.registry import Registry
from roomtone_hub.language.free_text import TEXT_COST, as_written, read_the_rest
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Found, Reader, Reading

LONGEST_TOPIC = 6  # words

_POSSESSIVE = re.compile("['\u2019]s?$")


class Lookup(Offered):
    """Its sentences are in the file that is named after its family."""

    def __init__(self, language: Language, registry: Registry) -> None:
        super().__init__(str(Path(__file__).parents[1] / self.family / "skill"), language, registry)

    def readers(self) -> Mapping[str, Reader]:
        texts = {"rest": read_the_rest, "public": self._read_public, "few": self._read_a_few}
        return {**texts, "name": self._read_name}

    def _read_public(self, reading: Reading, at: int) -> Iterator[Found]:
        """Only words with nothing private in them go to the web without its being asked for."""
        if set(self.wording.data["private"].split()).isdisjoint(reading.words[at:]):
            yield from read_the_rest(reading, at)

    def _read_a_few(self, reading: Reading, at: int) -> Iterator[Found]:
        for end in range(at + 1, min(at + LONGEST_TOPIC, len(reading.words)) + 1):
            if reading.words[end - 1] == self.language.ampersand:
                return
            yield Found(end, as_written(reading.words[at:end]), TEXT_COST * (end - at))

    def _read_name(self, reading: Reading, at: int) -> Iterator[Found]:
        """As it was written, so that "Apple's" is not taken for "apples"."""
        for found in self.language.read_unknown_name(reading, at):
            yield found._replace(
                value=_POSSESSIVE.sub("", as_written(reading.words[at : found.end]))
            )


class News(Lookup):
    family = "news"


class Stocks(Lookup):
    family = "stocks"


class Search(Lookup):
    family = "search"


class Manual(Lookup):
    family = "manual"


class Abilities(Lookup):
    family = "abilities"
