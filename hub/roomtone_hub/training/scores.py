"""Three rough scores from 0 to 1. They only put conversations in order for the owner."""

import re
from itertools import pairwise
from typing import NamedTuple

from roomtone_hub.language.language import Language
from roomtone_hub.memory.words import memory_words
from roomtone_hub.support.words import split_words
from roomtone_hub.training.conversations import ASSISTANT, USER, Conversation, text_of

FULL_QUESTION, FULL_ANSWER = 12, 40  # distinct key words
MOST_SCORED = 20_000  # characters of each side
SEEN_BITS = 2**29  # a set of every pair of words would outgrow the memory; a rare clash is harmless
ALL_PASSING = 0.2  # the share of such words at which nothing general is left


class Scores(NamedTuple):
    importance: float
    novelty: float
    generality: float


class Scorer:
    """Novelty is measured against all the conversations that it was shown before."""

    def __init__(self, language: Language) -> None:
        self._words, wording = memory_words(language), language.wording_of(__file__)
        self._passing = wording.words["passing"]
        self._no_answer = re.compile(wording.data["patterns"]["no_answer"])
        self._seen = bytearray(SEEN_BITS // 8)

    def score(self, conversation: Conversation) -> Scores:
        scores = (
            self._importance(conversation),
            self.note(conversation),
            self._generality(conversation),
        )
        return Scores(*(round(score, 2) for score in scores))

    def note(self, conversation: Conversation) -> float:
        """Return the share of its key words, and of their pairs, that is new."""
        words = self._words.key_words(
            f"{_side(conversation, USER)} {_side(conversation, ASSISTANT)}"
        )
        parts = {divmod(hash(part) % SEEN_BITS, 8) for part in [*words, *pairwise(words)]}
        new = [(byte, bit) for byte, bit in parts if not self._seen[byte] >> bit & 1]
        for byte, bit in new:
            self._seen[byte] |= 1 << bit
        return len(new) / len(parts) if parts else 0

    def _importance(self, conversation: Conversation) -> float:
        """Substance, follow-ups and corrections count for it, and apologies against."""
        asked, answered = (
            set(self._words.key_words(_side(conversation, role))) for role in (USER, ASSISTANT)
        )
        answers = [one["content"] for one in conversation if one["role"] == ASSISTANT]
        substance = min(1, len(asked) / FULL_QUESTION) + min(1, len(answered) / FULL_ANSWER)
        engagement = (len(answers) > 1) + self._words.is_correction(_side(conversation[2:], USER))
        real = sum(not self._no_answer.match(answer) for answer in answers) / len(answers)
        return (0.4 * substance + 0.1 * engagement) * real

    def _generality(self, conversation: Conversation) -> float:
        words = split_words(f"{_side(conversation, USER)} {_side(conversation, ASSISTANT)}")
        passing = sum(word in self._passing or ":" in word for word in words)  # "7:30"
        return max(0, 1 - passing / max(1, len(words)) / ALL_PASSING)


def _side(conversation: Conversation, role: str) -> str:
    return text_of(conversation, role)[:MOST_SCORED]
