"""Which lights some words mean."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase

from roomtone_hub.home.devices import Kind
from roomtone_hub.home.house import House, Light
from roomtone_hub.language.language import Language, Wording
from roomtone_hub.language.names import Names
from roomtone_hub.language.patterns import Found, MatchAttempt, Reader, Slot, Slots
from roomtone_hub.skills.shared.targets import (
    PLACES,
    Search,
    Targets,
    Unclear,
    place_name,
    places_in,
    within,
)
from roomtone_hub.support.words import split_words


class LightTargets(Targets):
    def __init__(self, house: House, language: Language, wording: Wording) -> None:
        super().__init__(house, language, [Kind.LIGHT])
        self._nouns = wording.data["nouns"]

    def yielding_to_names(self, read_place: Reader) -> Reader:
        """A relay that is called "Porch Light" beats the lights of the porch."""
        index: tuple[object, Names[Light]] | None = None

        def read(reading: MatchAttempt, at: int) -> Iterator[Found]:
            nonlocal index
            if not index or index[0] is not self._house.devices:
                devices = self._house.devices
                index = devices, Names(self._language, self._named_like_lights(devices))
            ends = [one.end for one in index[1].read(reading, at) if not one.cost]
            for found in read_place(reading, at):
                is_in_a_name = any(0 < found.end < end for end in ends)
                yield found._replace(cost=found.cost + is_in_a_name)

        return read

    def _named_like_lights(self, devices: Iterable[Light]) -> Iterator[tuple[str, Light]]:
        nouns = {*self._nouns["light"], *self._nouns["lamp"]}
        named = ((name, one) for one in devices for name in (one.name, *one.aliases))
        for name, device in named:
            if device.kind is not Kind.LIGHT and nouns.intersection(split_words(name)[-1:]):
                yield name, device

    def _names_of(self, device: Light) -> Iterator[str]:
        """In the hall, "Hall Reading Lamp" is also the "reading lamp" and the "reading" light."""
        name, room = " ".join(split_words(device.name)), " ".join(split_words(device.room))
        yield from (name, *device.aliases)
        for short in (name, name.removeprefix(f"{room} ")):
            stem, _, last = short.rpartition(" ")
            is_noun = last in self._nouns["light"] or last in self._nouns["lamp"]
            if stem or not is_noun:
                yield short
            if stem and is_noun and stem != room:
                yield stem

    def _partial_names(self) -> Iterator[tuple[str, Light]]:
        """The "Left Bedside Lamp" is a "bedside lamp", and the "Island Pendants" the "pendants".

        Each keeps a noun, or the "Ceiling Fan Light" would answer to "the fan".
        """
        nouns = [*self._nouns["light"], *self._nouns["lamp"]]
        places = {word for room in self._house.rooms for word in split_words(room)}
        places |= self._language.never_misheard.difference(self._nouns.get("sides", ()))
        for light in self._house.lights:
            *stem, last = split_words(light.name) or [""]
            if stem and last in self._nouns.get("fittings", ()):
                yield last, light
            elif stem[1:] and last in nouns:
                words = (word for word in stem if word.isalpha() and word not in places)
                yield from ((f"{word} {noun}", light) for word in words for noun in nouns)

    def _of_sort(self, group: Slots, devices: Sequence[Light]) -> list[Light]:
        said = dict(group)
        lights = [one for one in said.get("light", devices) if one.kind is Kind.LIGHT]
        if "light" in said or not said.keys() & {"lamp", "sort"}:
            return lights
        return self._called(said.get("sort", "lamp"), lights)

    def _called(self, noun: str, lights: Iterable[Light]) -> list[Light]:
        def fits(word: str) -> bool:
            return any(fnmatchcase(word, one) for one in self._nouns[noun])

        return [one for one in lights if any(map(fits, split_words(one.name)))]

    def _group(self, group: Slots, search: Search) -> list[Light]:
        said, here = dict(group), search.here
        lights = said.get("light", self._house.lights)
        if places := places_in(group, here):
            return [one for place in places for one in self._in_place(group, *place, here)]
        everywhere = "all" in said or "everywhere" in said
        nearby = within([here], lights)
        if "light" not in said:
            if said.get("all") == "both" and len(pair := self._narrowed(group, nearby)) == 2:
                return pair
            if (everywhere or search.is_wide) and lights:
                return self._narrowed(group, lights)
            if nearby:
                return self._narrowed(group, nearby)
            slot = group[0] if group else Slot("here", True)
            raise Unclear("none_here", slot, replace=slot.name in PLACES)
        if everywhere or len({light.room for light in lights}) == 1:
            return list(lights)
        if nearby:
            return nearby
        raise Unclear("which_room", group[-1], replace=False)

    def _in_place(self, group: Slots, rooms: Collection[str], slot: Slot, here: str) -> list[Light]:
        said = dict(group)
        if lights := within(rooms, said.get("light", self._house.lights)):
            return self._narrowed(group, lights)
        question = "none_in_room" if slot.name == "room" else "none_here"
        question = "not_in_room" if "light" in said or not rooms else question
        raise Unclear(question, slot, replace=True, name=place_name(slot, here))

    def _narrowed(self, group: Slots, lights: Sequence[Light]) -> list[Light]:
        """Where some lights are called lamps, "the lamp" means those. Elsewhere it means all."""
        said = dict(group)
        called = self._of_sort(group, lights) if "light" not in said else []
        if "sort" in said and not called:  # the main lights are those that are no lamps
            lamps = self._called("lamp", lights)
            called = [one for one in lights if one not in lamps]
        return called or list(lights)


def is_settled(slots: Slots) -> bool:
    """Whether the words name one room's lights or one light, so that little could be added."""
    names = [slot.name for slot in slots]
    if "also" in names or "except" in names or "everywhere" in names:
        return False
    places = names.count("room") + names.count("here")
    if "light" in names:
        return places == 1 or (places == 0 and len(dict(slots)["light"]) == 1)
    return places == 1 and ("noun" in names or "lamp" in names or "percent" in names)
