"""Cities, countries and zone names, as time zones. They come from the tz database itself."""

import zoneinfo
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from importlib.resources import files
from typing import NamedTuple

from roomtone_hub.language.patterns import Found, MatchAttempt
from roomtone_hub.support.words import split_words

LONGEST_NAME = 4  # words


class Place(NamedTuple):
    name: str
    zones: tuple[str, ...]  # a country may have several, of which the first is the usual one

    @property
    def zone(self) -> zoneinfo.ZoneInfo:
        return zoneinfo.ZoneInfo(self.zones[0])


class Places:
    def __init__(self, others: Mapping[str, str], ampersand: str) -> None:
        """`others` gives more names for a zone, between commas. They win over the database's."""
        self._others, self._ampersand = others, ampersand

    def read(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        for end in range(at + 1, min(at + LONGEST_NAME, len(reading.words)) + 1):
            if place := self._places.get(" ".join(reading.words[at:end])):
                yield Found(end, place)

    @cached_property
    def _places(self) -> dict[str, Place]:
        places, by_country = [], defaultdict(list)
        for code, _, zone, *_ in _table("zone.tab"):
            by_country[code].append(zone)
            places.append(Place(city_of(zone), (zone,)))
        for code, country in _table("iso3166.tab"):
            if by_country[code]:
                name = country.partition(" (")[0].replace("&", self._ampersand)
                places.append(Place(name, tuple(by_country[code])))
        for zones, names in self._others.items():
            places += (Place(name.strip(), tuple(zones.split())) for name in names.split(","))
        return {" ".join(split_words(place.name)): place for place in places}


def city_of(zone: str) -> str:
    return zone.rpartition("/")[2].replace("_", " ")


def _table(name: str) -> list[list[str]]:
    text = files("tzdata.zoneinfo").joinpath(name).read_text(encoding="utf-8")
    return [line.split("\t") for line in text.splitlines() if not line.startswith("#")]
