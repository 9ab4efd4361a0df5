"""Which devices some words mean, other than lights."""

from collections.abc import Collection, Container, Iterator, Sequence
from functools import lru_cache
from typing import Any

from roomtone_hub.home.devices import Ability, Device, Kind
from roomtone_hub.home.house import House
from roomtone_hub.language.language import Language, Wording
from roomtone_hub.language.names import plain_names
from roomtone_hub.language.patterns import Found, MatchAttempt, Reader, Slot, Slots
from roomtone_hub.skills.shared.targets import (
    Search,
    Targets,
    Unclear,
    place_name,
    placed,
    places_in,
    rooms_in,
    within,
)
from roomtone_hub.support.words import split_words

PREFERRED_COST = -1  # beats another skill's exact reading of the same words


class Mended(tuple[Any, ...]):
    """What a name stands for, when the words were only close to it."""


def noting_slips(reader: Reader) -> Reader:
    def read(reading: MatchAttempt, at: int) -> Iterator[Found]:
        for found in reader(reading, at):
            yield found._replace(value=Mended(found.value)) if found.cost and found.value else found

    return read


def is_plural(slots: Slots) -> bool:
    return any(slot.name == "sort" and slot.value.endswith("plural") for slot in slots)


class DeviceTargets(Targets):
    def __init__(
        self, house: House, language: Language, wording: Wording, kinds: Container[object]
    ) -> None:
        super().__init__(house, language, kinds)
        self._nouns: dict[str, list[str]] = wording.data.get("nouns", {})
        self._suffixes: dict[str, list[str]] = wording.data.get("suffixes", {})
        self._endings: dict[str, list[str]] = wording.data.get("endings", {})
        self._house_words: list[str] = wording.data.get("words", {}).get("house", [])
        self._taken: list[str] = wording.data.get("words", {}).get("taken", [])
        self._heated: tuple[Sequence[Device], set[str]] = (), set()
        self._all_names = lru_cache(maxsize=8192)(self._spell_names)  # a large house asks often

    def read_heated_room(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """Where there is a thermostat, "set upstairs to 21" is no brightness."""
        if self._heated[0] is not (devices := self._house.devices):
            self._heated = devices, {one.room for one in devices if one.kind is Kind.CLIMATE}
        rooms = self._heated[1]
        names = (*sorted(rooms - {""}), *self._house_words) if rooms else ()
        for end, named, cost in plain_names(self._language, names).read(reading, at):
            if named:
                yield Found(end, tuple(rooms.intersection(named)), cost + PREFERRED_COST)

    def is_called(self, device: Device, noun: str) -> bool:
        """An ending that starts with a star may also be the end of a word."""
        written = self._endings.get(noun, (noun, f"{noun}s"))
        endings = tuple(f" {one}".removeprefix(" *") for one in written)
        return device.kind in self._kinds and any(
            name.endswith(endings) for name in self._all_names(device)
        )

    def all_that_fit(self, group: Slots) -> list[Device]:
        return placed(group, "", self._of_sort(group, self._house.devices))

    def _spell_names(self, device: Device) -> list[str]:
        written = (device.name, *device.aliases, device.device_class.replace("_", " "))
        return [f" {self._plain(device, name)}" for name in written]

    def spoken_name(self, device: Device) -> str:
        """What is open is the "Back Door", and not the "Back Door Sensor"."""
        words = device.name.split()
        while device.kind is Kind.CONTACT and words[1:] and self._is_noun(device, words[-1]):
            words.pop()
        return " ".join(words)

    def _group(self, group: Slots, search: Search) -> list[Device]:
        here, kinds, wide = search.here, search.kinds, search.is_wide
        group = tuple(slot for slot in group if slot != ("room", ()))  # "set the house to 20"
        # In "the blinds and the curtains", neither word stands for the other.
        loose = len({slot.value for slot in search.wanted if slot.name == "sort"}) < 2
        said, last = dict(group), group[-1] if group else Slot("here", True)
        named = self._of_sort(group, self._house.devices)
        if loose and "sort" in said and said["sort"] != "ac" and "all" not in said and not wide:
            named = self._of_sort_nearby(group, here, named) or named
        able = self._without_doubles([one for one in named if one.kind in kinds])
        is_climate = all(one.kind is Kind.CLIMATE for one in able)
        if is_climate and "device" not in said and said.get("sort", "temperature") == "temperature":
            able = self._in_use(able, rooms_in(group, here) - {here})
        if is_climate and not said.keys() & {"device", "room", "all"} and not is_plural(group):
            able = self._for_here(able, named, here, "here" in said)
        if is_climate and len(able) == 1 and "room" not in said and said.get("sort") != "ac":
            return able  # the one thermostat heats "in here" too, wherever it hangs
        if not able:
            raise Unclear("cannot" if named and "device" in said else "none", last, replace=True)
        if not (able := placed(group, here, able)):
            _, place = places_in(group, here)[0]
            raise Unclear("none_in_room", place, replace=True, name=place_name(place, here))
        if "all" not in said:
            able = self._of_that_very_sort(group, able)
        if "device" in said and any(one.kind is Kind.DOOR for one in able):
            able = [one for one in able if one.kind is Kind.DOOR]  # "open the gate", not its lock
        every_way_in = is_plural(group) and all(
            one.is_a_way_in or one.kind is Kind.CONTACT for one in able
        )
        if said.get("all") == "here":
            return within([here], able) or able
        if "all" in said or wide or every_way_in:
            return able
        if not rooms_in(group, here):
            nearby = [one for one in able if one.room == here]
            if not nearby and "sort" in said and able[0].kind is Kind.DOOR and len(named) > 1:
                # "Close the door" must not bring down a garage door that is out of sight.
                raise Unclear("which", last, replace=True)
            able = nearby or self._named_in_full(group, able) or able
            if len({one.room for one in able}) > 1:
                raise Unclear("which_room", last, replace=False)
        able = self._named_in_full(group, able) or able
        if len(able) > 1 and not is_plural(group) and said.get("sort") != "heating":
            names = self._language.listed([self.spoken_name(one) for one in able[:4]], "or")
            raise Unclear("which_of", last, replace=last.name != "room", name=names)
        return able

    def _for_here(
        self, able: list[Device], named: list[Device], here: str, is_said: bool
    ) -> list[Device]:
        """Beside radiators and heat pumps, the one called just "Thermostat" is the house's."""
        if len(able) < 2 or any(one.room == here for one in able):
            return able
        plain = {*self._suffixes.get(Kind.CLIMATE, ()), *self._endings.get("heating", ())[:1]}
        central = [one for one in able if self._plain(one, one.name) in plain]
        idle = [one for one in named if is_said and one.room == here and one.kind is Kind.CLIMATE]
        is_zoned = sum(self.is_called(one, "thermostat") for one in able) > 1
        return central if central and not is_zoned else idle or able

    def _of_that_very_sort(self, group: Slots, devices: list[Device]) -> list[Device]:
        """Blinds and shades stand for each other, but not in a room that has both."""
        noun = dict(group).get("sort", "").partition(" ")[0]
        if noun not in ("blind", "shade"):
            return devices
        endings = (f" {noun}", f" {noun}s")
        very = [one for one in devices if any(n.endswith(endings) for n in self._all_names(one))]
        rooms = {one.room for one in very}
        return [one for one in devices if one in very or one.room not in rooms]

    def _named_in_full(self, group: Slots, devices: list[Device]) -> list[Device]:
        """Of the "TV" and the "Bedroom TV", "the TV" is the first."""
        noun = dict(group).get("sort", "").partition(" ")[0]
        if is_plural(group) or noun == "heating":
            return []
        names = {one.removeprefix("*") for one in self._endings.get(noun, [noun])}
        return [one for one in devices if self._plain(one, one.name) in names]

    def _of_sort(self, group: Slots, devices: Sequence[Device]) -> list[Device]:
        said = dict(group)
        if "device" in said:
            present = set(devices)
            return [one for one in said["device"] if one in present]
        if "sort" not in said:
            return list(devices)
        # "The curtains" are those so called, or else any cover. "The fan" is not any switch.
        noun, _, kinds = said["sort"].partition(" ")
        called = [one for one in devices if self.is_called(one, noun)]
        others = [one for one in devices if one.kind in kinds.split()]
        thermostats = [one for one in devices if one.kind is Kind.CLIMATE]
        match noun:
            case _ if noun in kinds.split():  # a fan is "the fan", whatever its name
                return list(dict.fromkeys(called + others))
            case "water":
                return [one for one in called if not self.is_called(one, "hot_water")]
            case "temperature":
                return thermostats
            case "heating":  # a heater on a plug is "the heating" only if nothing else is
                return [one for one in thermostats if not self.is_called(one, "ac")] or called
            case "thermostat":
                return called or [one for one in others if not self.is_called(one, "ac")] or others
            case "ac":
                cooling = (one for one in thermostats if Ability.COOLING in one.abilities)
                return called or [one for one in cooling if not self.is_called(one, "heating")]
        return called or others

    def _of_sort_nearby(self, group: Slots, here: str, named: list[Device]) -> list[Device]:
        """In a room with blinds, "the curtains" are those, though another room has curtains."""
        rooms = rooms_in(group, here)
        if rooms - {here} or all(one.kind is Kind.COVER for one in named):
            nearby = within(rooms or {here}, self._house.devices)
            found = self._of_sort(group, nearby)
            return [one for one in found if one.kind in (Kind.COVER, Kind.CLIMATE) or one in named]
        return []

    def _in_use(self, thermostats: list[Device], rooms: Collection[str]) -> list[Device]:
        """To "make it warmer", an air conditioner that is off is no use."""
        idle = [
            one
            for one in thermostats
            if self.is_called(one, "ac") and not self._house.state(one).on
        ]
        others = [one for one in thermostats if one not in idle]
        return others if any(not rooms or one.room in rooms for one in others) else thermostats

    def _without_doubles(self, devices: list[Device]) -> list[Device]:
        """Of a door's motor, its contact and its lock, the first that there is speaks for it."""
        order = (Kind.DOOR, Kind.CONTACT, Kind.LOCK)
        contacts = [one for one in devices if one.kind is Kind.CONTACT]
        doubles = {
            max(contact, one, key=lambda device: order.index(device.kind))
            for contact in contacts
            for one in devices
            if one.kind in (Kind.DOOR, Kind.LOCK)
            and (one.room == contact.room or not one.room or not contact.room)
            and not set(self._names_of(one)).isdisjoint(self._names_of(contact))
        }
        return [one for one in devices if one not in doubles]

    def _plain(self, device: Device, name: str) -> str:
        return " ".join(split_words(self.spoken_name(device) if name == device.name else name))

    def _is_noun(self, device: Device, word: str) -> bool:
        return word.lower() in self._nouns.get(str(device.kind), ())

    def _names_of(self, device: Device) -> Iterator[str]:
        """In the hall, "Hall Side Door Lock" is also the "side door lock" and the "side door"."""
        room = " ".join(split_words(device.room))
        if device.kind is Kind.PERSON:
            return
        # Speakers are often named for their rooms, and "pause the kitchen" is not for them alone.
        taken = {*self._taken, room} if device.kind is Kind.MEDIA_PLAYER else self._taken
        for written in (device.name, self.spoken_name(device), *device.aliases):
            name = " ".join(split_words(written))
            for short in dict.fromkeys((name, name.removeprefix(f"{room} "))):
                stem, _, last = short.rpartition(" ")
                stems = [stem] if stem and self._is_noun(device, last) else []
                longer = (f"{short} {noun}" for noun in self._suffixes.get(str(device.kind), ()))
                yield from (one for one in (short, *stems, *longer) if one not in taken)
