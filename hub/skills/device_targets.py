"""Which devices some words mean, other than lights. If any part is unclear, they mean none."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from hub.devices import Device, Kind
from hub.house import House
from hub.skills.light_targets import Unclear, rooms_in, split_at
from hub.understanding.language import Language, Wording
from hub.understanding.names import Names
from hub.understanding.patterns import Found, Reader, Reading
from hub.understanding.plan import Slot, Slots
from hub.understanding.words import split_words


class Mended(tuple[Any, ...]):
    """What a name stands for, when the words were only close to it."""


def noting_slips(reader: Reader) -> Reader:
    def read(reading: Reading, at: int) -> Iterator[Found]:
        for found in reader(reading, at):
            yield found._replace(value=Mended(found.value)) if found.cost and found.value else found

    return read


def is_plural(slots: Slots) -> bool:
    return any(slot.name == "sort" and slot.value.endswith("plural") for slot in slots)


class DeviceTargets:
    def __init__(
        self, house: House, language: Language, wording: Wording, kinds: Collection[Kind]
    ) -> None:
        self._house, self._language, self._kinds = house, language, kinds
        self._nouns: dict[str, list[str]] = wording.data.get("nouns", {})
        self._index = house.devices, self._names(house.devices)

    def read_name(self, reading: Reading, at: int) -> Iterator[Found]:
        if self._index[0] is not (devices := self._house.devices):
            self._index = devices, self._names(devices)
        return self._index[1].read(reading, at)

    def resolve(self, slots: Slots, here: str, kinds: Sequence[Kind]) -> list[Device]:
        """The devices meant by someone in `here`, among those of some kinds. Raises Unclear."""
        for slot in slots:
            if slot.name == "unknown":
                raise Unclear("unknown", slot, replace=True, name=slot.value)
        wanted, *after = split_at(slots, "except")
        groups = split_at(wanted, "also")
        chosen = [one for group in groups for one in self._group(group, here, kinds, bool(after))]
        for group in (group for part in after for group in split_at(part, "also")):
            spared = self._placed(group, here, self._of_sort(group, chosen))
            if not spared and not rooms_in(group, here):
                raise Unclear("which", group[-1], replace=True)
            chosen = [one for one in chosen if one not in spared]
        if not chosen:
            raise Unclear("which", Slot("except", True), replace=True)
        return list(dict.fromkeys(chosen))

    def _group(self, group: Slots, here: str, kinds: Sequence[Kind], wide: bool) -> list[Device]:
        said, last = dict(group), group[-1] if group else Slot("here", True)
        named = self._of_sort(group, self._house.devices)
        able = [one for one in named if one.kind in kinds]
        if not able:
            raise Unclear("cannot" if named and "device" in said else "none", last, replace=True)
        if not (able := self._placed(group, here, able)):
            place = next(slot for slot in group if slot.name in ("room", "here"))
            raise Unclear("none_in_room", place, replace=True, name=rooms_in(group, here)[0][0])
        if "device" in said and any(one.kind is Kind.DOOR for one in able):
            able = [one for one in able if one.kind is Kind.DOOR]  # "open the gate", not its lock
        every_way_in = is_plural(group) and all(one.is_a_way_in for one in able)
        if "all" in said or wide or every_way_in:
            return able
        if not rooms_in(group, here):
            nearby = [one for one in able if one.room == here]
            if not nearby and "sort" in said and able[0].kind is Kind.DOOR and len(named) > 1:
                # "Close the door" must not bring down a garage door that is out of sight.
                raise Unclear("which", last, replace=True)
            able = nearby or able
            if len({one.room for one in able}) > 1:
                raise Unclear("which_room", last, replace=False)
        if len(able) > 1 and not is_plural(group) and able[0].kind is not Kind.CLIMATE:
            names = self._language.listed([one.name for one in able[:4]], "or")
            raise Unclear("which_of", last, replace=last.name != "room", name=names)
        return able

    def _of_sort(self, group: Slots, devices: Sequence[Device]) -> list[Device]:
        said = dict(group)
        if "device" in said:
            return [one for one in said["device"] if one in devices]
        if "sort" not in said:
            return list(devices)
        # "The curtains" are those so called, or else any cover. "The fan" is not any switch.
        noun, _, kinds = said["sort"].partition(" ")
        called = [one for one in devices if self._is_called(one, noun)]
        others = [one for one in devices if one.kind in kinds.split()]
        return list(dict.fromkeys(called + others)) if noun == "door" else called or others

    def _is_called(self, device: Device, noun: str) -> bool:
        names = (split_words(name) for name in (device.name, *device.aliases))
        is_ours = device.kind in self._kinds
        return is_ours and any(word in (noun, f"{noun}s") for name in names for word in name[-1:])

    @staticmethod
    def _placed(group: Slots, here: str, devices: list[Device]) -> list[Device]:
        rooms = {room for room, _ in rooms_in(group, here)}
        return [one for one in devices if not rooms or one.room in rooms]

    def _names(self, devices: Sequence[Device]) -> Names[Device]:
        ours = (one for one in devices if one.kind in self._kinds)
        return Names(self._language, [(name, one) for one in ours for name in self._names_of(one)])

    def _names_of(self, device: Device) -> Iterator[str]:
        """In the hall, "Hall Side Door Lock" is also the "side door lock" and the "side door"."""
        room = " ".join(split_words(device.room))
        for written in (device.name, *device.aliases):
            name = " ".join(split_words(written))
            for short in dict.fromkeys((name, name.removeprefix(f"{room} "))):
                yield short
                stem, _, last = short.rpartition(" ")
                if stem and last in self._nouns.get(device.kind, ()):
                    yield stem
