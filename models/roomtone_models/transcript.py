"""What a recogniser heard, with what is needed to question it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple


class Doubt(NamedTuple):
    """Another word that was nearly written."""

    at: int  # among the words between spaces, counted back from the last, which is -1
    other: str  # perhaps only its start; nothing if the speech may have ended before this word
    behind: float  # in nats


class Transcript(str):
    """The words. A recogniser that can say no more about them returns a plain `str`."""

    doubts: Sequence[Doubt] = ()
    # The log-probability of each sentence, given the same audio and some more words to expect.
    # It blocks.
    score: Callable[[Sequence[str], Sequence[str]], list[float]] | None = None
    without_hint: Callable[[], str] = str  # the same audio with no words expected. It blocks.
