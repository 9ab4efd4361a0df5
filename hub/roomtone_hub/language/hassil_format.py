"""Compile templates in Home Assistant's format, with its lists and rules, into patterns."""

import re
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cache
from itertools import groupby, product
from typing import Literal

import hassil
from hassil.parse_expression import ParseExpressionError
from hassil.parser import ParseError
from pydantic import BaseModel, ConfigDict, Field

from roomtone_hub.config.fields import did_you_mean
from roomtone_hub.language.free_text import TEXT_COST, as_written
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import (
    RAN_OUT,
    Captured,
    Chain,
    Either,
    Found,
    MatchAttempt,
    Nested,
    Pattern,
    Read,
    Reader,
    Rule,
    Slot,
    Word,
)
from roomtone_hub.support.words import split_words

MOST_IN_ANY_ORDER = 6

# "light[s]" and "(dis|en)able": in hassil, parts with no space between them are one word.
_PART = r"\([\w'|]+\)|\[[\w'|]+\]"
_JOINED = re.compile(rf"(?<![\w'])[\w']*(?:(?:{_PART})[\w']*)+")
_BRACKETS = ("()", "[]", "{}", "<>")


class Entry(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class _Value(Entry):
    said: str = Field(alias="in")
    out: str | bool | int | float | list[str] | None = None


class NumberRange(Entry):
    start: int = Field(alias="from")
    stop: int = Field(alias="to")
    step: int = Field(1, ge=1)
    fractions: Literal["halves", "tenths"] | None = None
    multiplier: float = 1


class SlotList(Entry):
    values: list[str | _Value] = []
    range: NumberRange | None = None
    wildcard: bool = False


class Scope(Entry):
    lists: dict[str, SlotList] = {}
    expansion_rules: dict[str, str] = {}


class FreeText(str):
    """What a wildcard took, which may be any words at all."""


class Compiler:
    """Its patterns match word by word. Raises `ValueError`, with the cause and the cure."""

    between_chunks = " "

    def __init__(
        self, language: Language, house_lists: Mapping[str, Reader], shared: Scope, own: Scope
    ) -> None:
        self._language, self._house_lists = language, house_lists
        self._lists = shared.lists | own.lists
        self._rules = {name: f"[<the>] {{{name}}}" for name in house_lists}
        self._rules |= shared.expansion_rules | own.expansion_rules
        self._compiled: dict[str, Pattern | None] = {}
        self._ranges: dict[str, Reader] = {}  # the search by sound pays for each reader
        self.slot_names: set[str] = set()

    def compile(self, template: str) -> Pattern:
        if any(template.count(pair[0]) != template.count(pair[1]) for pair in _BRACKETS):
            raise ValueError(f'"{template}" has a bracket with no partner. Add or remove one.')
        try:
            sentence = hassil.parse_sentence(self.prepared(template))
        except (ParseError, ParseExpressionError, AssertionError):
            raise ValueError(f'"{template}" is no template. Check its brackets.') from None
        return self._pattern(sentence.expression)

    def prepared(self, template: str) -> str:
        return with_whole_words(template)

    def read_number(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        return self._language.numbers.read(reading, at)

    def read_wildcard(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        for end in range(at + 1, len(reading.words) + 1):
            yield Found(end, FreeText(as_written(reading.words[at:end])), TEXT_COST * (end - at))

    def words(self, text: str) -> Pattern:
        """A number may be written in digits or in words, whichever the file has."""
        numbers = self._language.numbers
        words = [word for word in split_words(text) if word not in self._language.ignored]
        parts: list[Pattern] = []
        at = 0
        while at < len(words):
            found = [one for one in numbers.read(MatchAttempt(words), at) if one.end != RAN_OUT]
            if found and found[-1].value in range(len(numbers.spelled)):
                end, number = found[-1].end, int(found[-1].value)
                spellings = (str(number), numbers.spelled[number], " ".join(words[at:end]))
                parts.append(Either([_literal(one.split()) for one in dict.fromkeys(spellings)]))
                at = end
            else:
                parts.append(_literal([words[at]]))
                at += 1
        return Chain(parts)

    def _pattern(self, expression: hassil.Expression) -> Pattern:
        match expression:
            case hassil.TextChunk(text=text):
                return self.words(text)
            case hassil.RuleReference(rule_name=name):
                return self._rule(name)
            case hassil.ListReference():
                return self.slot(expression)
            case hassil.Alternative(items=items):
                return Either([self._pattern(item) for item in items])
            case hassil.Permutation(items=items):
                return _in_any_order([Rule(self._pattern(item)) for item in items])
        assert isinstance(expression, hassil.Group)
        parts: list[Pattern] = []
        for is_text, run in groupby(expression.items, lambda one: type(one) is hassil.TextChunk):
            if is_text:  # together, as a number may be several words
                parts.append(
                    self.words(self.between_chunks.join(getattr(one, "text", "") for one in run))
                )
            else:
                parts += map(self._pattern, run)
        return Chain(parts)

    def _rule(self, name: str) -> Pattern:
        if name == "the" and name not in self._rules:
            return self._language.templates.rule(name)
        if name not in self._rules:
            cure = did_you_mean(name, self._rules) or ". Add it under expansion_rules."
            raise ValueError(f"there is no rule <{name}>{cure}")
        if name not in self._compiled:
            self._compiled[name] = None
            self._compiled[name] = Rule(self.compile(self._rules[name]))
        if (rule := self._compiled[name]) is None:
            raise ValueError(f"the rule <{name}> contains itself. Write out what it repeats.")
        return rule

    def slot(self, reference: hassil.ListReference) -> Pattern:
        source, name = reference.list_name, reference.slot_name
        self.slot_names.add(name)
        if inline := reference.get_inline_range():
            limits = dict(zip(("from", "to", "step"), inline, strict=True))
            return Read(name, self._number_in(NumberRange.model_validate(limits)))
        if source not in self._lists and source in self._house_lists:
            return Read(name, self._house_lists[source])
        if (listed := self._lists.get(source)) is None:
            cure = did_you_mean(source, self._lists) or ". Add it under lists."
            raise ValueError(f"there is no list {{{source}}}{cure}")
        if listed.wildcard:
            return Read(name, self.read_wildcard)
        if listed.range:
            return Read(name, self._number_in(listed.range))
        if not listed.values:
            raise ValueError(f"the list {{{source}}} is empty. Give it values or a range.")
        return Rule(Either([self._value(name, one) for one in listed.values]))

    def _value(self, name: str, value: str | _Value) -> Pattern:
        said, out = (value, None) if isinstance(value, str) else (value.said, value.out)
        if out is None and hassil.is_template(said):
            return Read(name, Nested(self.compile(said), lambda words, _: " ".join(words)))
        return _valued(self.compile(said), name, said if out is None else out)

    def _number_in(self, limits: NumberRange) -> Reader:
        parts = {"halves": 2, "tenths": 10, None: 1}[limits.fractions]

        def read(reading: MatchAttempt, at: int) -> Iterator[Found]:
            for found in self.read_number(reading, at):
                if found.end == RAN_OUT:
                    yield found
                elif (
                    limits.start <= found.value <= limits.stop
                    and (int(found.value) - limits.start) % limits.step == 0
                    and (found.value * parts).denominator == 1
                ):
                    value = found.value * Fraction(str(limits.multiplier))
                    yield Found(found.end, int(value) if value.denominator == 1 else float(value))

        return self._ranges.setdefault(repr(limits), read)


def with_whole_words(template: str) -> str:
    return _JOINED.sub(_as_whole_words, template)


def _as_whole_words(joined: re.Match[str]) -> str:
    parts = re.findall(rf"{_PART}|[\w']+", joined[0])
    if len(parts) == 1:
        return joined[0]
    choices = (part.strip("([])").split("|") + [""] * part.startswith("[") for part in parts)
    return f"({'|'.join(map(''.join, product(*choices)))})"


def _literal(words: list[str]) -> Pattern:
    return Chain([Word(frozenset([word])) for word in words])


def _valued(pattern: Pattern, name: str, value: object) -> Pattern:
    return Captured(pattern, lambda _: (Slot(name, value),))


def _in_any_order(parts: list[Rule]) -> Pattern:
    if len(parts) > MOST_IN_ANY_ORDER:
        raise ValueError(f"(a;b) has over {MOST_IN_ANY_ORDER} parts. Split the sentence in two.")

    @cache
    def orders(left: tuple[Rule, ...]) -> Pattern:
        others = ((one, tuple(other for other in left if other is not one)) for one in left)
        choices = [Chain([one, orders(rest)]) for one, rest in others]
        return Rule(Either(choices)) if left else Chain([])

    return orders(tuple(parts))
