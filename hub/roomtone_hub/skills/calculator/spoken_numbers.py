"""The numbers in a sum, in digits or in words, read exactly or not at all."""

import re
import unicodedata
from fractions import Fraction
from pathlib import Path

from roomtone_hub.language.language import Language, Wording
from roomtone_hub.support.words import folded

MOST_TOKENS = 60  # which also limits how deep brackets go

_TOKEN = r"""(?x)
    (?<![\w/^*.,)])\d+/[1-9]\d*(?![\w/^*(]|[.,]\d)   # a fraction that stands alone: 6 / 1/2 is 12
    | [1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?(?!\d)
    | \d*\.\d+ | \d+(?:ORDINAL_ENDINGS)\b | \d+
    | [^\W\d]+(?:/[^\W\d]+)? | \*\* | \S
"""
_DIGITS = re.compile(r"[\d,]{0,40}\.?\d{1,40}", re.ASCII)
_MARKED_NUMBER = re.compile(r"\d+(?:[.,]\d+)+")
_FRACTION = re.compile(r"\d{1,40}/\d{1,40}", re.ASCII)
_JOINING_HYPHEN = re.compile(r"(?<=\w)-(?=[a-z])")  # "twenty-five", "5-foot"


class NotASum(Exception):
    """The words are something else."""


def sums_wording(language: Language) -> Wording:
    return language.wording_of(str(Path(__file__).with_name("sums.py")))


class Tokens:
    def __init__(self, text: str, language: Language) -> None:
        self.wording, self._numbers = sums_wording(language), language.numbers
        self.data, self.phrases = self.wording.data, self.wording.data["phrases"]
        text = re.sub("[A-Za-z]+", lambda word: self.data["cased"].get(word[0], word[0]), text)
        text = folded("".join(map(self._plain, text.lower())))
        text = _MARKED_NUMBER.sub(lambda number: self._numbers.with_a_point(number[0]), text)
        token = _TOKEN.replace("ORDINAL_ENDINGS", self.data["ordinal_endings"])
        found = re.findall(token, _JOINING_HYPHEN.sub(" ", text).rstrip(" .?="))
        if found[-1:] == ["!"] and not "".join(found[-2:-1]).isdigit():
            found.pop()
        money: dict[str, str] = self.data["money"]
        dropped = {*self.data["dropped"], *money}
        self.all, self.at = [token for token in found if token not in dropped], 0
        if len(self.all) > MOST_TOKENS or len({money[one] for one in found if one in money}) > 1:
            raise NotASum

    @property
    def next(self) -> str:
        return self.all[self.at] if self.at < len(self.all) else ""

    def take(self, *phrases: str) -> bool:
        """Move past the first of the phrases that stands here."""
        for words in map(str.split, map(folded, phrases)):
            if self.all[self.at : self.at + len(words)] == words:
                self.at += len(words)
                return True
        return False

    def take_any(self, name: str) -> bool:
        """Move past one of the data file's [phrases]."""
        return self.take(*self.phrases[name])

    def need(self, *phrases: str) -> None:
        if not self.take(*phrases):
            raise NotASum

    def pop(self) -> str:
        token, self.at = self.next, self.at + 1
        return token

    def number(self) -> Fraction | None:
        """Such as "2.5 million", "a hundred and six", "one and a half" or "two thirds"."""
        if (part := self.fraction()) is not None:
            start = self.at
            self.take_any("part_of_a_scale")
            if self.next in self.data["scales"]:
                return part * int(self.data["scales"][self.pop()])
            self.at = start
            return part
        scales: dict[str, int] = self.data["scales"]
        if part := self._numbers.fraction_in(self.next):
            self.pop()
            return part * scales[self.pop()] if self.next in scales else part
        if (whole := self._whole()) is None:
            return None
        start = self.at
        if (self.take_any("and") or _FRACTION.fullmatch(self.next)) and (part := self.fraction()):
            whole += part * scales.get(self.all[start - 1], 1)  # "a million and a half"
        else:
            self.at = start
            whole += self._decimals()
        return whole * scales[self.pop()] if self.next in scales else whole

    def fraction(self) -> Fraction | None:
        if _FRACTION.fullmatch(self.next):
            return Fraction(self.pop())
        start, count = self.at, None if self.take_any("one") else self._small()
        if count is None and self.next.isdecimal() and _DIGITS.fullmatch(self.next):
            count = int(self.pop())
        if parts := self.data["parts"].get(self.pop()):
            return Fraction(1 if count is None else count, parts)
        self.at = start
        return None

    def _whole(self) -> Fraction | None:
        scales: dict[str, int] = self.data["scales"]
        if _DIGITS.fullmatch(self.next):
            return Fraction(self.pop().replace(",", ""))
        if self.next in self.phrases["point"]:
            return Fraction(0) if self._is_digit(self.at + 1) else None
        total, last_scale = None, float("inf")
        while True:
            start = self.at
            if total is not None:
                self.take_any("and")
                if self.all[start : self.at] and self._is_fraction():
                    self.at = start
                    break
            group = self._small()
            if group is None and total is None and self.take_any("one_of_a_scale"):
                group = 1 if self.next in scales else None
            if group is not None and group < 100 and self.take_any("hundred"):  # "fifteen hundred"
                group *= 100
            if group is None or group * scales.get(self.next, 1) >= last_scale:
                self.at = start
                break
            last_scale = scales.get(self.next, 1)
            total = (total or 0) + group * int(last_scale)
            if last_scale == 1:
                break
            self.at += 1
        return None if total is None else Fraction(total)

    def _is_fraction(self) -> bool:
        start = self.at
        found, self.at = self.fraction(), start
        return found is not None

    def _small(self) -> int | None:
        """The longest number under a thousand that is spelled out here."""
        value, self.at = self._numbers.longest_at(self.all, self.at) or (None, self.at)
        return value

    def _decimals(self) -> Fraction:
        digits = ""
        if self.next in self.phrases["point"] and self._is_digit(self.at + 1):
            self.at += 1
            while self._is_digit(self.at):
                digits += str(self.data["digits"][self.pop()])
        return Fraction(f"0.{digits}0")

    def _is_digit(self, at: int) -> bool:
        return "".join(self.all[at : at + 1]) in self.data["digits"]

    def _plain(self, character: str) -> str:
        if character in self.data["signs"]:
            return f" {self.data['signs'][character]} "
        if "FRACTION" in unicodedata.name(character, ""):
            return f" {unicodedata.normalize('NFKD', character)} ".replace("\u2044", "/")
        return character
