"""The few devices that some words may be about, and whether the words single each out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from roomtone_hub.home.devices import Device, Kind
from roomtone_hub.home.house import House
from roomtone_hub.language.language import Language, Wording

MOST_TARGETS = 8

Stems = frozenset[str]


@dataclass(frozen=True)
class Target:
    label: str  # what the model calls it
    devices: tuple[Device, ...]  # one, or some lights
    words: Stems  # those of the request that point to it
    is_grounded: bool  # the words mean it, and no other


class _Index:
    def __init__(self, devices: Sequence[Device], language: Language, filler: Stems) -> None:
        self.devices = devices
        self.names: dict[Device, list[Stems]] = {}
        self.by_stem: dict[str, list[Device]] = defaultdict(list)
        self.by_kind: dict[str, list[Device]] = defaultdict(list)
        for one in devices:
            room = frozenset(language.stems(one.room))
            names = (frozenset(language.stems(name)) - filler for name in (one.name, *one.aliases))
            self.names[one] = [name - room or name for name in names if name]
            self.by_kind[str(one.kind)].append(one)
            for stem in frozenset().union(*self.names[one]):
                self.by_stem[stem].append(one)


class TargetSearch:
    """Any thread may call it."""

    def __init__(self, house: House, language: Language, wording: Wording) -> None:
        self._house, self._language, self._wording = house, language, wording
        self._words = {name: self._stems(" ".join(some)) for name, some in wording.words.items()}
        self._nouns = {kind: self._stems(text) for kind, text in wording.data["nouns"].items()}
        self._hints = {kind: self._stems(text) for kind, text in wording.data["hints"].items()}
        self._all_nouns = frozenset().union(*self._nouns.values())
        self._index = _Index((), language, frozenset())

    def find(self, text: str, here: str, has_a_command: bool) -> list[Target]:
        """The likeliest first. There are none unless the words are about the house's own things."""
        if self._index.devices is not (devices := self._house.devices):
            self._index = _Index(devices, self._language, self._words["filler"])
        stems = self._language.stems(text)
        said, (rooms, room_words) = frozenset(stems), self._rooms(frozenset(stems))
        is_placed = bool(rooms or said & self._words["here"])
        is_ours = is_placed or has_a_command
        # "The fan" is ours, and "a big fan of jazz" is not.
        pointed = said if is_ours else self._after_an_article(stems, reach=3)
        named = self._named(said, pointed - room_words, rooms, here)
        taken = frozenset().union(*(one.words for one in named if one.is_grounded))
        known = taken | room_words | self._all_nouns | self._words["filler"] | self._words["here"]
        is_plain = self._after_an_article(stems, reach=1) <= known
        by_kind = self._by_kind(pointed - taken, said, rooms, here, is_plain)
        hinted = self._hinted(said, rooms or {here}) if is_placed else []
        found = sorted([*named, *by_kind, *hinted], key=lambda one: not one.is_grounded)
        unique: dict[tuple[Device, ...], Target] = {}
        for one in found:
            unique.setdefault(one.devices, one)
        return _with_distinct_labels(list(unique.values())[:MOST_TARGETS])

    def _stems(self, text: str) -> Stems:
        return frozenset(self._language.stems(text))

    def _after_an_article(self, stems: Sequence[str], reach: int) -> Stems:
        starts = (at + 1 for at, stem in enumerate(stems) if stem in self._words["definite"])
        return frozenset(stem for at in starts for stem in stems[at : at + reach])

    def _rooms(self, said: Stems) -> tuple[set[str], Stems]:
        """Those that are named, also by a floor. "Guest bedroom" does not name the bedroom."""
        found = [
            (room.name, stems)
            for room in self._house.layout
            for floor in [room.floor or room]
            for name in {room.name, *room.aliases, floor.name, *floor.aliases}
            if (stems := self._stems(name)) and stems <= said
        ]
        longest = {room for room, own in found if not any(own < other for _, other in found)}
        return longest, frozenset().union(*(stems for _, stems in found))

    def _named(self, said: Stems, pointed: Stems, rooms: set[str], here: str) -> list[Target]:
        index = self._index
        fits: dict[Device, tuple[Stems, bool]] = {}
        for device in (one for stem in sorted(pointed) for one in index.by_stem.get(stem, ())):
            name = max(index.names[device], key=lambda name: (name <= said, len(name & said)))
            # A light that is only called "Light" is one of its room's lights.
            if (name & said) - self._nouns[Kind.LIGHT] or (name <= said and len(name) > 1):
                fits[device] = name & said, name <= said
        by_words: dict[Stems, list[Device]] = defaultdict(list)
        for device, (words, is_whole) in fits.items():
            if is_whole and (not rooms or device.room in rooms):
                by_words[words].append(device)
        meant = set[Device]()
        for words, some in by_words.items():
            some = [one for one in some if one.room == here and not rooms] or some
            if len(some) == 1 and not any(words < other for other in by_words):
                meant.update(some)

        def rank(device: Device) -> tuple[int, bool]:
            return -len(fits[device][0]), device.room not in (rooms or {here})

        return [Target(x.name, (x,), fits[x][0], x in meant) for x in sorted(fits, key=rank)]

    def _by_kind(
        self, pointed: Stems, said: Stems, rooms: set[str], here: str, is_plain: bool
    ) -> Iterator[Target]:
        """Unless `is_plain`, a word such as the "west" of "the west lights" is unaccounted for."""
        for kind, nouns in self._nouns.items():
            if not (words := nouns & pointed) or not (devices := self._index.by_kind.get(kind)):
                continue
            near = [one for one in devices if one.room in (rooms or {here})]
            if kind != Kind.LIGHT:
                some = near if near or rooms else devices
                is_meant = is_plain and len(some) == 1
                yield from (Target(one.name, (one,), words, is_meant) for one in some)
            elif said & self._words["everywhere"] and not rooms:
                yield Target(self._wording.phrase("all_lights"), tuple(devices), words, False)
            else:
                yield from self._lights(near, words, is_plain)

    def _hinted(self, said: Stems, rooms: set[str]) -> Iterator[Target]:
        """By a word such as "stuffy", which is never ground enough."""
        for kind, hints in self._hints.items():
            if words := hints & said:
                devices = self._index.by_kind.get(kind, [])
                near = [one for one in devices if one.room in rooms]
                if kind == Kind.LIGHT:
                    yield from self._lights(near, words, False)
                else:
                    some = near or devices * (kind == Kind.CLIMATE)
                    yield from (Target(one.name, (one,), words, False) for one in some)

    def _lights(self, lights: Sequence[Device], words: Stems, is_meant: bool) -> Iterator[Target]:
        if rooms := list(dict.fromkeys(one.room for one in lights)):
            label = self._wording.phrase("room_lights", rooms=self._language.listed(rooms))
            yield Target(label, tuple(lights), words, is_meant)


def _with_distinct_labels(targets: Iterable[Target]) -> list[Target]:
    """A name is someone else's text, and must stay on its line of the prompt."""
    distinct: dict[str, Target] = {}
    for number, one in enumerate(targets, start=1):
        label = " ".join(one.label.replace("<", " ").split())[:60]
        options = (label, f"{one.devices[0].room} {label}", f"{label} {number}")
        label = next(option for option in options if option not in distinct)
        distinct[label] = replace(one, label=label)
    return list(distinct.values())
