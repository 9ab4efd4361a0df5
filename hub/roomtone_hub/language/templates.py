"""Turn sentence templates, in hassil's syntax, into patterns.

hassil parses them. Its own matcher is not used, because it cannot tell that some words are the
start of a sentence, which is what decides how long the hub waits.
"""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from itertools import product
from typing import Any

import hassil

from roomtone_hub.language.compounds import compound
from roomtone_hub.language.patterns import (
    Captured,
    Chain,
    Either,
    Pattern,
    Read,
    Reader,
    Rule,
    Slot,
    Slots,
    Word,
)
from roomtone_hub.support.words import split_words

# One word with choices in it: "timer[s]", "(an|ein)schalten", "(mach|stell)[e]".
_CHOICE = r"\(\w+(?:\|\w+)+\)|\[\w+(?:\|\w+)*\]"
_WORD_WITH_CHOICES = re.compile(
    rf"(?<!\w)(?:\w+(?:{_CHOICE})|(?:{_CHOICE})(?:\w+|{_CHOICE}))(?:\w+|{_CHOICE})*"
)

_Unbound = Callable[["Templates"], Pattern]  # a pattern, once its rules and slots are looked up


class Templates:
    """The `<rules>` and `{slots}` of one data file, which may also use those of `shared`.

    A slot is one of the file's `marks` (it was said), one of its `lists` (which was said), a rule
    whose own slots one of `reducers` makes into a value, or whatever one of `readers` finds. One
    of its `compounds` is a single word, and gives the slots of its two halves.
    """

    def __init__(
        self,
        data: Mapping[str, Any],
        readers: Mapping[str, Reader],
        reducers: Mapping[str, Callable[[Slots], object]] | None = None,
        shared: "Templates | None" = None,
    ) -> None:
        self._data = data
        self._readers = readers
        self._reducers = reducers or {}
        self._shared = shared
        self._rules: dict[str, Rule] = {}

    def compile(self, template: str | list[str]) -> Pattern:
        """A list of templates matches whatever any of them does."""
        if isinstance(template, list):
            return Either([self.compile(one) for one in template])
        parsed = _parsed(template)
        return parsed(self) if callable(parsed) else parsed

    def rule(self, name: str) -> Pattern:
        if name not in self._data.get("rules", {}) and self._shared:
            return self._shared.rule(name)
        return self._once(f"<{name}>", lambda: self.compile(self._data["rules"][name]))

    def _once(self, key: str, build: Callable[[], Pattern]) -> Pattern:
        if key not in self._rules:
            self._rules[key] = Rule(Chain([]))  # first, so that the body can refer to it
            self._rules[key].body = build()
        return self._rules[key]

    def _slot(self, source: str, name: str) -> Pattern:
        def valued(template: str, value: object) -> Pattern:
            return Captured(self.compile(template), lambda _: (Slot(name, value),))

        if source in self._readers:
            return Read(name, self._readers[source])
        if reduce := self._reducers.get(source):
            return Captured(self.rule(source), lambda slots: (Slot(name, reduce(slots)),))
        if template := self._data.get("marks", {}).get(source):
            return valued(template, True)
        if choices := self._data.get("lists", {}).get(source):
            return Either([valued(template, value) for value, template in choices.items()])
        if halves := self._data.get("compounds", {}).get(source):
            return compound(name, *map(self.compile, halves))
        if self._shared:
            return self._shared._slot(source, name)
        raise KeyError(f"No mark, list or reader is called {source}")

    def slot(self, source: str, name: str) -> Pattern:
        return self._once(f"{source}:{name}", lambda: self._slot(source, name))


@lru_cache(maxsize=16384)
def _parsed(template: str) -> Pattern | _Unbound:
    whole_words = _WORD_WITH_CHOICES.sub(_each_word, template)
    return _folded(hassil.parse_sentence(whole_words).expression)


def _folded(expression: hassil.Expression) -> Pattern | _Unbound:
    """What names no rule and no slot is the same in every file, so it is built at once."""
    match expression:
        case hassil.TextChunk(text=text):
            return _words(text)
        case hassil.RuleReference(rule_name=name):
            return lambda templates: templates.rule(name)
        case hassil.ListReference(list_name=source, slot_name=name):
            return lambda templates: templates.slot(source, name)
        case hassil.Alternative(items=items) | hassil.Sequence(items=items):
            join = _either if isinstance(expression, hassil.Alternative) else _chain
            parts = [_folded(item) for item in items]
            if len(built := [part for part in parts if not callable(part)]) == len(parts):
                return join(built)
            return lambda templates: join(
                [one(templates) if callable(one) else one for one in parts]
            )
    raise ValueError("A template cannot hold a permutation (a;b). Write out each order.")


@lru_cache(maxsize=16384)
def _words(text: str) -> Pattern:
    return _chain([Word(frozenset([word])) for word in split_words(text)])


def _each_word(word: re.Match[str]) -> str:
    parts = re.findall(rf"\w+|{_CHOICE}", word[0])
    choices = [[""] * part.startswith("[") + part.strip("()[]").split("|") for part in parts]
    return f"({'|'.join(map(''.join, product(*choices)))})"


def _chain(parts: list[Pattern]) -> Pattern:
    flat = [one for part in parts for one in (part.parts if isinstance(part, Chain) else [part])]
    return flat[0] if len(flat) == 1 else Chain(flat)


def _either(choices: list[Pattern]) -> Pattern:
    """Single words become one look-up in a set."""
    words = [choice for choice in choices if isinstance(choice, Word)]
    rest = [choice for choice in choices if not isinstance(choice, Word) and choice != Chain([])]
    optional = len(words) + len(rest) < len(choices) or any(word.optional for word in words)
    if words or optional:
        rest.append(Word(frozenset().union(*(word.choices for word in words)), optional))
    return rest[0] if len(rest) == 1 else Either(rest)
