"""How far words are from each stretch of what was heard: an edit distance over phonemes."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

WHOLE = 10  # the cost of one sound in place of an unlike one
SLACK = 3  # a stretch may be this many sounds longer or shorter than the word
NO_WAY = 5000

_VOWELS = "aeiouyæɑɐɒɔəɚɛɜɪʊʌᵻøœʏ"  # noqa: RUF001
# Sounds that noise makes alike, and the cost of one in place of another. The lowest counts.
_ALIKE = {
    2: "əɐʌ əɪᵻ ɚɜ ɑɔɒ tɾʔ dɾ ɹr əøœ yʏ ʁrx ɥy",  # noqa: RUF001
    4: "pb td kɡ fv θð sz ʃʒ mnŋ fθ vð iɪᵻ ɪɛe ɛæa aɑʌ oɔ uʊo əɚɛʊ ɚɜɹ cʃx ɛœ ɥw iy uy nɲ",  # noqa: RUF001
    6: f"{_VOWELS} ptkʔ bdɡɾ fθsʃh vðzʒ bv dð pf tθ lɹw jiɪ wuʊ lʊo",  # noqa: RUF001
    8: "ptkbdɡɾʔfvθðh mnŋlɹwj mb nd ts",  # noqa: RUF001
}
_FAINT = "əɐᵻɪʊhtdʔɾɹʁ"  # these are often lost or imagined  # noqa: RUF001
_FAINT_COST, _GAP_COST = 6, 8
_SOUNDS = {sound: n for n, sound in enumerate(sorted(set("".join(_ALIKE.values()))))}
_KINDS = 128  # other languages' sounds share the numbers that are left


class Fits(NamedTuple):
    """The places where words may have been said, sorted by their ends."""

    word: NDArray[np.intp]
    start: NDArray[np.intp]
    end: NDArray[np.intp]
    cost: NDArray[np.int16]


class Pronunciations:
    def __init__(self, sounds: Sequence[str]) -> None:
        self._order = np.argsort([-len(sound) for sound in sounds], kind="stable")
        self._lengths = np.array([len(sounds[at]) for at in self._order], int)
        self._sounds = np.zeros((len(sounds), self._lengths.max(initial=0)), np.uint8)
        for row, at in enumerate(self._order):
            self._sounds[row, : len(sounds[at])] = _numbered(sounds[at])

    def fits(self, heard: str) -> Fits:
        """All words are tried from all starts at once, the long ones for more rounds."""
        swap, gap = _costs()
        count, longest = self._sounds.shape
        padded = np.pad(_numbered(heard), (SLACK + 1, longest + SLACK))
        extra, width = gap[padded], len(heard)
        # cost[band, word, start]: the word's sounds so far, against band - SLACK more of the heard.
        cost = np.full((2 * SLACK + 1, count, width), NO_WAY, np.int16)
        cost[SLACK] = 0
        for band in range(SLACK + 1, 2 * SLACK + 1):
            cost[band] = cost[band - 1] + extra[band : band + width]
        for done in range(longest):
            sounds = self._sounds[self._lengths > done, done]
            rows, swaps, lost = cost[:, : len(sounds)], swap[:, padded][sounds], gap[sounds, None]
            for band, row in enumerate(rows):
                last = slice(done + band + 1, done + band + 1 + width)
                row += swaps[:, last]
                if band < 2 * SLACK:
                    np.minimum(row, rows[band + 1] + lost, out=row)
                if band:
                    np.minimum(row, rows[band - 1] + extra[last], out=row)
        # A long word must be mostly there, while a short one may be swallowed.
        limits = np.where(self._lengths, 12 + 4 * self._lengths, -1).astype(np.int16)
        bands, words, starts = np.nonzero(cost <= limits[:, None])
        ends = starts + self._lengths[words] + bands - SLACK
        kept = np.flatnonzero((ends > starts) & (ends <= width))
        kept = kept[np.argsort(ends[kept].astype(np.int16), kind="stable")]
        bands, words, starts = bands[kept], words[kept], starts[kept]
        return Fits(self._order[words], starts, ends[kept], cost[bands, words, starts])


def _numbered(sounds: str) -> NDArray[np.uint8]:
    spare = _KINDS - len(_SOUNDS)
    return np.array([_SOUNDS.get(one, len(_SOUNDS) + ord(one) % spare) for one in sounds], np.uint8)


@cache
def _costs() -> tuple[NDArray[np.int16], NDArray[np.int16]]:
    """Of one sound in place of another, and of one that is on one side only."""
    swap = np.full((_KINDS, _KINDS), WHOLE, np.int16)
    for cost, groups in sorted(_ALIKE.items(), reverse=True):
        for group in map(_numbered, groups.split()):
            swap[np.ix_(group, group)] = cost
    np.fill_diagonal(swap, 0)
    gap = np.full(_KINDS, _GAP_COST, np.int16)
    gap[_numbered(_FAINT)] = _FAINT_COST
    return swap, gap
