"""How likely each reading of some speech is to be what was meant.

A reading's cost, in nats, is how unlikely Whisper finds it, plus handicaps for what Whisper cannot
know. The weights follow a logistic fit to the sentences and voices of `benchmarks/hearing.py`.
"""

import math
from collections.abc import Sequence

from roomtone_hub.turn.candidates import Candidate, Candidates
from roomtone_hub.turn.options import JOINED, Option, changes_something, is_joined, meaning
from roomtone_hub.understanding.plan import Plan
from roomtone_hub.understanding.sound_search import SoundSearch

TRUST = 0.55  # Whisper is surer than it should be
ANYTHING_ELSE = 6.0  # where nothing fits well, the best of a bad lot is not yet what was said
# Whisper pays for each word and readily skips some, but nothing long fits the audio by chance.
BONUS_PER_PHONEME, LONG_PHONEMES = 0.4, 30  # those after that count half
# People mean to give a command, so a first reading that is none has a handicap.
MOST_FOR_NONSENSE, UNKNOWN_NAME, GUESS, FREE_TEXT = 9.0, 2.0, 2.5, 3.0
HANDICAP_PER_DOUBT = 0.7
NAME_BONUS = 2.0  # to Whisper a device's name is a rare phrase
QUESTION_BONUS = 1.0  # a wrong answer changes nothing
LEAST_SHARE = 0.4  # of the first reading; a shorter sentence is likely only as it skips the rest
WITHIN_REACH = 3.0  # of the cheapest


class Odds:
    """Making one, `add` and `shortfall` may block."""

    def __init__(self, search: SoundSearch, first: Plan, score: float) -> None:
        """`score` is the log-probability of the first reading."""
        self._search, self._first = search, first
        self._ways = Candidates(search.language, first.text)
        self._full_bonus = self._length_bonus(first.text)
        self._ranked: list[tuple[float, Option]] = []
        self.add([Option(Candidate(first.text), first, self._handicap(-score))], [score])

    def add(self, options: Sequence[Option], scores: Sequence[float]) -> None:
        for one, score in zip(options, scores, strict=True):
            self._ranked.append((one.handicap - score - self._bonus(one), one))
        self._ranked.sort(key=lambda pair: pair[0])

    @property
    def least_score(self) -> float:
        """That a sentence as long as the first reading needs, to come within reach."""
        return -self._reach - self._full_bonus

    def shortfall(self, sentence: str) -> float:
        """What a shorter sentence needs on top of that."""
        bonus = self._length_bonus(sentence)
        return (
            max(0, self._full_bonus - bonus)
            if bonus >= LEAST_SHARE * self._full_bonus
            else math.inf
        )

    def best(self) -> Option:
        return self._ranked[0][1]

    def best_command(self) -> Option | None:
        within_reach = (one for cost, one in self._ranked if cost <= self._reach)
        return next((one for one in within_reach if one.plan.is_whole), None)

    def chance(self, plan: Plan) -> float:
        """That this is meant, in any words."""
        costs = {meaning(one.plan): cost for cost, one in reversed(self._ranked)}
        weights = [math.exp(-TRUST * cost) for cost in (*costs.values(), ANYTHING_ELSE)]
        return math.exp(-TRUST * costs[meaning(plan)]) / sum(weights)

    def __str__(self) -> str:
        return ", ".join(f"{cost:.1f} {one.candidate.sentence!r}" for cost, one in self._ranked)

    @property
    def _reach(self) -> float:
        return min(self._ranked[0][0], ANYTHING_ELSE) + WITHIN_REACH

    def _handicap(self, doubt: float) -> float:
        first = self._first
        if first.is_whole and first.is_exact:
            return FREE_TEXT * first.has_free_text
        nonsense = min(MOST_FOR_NONSENSE, self._full_bonus)
        least = GUESS if first.is_whole else UNKNOWN_NAME if first.is_exact else nonsense
        return least + HANDICAP_PER_DOUBT * doubt

    def _bonus(self, option: Option) -> float:
        plan, first = option.plan, self._first
        bonus = self._length_bonus(option.candidate.in_context)
        if not plan.is_whole:
            return bonus
        is_harmless = not (changes_something(plan) or option.is_opposite)
        bonus += QUESTION_BONUS * (is_harmless and not (first.is_chat or first.is_whole))
        bonus += NAME_BONUS * self._search.has_a_long_name(option.candidate.sentence)
        return bonus - JOINED * is_joined(plan, self._ways)

    def _length_bonus(self, text: str) -> float:
        phonemes = self._search.length(text)
        return BONUS_PER_PHONEME * (phonemes + min(phonemes, LONG_PHONEMES)) / 2
