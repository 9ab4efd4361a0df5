"""Which floor each room is on, and what else it is called."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from roomtone_hub.support.words import name_key


@dataclass(frozen=True)
class Floor:
    name: str
    aliases: tuple[str, ...] = ()
    level: int | None = None  # 0 is the ground floor, if the owner counts that way


@dataclass(frozen=True)
class Room:
    name: str
    floor: Floor | None = None
    aliases: tuple[str, ...] = ()


def merged(rooms: Iterable[Room]) -> dict[str, Room]:
    """By `name_key`. A room has the aliases from every source, and the first floor given."""
    found: dict[str, Room] = {}
    floors: dict[str, Floor] = {}
    for room in rooms:
        first = found.get(name_key(room.name), room)
        aliases = tuple(dict.fromkeys((*first.aliases, *room.aliases)))
        found[name_key(room.name)] = Room(first.name, first.floor or room.floor, aliases)
        if room.floor:  # the config only names a floor, and a connector may know more of it
            floors[name_key(room.floor.name)] = room.floor
    return {
        key: replace(room, floor=room.floor and floors[name_key(room.floor.name)])
        for key, room in found.items()
    }
