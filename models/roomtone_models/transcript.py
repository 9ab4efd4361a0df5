"""What a recogniser heard, with what is needed to question it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray


class Doubt(NamedTuple):
    """Another word that was nearly written."""

    at: int  # among the words between spaces, counted back from the last, which is -1
    other: str  # perhaps only its start; nothing if the speech may have ended before this word
    behind: float  # in nats


class Continuations(NamedTuple):
    """Log-probabilities, with a row for each start of a sentence."""

    ended: NDArray[np.float32]  # it is all that was said
    continued: NDArray[np.float32]  # it goes on with each word, judged by the word's opening


class Scorer(Protocol):
    """Judges other words by the same audio, with some more words to `expect`. It blocks."""

    def score(self, sentences: Sequence[str], expect: Sequence[str]) -> list[float]:
        """Return the log-probability of each."""

    def follow(
        self, starts: Sequence[str], words: Sequence[str], expect: Sequence[str]
    ) -> Continuations: ...


class Transcript(str):
    """The words. A recogniser that can say no more about them returns a plain `str`."""

    doubts: Sequence[Doubt] = ()
    scorer: Scorer | None = None
    without_hint: Callable[[], str] = str  # the same audio with no words expected. It blocks.
