"""How likely other sentences are to be what Whisper heard.

Capitals and the last mark cannot be heard, so they make no difference.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
from tokenizers import Tokenizer

from roomtone_models.orthography import may_follow_a_hyphen, may_follow_an_apostrophe
from roomtone_models.transcript import Continuations
from roomtone_models.whisper_network import Floats
from roomtone_models.whisper_tree import DecoderTree, Tokens

ENDINGS = (".", "?", "!", "...", "-", "<|endoftext|>")
MOST_REMEMBERED = 8192
LEAST_LIKELY = -60  # nats; less would be rounded to nothing
CAPITALISES_NOUNS = ("de", "lb")
_SPACE = "\u0120"  # as a token writes it


class Spelling:
    def __init__(self, tokenizer: Tokenizer, language: str = "en") -> None:
        self._tokenizer, self._language = tokenizer, language
        self._as_usual = lru_cache(MOST_REMEMBERED)(self._in_its_usual_case)
        self.endings = tuple(int(tokenizer.token_to_id(one) or 0) for one in ENDINGS)
        self.in_any_case = lru_cache(MOST_REMEMBERED)(self._in_any_case)
        self.tokens = lru_cache(MOST_REMEMBERED)(self._tokens)
        self.opening = lru_cache(MOST_REMEMBERED)(self._opening)

    def _tokens(self, text: str) -> Tokens:
        if not text:
            return ()
        plain = text.replace("<|", "")  # a device's name must not become a control token
        if self._language in CAPITALISES_NOUNS:
            plain = " ".join(map(self._as_usual, plain.split(" ")))
        return self._encoded(plain)

    def _encoded(self, text: str) -> Tokens:
        return tuple(self._tokenizer.encode(f" {text}", add_special_tokens=False).ids)

    def _in_its_usual_case(self, word: str) -> str:
        """What Whisper has seen more often takes fewer tokens: "Licht", but "schalte"."""
        return min([word, word[:1].upper() + word[1:]], key=lambda one: len(self._encoded(one)))

    def _in_any_case(self, token: int) -> Tokens:
        _, start, letters = str(self._tokenizer.id_to_token(token)).rpartition(_SPACE)
        cases = (
            (letters.lower(), letters.capitalize(), letters.upper()) if letters.isascii() else ()
        )
        others = (self._tokenizer.token_to_id(start + case) for case in cases)
        return tuple(dict.fromkeys([token, *(other for other in others if other is not None)]))

    def _opening(self, word: str) -> Tokens:
        """A sign, such as "%", is written with no space before it."""
        if not word[0].isalnum():
            return self.tokens(f"0{word}")[1:2]
        openings = self.in_any_case(self.tokens(word)[0])
        if may_follow_an_apostrophe(word, self._language):
            openings += self.in_any_case(self._encoded(f"l'{word}")[2])
        if may_follow_a_hyphen(word, self._language):
            openings += self._encoded("a-")[1:]
        return openings


class SentenceScorer:
    """Of one piece of audio. What it has worked out for one question serves the next."""

    def __init__(
        self,
        spelling: Spelling,
        prompt: Callable[[Sequence[str]], Sequence[int]],
        tree: DecoderTree,
    ) -> None:
        self._spelling, self._prompt, self._tree = spelling, prompt, tree
        self._scores: dict[Tokens, float] = {}  # of starts, each with its prompt

    def score(self, sentences: Sequence[str], expect: Sequence[str]) -> list[float]:
        starts = [sentence.rstrip(".,?!- ") for sentence in sentences]
        return [float(one) for one in self.follow(starts, (), expect).ended]

    def follow(
        self, starts: Sequence[str], words: Sequence[str], expect: Sequence[str]
    ) -> Continuations:
        spelling, prompt = self._spelling, tuple(self._prompt(expect))
        self._scores[prompt] = 0
        paths = [prompt + spelling.tokens(start) for start in starts]
        steps = (path[:at] for path in paths for at in range(len(prompt), len(path) + 1))
        new = [step for step in dict.fromkeys(steps) if step not in self._scores]
        choices = [spelling.in_any_case(step[-1]) for step in new]
        choices += [spelling.endings, *map(spelling.opening, words)]
        table = self._table([*(step[:-1] for step in new), *paths], choices)
        for at, step in enumerate(new):
            self._scores[step] = self._scores[step[:-1]] + float(table[at, at])
        so_far = np.array([[self._scores[path]] for path in paths], np.float32)
        table = so_far + table[len(new) :, len(new) :]
        return Continuations(table[:, 0], table[:, 1:])

    def _table(self, starts: Sequence[Tokens], choices: Sequence[Tokens]) -> Floats:
        """The log-probability of any token of each choice, after each start."""
        tokens = [token for choice in choices for token in choice]
        firsts = np.cumsum([0, *map(len, choices[:-1])])
        shares = np.exp(self._tree.log_probabilities(starts, tokens).clip(min=LEAST_LIKELY))
        table: Floats = np.log(np.add.reduceat(shares, firsts, axis=1))
        return table
