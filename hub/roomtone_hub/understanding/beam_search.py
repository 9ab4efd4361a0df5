"""A beam search along the phonemes that were heard, for sentences of the grammar.

It keeps the cheapest starts of sentences at each phoneme. A slot is filled with a name or a number
that sounds near, or with the heard words. Costs are in tenths of a phoneme.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import accumulate, islice
from operator import or_
from typing import NamedTuple

import numpy as np

from roomtone_hub.language.patterns import RAN_OUT, UNKNOWN_COST, MatchAttempt, Reader
from roomtone_hub.support.words import split_words
from roomtone_hub.understanding.automaton import Automaton, State
from roomtone_hub.understanding.sound_distance import NO_WAY, WHOLE, Fits, Pronunciations

BEAM = 16  # starts of sentences that are kept at each phoneme
OPENING_BEAM, OPENING_PHONEMES = 64, 10  # until it is clear what kind of sentence it is
BEAM_COST = 40  # behind the cheapest
MOST_FOUND = 40
# For each phoneme. Without a price, a slot for any words would fit better than every name.
FREE_TEXT_COST = 4
SWALLOWED_COST, MOST_SWALLOWED = 8, 4
WORD_COST = 1  # or a run of tiny words would fit anything
ENOUGH_WORDS, KINDS_TRIED = 3, 2


class Near(NamedTuple):
    words: tuple[str, ...]  # a name is one item, as the house writes it
    distance: float  # in phonemes, with the price of free text and of what was left out
    start: int  # the heard words that it stands for
    end: int
    length: int  # their phonemes
    left_out: float  # the part of the distance that is for the other words
    names: tuple[str, ...]  # of those among its words that were not heard just so
    may_end: bool  # or else it is only the start of a sentence


class _Step(NamedTuple):
    """A way to a phoneme: from the start of a sentence, by some words."""

    cost: int
    source: "_Partial"
    symbols: int
    text: str


@dataclass(slots=True)
class _Partial:
    cost: int
    words: tuple[str, ...]
    start: int
    state: State
    symbols: int  # that may come next
    may_end: bool


class Lexicon:
    """What all searches share."""

    def __init__(
        self,
        automaton: Automaton,
        numbers: Sequence[str],
        sounds_of: Callable[[Sequence[str]], list[str]],
    ) -> None:
        self.automaton = automaton
        self.texts = [one if isinstance(one, str) else "" for one in automaton.symbols]
        self._bits = {text: 1 << at for at, text in enumerate(self.texts)}
        self.pronunciations = Pronunciations(sounds_of(self.texts))
        self.readers = {
            1 << at: one for at, one in enumerate(automaton.symbols) if not isinstance(one, str)
        }
        self.any_reader = sum(self.readers)
        self.numbers = dict(zip(numbers, sounds_of(numbers), strict=True))
        self._asked: dict[int, dict[str, bool]] = {bit: {} for bit in self.readers}
        self._general: Collection[str] = ()
        self._own: dict[int, Collection[str]] = {bit: {} for bit in self.readers}

    def bits(self, words: Collection[str]) -> int:
        return sum(self._bits.get(word, 0) for word in set(words))

    def vocabulary_around(self, words: Collection[str]) -> int:
        """The symbols of the kinds of sentence that have the most of these words, if enough."""
        heard = self.bits(words)
        kinds = sorted(
            self.automaton.vocabularies,
            key=lambda one: (-(one & heard).bit_count(), one.bit_count()),
        )
        return reduce(
            or_,
            (one for one in kinds[:KINDS_TRIED] if (one & heard).bit_count() >= ENOUGH_WORDS),
            0,
        )

    def learn_house(self, names: Collection[str]) -> None:
        self._general = {*names, *self.numbers}
        for bit in self.readers:
            self._forget(bit)

    def learn_skills(self, names: Mapping[Reader, Sequence[str]]) -> list[str]:
        """Return all of them. One with no words, such as a missing album's, is left out."""
        for bit, reader in self.readers.items():
            own = dict.fromkeys(filter(split_words, names.get(reader, ())))
            if own != self._own[bit]:
                self._own[bit] = own
                self._forget(bit)
        return [name for own in self._own.values() for name in own]

    def _forget(self, bit: int) -> None:
        known = self._asked[bit]
        self._asked[bit] = {name: known[name] for name in known.keys() & self.numbers}

    def takes(self, bit: int, name: str) -> bool:
        """Readers are code, so each is asked which numbers and names of the house it knows."""
        if name not in (known := self._asked[bit]):
            if (is_its_own := name in self._own[bit]) or name not in self._general:
                return is_its_own
            words = _words_of(name)
            found = self.readers[bit](MatchAttempt(words), 0) if words else ()
            known[name] = any(one.end == len(words) and not one.cost for one in found)
        return known[name]


_words_of = lru_cache(1024)(split_words)  # every reader is asked about the same names


class BeamSearch:
    def __init__(
        self,
        lexicon: Lexicon,
        names: dict[str, str],
        words: Sequence[str],
        sounds: Sequence[str],
        edge_cost: int,
        swallowed: int,
        allowed: int,
    ) -> None:
        self._swallowed = swallowed
        self._allowed = allowed  # the symbols that it may use
        self._lexicon, self._names, self._edge_cost = lexicon, list(names), edge_cost
        self._reading, heard = MatchAttempt(words), "".join(sounds)
        self._bounds = [0, *accumulate(map(len, sounds))]
        self._word_at = {bound: at for at, bound in enumerate(self._bounds)}
        self._length = len(heard)
        self._word_fits = lexicon.pronunciations.fits(heard)
        self._name_fits = Pronunciations(list(names.values())).fits(heard)
        self._beams: list[list[_Partial]] = []
        # For each partial in each beam: its cost, and whether it takes each word, and any name.
        self._costs = np.full((len(heard) + 1, OPENING_BEAM), NO_WAY, np.int16)
        self._takes = np.zeros((len(heard) + 1, len(lexicon.texts), OPENING_BEAM), bool)
        self._takes_names = np.zeros((len(heard) + 1, len(names), OPENING_BEAM), bool)
        self._copies: list[list[_Step]] = [[] for _ in range(len(heard) + 1)]
        self._after: dict[tuple[State, int], tuple[State, int, bool]] = {}
        self._read: dict[tuple[int, int], list[tuple[int, int]]] = {}
        self._takers = [0] * len(names)  # of the readers that have been asked
        self._names_of: dict[int, np.ndarray] = {}

    def run(self) -> list[Near]:
        automaton, found = self._lexicon.automaton, dict[tuple[str, ...], Near]()
        opening = self._next(automaton.start)
        for at in range(self._length + 1):
            size = OPENING_BEAM - 1 - MOST_SWALLOWED if at < OPENING_PHONEMES else BEAM
            beam = self._beam(at, MOST_FOUND if at == self._length else size)
            if (word := self._word_at.get(at)) is not None:
                for one in beam:
                    distance = (one.cost + self._edge_cost * (self._length - at)) / WHOLE
                    is_sentence = one.may_end or at == self._length  # or one that breaks off
                    known = found.get(one.words)
                    if is_sentence and (not known or distance < known.distance):
                        length = at - self._bounds[one.start]
                        found[one.words] = Near(
                            one.words,
                            distance,
                            one.start,
                            word,
                            length,
                            self._edge_cost * (self._length - length) / WHOLE,
                            tuple(filter(self._is_mended_name, one.words)),
                            one.may_end,
                        )
                beam += list(islice(self._with_a_word_swallowed(beam), MOST_SWALLOWED))
                beam.append(_Partial(self._edge_cost * at, (), word, automaton.start, *opening))
            if at < self._length:
                self._keep(at, beam)
        return sorted(found.values(), key=lambda one: one.distance)[:MOST_FOUND]

    def _beam(self, at: int, size: int) -> list[_Partial]:
        steps = [*self._copies[at], *self._by_words(at, 3 * size), *self._by_names(at, size)]
        steps.sort(key=lambda step: step.cost)
        beam: dict[tuple[str, ...], _Partial] = {}
        alike: Counter[State] = Counter()
        for cost, source, symbols, text in steps:
            if len(beam) == size or cost > steps[0].cost + BEAM_COST:
                break
            state, following, may_end = self._moved(source.state, symbols)
            words = (*source.words, text)
            if same := beam.get(words):
                if cost == same.cost:  # "kitchen" may be a word of the grammar, and a room too
                    same.state |= state
                    same.symbols, same.may_end = same.symbols | following, same.may_end or may_end
            elif at == self._length or alike[state] < BEAM // 4:
                alike[state] += 1
                beam[words] = _Partial(cost, words, source.start, state, following, may_end)
        return list(beam.values())

    def _with_a_word_swallowed(self, beam: list[_Partial]) -> Iterator[_Partial]:
        for one in beam:
            for bit in bits_of(one.symbols & self._swallowed):
                words = (*one.words, self._lexicon.texts[bit.bit_length() - 1])
                yield _Partial(
                    one.cost + SWALLOWED_COST, words, one.start, *self._moved(one.state, bit)
                )

    def _moved(self, state: State, symbols: int) -> tuple[State, int, bool]:
        if (state, symbols) not in self._after:
            after = self._lexicon.automaton.after(state, symbols)
            self._after[state, symbols] = (after, *self._next(after))
        return self._after[state, symbols]

    def _is_mended_name(self, item: str) -> bool:
        is_name = item in self._names and item not in self._lexicon.numbers
        return is_name and not set(split_words(item)).issubset(self._reading.words)

    def _next(self, state: State) -> tuple[int, bool]:
        symbols, may_end = self._lexicon.automaton.next(state)
        return symbols & self._allowed, may_end

    def _by_words(self, at: int, count: int) -> Iterator[_Step]:
        for cost, source, word in self._cheapest(self._word_fits, self._takes, at, count):
            yield _Step(cost, source, 1 << word, self._lexicon.texts[word])

    def _by_names(self, at: int, count: int) -> Iterator[_Step]:
        for cost, source, name in self._cheapest(self._name_fits, self._takes_names, at, count):
            yield _Step(cost, source, source.symbols & self._takers[name], self._names[name])

    def _cheapest(
        self, fits: Fits, takes: np.ndarray, at: int, count: int
    ) -> Iterator[tuple[int, _Partial, int]]:
        here = slice(*np.searchsorted(fits.end, [at, at + 1]))
        words, starts = fits.word[here], fits.start[here]
        # This is several times as fast as nonzero() in two dimensions.
        rows, places = np.divmod(np.flatnonzero(takes[starts, words]), OPENING_BEAM)
        costs = self._costs[starts[rows], places] + fits.cost[here][rows] + WORD_COST
        for best in np.argsort(costs, kind="stable")[:count].tolist():
            row = rows[best]
            yield int(costs[best]), self._beams[starts[row]][places[best]], int(words[row])

    def _keep(self, at: int, beam: list[_Partial]) -> None:
        self._beams.append(beam)
        count = len(self._lexicon.texts)
        for place, one in enumerate(beam):
            self._costs[at, place] = one.cost
            bits = np.frombuffer(one.symbols.to_bytes(count // 8 + 1, "little"), np.uint8)
            self._takes[at, :, place] = np.unpackbits(bits, count=count, bitorder="little")
            if readers := one.symbols & self._lexicon.any_reader:
                self._takes_names[at, :, place] = self._names_taken_by(readers)
                if at in self._word_at:
                    self._copy_from(self._word_at[at], one, readers)

    def _names_taken_by(self, readers: int) -> np.ndarray:
        if readers not in self._names_of:
            if readers.bit_count() == 1:
                taken = np.array([self._lexicon.takes(readers, name) for name in self._names])
                for at in np.flatnonzero(taken):
                    self._takers[at] |= readers
            else:
                taken = np.any([self._names_taken_by(bit) for bit in bits_of(readers)], axis=0)
            self._names_of[readers] = taken
        return self._names_of[readers]

    def _copy_from(self, word: int, source: _Partial, readers: int) -> None:
        """Let each slot that may come next read the heard words as they are."""
        ways: dict[tuple[int, int], int] = {}
        for bit in bits_of(readers):
            for way in self._ends(bit, word):
                ways[way] = ways.get(way, 0) | bit
        for (end, price), bits in ways.items():
            text = " ".join(self._reading.words[word:end])
            self._copies[self._bounds[end]].append(_Step(source.cost + price, source, bits, text))

    def _ends(self, bit: int, word: int) -> list[tuple[int, int]]:
        if (bit, word) not in self._read:
            reader: Reader = self._lexicon.readers[bit]
            self._read[bit, word] = [
                (end, WORD_COST + FREE_TEXT_COST * length * (cost >= UNKNOWN_COST))
                for end, _, cost in reader(self._reading, word)
                if end != RAN_OUT and (length := self._bounds[end] - self._bounds[word])
            ]
        return self._read[bit, word]


def bits_of(number: int) -> Iterator[int]:
    while number:
        yield (lowest := number & -number)
        number ^= lowest
