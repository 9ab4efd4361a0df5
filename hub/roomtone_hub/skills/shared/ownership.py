"""Things in the config that belong to one person or to the household, such as calendars."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol, TypeVar

from roomtone_hub.actions.permission import ActionKind, allows
from roomtone_hub.home.asker import Asker
from roomtone_hub.language.patterns import Found, MatchAttempt, Reader
from roomtone_hub.support.words import name_key

LONGEST_NAME = 4  # words


class Owned(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def person(self) -> str | None:
        """Without one, it is the household's."""


Thing = TypeVar("Thing", bound=Owned)


def owned_by(things: Iterable[Thing], person: str | None) -> list[Thing]:
    """The household's, and that person's own."""
    key = name_key(person or "")
    return [one for one in things if not one.person or name_key(one.person) == key]


def open_to(things: Iterable[Thing], asker: Asker, kind: ActionKind) -> list[Thing]:
    """Those whose contents may decide how the asker's words are understood."""
    return owned_by(things, asker.person) if allows(asker, kind) else []


def is_called(thing: Owned, said: str) -> bool:
    """By its own name or its person's, as in "Emma's"."""
    names = (name_key(one) for one in (thing.name, thing.person) if one)
    return any(name_key(said) in (one, f"{one}s") for one in names)


def whose_reader(things: Sequence[Owned]) -> Reader:
    def read(reading: MatchAttempt, at: int) -> Iterator[Found]:
        for end in range(at + 1, min(at + LONGEST_NAME, len(reading.words)) + 1):
            said = " ".join(reading.words[at:end])
            if any(is_called(one, said) for one in things):
                yield Found(end, said)

    return read
