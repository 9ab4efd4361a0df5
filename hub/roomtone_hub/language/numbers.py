"""Numbers and durations, read exactly or not at all."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

from unicode_rbnf import RbnfEngine
from unicode_rbnf.engine import RbnfError

from roomtone_hub.language.patterns import RAN_OUT, Found, MatchAttempt, Slots
from roomtone_hub.support.words import split_words

LARGEST_SPELLED = 999
LONGEST_WORD = 40  # letters
UNIT_SECONDS = {"day": 86400, "hour": 3600, "minute": 60, "second": 1}

_USUAL_RULES = "spellout-numbering"
_SPELLED_AS = {"nb": "no", "pt": "pt_PT", "zh-HK": "zh_Hant", "zh-TW": "zh_Hant"}
_SPELLED_EVERY_WAY = [
    *map(Fraction, [*range(101), *range(1000, 10_001, 100)]),
    *(Fraction(halves, 2) for halves in range(1, 80, 2)),
]
_DIGITS = re.compile(r"(\d{1,9}|[1-9]\d{0,2},\d{3})?(\.\d{1,6})?", re.ASCII)
_POINT_OF_ANOTHER_LANGUAGE = re.compile(r"\d+\.\d\d?")  # Whisper writes "21.5" in German too


class Numbers:
    def __init__(self, code: str, data: Mapping[str, Any]) -> None:
        self._data, self._point = data, data["point"]
        self._marks = number_marks(data)
        self._engine = engine = _engine(code)
        forms = [
            _spellings(engine, number, data.get("every_form", False)) if engine else [str(number)]
            for number in range(LARGEST_SPELLED + 1)
        ]
        self.spelled = [usual for usual, *_ in forms]
        self.values = {words: number for number, some in enumerate(forms) for words in some}
        for usual, other in data["variants"]:
            variants = {re.sub(usual, other, words): value for words, value in self.values.items()}
            self.values = variants | self.values
        phrases = [words.split() for words in self.values]
        self._starts = {" ".join(words[:n]) for words in phrases for n in range(1, len(words))}
        self._ones = frozenset(split_words(data.get("ones", "")))

    def spellings(self) -> Iterator[tuple[str, Fraction]]:
        """Also those of each gender and case, of halves, and of the whites in kelvin."""
        yield from ((words, Fraction(value)) for words, value in self.values.items())
        for number in _SPELLED_EVERY_WAY if self._engine else ():
            written = number.numerator if number.denominator == 1 else float(number)
            with suppress(RbnfError):
                ways = self._engine.format_number(written).text_by_ruleset  # type: ignore[union-attr]
                yield from ((words, number) for words in ways.values())

    def is_number(self, word: str) -> bool:
        return word[-1].isdigit() or self.in_one_word(word) is not None

    def in_one_word(self, word: str) -> int | None:
        """Such as "twelve", or "zweitausendzwölf"."""
        if word in self.values:
            return self.values[word]
        for name, scale in self._data.get("scales", {}).items():
            before, found, after = word.partition(name)
            if found:
                times = 1 if not before or before in self._ones else self.values.get(before)
                more = self.in_one_word(after) if after and len(after) < LONGEST_WORD else None
                is_whole = times and (not after or (more is not None and more < scale))
                return times * scale + (more or 0) if times and is_whole else None
        return None

    def with_a_point(self, written: str) -> str:
        """Digits with the marks of English."""
        has_one = _POINT_OF_ANOTHER_LANGUAGE.fullmatch(written)
        return written if has_one else written.translate(self._marks)

    def longest_at(self, words: Sequence[str], at: int) -> tuple[int, int] | None:
        """The longest whole number that is spelled out from here, and where it ends."""
        return max(self._spelled_at(words, at), key=lambda found: found[1], default=None)

    def read(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        words = reading.words
        if _DIGITS.fullmatch(digits := self.with_a_point(words[at])):
            yield Found(at + 1, Fraction(digits.replace(",", "")))
            return
        if (fraction := self.fraction_in(words[at])) is not None:
            yield Found(at + 1, fraction)
        for value, end in self._spelled_at(words, at):
            yield Found(end, Fraction(value))
            yield from self._decimals(reading, end, value)
        if words[at] in self._starts and " ".join(words[at:]) in self._starts:
            yield Found(RAN_OUT)

    def read_counted(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """Before what it counts, where an article can be a number too: "ein Grad"."""
        if reading.words[at] in self._ones:
            yield Found(at + 1, Fraction(1))
        yield from self.read(reading, at)

    def fraction_in(self, word: str) -> Fraction | None:
        """Such as "anderthalb" and "zweieinhalb"."""
        if other := self._data.get("others", {}).get(word):
            return Fraction(other)
        whole = word.removesuffix(self._data.get("and_a_half", ""))
        is_one = whole != word and whole in self.values
        return self.values[whole] + Fraction(1, 2) if is_one else None

    def _spelled_at(self, words: Sequence[str], at: int) -> Iterator[tuple[int, int]]:
        for end in range(at + 1, len(words) + 1):
            phrase = " ".join(words[at:end])
            if (value := self.in_one_word(phrase)) is not None:
                yield value, end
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


def number_marks(data: Mapping[str, Any]) -> dict[int, int]:
    """Turns the language's marks into those of English, and back."""
    return str.maketrans(".,", ",.") if data["decimal_mark"] == "," else {}


def _spellings(engine: RbnfEngine, number: int, every_form: bool) -> list[str]:
    """The usual one, and then perhaps those of other genders and cases: "un" and "une"."""
    rules = None if every_form or _USUAL_RULES not in engine.rulesets else [_USUAL_RULES]
    spelled = engine.format_number(number, ruleset_names=rules)
    forms = dict.fromkeys([spelled.text, *spelled.text_by_ruleset.values()])
    return [" ".join(split_words(form)) for form in forms]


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
        elif name == "part_of_an_hour":  # in one word, as "Viertelstunde" is
            total += UNIT_SECONDS["hour"] * Fraction(value)
        else:
            amounts.append(Fraction(value))
    return total + unit * sum(amounts)  # "an hour and a half" ends on one
