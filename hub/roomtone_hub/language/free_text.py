"""Words that are only text, such as an item for a list. They come back as they were written."""

import re
from collections.abc import Iterator, Sequence

from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import UNKNOWN_COST, Found, MatchAttempt, Reader
from roomtone_hub.support.words import split_words, written_pieces

# Dearer than an unknown name, so that "announce in the shed that ..." asks about the shed.
TEXT_COST = UNKNOWN_COST + 1
_AROUND = ' ,.;:!?"\u201c\u201d\u201e«»¿¡\u3001\u3002\uff01\uff0c\uff1f'


class WrittenWord(str):
    """A plain word that knows where it came from."""

    source: re.Match[str]  # what stood between two spaces


def written_words(text: str) -> list[str]:
    """The same as `split_words`, for `as_written` to undo."""
    words: list[str] = []
    for source in written_pieces(text):
        for plain in split_words(source[0]):
            words.append(word := WrittenWord(plain))
            word.source = source
    return words


def as_written(words: Sequence[str]) -> str:
    first, last, text = words[0], words[-1], " ".join(words)
    if isinstance(first, WrittenWord) and isinstance(last, WrittenWord):
        text = " ".join(first.source.string[first.source.start() : last.source.end()].split())
    return "".join(filter(str.isprintable, text)).strip(_AROUND) or " ".join(words)


def read_the_rest(reading: MatchAttempt, at: int) -> Iterator[Found]:
    """Takes every word that is left, so that none of them can be a command."""
    rest = reading.words[at:]
    yield Found(len(reading.words), as_written(rest), TEXT_COST * len(rest))


def but_last(reader: Reader) -> Reader:
    """Leaves the last word to the template, for a verb that follows the text: "Jazz spielen"."""

    def read(reading: MatchAttempt, at: int) -> Iterator[Found]:
        if at < len(reading.words) - 1:
            yield from reader(MatchAttempt(reading.words[:-1]), at)

    return read


def accented(word: str) -> str:
    """In lower case, but with the accents that it was written with."""
    pieces = re.findall(r"\w+", word.source[0].lower()) if isinstance(word, WrittenWord) else []
    return next((piece for piece in pieces if split_words(piece) == [word]), str(word))


def answer_reader(language: Language) -> Reader:
    """Reads any answer to the hub's question as text, except one such as "never mind"."""
    calling_off = language.wording.words["calling_off"]

    def read(reading: MatchAttempt, at: int) -> Iterator[Found]:
        if not calling_off.issuperset(reading.words):
            yield from read_the_rest(reading, at)

    return read
