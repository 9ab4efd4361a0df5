"""Which sensors some words mean: by name, by what they watch, by class and by place."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

from roomtone_hub.home.devices import Device, Kind
from roomtone_hub.home.house import House
from roomtone_hub.language.language import Language, Wording
from roomtone_hub.language.names import Names
from roomtone_hub.language.patterns import Found, MatchAttempt, Reader, Slots
from roomtone_hub.skills.shared.targets import (
    Search,
    Targets,
    Unclear,
    place_name,
    placed,
    places_in,
    within,
)
from roomtone_hub.support.words import name_key, split_words

PREFERRED_COST = -1
SENSORS = (Kind.SENSOR, Kind.BINARY_SENSOR)
TELL_ACTIVITY = ("running", "enum", "power")  # the classes, from the surest
_FELT = ("temperature", "humidity", "moisture")
_READERS = ("owner", "machine", "measured", "class", "binary_class", "any_device")


class SensorTargets(Targets):
    def __init__(self, house: House, language: Language, wording: Wording) -> None:
        super().__init__(house, language, SENSORS)
        self._nouns: list[str] = wording.data["nouns"]
        self._same: list[list[str]] = wording.data["same_things"]
        self._classes: dict[str, list[str]] = wording.data["classes"]
        # One that starts with a star may also be the end of a word.
        endings = (
            (" " * (one[0] != "*") + " ".join(split_words(one)), key)
            for key, some in self._classes.items()
            for one in some
        )
        self._endings = sorted(endings, key=lambda ending: -len(ending[0]))
        self._parts = lru_cache(maxsize=8192)(self._split)
        self._more: tuple[object, Mapping[str, Names[object]]] | None = None

    def readers(self) -> dict[str, Reader]:
        own: dict[str, Reader] = {
            "device": self.read_name,
            "not_only_lights": lambda _, at: [Found(at, True, PREFERRED_COST)],  # takes no words
        }
        return own | {key: self._reader(key) for key in _READERS}

    def class_of(self, device: Device) -> str:
        return device.device_class or self._parts(device.name)[1]

    def tells_in_words(self, device: Device) -> bool:
        return device.kind is Kind.SENSOR and not (self.class_of(device) or device.unit)

    def _reader(self, key: str) -> Reader:
        def read(reading: MatchAttempt, at: int) -> Iterator[Found]:
            more, devices = self._more, self._house.devices
            if not more or more[0] is not devices:
                more = self._more = devices, self._more_names(devices)
            for found in more[1][key].read(reading, at):
                # A machine's own sensor knows better than its plug whether it is running.
                yield found._replace(cost=found.cost + PREFERRED_COST * (key == "machine"))

        return read

    def _more_names(self, devices: Sequence[Device]) -> dict[str, Names[object]]:
        sensors = [one for one in devices if one.kind in SENSORS]
        owners = [(name, one) for one in sensors for name in self._owners_of(one)]
        telling = {name for name, one in owners if self.class_of(one) in TELL_ACTIVITY}
        # A sensor with no class or unit gives a word, such as "rinsing". It beats no device.
        worded = {name for name, one in owners if self.tells_in_words(one)}
        others = {
            name for one in devices if one.kind not in SENSORS for name in self._names_of(one)
        }
        machines = telling | (worded - others)

        def classes(some: Iterable[Device]) -> list[tuple[str, object]]:
            keys = {key for one in some for key in (one.device_class, self._parts(one.name)[1])}
            return [(name, key) for key in sorted(keys) for name in self._classes.get(key, ())]

        named: dict[str, Sequence[tuple[str, object]]] = {
            "owner": [*owners, *((f"{name}'s", one) for name, one in owners)],
            "machine": [(name, one) for name, one in owners if name in machines],
            "measured": [(name, one) for name, one in owners if self.class_of(one) in _FELT],
            "class": classes(sensors),
            "binary_class": classes(one for one in sensors if one.kind is Kind.BINARY_SENSOR),
            "any_device": [(name, one) for one in devices for name in self._names_of(one)],
        }
        return {key: Names(self._language, named[key]) for key in _READERS}

    def _names_of(self, device: Device) -> Iterator[str]:
        room = split_words(device.room)
        for words in map(split_words, (device.name, *device.aliases)):
            for short in (words, words[len(room) :] if words[: len(room)] == room else []):
                # A class alone is no name: "the battery" may be any of them.
                if short and (short is words or self._parts(" ".join(short))[0]):
                    yield " ".join(short)
                    yield " ".join(self._bare(short))

    def _owners_of(self, device: Device) -> Iterator[str]:
        """The "Car Battery Level" is the car's."""
        parts = map(self._parts, self._names_of(device))
        for owner, _ in parts:
            if owner and name_key(owner) != name_key(device.room):
                yield from next((names for names in self._same if owner in names), [owner])

    def _bare(self, words: list[str]) -> list[str]:
        return self._bare(words[:-1]) if words[1:] and words[-1] in self._nouns else words

    def _split(self, name: str) -> tuple[str, str]:
        """What it watches, and the class that its name ends with."""
        whole = split_words(name)
        for words in (whole, bare := self._bare(whole)):
            text = " " + " ".join(words)
            for ending, key in self._endings:
                if text.endswith(ending):
                    return text.removesuffix(ending).strip(), key
        return " ".join(bare), ""

    def _of_sort(self, group: Slots, devices: Sequence[Device]) -> list[Device]:
        said = dict(group)
        if "sort" not in said:
            return list(said.get("device", devices))
        sort = said["sort"]
        keys = {sort} if isinstance(sort, str) else set(sort)
        return [
            one
            for one in said.get("device", devices)
            if one.kind in SENSORS and keys & {one.device_class, self._parts(one.name)[1]}
        ]

    def _group(self, group: Slots, search: Search) -> list[Device]:
        said, here = dict(group), search.here
        able = [
            one for one in self._of_sort(group, self._house.devices) if one.kind in search.kinds
        ]
        if not able:
            raise Unclear("none", group[-1], replace=True)
        if places := places_in(group, here):
            if there := placed(group, here, able):
                return there
            raise Unclear(
                "none_in_room", places[0][1], replace=True, name=place_name(places[0][1], here)
            )
        if said.keys() & {"all", "everywhere", "state"} or search.is_wide:
            return able
        return within([here], able) or able
