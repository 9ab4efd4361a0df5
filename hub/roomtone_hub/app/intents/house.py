"""The house as Home Assistant's intents see it: areas, floors, domains and states."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

from roomtone_hub.actions.registry import Registry
from roomtone_hub.home.devices import Device, Kind, State
from roomtone_hub.home.house import House
from roomtone_hub.home.kinds import kind_of
from roomtone_hub.home.readings import Readings
from roomtone_hub.language.language import Language
from roomtone_hub.language.letters import LetterAttempt, LetterIndex, Letters
from roomtone_hub.language.patterns import Found, MatchAttempt, Reader
from roomtone_hub.music.terms import Controls
from roomtone_hub.skills.lists.store import ListStore
from roomtone_hub.support.words import split_words

Thing = TypeVar("Thing")

# Any other kind is called as its domain is.
_DOMAINS: dict[object, str] = {
    Kind.DOOR: "cover",
    Kind.CONTACT: "binary_sensor",
    Kind.MOWER: "lawn_mower",
    Kind.HUMIDIFIER: "switch",  # these have no sentences of their own
    Kind.WATER_HEATER: "switch",
}


@dataclass(frozen=True)
class Home:
    """What a sentence may be about."""

    house: House
    skills: Registry
    music: Controls
    readings: Readings
    lists: ListStore
    units: str
    now: Callable[[], datetime]


class TodoList(NamedTuple):
    name: str


class Place(NamedTuple):
    """An area or a floor."""

    name: str
    rooms: tuple[str, ...]


def domain_of(thing: Device | TodoList) -> str:
    return "todo" if isinstance(thing, TodoList) else _DOMAINS.get(thing.kind, str(thing.kind))


def state_name(device: Device, state: State) -> str:
    """Home Assistant's word for it, or a sensor's value."""
    if device.kind is Kind.PERSON:
        return "home" if state.on else str(state.read("place") or "not_home")
    if not (on_off := kind_of(device).on_off):
        value = state.read("value")
        return f"{value:g}" if isinstance(value, float) else str(value)
    if domain_of(device) in ("cover", "valve") and state.moving:
        return "opening" if state.on else "closing"
    return (("on", "off") if domain_of(device) == "binary_sensor" else on_off)[not state.on]


def is_of_class(device: Device, classes: str | list[str], written: str) -> bool:
    """One that has no class must bear the word in its name, give or take an ending."""
    if device.device_class:
        return device.device_class in ([classes] if isinstance(classes, str) else classes)
    word = Letters.of(written).plain
    return bool(word) and word[: max(2, len(word) - 1)] in Letters.of(device.name).plain


class HouseNames:
    """Readers for the lists {name}, {area} and {floor}. Any thread may call them."""

    def __init__(self, language: Language, home: Home) -> None:
        self._language, self._house, self._lists = language, home.house, home.lists
        self._indexes: dict[str, tuple[object, LetterIndex[Any]]] = {}

    def readers(self) -> Mapping[str, Reader]:
        house, lists = self._house, tuple(self._lists.lists)
        return {
            "name": self._reader("name", (house.devices, lists), self._things(lists)),
            "area": self._reader("area", house.layout, self._areas()),
            "floor": self._reader("floor", house.layout, self._floors()),
        }

    def word_readers(self) -> Mapping[str, Reader]:
        """The same for a pattern of words. They say only whether the words are a name."""

        def by_words(source: str) -> Reader:
            def read(reading: MatchAttempt, at: int) -> Iterator[Found]:
                letters = Letters.of(" ".join(reading.words[at:]))
                attempt = LetterAttempt(letters.plain, letters=letters, names={})
                if any(one.end == len(letters.plain) for one in self.readers()[source](attempt, 0)):
                    yield Found(len(reading.words))

            return read

        return {source: by_words(source) for source in ("name", "area", "floor")}

    def _reader(self, source: str, version: object, named: Iterable[tuple[str, Thing]]) -> Reader:
        known, index = self._indexes.get(source, (None, None))
        if index is None or known != version:
            index = LetterIndex((way, one) for name, one in named for way in self._spellings(name))
            self._indexes[source] = version, index

        def read(reading: MatchAttempt, at: int) -> Iterator[Found]:
            assert isinstance(reading, LetterAttempt)
            return index.read(reading.letters, at)

        return read

    def _spellings(self, name: str) -> set[str]:
        """Its numbers may be said in digits or in words."""
        numbers = self._language.numbers
        spelled = re.sub(r"\b\d{1,3}\b", lambda one: numbers.spelled[int(one[0])], name)
        digits = " ".join(str(numbers.values.get(word, word)) for word in split_words(name))
        return {name, spelled, digits, name.replace("&", self._language.ampersand)}

    def _things(self, lists: Iterable[str]) -> Iterator[tuple[str, Device | TodoList]]:
        for device in self._house.devices:
            yield from ((name, device) for name in (device.name, *device.aliases))
        yield from ((name, TodoList(name)) for name in lists)

    def _areas(self) -> Iterator[tuple[str, Place]]:
        for room in self._house.layout:
            yield from ((one, Place(room.name, (room.name,))) for one in (room.name, *room.aliases))

    def _floors(self) -> Iterator[tuple[str, Place]]:
        layout = self._house.layout
        for floor in {room.floor for room in layout if room.floor}:
            place = Place(floor.name, tuple(room.name for room in layout if room.floor == floor))
            yield from ((name, place) for name in (floor.name, *floor.aliases))
