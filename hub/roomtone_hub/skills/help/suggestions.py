"""Things to say in one room of this house, with its own names in them."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from roomtone_hub.actions.registry import Registry
from roomtone_hub.home.house import House
from roomtone_hub.language.language import Language
from roomtone_hub.language.wording import inflection


def names_for(
    house: House, room: str, lists: Iterable[str], rooms_with_sensors: Iterable[str]
) -> dict[str, str]:
    """A name for each slot that the house can fill. The room's own things come first."""
    devices = sorted(house.devices, key=lambda one: one.room != room)
    others = [one for one in house.rooms if one != room]
    lit = {one.room for one in house.lights}
    floors = (one.floor.name for one in house.layout if one.floor and one.name in lit)
    choices = {
        "other_room": others,
        "room_with_lights": [one for one in (*others, room) if one in lit],
        "room_with_sensors": sorted(rooms_with_sensors, key=lambda one: one != room),
        "floor": list(floors),
        "list": list(lists),
    }
    names = {str(one.kind): one.name for one in reversed(devices)}
    return names | {slot: some[0] for slot, some in choices.items() if some}


def has_suggestions(language: Language) -> bool:
    return language.has_words_for(__file__)


def suggestions(
    language: Language, skills: Registry, names: Mapping[str, str]
) -> Iterator[tuple[str, str]]:
    """Each with its skill's id. A skill that the file does not list speaks for itself."""
    wording = language.wording_of(__file__)
    listed = wording.data["suggestions"] if wording.is_own else {}
    for id, templates in listed.items():
        for template in templates:
            with suppress(KeyError):
                yield id, str(inflection(language.code).fill(template, names))
    for skill in skills:
        if skill.is_plugin:
            yield from ((skill.id, one) for one in skill.examples)
        elif skill.id not in listed and skill.wording.is_own and skill.wording.data["ability"]:
            hints = [one["say"] for one in skill.wording.data["hints"]]
            yield from ((skill.id, one) for one in [*hints, *skill.examples])
