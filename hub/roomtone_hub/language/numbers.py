"""Numbers and durations, read exactly or not at all."""

import re
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

from unicode_rbnf import RbnfEngine

from roomtone_hub.language.patterns import RAN_OUT, Found, MatchAttempt, Slots
from roomtone_hub.support.words import split_words

LARGEST_SPELLED = 999
UNIT_SECONDS = {"day": 86400, "hour": 3600, "minute": 60, "second": 1}

_SPELLED_AS = {"nb": "no", "pt": "pt_PT", "zh-HK": "zh_Hant", "zh-TW": "zh_Hant"}
_DIGITS = re.compile(r"(\d{1,9}|[1-9]\d{0,2},\d{3})?(\.\d{1,6})?", re.ASCII)


class Numbers:
    def __init__(self, code: str, data: Mapping[str, Any]) -> None:
        engine = _engine(code)
        self._point: str = data["point"]
        self.spelled = [
            " ".join(split_words(engine.format_number(number).text)) if engine else str(number)
            for number in range(LARGEST_SPELLED + 1)
        ]
        self.values = {words: number for number, words in enumerate(self.spelled)}
        for usual, other in data["variants"]:
            variants = {re.sub(usual, other, words): value for words, value in self.values.items()}
            self.values = variants | self.values
        phrases = [words.split() for words in self.values]
        self._starts = {" ".join(words[:n]) for words in phrases for n in range(1, len(words))}

    def is_number(self, word: str) -> bool:
        return word in self.values or word[-1].isdigit()

    def longest_at(self, words: Sequence[str], at: int) -> tuple[int, int] | None:
        """The longest whole number that is spelled out from here, and where it ends."""
        return max(self._spelled_at(words, at), key=lambda found: found[1], default=None)

    def read(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        words = reading.words
        if _DIGITS.fullmatch(words[at]):
            yield Found(at + 1, Fraction(words[at].replace(",", "")))
            return
        for value, end in self._spelled_at(words, at):
            yield Found(end, Fraction(value))
            yield from self._decimals(reading, end, value)
        if words[at] in self._starts and " ".join(words[at:]) in self._starts:
            yield Found(RAN_OUT)

    def _spelled_at(self, words: Sequence[str], at: int) -> Iterator[tuple[int, int]]:
        for end in range(at + 1, len(words) + 1):
            phrase = " ".join(words[at:end])
            if phrase in self.values:
                yield self.values[phrase], end
            if phrase not in self._starts:
                return

    def _decimals(self, reading: MatchAttempt, at: int, whole: int) -> Iterator[Found]:
        if at == len(reading.words) or reading.words[at] != self._point:
            return
        digits = ""
        for end, word in enumerate(reading.words[at + 1 :], start=at + 2):
            if self.values.get(word, 10) > 9:
                return
            digits += str(self.values[word])
            yield Found(end, Fraction(f"{whole}.{digits}"))
        yield Found(RAN_OUT)


def _engine(code: str) -> RbnfEngine | None:
    """Some languages have no rules for spelling, and so only digits."""
    known = RbnfEngine.get_supported_languages()
    names = (code.replace("-", "_"), _SPELLED_AS.get(code), code.partition("-")[0])
    return next((RbnfEngine.for_language(name) for name in names if name and name in known), None)


def add_up_duration(slots: Slots) -> Fraction:
    """The seconds in a run of amounts and units, such as 1, hour, 2, 1/2, minute."""
    total, unit = Fraction(0), 0
    amounts: list[Fraction] = []
    for name, value in slots:
        if name in UNIT_SECONDS:
            unit = UNIT_SECONDS[name]
            total += unit * (sum(amounts) if amounts else 1)  # "an hour" has no amount
            amounts = []
        else:
            amounts.append(Fraction(value))
    return total + unit * sum(amounts)  # "an hour and a half" ends on one
