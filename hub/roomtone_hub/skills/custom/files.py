"""The owner's sentences, in Home Assistant's `custom_sentences` format, as one pattern."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import groupby, product
from pathlib import Path
from typing import Any, Literal

import hassil
import yaml
from hassil.parse_expression import ParseExpressionError
from hassil.parser import ParseError
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from roomtone_hub.config.fields import did_you_mean
from roomtone_hub.config.file import ConfigError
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
    optional,
)
from roomtone_hub.support.words import split_words

BLOCK = "custom block"  # the slot that opens a match, with its Block as the value
MOST_IN_ANY_ORDER = 6

# "light[s]" and "(dis|en)able": in hassil, parts with no space between them are one word.
_PART = r"\([\w'|]+\)|\[[\w'|]+\]"
_JOINED = re.compile(rf"(?<![\w'])[\w']*(?:(?:{_PART})[\w']*)+")
_BRACKETS = ("()", "[]", "{}", "<>")


class _Entry(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class _Value(_Entry):
    said: str = Field(alias="in")
    out: str | bool | int | float | None = None


class _Range(_Entry):
    start: int = Field(alias="from")
    stop: int = Field(alias="to")
    step: int = Field(1, ge=1)
    fractions: Literal["halves", "tenths"] | None = None
    multiplier: float = 1


class _List(_Entry):
    values: list[str | _Value] = []
    range: _Range | None = None
    wildcard: bool = False


class _Scope(_Entry):
    lists: dict[str, _List] = {}
    expansion_rules: dict[str, str] = {}


class _Data(_Scope):
    sentences: list[str] = Field(min_length=1)
    slots: dict[str, str | bool | int | float | list[str]] = {}
    response: str = "default"


class _Intent(_Entry):
    data: list[_Data]


class _Responses(_Entry):
    intents: dict[str, dict[str, str]] = {}


class _File(_Scope):
    intents: dict[str, _Intent] = {}
    responses: _Responses = _Responses()
    skip_words: list[str] = []


@dataclass(frozen=True, eq=False)
class Block:
    """Some sentences of one intent."""

    intent: str
    fixed: Mapping[str, Any]  # slots that are not said
    slot_names: frozenset[str]
    response: str | None


class FreeText(str):
    """What a wildcard took, which may be any words at all."""


def load_sentences(
    folder: Path, language: Language, house_lists: Mapping[str, Reader]
) -> tuple[Pattern, list[Block]]:
    """Read FOLDER/LANGUAGE/*.yaml, which share their lists and rules. Raises `ConfigError`."""
    paths = sorted(one for one in (folder / language.code).rglob("*") if _is_yaml(one))
    if not paths:
        raise ConfigError(
            f"custom_sentences: there is no .yaml file in {folder / language.code}. "
            "Put your sentence files there."
        )
    files = {path: _read(path) for path in paths}
    shared, responses = _Scope(), dict[str, dict[str, str]]()
    for file in files.values():
        shared.expansion_rules |= file.expansion_rules
        for name, more in file.lists.items():
            earlier = shared.lists.get(name, _List()).values
            shared.lists[name] = more.model_copy(update={"values": earlier + more.values})
        for name, texts in file.responses.intents.items():
            responses.setdefault(name, {}).update(texts)

    patterns: list[Pattern] = []
    blocks = []
    for path, file in files.items():
        for intent, data in ((n, one) for n, some in file.intents.items() for one in some.data):
            compiler = _Compiler(language, house_lists, shared, data)
            try:
                said = Either([compiler.compile(one) for one in data.sentences])
                skipped = optional(Either([compiler.words(one) for one in file.skip_words]))
            except ValueError as error:
                raise ConfigError(f"{path}: in the intent {intent}, {error}") from None
            names = frozenset([*compiler.slot_names, *data.slots])
            block = Block(intent, data.slots, names, responses.get(intent, {}).get(data.response))
            blocks.append(block)
            patterns.append(_opening_with(block, Chain([skipped, said, skipped])))
    return Either(patterns), blocks


def _is_yaml(path: Path) -> bool:
    return path.suffix in (".yaml", ".yml") and not path.name.startswith(".")


def _read(path: Path) -> _File:
    try:
        return _File.model_validate(yaml.safe_load(path.read_bytes()) or {})
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.") from None
    except yaml.YAMLError as error:
        problem = " ".join(str(error).replace('in "<byte string>",', "in").split())
        raise ConfigError(f"{path} is not valid YAML: {problem}") from None
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(str(key) for key in first["loc"] if key not in ("str", "_Value"))
        problem = re.sub(r" or instance of \w+", "", first["msg"])
        cure = (
            "Put it in quotes" if isinstance(first["input"], bool) else "See docs/guide/routines.md"
        )
        raise ConfigError(f"{path}: {where or 'the file'}: {problem}. {cure}.") from None


class _Compiler:
    """Raises `ValueError`, with the cause and the cure."""

    def __init__(
        self, language: Language, house_lists: Mapping[str, Reader], shared: _Scope, own: _Scope
    ) -> None:
        self._language, self._house_lists = language, house_lists
        self._lists = shared.lists | own.lists
        self._rules = {name: f"[<the>] {{{name}}}" for name in house_lists}
        self._rules |= shared.expansion_rules | own.expansion_rules
        self._compiled: dict[str, Pattern | None] = {}
        self.slot_names: set[str] = set()

    def compile(self, template: str) -> Pattern:
        if any(template.count(pair[0]) != template.count(pair[1]) for pair in _BRACKETS):
            raise ValueError(f'"{template}" has a bracket with no partner. Add or remove one.')
        try:
            sentence = hassil.parse_sentence(_JOINED.sub(_as_whole_words, template))
        except (ParseError, ParseExpressionError, AssertionError):
            raise ValueError(f'"{template}" is no template. Check its brackets.') from None
        return self._pattern(sentence.expression)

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
                return self._slot(expression)
            case hassil.Alternative(items=items):
                return Either([self._pattern(item) for item in items])
            case hassil.Permutation(items=items):
                return _in_any_order([Rule(self._pattern(item)) for item in items])
        assert isinstance(expression, hassil.Group)
        parts: list[Pattern] = []
        for is_text, run in groupby(expression.items, lambda one: type(one) is hassil.TextChunk):
            if is_text:  # together, as a number may be several words
                parts.append(self.words(" ".join(getattr(one, "text", "") for one in run)))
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

    def _slot(self, reference: hassil.ListReference) -> Pattern:
        source, name = reference.list_name, reference.slot_name
        self.slot_names.add(name)
        if inline := reference.get_inline_range():
            limits = dict(zip(("from", "to", "step"), inline, strict=True))
            return Read(name, self._number_in(_Range.model_validate(limits)))
        if source not in self._lists and source in self._house_lists:
            return Read(name, self._house_lists[source])
        if (listed := self._lists.get(source)) is None:
            cure = did_you_mean(source, self._lists) or ". Add it under lists."
            raise ValueError(f"there is no list {{{source}}}{cure}")
        if listed.wildcard:
            return Read(name, _read_any_words)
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

    def _number_in(self, limits: _Range) -> Reader:
        parts = {"halves": 2, "tenths": 10, None: 1}[limits.fractions]

        def read(reading: MatchAttempt, at: int) -> Iterator[Found]:
            for found in self._language.numbers.read(reading, at):
                if found.end == RAN_OUT:
                    yield found
                elif (
                    limits.start <= found.value <= limits.stop
                    and (int(found.value) - limits.start) % limits.step == 0
                    and (found.value * parts).denominator == 1
                ):
                    value = found.value * Fraction(str(limits.multiplier))
                    yield Found(found.end, int(value) if value.denominator == 1 else float(value))

        return read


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


def _opening_with(block: Block, pattern: Pattern) -> Pattern:
    return Captured(pattern, lambda slots: (Slot(BLOCK, block), *slots))


def _in_any_order(parts: list[Rule]) -> Pattern:
    if len(parts) > MOST_IN_ANY_ORDER:
        raise ValueError(f"(a;b) has over {MOST_IN_ANY_ORDER} parts. Split the sentence in two.")

    @cache
    def orders(left: tuple[Rule, ...]) -> Pattern:
        others = ((one, tuple(other for other in left if other is not one)) for one in left)
        choices = [Chain([one, orders(rest)]) for one, rest in others]
        return Rule(Either(choices)) if left else Chain([])

    return orders(tuple(parts))


def _read_any_words(reading: MatchAttempt, at: int) -> Iterator[Found]:
    for end in range(at + 1, len(reading.words) + 1):
        yield Found(end, FreeText(as_written(reading.words[at:end])), TEXT_COST * (end - at))
