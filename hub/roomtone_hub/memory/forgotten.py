"""What a request to forget takes. It goes by what each text was recorded as drawing on.

Words decide only where nothing was recorded, and then only a quotation of the whole fact counts.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from roomtone_hub.memory.facts import Claimed, Fact, Owner
from roomtone_hub.memory.words import MemoryWords
from roomtone_hub.store.traces import Origin

FEWEST_KEY_WORDS_QUOTED = 3  # "I like tea" is quoted only with its small words too


@dataclass(frozen=True)
class Talk:
    """One speaker's own turns: those that have every key word of a topic, or else all."""

    owner: Owner
    topic: str = ""

    def covers(self, text: str, origin: Origin, words: MemoryWords) -> bool:
        if isinstance(self.owner, Claimed):
            is_theirs = origin.claimed == self.owner.name
        else:
            is_theirs = (origin.person or origin.claimed) == self.owner
        if not is_theirs or not text.strip():
            return False
        return not self.topic or set(words.key_words(self.topic)).issubset(words.key_words(text))


class _Quotation(NamedTuple):
    words: list[str]
    person: str | None


class Forgotten:
    def __init__(
        self,
        words: MemoryWords,
        wordings: Sequence[Fact],
        statements: Iterable[int] = (),
        talk: Talk | None = None,
    ) -> None:
        """`wordings` are the facts, with all that they replaced or were edited from."""
        self.wordings, self.talk = [one for one in wordings if one.kind == "fact"], talk
        self.words, self.ids = words, {*(one.id for one in wordings), *statements}
        # By how a text is split into words, and then by the first word.
        self._quotations: dict[Callable[[str], list[str]], dict[str, list[_Quotation]]] = {}
        for fact in self.wordings:
            is_long = len(words.key_words(fact.text)) >= FEWEST_KEY_WORDS_QUOTED
            split = words.key_words if is_long else words.as_typed
            by_start = self._quotations.setdefault(split, {})
            for quoted in filter(None, map(split, {fact.text, words.said_back(fact.text)})):
                by_start.setdefault(quoted[0], []).append(_Quotation(quoted, fact.person))

    def takes_all(self, text: str, origin: Origin) -> bool:
        return (
            not self.ids.isdisjoint(origin.drew_on)
            or bool(self.talk and self.talk.covers(text, origin, self.words))
            or (origin.given is None and self.is_quoted(text, origin.person))
        )

    def takes_reply(self, text: str, origin: Origin) -> bool:
        return not self.ids.isdisjoint(origin.given or ()) or self.takes_all(text, origin)

    def is_quoted(self, text: str, person: str | None, by_anyone: bool = False) -> bool:
        """Nobody was ever told another person's fact, so their like words are their own."""
        for split, by_start in self._quotations.items():
            words = split(text)
            for at, word in enumerate(words):
                for quoted, owner in by_start.get(word, ()):
                    is_in_reach = by_anyone or owner in (None, person)
                    if is_in_reach and words[at : at + len(quoted)] == quoted:
                        return True
        return False
