"""One language's sentences in home-assistant-intents, compiled once for all houses."""

import threading
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from roomtone_hub.language.hassil_format import Compiler, FreeText, Scope
from roomtone_hub.language.language import Language
from roomtone_hub.language.letters import (
    WRITTEN,
    LetterAttempt,
    LetterCompiler,
    LetterIndex,
    Letters,
    Sieve,
)
from roomtone_hub.language.patterns import (
    RAN_OUT,
    UNKNOWN_COST,
    Captured,
    Either,
    Match,
    Pattern,
    Reader,
)

NAME_LISTS = ("name", "area", "floor")
LONGEST_TIMER = 999  # of any unit; the package stops at 100, and "120 minutes" is usual

_loading = threading.Lock()


@dataclass(frozen=True, eq=False)
class Block:
    """Some sentences of one intent."""

    intent: str
    templates: tuple[str, ...]
    fixed: Mapping[str, Any]  # slots that are not said
    domains: tuple[str, ...]  # what its {name} may be, if not anything
    is_here: bool  # with no {area}, it is about the speaker's
    response: str

    @classmethod
    def of(cls, intent: str, data: Mapping[str, Any]) -> "Block":
        context = data.get("requires_context", {})
        domains = context.get("domain", ())
        domains = (domains,) if isinstance(domains, str) else tuple(domains)
        templates, fixed = tuple(data["sentences"]), data.get("slots", {})
        return cls(intent, templates, fixed, domains, "area" in context, data["response"])


class Recognised(NamedTuple):
    block: Block
    values: Mapping[str, Any]  # by slot; of a name, all the things that bear it
    written: Mapping[str, str]
    cost: int
    other_letters: str  # those in no slot

    @property
    def has_free_text(self) -> bool:
        return self.cost >= UNKNOWN_COST


class Sentences:
    """Any thread may call it."""

    def __init__(self, language: Language) -> None:
        from home_assistant_intents import get_intents

        data = get_intents(language.code)
        assert data
        self.language, self.responses = language, data["responses"]
        self.scope = Scope.model_validate(data)
        for name, listed in self.scope.lists.items():
            if name.startswith("timer_") and listed.range and listed.range.stop == 100:
                listed.range.stop = LONGEST_TIMER
        self.blocks = [
            Block.of(intent, one)
            for intent, some in data["intents"].items()
            for one in some["data"]
        ]
        self._skipped = LetterIndex((phrase, None) for phrase in data.get("skip_words", ()))
        has_spaces = not data.get("settings", {}).get("ignore_whitespace")
        compiler = LetterCompiler(language, NAME_LISTS, self.scope, has_spaces)
        templates = [(one, x) for one in self.blocks for x in _compiled(compiler, one)]
        self._sieve = Sieve(templates)
        self._by_intent = {
            intent: Either([pattern for block, pattern in templates if block.intent == intent])
            for intent in data["intents"]
        }

    def recognise(
        self, letters: Letters, names: Mapping[str, Reader], intents: Collection[str]
    ) -> list[Recognised]:
        """Every reading, the likeliest first."""
        readings = []
        for attempt in self._attempts(letters, names):
            plain = attempt.letters.plain
            for block, pattern in self._sieve.passing(plain):
                if block.intent in intents:
                    whole = (one for one in pattern.match(attempt, 0) if one.end == len(plain))
                    readings += [_recognised(block, one, attempt.letters) for one in whole]
        return sorted(readings, key=_unlikeliness)

    def is_start(
        self, letters: Letters, names: Mapping[str, Reader], intents: Collection[str]
    ) -> bool:
        """Whether the words start a longer sentence, with none of them taken as free text."""
        return any(
            match.end == RAN_OUT and match.cost < UNKNOWN_COST
            for attempt in self._attempts(letters, names)
            for intent, pattern in self._by_intent.items()
            if intent in intents
            for match in pattern.match(attempt, 0)
        )

    def _attempts(self, letters: Letters, names: Mapping[str, Reader]) -> list[LetterAttempt]:
        """With words such as "please" left out, and also with them, as a name may hold one."""
        ways = {one.plain: one for one in (letters, letters.without(self._skipped)) if one.plain}
        return [_attempt(one, names) for one in ways.values()]

    def by_words(self, names: Mapping[str, Reader], intents: Collection[str]) -> Pattern:
        """For the search by sound. An ending that is joined to a slot becomes a word of its own."""
        compiler = Compiler(self.language, names, self.scope, Scope())
        blocks = (block for block in self.blocks if block.intent in intents)
        return Either([Captured(Either(_compiled(compiler, block)), tuple) for block in blocks])


def sentences_of(language: Language) -> Sentences:
    with _loading:
        return _sentences_of(language)


_sentences_of = cache(Sentences)


def _compiled(compiler: Compiler, block: Block) -> list[Pattern]:
    return [compiler.compile(template) for template in block.templates]


def _attempt(letters: Letters, names: Mapping[str, Reader]) -> LetterAttempt:
    """A place may start a compound where the template has a space: "Wohnzimmerheizung"."""
    attempt = LetterAttempt(letters.plain, letters=letters, names=names)
    starts = letters.breaks - {len(letters.plain)}
    places = (one for at in starts for key in ("area", "floor") for one in names[key](attempt, at))
    attempt.letters = letters._replace(
        breaks=letters.breaks | {one.end for one in places} - {RAN_OUT}
    )
    return attempt


def _recognised(block: Block, match: Match, letters: Letters) -> Recognised:
    slots = dict(match.slots)
    spans = {name.removeprefix(WRITTEN): slots.pop(name) for name in [*slots] if WRITTEN in name}
    written = {name: letters.written(*span) for name, span in spans.items()}
    said = {
        name: FreeText(written[name]) if isinstance(value, FreeText) else value
        for name, value in slots.items()
    }
    taken = {at for span in spans.values() for at in range(*span)}
    others = "".join(one for at, one in enumerate(letters.plain) if at not in taken)
    return Recognised(block, {**block.fixed, **said}, written, match.cost, others)


def _unlikeliness(one: Recognised) -> tuple[int, int, int, str]:
    """A device's whole name beats a room and a kind, as it does in Home Assistant."""
    name = "" if isinstance(one.values.get("name"), FreeText) else one.written.get("name", "")
    return one.cost, -len(name), sum(map(len, one.written.values())), one.block.intent
