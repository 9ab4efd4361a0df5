"""A beam search of the grammar, a word at a time, in which the audio says which words to try.

It finds a sentence that fits the audio though it is nothing like the words that were written down.
Scores are log-probabilities, so a start that is too unlikely cannot lead to a likelier sentence.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from roomtone_hub.understanding.automaton import State
from roomtone_hub.understanding.beam_search import Lexicon, bits_of
from roomtone_models.transcript import Continuations

BEAM, OPENING_BEAM = 8, 16  # a first word has nothing before it to tell what it is
BEAM_NATS = 8.0  # behind the likeliest start of the same length
RIVALS_WITHIN = 5.0  # of the likeliest sentence
MOST_WORDS = 10

Words = tuple[str, ...]  # a name is one item, as the house writes it


class _Start(NamedTuple):
    words: Words
    state: State


class GuidedSearch:
    """Ask the audio about `starts` and `words`, and give its answer to `advance`, until done."""

    def __init__(
        self,
        lexicon: Lexicon,
        names: Sequence[str],
        allowed: int,
        least: float,
        handicap: Callable[[str], float],
    ) -> None:
        """`allowed` has the symbols that it may use, and `least` is the lowest score of use."""
        self._lexicon, self._allowed = lexicon, allowed
        self._least, self._handicap = least, handicap
        self._taken_by = cache(lambda bit: [one for one in names if lexicon.takes(bit, one)])
        self._found: dict[Words, float] = {}
        self._keep([_Start((), lexicon.automaton.start)])

    @property
    def starts(self) -> list[Words]:
        return [one.words for one in self._beam]

    @property
    def found(self) -> list[Words]:
        """The likeliest first."""
        ranked = sorted(self._found, key=self._found.__getitem__, reverse=True)
        return [words for words in ranked if self._found[words] >= self._least]

    def advance(self, scores: Continuations) -> None:
        automaton = self._lexicon.automaton
        for start, score in zip(self._beam, scores.ended.tolist(), strict=True):
            if start.words and automaton.next(start.state).may_end:
                self._found[start.words] = score - self._handicap(" ".join(start.words))
                self._least = max(self._least, self._found[start.words] - RIVALS_WITHIN)
        ways = []
        for start, following, row in zip(self._beam, self._next, scores.continued, strict=True):
            for at in np.flatnonzero(row >= self._least) if len(start.words) < MOST_WORDS else ():
                if symbols := following.get(word := self.words[at]):
                    ways.append((float(row[at]), start, word, symbols))
        ways.sort(key=lambda way: -way[0])
        beam: dict[str, _Start] = {}
        for score, start, word, symbols in ways:
            if (
                len(beam) == (BEAM if start.words else OPENING_BEAM)
                or score < ways[0][0] - BEAM_NATS
            ):
                break
            # "Kitchen" may be a word of the grammar, a room, and the start of a name.
            words, state = (*start.words, word), automaton.after(start.state, symbols)
            same = beam.get(key := " ".join(words).lower(), _Start(words, state))
            beam[key] = same._replace(state=same.state | state)
        self._keep(list(beam.values()))

    def _keep(self, beam: list[_Start]) -> None:
        self._beam = beam
        self._next = [self._following(one.state) for one in beam]
        self.words = list(dict.fromkeys(word for some in self._next for word in some))

    def _following(self, state: State) -> dict[str, int]:
        """The words that may come next, each with the symbols that it stands for."""
        lexicon, following = self._lexicon, dict[str, int]()
        for bit in bits_of(lexicon.automaton.next(state).symbols & self._allowed):
            word = lexicon.texts[bit.bit_length() - 1]
            for one in [word] if word else self._taken_by(bit):
                following[one] = following.get(one, 0) | bit
        return following
