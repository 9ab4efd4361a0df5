"""Read the names of people and groups, as the rooms in which they are reached."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from roomtone_hub.config.language import Person
from roomtone_hub.home.house import House
from roomtone_hub.language.free_text import read_the_rest
from roomtone_hub.language.language import Language
from roomtone_hub.language.names import Names
from roomtone_hub.language.patterns import Found, MatchAttempt, Reader, Slot, Slots
from roomtone_hub.support.words import name_key

Groups = tuple[tuple[str, tuple[str, ...]], ...]  # each name, with its rooms


class Member(NamedTuple):
    name: str
    room: str | None


class People(NamedTuple):
    name: str  # as a reply has it: "Max", "the kids"
    members: tuple[Member, ...]

    @property
    def rooms(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(one.room for one in self.members if one.room))

    @property
    def without_room(self) -> list[str]:
        return [one.name for one in self.members if not one.room]


class PeopleReader:
    """Reads "Max", "the kids" or "Max and Emma". The value is a `People`."""

    def __init__(self, language: Language, house: House) -> None:
        self._language, self._house = language, house

    def __call__(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        language, house = self._language, self._house
        names = _names(language, _members(language, house), house.people, house.rooms)
        for end, found, cost in names.read(reading, at):
            yield Found(end, found and found[0], cost)
            if not found or end >= len(reading.words):
                continue
            for more in self(reading, end + (reading.words[end] == language.ampersand)):
                if more.value and more.value != found[0]:
                    name = language.listed([found[0].name, more.value.name])
                    both = People(name, found[0].members + more.value.members)
                    yield Found(more.end, both, cost + more.cost)


def message_reader(language: Language) -> Reader:
    """The words to pass on. There are none in "tell the kids a story" or "tell Max nothing"."""
    patterns = language.wording_of(__file__).patterns

    def read(reading: MatchAttempt, at: int) -> Iterator[Found]:
        words = " ".join(reading.words[at:])
        if not any(patterns[key].fullmatch(words) for key in ("to_be_made_up", "not_to_be_told")):
            yield from read_the_rest(reading, at)

    return read


def people_as_rooms(slots: Slots) -> list[Slot]:
    """The slots, with people's rooms in their place. Whoever has none is lost."""
    placed = [slot for slot in slots if slot.name != "people"]
    if people := dict(slots).get("people"):
        placed += [Slot("room", people.rooms), *(Slot("lost", one) for one in people.without_room)]
    return placed


def lost_in(slots: Slots) -> list[str]:
    return [name for slot, name in slots if slot == "lost"]


def no_room_for(names: list[str], language: Language) -> list[str]:
    """The sentence that says so, if there are any."""
    say = language.wording_of(__file__).say
    if set(names) & {people.name for _, people in _unknown_children(language)}:
        return [say("no_children")]
    return [say("no_room", names=language.listed(names))] if names else []


def room_of(person: str, language: Language, house: House) -> str | None:
    same = (one for one in _members(language, house) if name_key(one.name) == name_key(person))
    return next((one.room for one in same), None)


def rooms_of_groups(language: Language, house: House) -> Groups:
    groups = _groups(language, _members(language, house), house.people)
    return tuple((name, people.rooms) for name, people in groups)


def _members(language: Language, house: House) -> tuple[Member, ...]:
    rooms = {one.name: one.room and house.room_called(one.room) for one in house.people}
    return _with_owners(language, house.rooms, tuple(rooms.items()))


@lru_cache(maxsize=8)
def _with_owners(
    language: Language, rooms: tuple[str, ...], listed: tuple[tuple[str, str | None], ...]
) -> tuple[Member, ...]:
    """Those in the config, whoever a room is named after, and a nameless one in a nursery."""
    patterns, members = language.wording_of(__file__).patterns, dict[str, Member]()
    for room in rooms:
        if patterns["childrens_room"].fullmatch(room):
            members[room] = Member("", room)
        elif owned := patterns["owned"].fullmatch(room):
            members.setdefault(name_key(owned["owner"]), Member(owned["owner"].title(), room))
    for name, own in listed:
        usual = members.get(name_key(name), Member(name, None))
        members[name_key(name)] = Member(name, own or usual.room)
    return tuple(members.values())


@lru_cache(maxsize=8)
def _names(
    language: Language,
    members: tuple[Member, ...],
    listed: tuple[Person, ...],
    rooms: tuple[str, ...],
) -> Names[People]:
    named = [(one.name, People(one.name, (one,))) for one in members if one.name]
    ways, taken = language.wording_of(__file__).data["their_room"], set(map(name_key, rooms))
    theirs = [(way.format(name=name), people) for name, people in named for way in ways]
    named += [(name, people) for name, people in theirs if name_key(name) not in taken]
    groups = dict(_unknown_children(language)) | dict(_groups(language, members, listed))
    return Names(language, [*named, *groups.items()])


def _unknown_children(language: Language) -> Iterator[tuple[str, People]]:
    """In a house that knows of none, "the kids" are someone without a room."""
    wording = language.wording_of(__file__)
    for word in wording.words["children"]:
        name = wording.phrase("group", name=wording.data["said_back"].get(word, word))
        yield word, People(name, (Member(name, None),))


def _groups(
    language: Language, members: tuple[Member, ...], listed: tuple[Person, ...]
) -> Iterator[tuple[str, People]]:
    wording = language.wording_of(__file__)
    words_for_children, grown_ups = wording.words["children"], wording.words["grown_ups"]
    by_name = {one.name: one for one in members}
    groups: dict[str, list[Member]] = {}
    children = [by_name[one.name] for one in listed if one.child]
    for person in listed:
        for group in map(str.lower, person.groups):
            into = children if group in words_for_children else groups.setdefault(group, [])
            into.append(by_name[person.name])
    if not children:  # it is mostly children whose rooms bear their names
        is_named_after = wording.patterns["owned"].fullmatch
        children = [one for one in members if not one.name or is_named_after(one.room or "")]
        children = [one for one in children if name_key(one.name) not in grown_ups]

    def group_of(words: Iterable[str], some: list[Member]) -> Iterator[tuple[str, People]]:
        for word in words if some else ():
            name = wording.phrase("group", name=wording.data["said_back"].get(word, word))
            yield word, People(name, tuple(dict.fromkeys(some)))

    yield from group_of(words_for_children, children)
    for group, some in groups.items():
        yield from group_of([group], some)
