"""The routines that words start, by those words."""

import re
from collections.abc import Iterable, Iterator

from roomtone_hub.config import Routine
from roomtone_hub.language.free_text import WrittenWord, as_written
from roomtone_hub.language.patterns import RAN_OUT, UNKNOWN_COST, Found, MatchAttempt
from roomtone_hub.skills.routines.trigger_words import TriggerWords

MOST_WORDS = 6  # of one that is given by voice
_ENDS_A_PHRASE = re.compile(r"""[,:.!?"\u201c\u201d]$""")


class Phrases:
    def __init__(self, routines: Iterable[Routine], words: TriggerWords) -> None:
        self.routines: dict[str, list[Routine]] = {}
        self._starts: set[str] = set()
        for routine in routines:
            for written in routine.say:
                self.routines.setdefault(words.key(written), []).append(routine)
                plain = words.plain_words(written)
                self._starts.update("".join(plain[:count]) for count in range(1, len(plain)))
        self._longest = max(map(len, self.routines), default=0)

    def __iter__(self) -> Iterator[Routine]:
        return (routine for some in self.routines.values() for routine in some)

    def read(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        for end in range(at + 1, len(reading.words) + 1):
            phrase = "".join(reading.words[at:end])
            if len(phrase) > self._longest:
                return
            if phrase in self.routines:
                yield Found(end, phrase)
            elif end == len(reading.words) and phrase in self._starts:
                yield Found(RAN_OUT)


def read_new_phrase(reading: MatchAttempt, at: int) -> Iterator[Found]:
    """Any few words. If a comma or a quotation mark ends them, those are the likeliest."""
    ends = range(at + 1, min(at + MOST_WORDS, len(reading.words)) + 1)
    marked = [
        end
        for end, word in zip(ends, reading.words[at:], strict=False)
        if isinstance(word, WrittenWord) and _ENDS_A_PHRASE.search(word.source[0])
        if end < len(reading.words)
    ]
    for end in range(at + 1, marked[0] + 1) if marked else ends:
        yield Found(end, as_written(reading.words[at:end]), cost=end not in marked)


def read_unknown_phrase(reading: MatchAttempt, at: int) -> Iterator[Found]:
    """As free text, so that the next request is not taken for more of it."""
    for found in read_new_phrase(reading, at):
        yield Found(found.end, found.value, cost=found.cost + UNKNOWN_COST)
