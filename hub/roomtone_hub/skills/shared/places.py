"""Read the name of a room, or of a place that may be several: a floor, a zone, outside."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Self

from roomtone_hub.home.house import House
from roomtone_hub.home.layout import Floor, Room
from roomtone_hub.language.language import Language
from roomtone_hub.language.names import Names
from roomtone_hub.language.patterns import Found, MatchAttempt
from roomtone_hub.skills.shared.people import Groups, rooms_of_groups
from roomtone_hub.support.words import name_key

LEVELS = {"level_below": -1, "level_0": 0, "level_1": 1, "level_2": 2, "level_3": 3}  # by pattern

_Named = Iterator[tuple[str, Sequence[str]]]  # names, each with its rooms


class Place(tuple[str, ...]):
    """The rooms and zones that one name stands for."""

    name: str
    is_a_floor: bool

    @classmethod
    def called(cls, name: str, rooms: Iterable[str], is_a_floor: bool = False) -> Self:
        place = cls(dict.fromkeys(rooms))
        place.name, place.is_a_floor = name, is_a_floor
        return place


class PlaceReader:
    def __init__(self, language: Language, house: House, widely: bool) -> None:
        self._language, self._house, self._widely = language, house, widely
        self._index: tuple[object, object, Names[Place]] | None = None

    def __call__(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        index, layout, devices = self._index, self._house.layout, self._house.devices
        if not index or index[0] is not layout or index[1] is not devices:
            zones = tuple(sorted({zone for one in devices for zone in one.zones}))
            groups = rooms_of_groups(self._language, self._house)
            names = _names(self._language, layout, zones, groups, self._widely)
            index = self._index = layout, devices, names
        names = index[2]

        def read(start: int) -> Iterator[Found]:
            for end, places, cost in names.read(reading, start):
                rooms = (room for place in places or () for room in place)
                yield Found(
                    end, places and Place.called(places[0].name, rooms, places[0].is_a_floor), cost
                )

        whole = list(read(at))
        yield from whole
        for first in (one for one in whole if one.value and one.end < len(reading.words)):
            for second in (one for one in read(first.end) if one.value):  # "upstairs bathroom"
                shared = [room for room in first.value if room in second.value]
                if shared and max(len(first.value), len(second.value)) > 1:
                    name = (
                        shared[0] if len(shared) == 1 else f"{first.value.name} {second.value.name}"
                    )
                    yield Found(second.end, Place.called(name, shared), first.cost + second.cost)


@lru_cache(maxsize=8)
def _names(
    language: Language,
    layout: tuple[Room, ...],
    zones: tuple[str, ...],
    groups: Groups,
    widely: bool,
) -> Names[Place]:
    usual = _UsualNames(language, layout)
    own: list[tuple[str, Sequence[str]]] = [(room.name, [room.name]) for room in layout]
    aliases = ((alias, [room.name]) for room in layout for alias in room.aliases)
    ranks: list[Iterable[tuple[str, Sequence[str]]]] = [own, aliases, usual.same_rooms()]
    if widely:
        own += [(zone, [zone]) for zone in zones]
        own += usual.own_floors()
        ranks += [
            usual.of_floors(),
            usual.of_many_rooms(),
            usual.of_groups(groups),
            usual.of_one_room(),
        ]
    storeys = [set(rooms) for _, rooms in usual.own_floors()]
    # By name, as a floor's only room is still a room.
    floors = {
        name for name, rooms in (*usual.own_floors(), *usual.of_floors()) if set(rooms) in storeys
    }
    named: list[tuple[str, Place]] = []
    for rank in ranks:  # a name means what the first rank that has it says
        taken = {name_key(name) for name, _ in named}
        named += [
            (
                name,
                Place.called(rooms[0] if len(rooms) == 1 else name.lower(), rooms, name in floors),
            )
            for name, rooms in rank
            if rooms and name_key(name) not in taken
        ]
    return Names(language, named)


class _UsualNames:
    def __init__(self, language: Language, layout: Sequence[Room]) -> None:
        wording = language.wording_of(__file__)
        self._data, self._patterns, self._layout = wording.data, wording.patterns, layout
        self._rooms = layout if wording.is_own else ()  # no English in another language

    def same_rooms(self) -> _Named:
        for names in self._data["same_rooms"]:
            if len(rooms := [room.name for room in self._rooms if room.name in names]) == 1:
                yield from ((name, rooms) for name in names)

    def own_floors(self) -> _Named:
        for floor in dict.fromkeys(room.floor for room in self._layout if room.floor):
            rooms = [room.name for room in self._layout if room.floor == floor]
            is_outside = self._fits("outside", floor.name)
            rooms += [one.name for one in self._rooms if is_outside and self._is_outside(one)]
            yield from ((name, rooms) for name in (floor.name, *floor.aliases))

    def of_floors(self) -> _Named:
        inside = [room for room in self._rooms if not self._is_outside(room)]
        floors = {room.name: room.floor for room in inside if room.floor}
        levels = {
            room: n for room, floor in floors.items() if (n := self._level(floor)) is not None
        }
        # An American's first floor is the ground floor, but only if there is none below it.
        ground = int(0 not in levels.values() and {1, 2} <= set(levels.values()))
        top = max([ground + 1, *levels.values()])
        rooms = {
            "below": [room for room in levels if levels[room] < ground],
            "ground": [room for room in levels if levels[room] == ground],
            "above": [room for room in levels if levels[room] > ground],
            "top": [room for room in levels if levels[room] == top],
            "inside": [room.name for room in inside],
        }
        return ((name, rooms[key]) for key, names in self._data["floors"].items() for name in names)

    def of_many_rooms(self) -> _Named:
        for key, names in self._data["many_rooms"].items():
            rooms = [room.name for room in self._rooms if self._is(key, room)]
            yield from ((name, rooms) for name in names)

    def of_groups(self, groups: Groups) -> _Named:
        templates = self._data["group_rooms"]
        return ((one.format(group=name), rooms) for name, rooms in groups for one in templates)

    def of_one_room(self) -> _Named:
        named: dict[str, list[str]] = {}
        for key, templates in self._data["one_room"].items():
            for room in self._rooms:
                if match := self._patterns[key].fullmatch(room.name):
                    for template in templates:
                        named.setdefault(template.format(**match.groupdict()), []).append(room.name)
        return ((name, rooms) for name, rooms in named.items() if len(rooms) == 1)

    def _level(self, floor: Floor) -> int | None:
        by_name = (level for key, level in LEVELS.items() if self._fits(key, floor.name))
        return next(by_name, None) if floor.level is None else floor.level

    def _is_outside(self, room: Room) -> bool:
        return self._is("outside", room)

    def _is(self, key: str, room: Room) -> bool:
        return self._fits(key, room.name) or bool(room.floor and self._fits(key, room.floor.name))

    def _fits(self, key: str, name: str) -> bool:
        return bool(self._patterns[key].fullmatch(name))
