"""Which lights some words mean. If any part is unclear, they mean none."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from roomtone_hub.home.house import House, Light
from roomtone_hub.language.language import Language, Wording
from roomtone_hub.language.names import Names
from roomtone_hub.language.patterns import Slot, Slots
from roomtone_hub.skills.shared.targets import PLACES, Unclear, rooms_in, split_at
from roomtone_hub.support.words import split_words


class LightTargets:
    def __init__(self, house: House, language: Language, wording: Wording) -> None:
        self.lights = house.lights
        self._synonyms = wording.data["synonyms"]
        self._nouns = wording.data["nouns"]
        self._lamps = {
            light
            for light in self.lights
            if set(split_words(light.name)) & set(self._nouns["lamp"])
        }
        self.names = Names(
            language, [(name, light) for light in self.lights for name in self._names_of(light)]
        )

    def resolve(self, slots: Slots, here: str) -> list[Light]:
        """The lights meant by someone in the room `here`. Raises Unclear."""
        for slot in slots:
            if slot.name == "unknown":
                raise Unclear("unknown", slot, replace=True, name=slot.value)
        wanted, *after = split_at(slots, "except")
        exceptions = [group for part in after for group in split_at(part, "also")]
        # "The lights except the hall" reaches past this room, or the hall would need no mention.
        wide = any(_reaches_out(group, here) for group in exceptions)
        chosen = {
            one for group in split_at(wanted, "also") for one in self._group(group, here, wide)
        }
        chosen -= {one for group in exceptions for one in self._spared(group, here, chosen)}
        if not chosen:
            raise Unclear("none_left", Slot("except", True), replace=True)
        return [light for light in self.lights if light in chosen]

    def _names_of(self, light: Light) -> Iterator[str]:
        """In the hall, "Hall Reading Lamp" is also the "reading lamp" and the "reading" light."""
        name, room = " ".join(split_words(light.name)), " ".join(split_words(light.room))
        yield from (name, *light.aliases)
        for short in (name, name.removeprefix(f"{room} ")):
            stem, _, last = short.rpartition(" ")
            is_noun = last in self._nouns["light"] or last in self._nouns["lamp"]
            if stem or not is_noun:
                yield short
            if stem and is_noun and stem != room:
                yield stem
            for word in short.split():
                yield from (short.replace(word, other) for other in self._synonyms.get(word, ()))

    def _group(self, group: Slots, here: str, wide: bool = False) -> list[Light]:
        said = dict(group)
        if rooms := rooms_in(group, here):
            return [light for room, slot in rooms for light in self._in_room(said, room, slot)]
        everywhere = "all" in said or "everywhere" in said
        if "light" not in said:
            nearby = [light for light in self.lights if light.room == here]
            if said.get("all") == "both" and len(pair := self._of_kind(said, nearby)) == 2:
                return pair
            if (everywhere or wide) and self.lights:
                return self._of_kind(said, self.lights)
            return self._in_room(said, here, group[0] if group else Slot("here", True))
        named: list[Light] = list(said["light"])
        if everywhere or len({light.room for light in named}) == 1:
            return named
        if nearby := [light for light in named if light.room == here]:
            return nearby
        raise Unclear("which_room", group[-1], replace=False)

    def _spared(self, group: Slots, here: str, chosen: set[Light]) -> list[Light]:
        """An exception that names no room spares every light that it could mean."""
        said = dict(group)
        rooms = [room for room, _ in rooms_in(group, here)]
        if "light" in said:
            return self._group(group, here) if rooms else list(said["light"])
        if rooms:
            return self._of_kind(said, [light for light in chosen if light.room in rooms])
        if "lamp" in said and chosen & self._lamps:
            return list(chosen & self._lamps)
        raise Unclear("which", group[-1], replace=True)

    def _in_room(self, said: Mapping[str, Any], room: str, slot: Slot) -> list[Light]:
        lights = [light for light in said.get("light", self.lights) if light.room == room]
        if lights:
            return lights if "light" in said else self._of_kind(said, lights)
        question = "none_in_room" if slot.name == "room" else "none_here"
        question = "not_in_room" if "light" in said else question
        raise Unclear(question, slot, replace=slot.name in PLACES, name=room)

    def _of_kind(self, said: Mapping[str, Any], lights: Sequence[Light]) -> list[Light]:
        """Where some lights are called lamps, "the lamp" means those."""
        lamps = [light for light in lights if light in self._lamps] if "lamp" in said else []
        return lamps or list(lights)


def is_settled(slots: Slots) -> bool:
    """Whether the words name one room's lights or one light, so that little could be added."""
    names = [slot.name for slot in slots]
    if "also" in names or "except" in names or "everywhere" in names:
        return False
    places = names.count("room") + names.count("here")
    if "light" in names:
        return places == 1 or (places == 0 and len(dict(slots)["light"]) == 1)
    return places == 1 and ("noun" in names or "lamp" in names or "percent" in names)


def amended(slots: Slots, more: Slots) -> Slots:
    """A place replaces that of the lights named last. Anything else is added."""
    if more[0].name not in (*PLACES, "unknown"):
        return slots + more
    marks = [at for at, slot in enumerate(slots) if slot.name in ("also", "except")]
    last = marks[-1] if marks else 0
    return (*slots[:last], *(slot for slot in slots[last:] if slot.name not in PLACES), *more)


def _reaches_out(exception: Slots, here: str) -> bool:
    said = dict(exception)
    rooms = {room for room, _ in rooms_in(exception, here)}
    if "light" in said:
        return here not in (rooms or {light.room for light in said["light"]})
    return bool(rooms - {here} if "lamp" in said else rooms)
