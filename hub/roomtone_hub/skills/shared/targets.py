"""Which devices a sentence's slots point at. If any part is unclear, they point at none."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from roomtone_hub.home.devices import Device, Kind
from roomtone_hub.home.house import House
from roomtone_hub.home.kinds import DeviceKind
from roomtone_hub.language.language import Language
from roomtone_hub.language.names import Names
from roomtone_hub.language.patterns import Found, MatchAttempt, Slot, Slots
from roomtone_hub.support.words import name_key

PLACES = ("room", "here", "everywhere")
_THINGS = ("light", "lamp", "device", "sort")  # they pick some devices out of a place
_TARGETS = (*PLACES, "light", "unknown", "all", "noun", "lamp", "also", "except")


class Unclear(Exception):
    """The question to ask, and the slot that its answer will replace or follow."""

    def __init__(self, question: str, slot: Slot, *, replace: bool, name: str = "") -> None:
        self.question = question
        self.name = name
        self._slot = slot
        self._replace = replace

    def answered(self, slots: Slots, answer: Slots) -> Slots:
        """The answer stays where the unclear words stood, which may be after an "except"."""
        if self._slot.name == "except":  # nothing was left, so start afresh
            return (*(slot for slot in slots if slot.name not in _TARGETS), *answer)
        at = next((index for index, slot in enumerate(slots) if slot is self._slot), -1)
        return slots[: max(at, 0) if self._replace else at + 1] + answer + slots[at + 1 :]


@dataclass(frozen=True)
class Search:
    """What holds for every part of one sentence."""

    here: str
    kinds: Container[object]  # those that can do what is asked
    wanted: Slots  # all that comes before any "except"
    is_wide: bool  # an exception reaches past this room, so the command must too


class Targets(ABC):
    """Lists, places and exceptions, for every kind. A subclass knows its own kinds' words."""

    def __init__(self, house: House, language: Language, kinds: Container[object]) -> None:
        self._house, self._language, self._kinds = house, language, kinds
        self._index: tuple[object, Names[Device]] | None = None

    def read_name(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        index, devices = self._index, self._house.devices
        if not index or index[0] is not devices:  # a connector has listed others
            ours = (one for one in devices if one.kind in self._kinds)
            named = [(name, one) for one in ours for name in self._names_of(one)]
            taken = {name_key(name) for name, _ in named}
            named += [one for one in self._partial_names() if name_key(one[0]) not in taken]
            index = self._index = devices, Names(self._language, named)
        return index[1].read(reading, at)

    def resolve(
        self, slots: Slots, here: str, kinds: Collection[Kind | DeviceKind] | None = None
    ) -> list[Device]:
        """The devices meant by someone in the room `here`. Raises Unclear."""
        for slot in slots:
            if slot.name == "unknown":
                raise Unclear("unknown", slot, replace=True, name=slot.value)
        wanted, *after = split_at(slots, "except")
        exceptions = [group for part in after for group in split_at(part, "also")]
        spared = [self._spared(group, here) for group in exceptions]
        # In "the lights except the hall", the hall would otherwise need no mention.
        is_wide = any(
            not _names_a_thing(group) or all(one.room != here for one in some)
            for group, some in zip(exceptions, spared, strict=True)
        )
        search = Search(here, self._kinds if kinds is None else kinds, wanted, is_wide)
        *firsts, last = split_at(wanted, "also")
        chosen = [one for group in firsts for one in self._beside(last, group, search)]
        chosen += self._group(last, search)
        left_out = {one for some in spared for one in some}
        if devices := [one for one in dict.fromkeys(chosen) if one not in left_out]:
            return devices
        raise Unclear("none_left", Slot("except", True), replace=True)

    def _beside(self, last: Slots, group: Slots, search: Search) -> list[Device]:
        """In "the fan and the TV in the study" both are there, if it has both."""
        named = [slot for slot in last if slot.name in (*_THINGS, "noun", "room")]
        if named[1:] and named[-1].name == "room" and "sort" in (said := dict(group)):
            with suppress(Unclear):
                if not said.keys() & {*PLACES, "all"}:
                    return self._group((*group, named[-1]), search)
        return self._group(group, search)

    def _partial_names(self) -> Iterable[tuple[str, Device]]:
        """Each counts only if it is no device's whole name."""
        return ()

    def _spared(self, group: Slots, here: str) -> list[Device]:
        """An exception that names no room spares all that it could mean."""
        spared = placed(group, here, self._of_sort(group, self._house.devices))
        is_only_a_place = places_in(group, here) and not _names_a_thing(group)
        if not is_only_a_place and not (spared and _names_a_thing(group)):
            raise Unclear("which", group[-1], replace=True)
        return spared

    @abstractmethod
    def _names_of(self, device: Device) -> Iterable[str]: ...

    @abstractmethod
    def _of_sort(self, group: Slots, devices: Sequence[Device]) -> list[Device]:
        """Those that the group's name or noun fits, wherever they are."""

    @abstractmethod
    def _group(self, group: Slots, search: Search) -> list[Device]:
        """What one item of a list means. Raises Unclear."""


def places_in(group: Slots, here: str) -> list[tuple[Collection[str], Slot]]:
    """Each place, as its rooms. In "the bathroom light upstairs", one narrows the other."""
    sides: list[list[tuple[Collection[str], Slot]]] = [[]]
    for slot in group:
        if slot.name in ("room", "here"):
            sides[-1].append(((here,) if slot.name == "here" else slot.value, slot))
        elif slot.name in (*_THINGS, "noun") and sides[-1]:
            sides.append([])
    places = [place for side in sides for place in side]
    if len(places) == 2 and len(sides[0]) == 1 and any(len(rooms) > 1 for rooms, _ in places):
        (narrow, slot), (wide, _) = sorted(places, key=lambda place: len(place[0]))
        return [([room for room in narrow if room in wide], slot)]
    return places


def rooms_in(group: Slots, here: str) -> set[str]:
    return {room for rooms, _ in places_in(group, here) for room in rooms}


def within(rooms: Collection[str], devices: Iterable[Device]) -> list[Device]:
    wanted = set(rooms)
    return [one for one in devices if one.room in wanted or not wanted.isdisjoint(one.zones)]


def placed(group: Slots, here: str, devices: Iterable[Device]) -> list[Device]:
    """Those that are where the group says, or all if it does not."""
    return within(rooms_in(group, here), devices) if places_in(group, here) else list(devices)


def place_name(slot: Slot, here: str) -> str:
    if slot.name == "here":
        return here
    return getattr(slot.value, "name", None) or next(iter(slot.value), "")


def _names_a_thing(group: Slots) -> bool:
    return any(slot.name in _THINGS for slot in group)


def split_at(slots: Slots, mark: str) -> list[Slots]:
    parts: list[Slots] = [()]
    for slot in slots:
        if slot.name == mark:
            parts.append(())
        else:
            parts[-1] += (slot,)
    return parts
