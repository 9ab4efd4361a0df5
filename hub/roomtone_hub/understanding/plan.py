"""What a sentence asks for. A Plan is a value: making one changes nothing."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from typing import Any, NamedTuple

from roomtone_hub.home.asker import Asker
from roomtone_hub.language.patterns import Slot, Slots

STOP = "stop"
UNDO = "undo"
CHAT = "chat"  # the intent of words that are for the assistant
ASSISTANT = "assistant"  # and their route
GUESSED = "examples"  # the route of a plan that no sentence of the grammar gave
CORRECTED = "correction"  # and of one whose speaker corrected themselves
BY_SOUND = "sound"  # and of one whose sentence only sounded like the words that were written down
STORED = "stored"  # and of one that had no words just now
CONFIRMATION = "confirmation"  # is missing from the steps behind a "Did you mean ...?"
UNCLEAR = "meaning"  # is missing from a step whose `name` holds words that could not be placed
VERBATIM = Slot("verbatim", True)  # on a step that ends on a text, no part of which is a trigger


def family_of(intent: str) -> str:
    return intent.partition(".")[0]


def is_query(intent: str) -> bool:
    return intent.endswith(".query")


class Completeness(StrEnum):
    """How likely the speaker is to say more, which decides how long a pause ends the turn."""

    CLOSED = "closed"  # "turn on the kitchen lights"
    COULD_GO_ON = "could go on"  # "turn on the lights", and any free text
    UNFINISHED = "unfinished"  # "set a timer for"

    def or_later(self, other: "Completeness") -> "Completeness":
        """Whichever of the two waits longer."""
        return max(self, other, key=list(Completeness).index)


class Approval(NamedTuple):
    """Someone agreed to this very action, at this time."""

    action: str
    due: float  # Unix time


@dataclass(frozen=True)
class Step:
    intent: str
    targets: tuple[str, ...] = ()
    percent: int | None = None
    colour: str | None = None
    kelvin: int | None = None
    degrees: float | None = None
    seconds: int | None = None
    at: str | None = None  # local ISO time: when it rings, or when a delayed step is taken
    name: str | None = None
    missing: str | None = None  # the slot to ask for; such a step changes nothing
    about: str | None = None  # what a question is after, such as "date"
    values: tuple[tuple[str, Any], ...] | None = None  # a custom sentence's slots
    value: float | str | None = None  # a device command's argument, unless percent or degrees
    # The rest is for the skill alone, and stays out of traces and JSON.
    ids: tuple[str, ...] = field(default=(), repr=False)  # the targets, unambiguously
    replaces: tuple["Step", ...] = field(default=(), repr=False)  # they are taken back first
    approval: Approval | None = field(default=None, repr=False)
    slots: Slots = field(default=(), repr=False)  # what was said, for a follow-up to add to
    asker: Asker | None = field(default=None, repr=False, compare=False)  # set once it is planned

    @property
    def person(self) -> str | None:
        """Who asked, if that is proved or their voice was recognised."""
        return self.asker.person if self.asker else None

    def place(self, room: str) -> str:
        """Where it was asked for. A routine's steps have no asker, only a room."""
        return self.asker.place if self.asker else room

    @property
    def has_strange_words(self) -> bool:
        unknown = any(slot.name.startswith("unknown") for slot in self.slots)
        return self.missing == UNCLEAR or (bool(self.missing) and unknown)

    def as_json(self) -> dict[str, object]:
        shown = {one.name: getattr(self, one.name) for one in fields(self) if one.repr}
        if shown.pop("values") is not None:
            shown["slots"] = dict(self.values or ())
        return {key: value for key, value in shown.items() if value not in (None, ())}


@dataclass(frozen=True)
class Opening:
    """A question of the hub's, which the next words from its place may answer."""

    step: Step
    wants: str  # the slot that was asked for
    among: tuple[Step, ...] = ()  # all the steps of its plan


@dataclass(frozen=True)
class Sentence:
    """All that a plan stands for, once any follow-ups are part of it. The next one edits this."""

    text: str
    steps: tuple[Step, ...]
    opening: Opening | None = None  # the question that it answered
    earlier: Step | None = None  # what its "it" referred to
    is_a_guess: bool = False
    has_free_text: bool = False
    is_borrowed: bool = False
    topic: Step | None = None  # what "them" refers to next, if that is more than its last step


def intents_of(steps: Iterable[Step]) -> list[str]:
    return [step.intent for step in steps]


@dataclass(frozen=True)
class Plan:
    text: str
    room: str
    steps: tuple[Step, ...]  # none if the words were not understood
    completeness: Completeness
    route: str  # what understood the words, or "none"
    reason: str  # why, for someone who reads the trace
    continues: bool = False  # it answers the hub's question or edits the last plan
    starts_loosely: bool = False  # it is unfinished only if some words are a name or free text
    skips_words: bool = False  # a guess at a question, with words that it did not know
    has_free_text: bool = False  # some words were taken as they came, not as words that it knows
    has_mended_end: bool = False  # its last word is not the one that was first heard
    is_borrowed: bool = False  # its sentence is one of Home Assistant's
    must_be_heard: bool = False  # no second hearing may make it out of other words
    refusal: str = ""  # what to say if it has no steps, when more is known than just that
    sentence: Sentence | None = field(default=None, repr=False, compare=False)

    @classmethod
    def stored(cls, steps: Iterable[Step], room: str) -> "Plan":
        """Steps that nobody is asking for just now: a delayed command, or a sensor's routine."""
        return cls("", room, tuple(steps), Completeness.CLOSED, STORED, "")

    def asked_by(self, asker: Asker) -> "Plan":
        return replace(self, steps=tuple(replace(step, asker=asker) for step in self.steps))

    @property
    def is_attended(self) -> bool:
        """Someone is there to ask. If not, a risky step must be approved already."""
        return self.route != STORED

    @property
    def is_chat(self) -> bool:
        """It is no house command, and the assistant is to answer it."""
        return self.route == ASSISTANT

    @property
    def is_understood(self) -> bool:
        """It has steps for the house's skills."""
        return bool(self.steps) and not self.is_chat

    @property
    def is_missed(self) -> bool:
        """No skill could do anything with the words."""
        is_lost = all(step.has_strange_words for step in self.steps)
        return self.is_chat or (is_lost and not self.continues)

    @property
    def is_whole(self) -> bool:
        """It has steps, and they lack nothing."""
        return self.is_understood and not any(step.missing for step in self.steps)

    @property
    def is_exact(self) -> bool:
        """It has steps, and they are no guess."""
        return self.is_understood and self.route != GUESSED

    @property
    def only_stops(self) -> bool:
        """All it does is stop or dismiss."""
        return bool(self.steps) and all(step.intent == STOP for step in self.steps)
