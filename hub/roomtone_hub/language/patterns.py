"""Match words against patterns, and notice when the words are only the start of one.

A pattern gives the cheapest way to reach each position, so the work grows with the number of
words and never with the number of ways to read them. Among equals, the earlier choice and the
longer first part win.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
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


def _keep(best: dict[int, Match], match: Match) -> None:
    if match.end not in best or match.cost < best[match.end].cost:
        best[match.end] = match


@dataclass(slots=True)
class Word:
    """Any one of some words."""

    choices: frozenset[str]
    optional: bool = False

    def match(self, reading: MatchAttempt, at: int) -> Sequence[Match]:
        skipped = [Match(at)] if self.optional else []
        if at == len(reading.words):
            return [WANTS_MORE, *skipped]
        return [Match(at + 1), *skipped] if reading.words[at] in self.choices else skipped


@dataclass(slots=True)
class Chain:
    parts: Sequence[Pattern]

    def match(self, reading: MatchAttempt, at: int) -> Sequence[Match]:
        if not self.parts:
            return [Match(at)]
        reached, last = self.parts[0].match(reading, at), len(reading.words)
        for part in self.parts[1:]:
            if not reached:
                break
            best: dict[int, Match] = {}
            for left in sorted(reached, key=_END, reverse=True) if reached[1:] else reached:
                end, cost, slots, ends_unknown = left
                if end == RAN_OUT:
                    _keep(best, left)
                    continue
                for right in part.match(reading, end):
                    if right.end == end:
                        _keep(best, left)
                    # Any words at all could be an unknown name, so they promise no more to come.
                    elif not (ends_unknown and end == last):
                        if cost or slots:
                            right = Match(
                                right.end,
                                cost + right.cost,
                                slots + right.slots,
                                right.ends_unknown,
                            )
                        _keep(best, right)
            reached = [*best.values()]
        return reached


class _Start(NamedTuple):
    """What a pattern can start with."""

    words: frozenset[str] = frozenset()
    readers: tuple[Pattern, ...] = ()
    may_be_empty: bool = False


_Worthwhile = list[tuple[Pattern, tuple[Pattern, ...]]]  # each with readers, one to fit


@dataclass(slots=True)
class Either:
    choices: Sequence[Pattern]
    # Most choices cannot start with a given word, and need not be tried. None is any other word.
    _by_word: dict[str | None, _Worthwhile] | None = field(default=None, compare=False, repr=False)

    def match(self, reading: MatchAttempt, at: int) -> Sequence[Match]:
        if at == len(reading.words):
            found = [choice.match(reading, at) for choice in self.choices]
        else:
            by_word, found = self._by_word or self._index(), []
            for choice, readers in by_word.get(reading.words[at]) or by_word[None]:
                if readers and not any(one.match(reading, at) for one in readers):
                    continue
                if matches := choice.match(reading, at):
                    found.append(matches)
        best: dict[int, Match] = {}
        for matches in found:
            for match in matches:
                _keep(best, match)
        return [*best.values()]

    def _index(self) -> dict[str | None, _Worthwhile]:
        starts = [(choice, _start_of(choice)) for choice in self.choices]
        self._by_word = {
            word: [
                (choice, () if is_sure else start.readers)
                for choice, start in starts
                if (is_sure := start.may_be_empty or word in start.words) or start.readers
            ]
            for word in {None}.union(*(start.words for _, start in starts))
        }
        return self._by_word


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
    """Matches only where `earlier` does not occur in the words before."""

    body: Pattern
    earlier: Pattern

    def match(self, reading: MatchAttempt, at: int) -> Sequence[Match]:
        for start in range(at):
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
        return [
            Match(end, cost, (Slot(self.name, value),), cost >= UNKNOWN_COST)
            for end, value, cost in self.reader(reading, at)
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
        case Chain(parts) | Either(parts):
            is_chain = may_be_empty = isinstance(pattern, Chain)
            words, readers = frozenset[str](), dict[int, Pattern]()
            for start in map(_start_of, parts):
                words |= start.words
                readers |= {id(one): one for one in start.readers}
                if is_chain and not start.may_be_empty:
                    may_be_empty = False
                    break
                may_be_empty |= start.may_be_empty
            return _Start(words, tuple(readers.values()), may_be_empty)
    return _Start(readers=(pattern,))
