"""Which lights some words mean. If any part is unclear, they mean none."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from hub.house import House, Light
from hub.understanding.language import Language, Wording
from hub.understanding.names import Names
from hub.understanding.plan import Slot, Slots
from hub.understanding.words import split_words

_PLACES = ("room", "here", "everywhere")
_TARGETS = (*_PLACES, "light", "unknown", "all", "noun", "lamp", "also", "except")


@dataclass
class Unclear(Exception):
    """The key of the question to ask, and the values that go in it."""

    question: str
    values: dict[str, str] = field(default_factory=dict)


class LightTargets:
    def __init__(self, house: House, language: Language, wording: Wording) -> None:
        self._house = house
        self._nouns = wording.data["nouns"]
        self._lamps = {
            light
            for light in house.lights
            if set(split_words(light.name)) & set(self._nouns["lamp"])
        }
        self.names = Names(
            language, [(name, light) for light in house.lights for name in self._names_of(light)]
        )

    def resolve(self, slots: Slots, room: str) -> list[Light]:
        """The lights meant by someone in `room`. Raises Unclear."""
        for slot in slots:
            if slot.name == "unknown":
                raise Unclear("unknown", {"name": slot.value})
        wanted, *exceptions = _split(slots, "except")
        groups = _split(wanted, "also")
        chosen = {light for group in groups for light in self._group(group, room, exceptions)}
        spared = {
            light
            for exception in exceptions
            for group in _split(exception, "also")
            for light in self._spared(group, room, chosen)
        }
        chosen -= spared
        if not (lights := [light for light in self._house.lights if light in chosen]):
            raise Unclear("none_left")
        return lights

    def _names_of(self, light: Light) -> Iterator[str]:
        """ "Hall Reading Lamp" in the hall is also the "reading lamp" and the "reading" light."""
        name, room = " ".join(split_words(light.name)), " ".join(split_words(light.room))
        yield name
        for short in (name, name.removeprefix(f"{room} ")):
            stem, _, last = short.rpartition(" ")
            is_noun = last in self._nouns["light"] or last in self._nouns["lamp"]
            if stem or not is_noun:
                yield short
            if stem and is_noun and stem != room:
                yield stem

    def _group(self, group: Slots, here: str, exceptions: Sequence[Slots] = ()) -> list[Light]:
        said = dict(group)
        rooms = [room for slot in group if slot.name == "room" for room in slot.value]
        if "here" in said:
            rooms.append(here)
        if rooms:
            return [light for room in rooms for light in self._in_room(said, room, here)]
        # "The lights except the hall" reaches past this room, or the hall would need no mention.
        reaches_out = any(_reaches_out(exception, here) for exception in exceptions)
        if "all" in said or "everywhere" in said or (reaches_out and "light" not in said):
            return list(said.get("light") or self._of_kind(said, self._house.lights))
        if "light" not in said:
            return self._in_room(said, here, here)
        named: Sequence[Light] = said["light"]
        if nearby := [light for light in named if light.room == here]:
            return nearby
        if len({light.room for light in named}) > 1:
            raise Unclear("which_room")
        return list(named)

    def _spared(self, group: Slots, here: str, chosen: set[Light]) -> list[Light]:
        """An exception that names no place spares every light that it could mean."""
        said = dict(group)
        if not said.keys() & set(_PLACES):
            if "light" in said:
                return list(said["light"])
            if not (lamps := [light for light in chosen & self._lamps if "lamp" in said]):
                raise Unclear("which")
            return lamps
        try:
            return self._group(group, here)
        except Unclear:
            if "light" in said:
                raise
            rooms = {room for slot in group if slot.name == "room" for room in slot.value}
            rooms.update([here] if "here" in said else [])
            return [light for light in chosen if light.room in rooms]  # some have no lights

    def _in_room(self, said: dict[str, Sequence[Light]], room: str, here: str) -> list[Light]:
        lights = [light for light in said.get("light", self._house.lights) if light.room == room]
        if lights:
            return lights if "light" in said else self._of_kind(said, lights)
        if "light" in said:
            raise Unclear("not_in_room", {"room": room})
        raise Unclear("none_here" if room == here else "none_in_room", {"room": room})

    def _of_kind(self, said: dict[str, Sequence[Light]], lights: Sequence[Light]) -> list[Light]:
        """ "The lamp" means those called lamps, where there are any."""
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


def with_answer(slots: Slots, answer: Slots, question: str) -> Slots:
    """Put the answer where the unclear words stood, which may be after an "except"."""
    if question == "which_room" and "light" not in dict(answer):
        unclear = [_is_shared_name(slot) for slot in slots].index(True)
        return slots[: unclear + 1] + answer + slots[unclear + 1 :]
    if question == "unknown":
        unclear = [slot.name for slot in slots].index("unknown")
        return slots[:unclear] + answer + slots[unclear + 1 :]
    wanted, *exceptions = _split(slots, "except")
    if question == "which":
        return (*wanted, Slot("except", True), *answer)
    kept = [one for exception in exceptions for one in (Slot("except", True), *exception)]
    levels = [slot for slot in slots if slot.name not in _TARGETS]
    return (*levels, *answer, *(kept if question != "none_left" else ()))


def with_amendment(slots: Slots, more: Slots) -> Slots:
    """A new place replaces the old one. Anything else is added."""
    if more[0].name == "except" or more[0].name not in _TARGETS:
        return slots + more
    wanted = _split(slots, "except")[0]
    exceptions = slots[len(wanted) :]
    if more[0].name == "also":
        return slots + more
    return (*(slot for slot in wanted if slot.name not in _PLACES), *more, *exceptions)


def _is_shared_name(slot: Slot) -> bool:
    return slot.name == "light" and len({light.room for light in slot.value}) > 1


def _reaches_out(exception: Slots, here: str) -> bool:
    return any(
        slot.name in _PLACES
        or (slot.name == "light" and all(light.room != here for light in slot.value))
        for slot in exception
        if slot.name != "room" or "light" not in dict(exception) or here not in slot.value
    )


def _split(slots: Slots, mark: str) -> list[Slots]:
    parts: list[Slots] = [()]
    for slot in slots:
        if slot.name == mark:
            parts.append(())
        else:
            parts[-1] += (slot,)
    return parts
