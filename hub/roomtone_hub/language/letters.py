"""Match templates letter by letter, as most languages join endings and articles to a name.

"l'{area}", "{area}ssa" and "打开{name}" are each one word. So the patterns are given letters
in place of words, and a template's space only asks that a word ends there.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Generic, NamedTuple, TypeVar

import hassil

from roomtone_hub.language.hassil_format import Compiler, FreeText, Scope
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import (
    RAN_OUT,
    UNKNOWN_COST,
    WANTS_MORE,
    Captured,
    Chain,
    Either,
    Found,
    Match,
    MatchAttempt,
    Pattern,
    Reader,
    Rule,
    Slot,
    Word,
)
from roomtone_hub.support.words import folded, written_pieces

Thing = TypeVar("Thing")

WRITTEN = "written "  # before a slot's name: the slot that holds its words as they were written

_IN_A_NUMBER = re.compile(r"(?<=\d)[.,:/](?=\d)|(?<![\w.-])[-\u2013](?=\d)")
# Without the marks, "l'{item}" would take the first letter of "lait".
_WORD_END = re.compile(r"\s+|^['\u2019-]|['\u2019-]$")
_DIGITS = re.compile(r"\d{1,6}(?:[.,]\d{1,2})?")


class Letters(NamedTuple):
    """A text without its case, accents, punctuation and spaces."""

    plain: str
    breaks: frozenset[int]  # where a word starts or ends
    text: str
    places: Sequence[int]  # of each letter in the text

    @classmethod
    def of(cls, text: str) -> "Letters":
        text = unicodedata.normalize("NFC", text)
        kept = {mark.start() for mark in _IN_A_NUMBER.finditer(text)}
        ends = {at for piece in written_pieces(text) for at in piece.span()}
        plain, places, breaks = "", list[int](), {0}
        for at, character in enumerate(text):
            if at in ends:
                breaks.add(len(plain))
            for letter in folded(character):
                if at in kept or letter == "%" or unicodedata.category(letter)[0] in "LMNS":
                    if (
                        plain
                        and letter.isdigit() != plain[-1].isdigit()
                        and not {at, at - 1} & kept
                    ):
                        breaks.add(len(plain))
                    plain += letter
                    places.append(at)
                else:
                    breaks.add(len(plain))
        return cls(plain, frozenset({*breaks, len(plain)}), text, places)

    def written(self, start: int, end: int) -> str:
        text = self.text[self.places[start] : self.places[end - 1] + 1] if start < end else ""
        return "".join(filter(str.isprintable, " ".join(text.split())))

    def without(self, phrases: "LetterIndex[Thing]") -> "Letters":
        """The longest of the phrases are taken out, wherever they stand as whole words."""
        kept, breaks, at = list[int](), {0}, 0
        while at < len(self.plain):
            if at in self.breaks:
                breaks.add(len(kept))
                if end := max(phrases.word_ends(self, at), default=0):
                    at = end
                    continue
            kept.append(at)
            at += 1
        plain, places = "".join(self.plain[at] for at in kept), [self.places[at] for at in kept]
        return Letters(plain, frozenset({*breaks, len(kept)}), self.text, places)


class LetterIndex(Generic[Thing]):
    """Things by the letters of their names."""

    def __init__(self, named: Iterable[tuple[str, Thing]]) -> None:
        self._things: dict[str, dict[Thing, None]] = {}
        for name, thing in named:
            if key := Letters.of(name).plain:
                self._things.setdefault(key, {})[thing] = None
        self._starts = {key[:count] for key in self._things for count in range(1, len(key))}

    def read(self, letters: Letters, at: int) -> Iterator[Found]:
        """Each name that starts here, with all the things that bear it as its value."""
        plain = letters.plain
        for end in range(at + 1, len(plain) + 1):
            is_in_a_number = end not in letters.breaks and plain[end - 1].isdigit()
            if (key := plain[at:end]) in self._things and not is_in_a_number:
                yield Found(end, tuple(self._things[key]))
            if key not in self._starts:
                return
        yield Found(RAN_OUT)

    def word_ends(self, letters: Letters, at: int) -> Iterator[int]:
        return (found.end for found in self.read(letters, at) if found.end in letters.breaks)


@dataclass
class LetterAttempt(MatchAttempt):
    """The patterns are shared by every house, so the names come with each attempt."""

    letters: Letters = field(kw_only=True)
    names: Mapping[str, Reader] = field(kw_only=True)  # by list


@dataclass(slots=True)
class _Text(Word):
    """It is a `Word` so that `Either` can choose by the first letter."""

    plain: str = ""
    breaks: tuple[int, ...] = ()

    def match(self, reading: MatchAttempt, at: int) -> Sequence[Match]:
        assert isinstance(reading, LetterAttempt)
        plain, breaks = reading.letters.plain, reading.letters.breaks
        if plain.startswith(self.plain, at):
            fits = all(at + one in breaks for one in self.breaks)
            return [Match(at + len(self.plain))] if fits else []
        left = len(plain) - at
        is_start = (not left or left in self.breaks) and self.plain.startswith(plain[at:])
        return [WANTS_MORE] if is_start else []


@dataclass(slots=True)
class _WithWords(Captured):
    name: str = ""

    def match(self, reading: MatchAttempt, at: int) -> Sequence[Match]:
        name = WRITTEN + self.name
        return [
            one._replace(slots=(*one.slots, Slot(name, (at, one.end))))
            for one in self.body.match(reading, at)
        ]


class LetterCompiler(Compiler):
    """Its patterns take a `LetterAttempt`. A wildcard's value is only in its `WRITTEN` slot."""

    between_chunks = ""

    def __init__(
        self, language: Language, names: Iterable[str], scope: Scope, has_spaces: bool = True
    ) -> None:
        super().__init__(language, {name: _names_in(name) for name in names}, scope, Scope())
        self._has_spaces = has_spaces
        self._texts: dict[str, _Text] = {}
        self._slots: dict[tuple[str, str], Pattern] = {}
        self._numbers = LetterIndex(language.numbers.spellings())

    def prepared(self, template: str) -> str:
        return template

    def words(self, text: str) -> Pattern:
        if text not in self._texts:
            parts = [Letters.of(part).plain for part in _WORD_END.split(text)]
            plain = "".join(parts)
            breaks = [len("".join(parts[:count])) for count in range(1, len(parts))]
            needed = tuple(breaks) if self._has_spaces else ()
            self._texts[text] = _Text(frozenset(plain[:1]), not plain, plain, needed)
        return self._texts[text]

    def slot(self, reference: hassil.ListReference) -> Pattern:
        key = reference.list_name, reference.slot_name
        if key not in self._slots:
            self._slots[key] = Rule(_WithWords(super().slot(reference), tuple, key[1]))
        return self._slots[key]

    def read_number(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        assert isinstance(reading, LetterAttempt)
        letters = reading.letters
        if not letters.plain[at].isdigit():
            for found in self._numbers.read(letters, at):
                yield found._replace(value=found.value and found.value[0])
        elif at in letters.breaks:
            end = min(one for one in letters.breaks if one > at)
            if _DIGITS.fullmatch(digits := letters.plain[at:end]):
                yield Found(end, Fraction(digits.replace(",", ".")))

    def read_wildcard(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """Of two readings, the one that leaves less to it is the cheaper."""
        for end in range(at + 1, len(reading.words) + 1):
            yield Found(end, FreeText(), UNKNOWN_COST + end - at)


_Needs = tuple[frozenset[str], ...]  # of each set, some letters must be in the text


class Sieve(Generic[Thing]):
    """Rules out at a glance the patterns that need letters which a text lacks, as most do."""

    def __init__(self, patterns: Iterable[tuple[Thing, Pattern]]) -> None:
        known: dict[int, _Needs] = {}
        self._patterns = [(thing, one, _needs_of(one, known)) for thing, one in patterns]
        self._led_by: dict[frozenset[str] | None, list[int]] = {}  # places, by their first need
        for place, (_, _, needs) in enumerate(self._patterns):
            self._led_by.setdefault(needs[0] if needs else None, []).append(place)
        self._met_by: dict[str, list[frozenset[str]]] = {}
        for need in {need for _, _, needs in self._patterns for need in needs}:
            for piece in need:
                self._met_by.setdefault(piece, []).append(need)
        self._starts = {key[:count] for key in self._met_by for count in range(1, len(key))}

    def passing(self, plain: str) -> list[tuple[Thing, Pattern]]:
        """In the order in which they were given."""
        met: set[frozenset[str]] = set()
        for start in range(len(plain)):
            for end in range(start + 1, len(plain) + 1):
                met.update(self._met_by.get(piece := plain[start:end], ()))
                if piece not in self._starts:
                    break
        places = sorted(place for need in (None, *met) for place in self._led_by.get(need, ()))
        likely = (self._patterns[place] for place in places)
        return [(thing, one) for thing, one, needs in likely if met.issuperset(needs)]


def _needs_of(pattern: Pattern, known: dict[int, _Needs]) -> _Needs:
    """`known` is by the patterns' ids."""
    if id(pattern) in known:
        return known[id(pattern)]
    needs: list[frozenset[str]] = []
    match pattern:
        case _Text(plain=plain) if plain:
            needs = [frozenset([plain])]
        case Rule(body) | Captured(body):
            needs = list(_needs_of(body, known))
        case Chain(parts):
            needs = [one for part in parts for one in _needs_of(part, known)]
        case Either(choices) if all(each := [_needs_of(one, known) for one in choices]):
            needs = [frozenset().union(*(some[0] for some in each))]
    known[id(pattern)] = tuple(sorted(needs, key=lambda one: -min(map(len, one), default=0)))
    return known[id(pattern)]


def _names_in(name: str) -> Reader:
    def read(reading: MatchAttempt, at: int) -> Iterable[Found]:
        assert isinstance(reading, LetterAttempt)
        return reading.names[name](reading, at)

    return read
