"""Names that would leave it unclear what is meant. The file may have them, but none is typed in."""

from collections import Counter
from collections.abc import Iterator

from roomtone_hub.config import Config
from roomtone_hub.config.mcp import HOUSEHOLD
from roomtone_hub.home.house import House
from roomtone_hub.support.words import name_key, split_words


def new_name_mistake(before: Config, after: Config) -> str:
    """Call it on a thread. One that was there already holds up no other change."""
    earlier = set(_mistakes(before))
    return next((one for one in _mistakes(after) if one not in earlier), "")


def _mistakes(config: Config) -> Iterator[str]:
    house = House.from_config(config)
    rooms = {name_key(name): name for name in house.rooms}
    for room in house.layout:
        for alias in room.aliases:
            if (other := rooms.setdefault(name_key(alias), room.name)) != room.name:
                yield f"“{alias}” would mean both the {other} and the {room.name}. Choose another."
    places = Counter((name_key(one.room), name_key(one.name)) for one in house.devices)
    for light in config.virtual_light:
        if places[name_key(light.room), name_key(light.name)] > 1:
            yield f"The {light.room} has a “{light.name}” already. Choose another name."
    for name in (one.name for one in config.person if name_key(one.name) == HOUSEHOLD):
        yield f"“{name}” stands for everyone who lives here. Give one person's name."
    names = [one.name for one in config.room] + [one.name for one in config.person]
    names += [one.name for one in config.virtual_light]
    yield from (f"“{one}” cannot be said. Use words." for one in names if not split_words(one))
