"""A pattern seen from the left: which words may come next, and what is left after each.

The grammar has too many sentences to list, so its states are made only as a search reaches them.
"""

from collections.abc import Collection, Iterator
from functools import cached_property, lru_cache, reduce
from operator import or_
from typing import NamedTuple

from roomtone_hub.language.patterns import (
    Captured,
    Chain,
    Either,
    Nested,
    Pattern,
    Read,
    Reader,
    Word,
)

Symbol = int  # the number of a word or of a reader
Rest = tuple[int, ...]  # the nodes that are still to be matched, in order
State = frozenset[Rest]


class Next(NamedTuple):
    symbols: int  # a bit for each
    may_end: bool


class _Node(NamedTuple):
    own: Next | None = None  # of a word or a reader
    choices: tuple[Rest, ...] = ()


class Automaton:
    def __init__(self, pattern: Pattern) -> None:
        self.symbols: list[str | Reader] = []
        self._symbol_numbers: dict[object, Symbol] = {}
        self._nodes: list[_Node] = []
        self._node_numbers: dict[object, int] = {}
        self._captured: set[int] = set()
        self.start: State = frozenset([self._rest(pattern)])
        self._firsts: list[Next | None] = [None] * len(self._nodes)
        self._inside = lru_cache(8192)(self._left_inside)
        self._next_of = lru_cache(8192)(self._next_of_rest)

    def next(self, state: State) -> Next:
        symbols, may_end = 0, False
        for more, ends in map(self._next_of, state):
            symbols, may_end = symbols | more, may_end or ends
        return Next(symbols, may_end)

    def after(self, state: State, symbols: int) -> State:
        """The state after any one of some symbols, given as bits."""
        able = (rest for rest in state if self._next_of(rest).symbols & symbols)
        return frozenset(left for rest in able for left in self._left(rest, symbols))

    @cached_property
    def vocabularies(self) -> list[int]:
        """The symbols of each kind of sentence, which is a pattern that captures all its slots."""
        starts = [node for rest in self.start for node in rest]
        kinds = self._reached(starts, not_inside=self._captured) & self._captured
        leaves = ((self._nodes[node].own for node in self._reached([kind])) for kind in kinds)
        return [reduce(or_, (one.symbols for one in some if one), 0) for some in leaves]

    def _reached(self, nodes: list[int], not_inside: Collection[int] = ()) -> set[int]:
        reached: set[int] = set()
        while nodes:
            if (node := nodes.pop()) not in reached and node not in not_inside:
                nodes += (inner for rest in self._nodes[node].choices for inner in rest)
            reached.add(node)
        return reached

    def _left(self, rest: Rest, symbols: int) -> Iterator[Rest]:
        for at, node in enumerate(rest):
            first = self._first(node)
            if taken := first.symbols & symbols:
                later = rest[at + 1 :]
                yield from (left + later for left in self._inside(node, taken))
            if not first.may_end:
                return

    def _left_inside(self, node: int, symbols: int) -> tuple[Rest, ...]:
        own, choices = self._nodes[node]
        return ((),) if own else tuple(self.after(frozenset(choices), symbols))

    def _next_of_rest(self, rest: Rest) -> Next:
        symbols = 0
        for more, may_be_empty in map(self._first, rest):
            symbols |= more
            if not may_be_empty:
                return Next(symbols, False)
        return Next(symbols, True)

    def _first(self, node: int) -> Next:
        if (first := self._firsts[node]) is None:
            own, choices = self._nodes[node]
            first = self._firsts[node] = own or self.next(frozenset(choices))
        return first

    def _rest(self, pattern: Pattern) -> Rest:
        match pattern:
            case Chain(parts):
                return tuple(node for part in parts for node in self._rest(part))
            case Word(choices, optional):
                return self._leaf(Next(sum(1 << self._symbol(one) for one in choices), optional))
            case Read(reader=reader) if not isinstance(reader, Nested):
                return self._leaf(Next(1 << self._symbol(reader), False))
        if id(pattern) not in self._node_numbers:  # numbered first, as a rule may contain itself
            number = self._node_numbers[id(pattern)] = len(self._nodes)
            self._nodes.append(_Node())
            if isinstance(pattern, Captured):
                self._captured.add(number)
            inner = pattern.reader if isinstance(pattern, Read) else pattern
            parts = inner.choices if isinstance(inner, Either) else [inner.body]  # type: ignore[union-attr]
            self._nodes[number] = _Node(choices=tuple(map(self._rest, parts)))
        return (self._node_numbers[id(pattern)],)

    def _leaf(self, own: Next) -> Rest:
        if own not in self._node_numbers:
            self._node_numbers[own] = len(self._nodes)
            self._nodes.append(_Node(own))
        return (self._node_numbers[own],)

    def _symbol(self, symbol: str | Reader) -> Symbol:
        if symbol not in self._symbol_numbers:
            self._symbol_numbers[symbol] = len(self.symbols)
            self.symbols.append(symbol)
        return self._symbol_numbers[symbol]
