"""The values that memory deals in."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import Enum
from typing import Literal, NamedTuple

from roomtone_hub.memory.words import MemoryWords

MOST_CHARACTERS = 500
WISH = "wish"  # the source of a fact that says how its owner likes to be answered


class Reach(Enum):
    EVERYONE = "everyone"


EVERYONE = Reach.EVERYONE  # the owner's view


@dataclass(frozen=True)
class Claimed:
    """A name that was only said. It reaches no private fact."""

    name: str


# A person reaches their own facts and the household's; None reaches only the household's.
Owner = str | Claimed | None
Viewer = Owner | Reach
Kind = Literal["fact", "document"]


class NotKept(Exception):
    """The words cannot be a fact; the message says why, and can be spoken."""


class NoSuchFact(Exception):
    """There is none with that id, or it is someone else's."""

    def __init__(self, fact_id: int) -> None:
        super().__init__(f"There is no memory {fact_id}. `roomtone memory list` shows the ids.")


@dataclass(frozen=True)
class Fact:
    id: int
    text: str
    person: str | None  # None for the household
    kind: Kind  # a document is fetched text, which nobody at home stated
    source: str  # "told", "conversation", WISH, or the document's name
    updated_at: datetime
    private: bool = False  # it opens only to proof of who is asking

    def as_json(self) -> dict[str, object]:
        return vars(self) | {"updated_at": self.updated_at.isoformat(timespec="seconds")}


class Kept(NamedTuple):
    fact: Fact
    replaced: Sequence[Fact] = ()
    rivals: Sequence[Fact] = ()  # it may correct these, or be true beside them
    is_new: bool = True


def name_of(viewer: Viewer) -> str | None:
    name = viewer.name if isinstance(viewer, Claimed) else viewer
    return name.lower() if isinstance(name, str) else None


def digest_of(words: Sequence[str]) -> str:
    return hashlib.sha256(" ".join(words).encode()).hexdigest()


def checked_fact(written: str, words: MemoryWords, is_wish: bool = False) -> str:
    """Return it on one line, or raise `NotKept`."""
    if len(written) > MOST_CHARACTERS:
        raise NotKept(words.wording.say("too_long", most=MOST_CHARACTERS))
    text = "".join(filter(_is_visible, " ".join(written.split())))
    if not any(map(str.isalnum, text)):
        raise NotKept(words.wording.say("empty"))
    if words.holds_a_pin(text):
        raise NotKept(words.wording.say("pin"))
    if words.is_setting(text) and not is_wish:
        raise NotKept(words.wording.say("setting"))
    return text


def _is_visible(character: str) -> bool:
    return character.isprintable() or character in "\u200c\u200d"  # scripts and emoji have joiners
