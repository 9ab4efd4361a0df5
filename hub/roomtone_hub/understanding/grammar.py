"""All the skills' sentences as one grammar: words in, clauses out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

from roomtone_hub.language.language import Language, Wording
from roomtone_hub.language.patterns import (
    RAN_OUT,
    UNKNOWN_COST,
    Captured,
    Chain,
    Either,
    KnownNamesOnly,
    Match,
    MatchAttempt,
    NotAfter,
    Pattern,
    Reader,
    Rule,
    Slot,
    Slots,
    optional,
    whole_match,
)
from roomtone_hub.language.templates import Templates
from roomtone_hub.understanding.plan import Completeness, Step

_CLAUSE = "clause"  # the slot that opens each clause, with its Form as the value


class Interpreter(Protocol):
    """The side of a skill that turns words into a step. Any thread may call it."""

    id: str
    wording: Wording

    def readers(self) -> Mapping[str, Reader]: ...

    def interpret(self, step: Step, room: str) -> tuple[Step, Completeness]:
        """Fill in a step from its slots, and say whether they leave anything open."""

    def combine(self, earlier: Step, more: Slots, room: str) -> Slots:
        """The slots of an earlier step once an answer has added to them."""


@dataclass(frozen=True)
class Form:
    """Some sentences that mean the same: one `[[sentences]]` table of a data file."""

    skill: Interpreter
    intent: str = ""
    gives: str | None = None  # in place of an intent: the missing slot
    ending: str = Completeness.CLOSED
    about: str | None = None
    if_asked: str | None = None  # the intent when the same words are put as a question
    stands: Literal["anywhere", "first", "alone"] = "anywhere"
    known_names_only: bool = False
    not_after: str | None = None  # a template that must not occur before it


class Clause(NamedTuple):
    form: Form
    slots: Slots


@dataclass(frozen=True)
class Parse:
    clauses: tuple[Clause, ...]  # none unless every word is accounted for
    is_start: bool  # the words are best read as the start of a longer sentence
    name_cut_short: bool
    starts_exactly: bool  # with no word taken for an unknown name or for free text
    has_free_text: bool


class Grammar:
    def __init__(self, language: Language, skills: Iterable[Interpreter]) -> None:
        self._shared = language.templates
        forms = [
            _compile(skill, templates, table)
            for skill in skills
            for templates in [Templates(skill.wording.data, skill.readers(), shared=self._shared)]
            for table in skill.wording.data["sentences"]
        ]
        self._answers = {
            (form.skill.id, form.gives): self._clause([pattern])
            for form, pattern in forms
            if form.gives
        }

        def standing(*places: str) -> Pattern:
            return self._clause(
                [one for form, one in forms if form.intent and form.stands in places]
            )

        joiner = self._shared.rule("joiner")
        more = Rule(Chain([]))
        more.body = optional(Chain([joiner, standing("anywhere"), more]))
        # A last "and" that nothing followed takes nothing away from what came before it.
        requests = Chain([standing("first", "anywhere"), more, optional(joiner)])
        self.sentence = Either([standing("alone"), requests])
        self._whole = self._clause([self._shared.rule("whole")])

    def parse(self, words: Sequence[str]) -> Parse:
        return self._parse(self.sentence, words)

    def parse_answer(self, words: Sequence[str], skill: str, gives: str) -> Parse:
        return self._parse(self._answers.get((skill, gives), Either([])), words)

    def is_whole(self, words: Sequence[str]) -> bool:
        """The words are a sentence in their own right, though one that no skill knows."""
        return bool(whole_match(self._whole, words))

    def _clause(self, patterns: list[Pattern]) -> Pattern:
        return Chain([self._shared.rule("opening"), Either(patterns), self._shared.rule("closing")])

    @staticmethod
    def _parse(pattern: Pattern, words: Sequence[str]) -> Parse:
        reading = MatchAttempt(words)
        matches = {match.end: match for match in pattern.match(reading, 0)}
        whole, start = matches.get(len(words)), matches.get(RAN_OUT)
        is_start = start is not None and (whole is None or start.cost < whole.cost)
        exactly = start is not None and start.cost < UNKNOWN_COST
        clauses, is_free = (_clauses(whole), whole.cost >= UNKNOWN_COST) if whole else ((), False)
        return Parse(clauses, is_start, reading.name_cut_short, exactly, is_free)


def _compile(
    skill: Interpreter, templates: Templates, table: Mapping[str, Any]
) -> tuple[Form, Pattern]:
    form = Form(skill, **{key: value for key, value in table.items() if key != "say"})
    pattern = templates.compile(table["say"])
    if form.known_names_only:
        pattern = KnownNamesOnly(pattern)
    if form.not_after:
        pattern = NotAfter(pattern, templates.compile(form.not_after))
    return form, Captured(pattern, lambda slots: (Slot(_CLAUSE, form), *slots))


def _clauses(match: Match) -> tuple[Clause, ...]:
    starts = [index for index, slot in enumerate(match.slots) if slot.name == _CLAUSE]
    return tuple(
        Clause(match.slots[start].value, match.slots[start + 1 : end])
        for start, end in zip(starts, [*starts[1:], None], strict=True)
    )
