"""Text as a person would read it aloud.

The data file has the rules, which run in order. Each names one of the readings here, or its words.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache

from unicode_rbnf import FormatPurpose, RbnfEngine

from roomtone_hub.language.language import Language

MAX_NUMBER_DIGITS = 15  # anything longer is a code, and is read digit by digit

# Each mark goes by itself, as its partner may be in another clause.
_MARKDOWN = [
    {"find": r"[^\S\n]+", "say": " "},
    {"find": r"^ ?(?:```.*|(?:(?:#{1,6}|[-*+•>]|\[[ x]\]) )+)", "say": ""},
    {"find": r"\]\((?:[^()\s]|\([^()\s]{0,99}\)){0,500}\)|!\[|</?[a-z]{1,8} ?/?>", "say": " "},
    {"find": r"(?<=\d) \* (?=\d)|(?<=\d)[*x](?=\d)|(?<=\d) x (?=\d)", "say": " {times} "},
    {"find": r"[*`]+|~~|[\u00ad\u200b-\u200d\ufe0e\ufe0f\u20e3]", "say": ""},
    {"find": r"(?<=[^\W_]) ?\n", "say": ".\n"},  # a heading or an item still ends with a pause
]
_SYMBOLS = {"find": r"[^\w\s.,;:!?'\"()\u2010-\u201d…-]|_|-{2,}", "read": "symbol"}


def spoken_form(text: str, language: Language) -> str:
    """Spell out numbers, units and addresses, and drop Markdown and emoji. May return ""."""
    if not language.has_words_for(__file__):  # the voice reads its own language's numbers
        return " ".join(text.replace("*", "").split()) if any(map(str.isalnum, text)) else ""
    for pattern, reading in _rules(language):
        text = pattern.sub(reading, text)
    text = re.sub(r" (?=[.,;:!?)])|(?<=\() ", "", " ".join(text.split()))
    return text.lstrip(".,;: ") if any(map(str.isalpha, text)) else ""


@cache
def _rules(
    language: Language,
) -> list[tuple[re.Pattern[str], Callable[[re.Match[str]], str] | str]]:
    data, readings = language.wording_of(__file__).data, _Readings(language)
    choices = data | {"month": readings.months, "unit_name": [n[1] for n in data["units"].values()]}

    def written(pattern: str) -> str:
        return re.sub(r"\{([a-z_]+)\}", lambda name: f"(?:{part(name[1])})", pattern)

    def part(name: str) -> str:
        return written(data["parts"][name]) if name in data["parts"] else _any_of(choices[name])

    return [
        (
            re.compile(written(rule["find"]), re.MULTILINE),
            getattr(readings, rule["read"])
            if "read" in rule
            else rule["say"].format(**data["words"]),
        )
        for rule in (*_MARKDOWN, *data["readings"], _SYMBOLS)
    ]


def _any_of(spellings: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))


class _Readings:
    def __init__(self, language: Language) -> None:
        self._data = language.wording_of(__file__).data
        self._words: dict[str, str] = self._data["words"]
        self._numbers = RbnfEngine.for_language(language.code)
        self._digits = [self._spell(digit) for digit in range(10)]
        self.months: dict[str, str] = {
            short: month
            for month in self._data["months"]
            for short in (month, month[:3], month[:4])
        }

    def web_address(self, match: re.Match[str]) -> str:
        """Nobody reads out the path."""
        return (match["host"] or match["bare"]).replace(".", f" {self._words['dot']} ")

    def title(self, match: re.Match[str]) -> str:
        return str(self._data["before_a_name"][match[0]])

    def abbreviation(self, match: re.Match[str]) -> str:
        return str(self._data["abbreviations"][match[0]])

    def qualifier(self, match: re.Match[str]) -> str:
        return f" {self._data['before_a_number'][match[1]]} "

    def iso_date(self, match: re.Match[str]) -> str:
        month, day = self._data["months"][int(match[2]) - 1], self._ordinal(match[3])
        date = self._words["month_first"].format(month=month, day=day)
        return f"{date}, {self._year(match[1])}" + (f" {self._words['at']} " if match[4] else "")

    def phone_number(self, match: re.Match[str]) -> str:
        return ", ".join(map(self._digit_by_digit, re.findall(r"\d+", match[0])))

    def dotted_numbers(self, match: re.Match[str]) -> str:
        return " " + f" {self._words['dot']} ".join(map(self._number, match[0].split(".")))

    def years(self, match: re.Match[str]) -> str:
        return f"{self._year(match[1])} {self._words['to']} {self._year(match[2])}"

    def time(self, match: re.Match[str]) -> str:
        hour, minute, second = (int(match[part] or 0) for part in ("hour", "minute", "second"))
        half = self._words[f"{match['half'].lower()}m"] if match["half"] else ""
        if hour == 0:
            hour, half = 12, self._words["am"]
        words = [self._spell(hour)]
        if minute:
            words += [self._words["oh"] if minute < 10 else "", self._spell(minute)]
        elif not half:
            words.append(self._words["oclock" if hour <= 12 else "hundred"])
        if second:
            words += [self._words["and"], self._counted(str(second), self._data["units"]["s"])]
        return " ".join([*words, half]).strip()

    def date(self, match: re.Match[str]) -> str:
        order = "month_first" if match.start("month") < match.start("day") else "day_first"
        month, day = self.months[match["month"]], self._ordinal(match["day"])
        date = self._words[order].format(month=month, day=day)
        return f"{date}, {self._year(match['year'])}" if match["year"] else date

    def dotted_date(self, match: re.Match[str]) -> str:
        """Later rules read the day and the year."""
        month = self._data["months"][int(match["month"]) - 1]
        date = self._words["day_first"].format(month=month, day=int(match["day"]))
        return f"{date} {match['year']}" if match["year"] else date

    def inflected_ordinal(self, match: re.Match[str]) -> str:
        """An empty group at the end of the pattern names the ending, as CLDR's rules do."""
        ending = "" if match.lastgroup == "number" else f"-{match.lastgroup}"
        rules = [f"spellout-ordinal{ending}"]
        return match["before"] + self._numbers.format_number(int(match["number"]), None, rules).text

    def decade(self, match: re.Match[str]) -> str:
        return self._plural(self._year(match[1]))

    def year_in_context(self, match: re.Match[str]) -> str:
        return f"{self.months.get(match[1], match[1])} {self._year(match[2])}"

    def place(self, match: re.Match[str]) -> str:
        return self._ordinal(match[1].replace(self._data["thousands_mark"], ""))

    def money(self, match: re.Match[str]) -> str:
        names, amount = self._data["currencies"][match["sign"]], match["amount"]
        if match["magnitude"]:
            magnitude = self._data["magnitudes"][match["magnitude"]]
            return f" {self._number(amount)} {magnitude} {names['whole'][1]}"
        whole, _, hundredths = amount.partition(self._data["decimal_mark"])
        if len(hundredths) != 2:
            return f" {self._counted(amount, names['whole'])}"
        parts = [(whole, names["whole"]), (hundredths.lstrip("0"), names["hundredth"])]
        spoken = [self._counted(count, name) for count, name in parts if count.strip("0")]
        return " " + (f" {self._words['and']} ".join(spoken) or self._counted("0", names["whole"]))

    def fraction_sign(self, match: re.Match[str]) -> str:
        return " " + unicodedata.normalize("NFKC", match[0]).replace("\u2044", "/")

    def fraction(self, match: re.Match[str]) -> str:
        follows_whole, top, bottom, unit = match.groups()
        part = self._ordinal(bottom)
        words = self._counted(
            top, self._data["denominators"].get(bottom, [part, self._plural(part)])
        )
        if unit:
            words += f" {self._data['units'][unit][bool(follows_whole)]}"
        return f" {self._words['and']} {words}" if follows_whole else words

    def quantity(self, match: re.Match[str]) -> str:
        return f" {self._counted(match[1], self._data['units'][match[2]])} "

    def number(self, match: re.Match[str]) -> str:
        return f" {self._number(match[1])}{match[2] or ' '}"

    def symbol(self, match: re.Match[str]) -> str:
        """Emoji and the rest of Markdown end here. Accents and vowel signs are part of a word."""
        is_accent = unicodedata.category(match[0][0]).startswith("M")
        return match[0] if is_accent else f" {self._data['symbols'].get(match[0], '')} "

    def _spell(self, number: int | str, purpose: FormatPurpose = FormatPurpose.CARDINAL) -> str:
        return self._numbers.format_number(int(number), purpose).text

    def _ordinal(self, number: str) -> str:
        return self._spell(number, FormatPurpose.ORDINAL)

    def _year(self, number: str) -> str:
        return self._spell(number, FormatPurpose.YEAR)

    def _plural(self, number: str) -> str:
        old, new = next(pair for pair in self._data["plurals"] if number.endswith(pair[0]))
        return f"{number.removesuffix(old)}{new}"

    def _digit_by_digit(self, digits: str) -> str:
        return " ".join(self._digits[int(digit)] for digit in digits)

    def _number(self, written: str) -> str:
        written = written.replace(self._data["thousands_mark"], "")
        whole, _, decimals = written.partition(self._data["decimal_mark"])
        is_code = len(whole) > MAX_NUMBER_DIGITS or whole.startswith("0")
        words = self._digit_by_digit(whole) if is_code or not whole else self._spell(whole)
        after = f" {self._words['point']} {self._digit_by_digit(decimals)}" if decimals else ""
        return (words + after).strip()

    def _counted(self, written: str, names: list[str]) -> str:
        if written != "1":
            return f"{self._number(written)} {names[1]}"
        one = names[2] if len(names) > 2 else self._words.get("one", self._digits[1])
        return f"{one} {names[0]}"
