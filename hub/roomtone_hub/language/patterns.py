"""Match words against patterns, and notice when the words are only the start of one.

A pattern gives the cheapest way to reach each position, so the work grows with the number of
words and never with the number of ways to read them. Among equals, the earlier choice and the
longer first part win.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from operator import attrgetter
from typing import Any, NamedTuple, Protocol

RAN_OUT = -1  # in place of an end: the words fit, and the pattern wants more

MISHEARD_COST = 1
UNKNOWN_COST = 100  # for each word taken as a name that nobody knows


class Slot(NamedTuple):
    """A part of a sentence that carries meaning, such as a room or a duration."""

    name: str
    value: Any


Slots = tuple[Slot, ...]


class Match(NamedTuple):
    end: int
    cost: int = 0
    slots: Slots = ()
    ends_unknown: bool = False


WANTS_MORE = Match(RAN_OUT)
_END = attrgetter("end")


@dataclass
class MatchAttempt:
    """One attempt to read some words."""

    words: Sequence[str]
    name_cut_short: bool = False  # the last words are also how a longer name starts
    memo: dict[tuple[object, int], Sequence[Match]] = field(default_factory=dict)
    found: dict[tuple["Reader", int], Sequence["Found"]] = field(default_factory=dict)


class Pattern(Protocol):
    def match(self, reading: MatchAttempt, at: int) -> Sequence[Match]: ...


class Found(NamedTuple):
    """A value that a reader found in the words up to `end`."""

    end: int
    value: Any = None
    cost: int = 0


Reader = Callable[[MatchAttempt, int], Iterable[Found]]


def whole_match(pattern: Pattern, words: Sequence[str]) -> Match | None:
    """The first that accounts for all of the words."""
    return next(
        (one for one in pattern.match(MatchAttempt(words), 0) if one.end == len(words)), None
    )


def _cheapest(matches: Sequence[Match]) -> Sequence[Match]:
    """One for each end."""
    best: dict[int, Match] = {}
    for match in matches:
        if (end := match.end) not in best or match.cost < best[end].cost:
            best[end] = match
    return [*best.values()]


@cache
def _plain(*ends: int) -> Sequence[Match]:
    """Most matches have no cost and no slots, and to look one up is quicker than to make it."""
    return tuple(map(Match, ends))


@dataclass(slots=True)
class Word:
    """Any one of some words."""

    choices: frozenset[str]
    optional: bool = False

    def match(self, reading: MatchAttempt, at: int) -> Sequence[Match]:
        if at == len(reading.words):
            end = RAN_OUT
        elif reading.words[at] in self.choices:
            end = at + 1
        else:
            return _plain(at) if self.optional else ()
        return _plain(end, at) if self.optional else _plain(end)


@dataclass(slots=True)
class Chain:
    parts: Sequence[Pattern]

    def match(self, reading: MatchAttempt, at: int) -> Sequence[Match]:
        parts = iter(self.parts)
        reached = first.match(reading, at) if (first := next(parts, None)) else _plain(at)
        for part in parts:
            if not reached:
                break
            found: list[Match] = []
            for left in sorted(reached, key=_END, reverse=True) if len(reached) > 1 else reached:
                end, cost, slots, ends_unknown = left
                if end == RAN_OUT:
                    found.append(left)
                    continue
                for right in part.match(reading, end):
                    if right.end == end:
                        found.append(left)
                    # Any words at all could be an unknown name, so they promise no more to come.
                    elif not (ends_unknown and end == len(reading.words)):
                        if cost or slots:
                            to, more_cost, more_slots, is_unknown = right
                            right = Match(to, cost + more_cost, slots + more_slots, is_unknown)
                        found.append(right)
            reached = _cheapest(found) if len(found) > 1 else found
        return reached


class _Start(NamedTuple):
    """What a pattern can start with."""

    words: frozenset[str] = frozenset()
    readers: tuple[Pattern, ...] = ()
    may_be_empty: bool = False


class _Worthwhile(NamedTuple):
    """The choices that may start with a word."""

    readers: Sequence[tuple[Pattern, int]]  # each with its bit
    choices: Sequence[tuple[Pattern, int]]  # each with the bits of which one must be set


_SURE = 1  # the bit of a choice that needs no reader


class _Index:
    """Most choices cannot start with a given word, and need not be tried."""

    def __init__(self, choices: Sequence[Pattern]) -> None:
        self._starts = [(choice, _start_of(choice)) for choice in choices]
        self.start = _any_of([start for _, start in self._starts])
        # Filled as the words are met. Any other word has `otherwise`.
        self.by_word: dict[str, _Worthwhile | None] = dict.fromkeys(self.start.words)
        self.otherwise = self._worthwhile(None)

    def learn(self, word: str) -> _Worthwhile:
        found = self.by_word[word] = self._worthwhile(word)
        return found

    def _worthwhile(self, word: str | None) -> _Worthwhile:
        readers: dict[int, tuple[Pattern, int]] = {}
        choices = []
        for choice, start in self._starts:
            if start.may_be_empty or word in start.words:
                choices.append((choice, _SURE))
            elif start.readers:
                for one in start.readers:
                    readers.setdefault(id(one), (one, 2 << len(readers)))
                choices.append((choice, sum(readers[id(one)][1] for one in start.readers)))
        return _Worthwhile(tuple(readers.values()), tuple(choices))


@dataclass(slots=True)
class Either:
    choices: Sequence[Pattern]
    _index: _Index | None = field(default=None, compare=False, repr=False)
    _at_end: Sequence[Match] | None = field(default=None, compare=False, repr=False)

    def match(self, reading: MatchAttempt, at: int) -> Sequence[Match]:
        if at == len(reading.words):
            return self._with_no_words_left(reading, at)
        index, word = self._index or self.index(), reading.words[at]
        readers, choices = index.by_word.get(word, index.otherwise) or index.learn(word)
        fitting = _SURE
        for reader, bit in readers:
            if reader.match(reading, at):
                fitting |= bit
        found: list[Match] = []
        for choice, bits in choices:
            if bits & fitting:
                found += choice.match(reading, at)
        return _cheapest(found) if len(found) > 1 else found

    def index(self) -> _Index:
        """It is made on first use, as a rule is still empty while it is being compiled."""
        self._index = self._index or _Index(self.choices)
        return self._index

    def _with_no_words_left(self, reading: MatchAttempt, at: int) -> Sequence[Match]:
        """No word rules out a choice here, but the answer is the same for every sentence."""
        if self._at_end is None:
            self._at_end = _cheapest([m for one in self.choices for m in one.match(reading, at)])
        return [one if one.end in (RAN_OUT, at) else Match(at, *one[1:]) for one in self._at_end]


def optional(pattern: Pattern) -> Pattern:
    return Either([pattern, Chain([])])


@dataclass(slots=True, eq=False)
class Rule:
    """A pattern used in many places and matched once. It may contain itself, though not first."""

    body: Pattern

    def match(self, reading: MatchAttempt, at: int) -> Sequence[Match]:
        matches = reading.memo.get((self, at))
        if matches is None:
            matches = reading.memo[self, at] = self.body.match(reading, at)
        return matches


@dataclass(slots=True)
class Captured:
    """A pattern whose slots are rewritten once it has matched."""

    body: Pattern
    rewrite: Callable[[Slots], Slots]

    def match(self, reading: MatchAttempt, at: int) -> Sequence[Match]:
        return [
            match if match.end == RAN_OUT else match._replace(slots=self.rewrite(match.slots))
            for match in self.body.match(reading, at)
        ]


@dataclass(slots=True)
class KnownNamesOnly:
    body: Pattern

    def match(self, reading: MatchAttempt, at: int) -> Sequence[Match]:
        return [match for match in self.body.match(reading, at) if match.cost < UNKNOWN_COST]


@dataclass(slots=True)
class NotAfter:
    """Takes words only where `earlier` does not occur in those before."""

    body: Pattern
    earlier: Pattern

    def match(self, reading: MatchAttempt, at: int) -> Sequence[Match]:
        for start in range(at) if at < len(reading.words) else ():
            if any(start < match.end <= at for match in self.earlier.match(reading, start)):
                return []
        return self.body.match(reading, at)


@dataclass(slots=True)
class Read:
    """A slot that code reads, such as a number or a name."""

    name: str
    reader: Reader

    def match(self, reading: MatchAttempt, at: int) -> Sequence[Match]:
        if at == len(reading.words):
            return [WANTS_MORE]
        # Many skills have slots for one reader, such as that of numbers.
        if (found := reading.found.get((self.reader, at))) is None:
            found = reading.found[self.reader, at] = [*self.reader(reading, at)]
        return [
            Match(end, cost, (Slot(self.name, value),), cost >= UNKNOWN_COST)
            for end, value, cost in found
        ]


@dataclass(slots=True, eq=False)
class Nested:
    """A reader that is a pattern itself, and so can be searched by sound."""

    body: Pattern
    value: Callable[[Sequence[str], Slots], Any]  # of the words and their slots

    def __call__(self, reading: MatchAttempt, at: int) -> Iterable[Found]:
        for end, cost, slots, _ in self.body.match(reading, at):
            if end != at:
                value = None if end == RAN_OUT else self.value(reading.words[at:end], slots)
                yield Found(end, value, cost)


def _start_of(pattern: Pattern) -> _Start:
    match pattern:
        case Word():
            return _Start(pattern.choices, (), pattern.optional)
        case Rule(Read()):  # as a rule, it reads each place only once
            return _Start(readers=(pattern,))
        case Rule() | Captured() | KnownNamesOnly() | NotAfter():
            return _start_of(pattern.body)
        case Either():
            return pattern.index().start
        case Chain(parts):
            starts = []
            for start in map(_start_of, parts):
                starts.append(start)
                if not start.may_be_empty:
                    return _any_of(starts)._replace(may_be_empty=False) if starts[1:] else start
            return _any_of(starts)._replace(may_be_empty=True)
    return _Start(readers=(pattern,))


def _any_of(starts: Sequence[_Start]) -> _Start:
    words = frozenset[str]().union(*(start.words for start in starts))
    readers = {id(one): one for start in starts for one in start.readers}
    return _Start(words, tuple(readers.values()), any(start.may_be_empty for start in starts))
