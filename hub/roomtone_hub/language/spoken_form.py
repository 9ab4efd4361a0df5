"""Text as a person would read it aloud.

The rules below run in the order they are written, the particular before the general, and each
leaves words that no later rule takes. A pattern that can fail after a repetition either bounds it
or starts only at the edge of a word, so the cost is linear.
"""

import re
import tomllib
import unicodedata
from collections.abc import Callable, Iterable
from importlib.resources import files

from unicode_rbnf import FormatPurpose, RbnfEngine

ENGLISH = tomllib.loads(
    files("roomtone_hub.language").joinpath("spoken_form.en.toml").read_text("utf-8")
)
MAX_NUMBER_DIGITS = 15  # anything longer is a code, and is read digit by digit

Reading = Callable[[re.Match[str]], str]

_WORDS: dict[str, str] = ENGLISH["words"]
_MONTHS: dict[str, str] = {
    spelling: month for month in ENGLISH["months"] for spelling in (month, month[:3], month[:4])
}
_numbers = RbnfEngine.for_language("en")
_rules: list[tuple[re.Pattern[str], Reading]] = []


def spoken_form(text: str) -> str:
    """Spell out numbers, units and addresses, and drop Markdown and emoji. May return ""."""
    for pattern, reading in _rules:
        text = pattern.sub(reading, text)
    text = re.sub(r" (?=[.,;:!?)])|(?<=\() ", "", " ".join(text.split()))
    return text.lstrip(".,;: ") if any(map(str.isalpha, text)) else ""


def _rule(pattern: str) -> Callable[[Reading], Reading]:
    def add(reading: Reading) -> Reading:
        _rules.append((re.compile(pattern, re.MULTILINE), reading))
        return reading

    return add


def _replace(pattern: str, words: str) -> None:
    _rule(pattern)(lambda _: words)


def _any_of(spellings: Iterable[str]) -> str:
    return "(?:" + "|".join(map(re.escape, sorted(spellings, key=len, reverse=True))) + ")"


def _spell(number: int | str, purpose: FormatPurpose = FormatPurpose.CARDINAL) -> str:
    return _numbers.format_number(int(number), purpose).text


def _ordinal(number: str) -> str:
    return _spell(number, FormatPurpose.ORDINAL)


def _year(number: str) -> str:
    return _spell(number, FormatPurpose.YEAR)


_DIGITS = [_spell(digit) for digit in range(10)]


def _digit_by_digit(digits: str) -> str:
    return " ".join(_DIGITS[int(digit)] for digit in digits)


def _number(written: str) -> str:
    whole, _, decimals = written.replace(",", "").partition(".")
    is_code = len(whole) > MAX_NUMBER_DIGITS or whole.startswith("0")
    words = _digit_by_digit(whole) if is_code or not whole else _spell(whole)
    return f"{words} {_WORDS['point']} {_digit_by_digit(decimals)}".strip() if decimals else words


def _counted(written: str, names: list[str]) -> str:
    return f"{_number(written)} {names[written != '1']}"


_START = r"(?<![\d.])(?<!\d,)"
_NUMBER = r"(?:\d{1,3}(?:,\d{3}){1,5}(?!\d)|\d++|(?<![\w.])(?=\.\d))(?:\.\d++)?"
_UNIT = _any_of(ENGLISH["units"])
_UNIT_NAME = _any_of({names[1] for names in ENGLISH["units"].values()})
_CURRENCY = _any_of(ENGLISH["currencies"])
_MONTH = _any_of(_MONTHS)
_DAY = r"(?P<day>3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?"
_YEAR = rf"(?:1[1-9]|20)\d\d(?![.,]?\d| ?(?:{_UNIT}|{_UNIT_NAME})(?!\w))"
_HALF_OF_DAY = r"(?P<half>[AaPp])(?:\.[Mm]\b(?:\.(?=,| [a-z\d]))?|[Mm]\b)"
_DASH = r"[-\u2010-\u2013\u2212]"

# Markdown. Each mark goes by itself, as its partner may be in another clause.
_replace(r"[^\S\n]+", " ")
_replace(r"^ ?(?:```.*|(?:(?:#{1,6}|[-*+•>]|\[[ x]\]) )+)", "")
_replace(r"\]\((?:[^()\s]|\([^()\s]{0,99}\)){0,500}\)|!\[|</?[a-z]{1,8} ?/?>", " ")
_replace(r"(?<=\d) \* (?=\d)|(?<=\d)[*x](?=\d)|(?<=\d) x (?=\d)", f" {_WORDS['times']} ")
_replace(r"[*`]+|~~|[\u00ad\u200b-\u200d\ufe0e\ufe0f\u20e3]", "")
_replace(r"(?<=[^\W_]) ?\n", ".\n")  # a heading or an item still ends with a pause


@_rule(
    r"\b(?:https?://(?:www\.)?|www\.)(?P<host>[\w-]+(?:\.[\w-]+)*)(?:[/:?#]\S*[\w/=]|/)?"
    rf"|(?<![\w.-])(?P<bare>(?:[\w-]+\.)+{_any_of(ENGLISH['domain_endings'])})\b(?:/\S*[\w/=])?"
)
def _web_address(match: re.Match[str]) -> str:
    """Nobody reads out the path."""
    return (match["host"] or match["bare"]).replace(".", f" {_WORDS['dot']} ")


_replace(r"(?<=\w)\.(?=[\w.]{1,64}@)", f" {_WORDS['dot']} ")


@_rule(rf"\b{_any_of(ENGLISH['before_a_name'])}(?= [A-Z])")
def _title(match: re.Match[str]) -> str:
    return str(ENGLISH["before_a_name"][match[0]])


@_rule(rf"(?<![\w.]){_any_of(ENGLISH['abbreviations'])}(?!\w)")
def _abbreviation(match: re.Match[str]) -> str:
    return str(ENGLISH["abbreviations"][match[0]])


@_rule(rf"(?<!\w)({_any_of(ENGLISH['before_a_number'])}) ?(?={_CURRENCY}?\d)")
def _qualifier(match: re.Match[str]) -> str:
    return f" {ENGLISH['before_a_number'][match[1]]} "


@_rule(r"\b(\d{4})-(0[1-9]|1[0-2])-([0-3]\d)(?:(T)(?=\d)|\b)")
def _iso_date(match: re.Match[str]) -> str:
    date = _WORDS["month_first"].format(
        month=ENGLISH["months"][int(match[2]) - 1], day=_ordinal(match[3])
    )
    return f"{date}, {_year(match[1])}" + (f" {_WORDS['at']} " if match[4] else "")


@_rule(r"(?:\(\d{3}\) ?|\b(?:\d-)?\d{3}-)\d{3}-\d{4}\b|\b\d{3}-\d{3}[1-9]\b")
def _phone_number(match: re.Match[str]) -> str:
    return ", ".join(map(_digit_by_digit, re.findall(r"\d+", match[0])))


@_rule(rf"{_START}\d++(?:\.\d++){{2,}}")
def _dotted_numbers(match: re.Match[str]) -> str:
    return " " + f" {_WORDS['dot']} ".join(map(_number, match[0].split(".")))


_replace(rf"(?<=\d) ?{_DASH} ?(?=[\d.]{{1,20}} ?=)", f" {_WORDS['minus']} ")


@_rule(rf"\b({_YEAR}) ?{_DASH} ?({_YEAR})")
def _years(match: re.Match[str]) -> str:
    return f"{_year(match[1])} {_WORDS['to']} {_year(match[2])}"


@_rule(rf"(\d(?: ?(?:{_UNIT}|[AaPp]\.?[Mm]\.?))?)(?:{_DASH}| {_DASH} )(?=-?{_CURRENCY}?\d)")
def _range(match: re.Match[str]) -> str:
    return f"{match[1]} {_WORDS['to']} "


_replace(rf"(?<![\w)]){_DASH}(?={_CURRENCY}?\.?\d)", f" {_WORDS['minus']} ")


@_rule(
    rf"{_START}(?<!:)(?P<hour>2[0-3]|[01]?\d)(?=[:.][0-5]\d ?[AaPp]\.?[Mm]\b|:[0-5]\d(?!\d)"
    rf"| ?[AaPp]\.?[Mm]\b)(?:[:.](?P<minute>\d\d))?(?::(?P<second>[0-5]\d))?(?: ?{_HALF_OF_DAY})?"
)
def _time(match: re.Match[str]) -> str:
    hour, minute, second = (int(match[part] or 0) for part in ("hour", "minute", "second"))
    half = _WORDS[f"{match['half'].lower()}m"] if match["half"] else ""
    if hour == 0:
        hour, half = 12, _WORDS["am"]
    words = [_spell(hour)]
    if minute:
        words += [_WORDS["oh"] if minute < 10 else "", _spell(minute)]
    elif not half:
        words.append(_WORDS["oclock" if hour <= 12 else "hundred"])
    if second:
        words += [_WORDS["and"], _counted(str(second), ENGLISH["units"]["s"])]
    return " ".join([*words, half]).strip()


@_rule(rf"\b(?P<month>{_MONTH})\.? {_DAY}\b(?![.:]\d)(?:,? (?P<year>{_YEAR}))?")
@_rule(rf"\b(?:[Tt]he )?{_START}{_DAY} (?:of )?(?P<month>{_MONTH})\b(?:,? (?P<year>{_YEAR}))?")
def _date(match: re.Match[str]) -> str:
    order = _WORDS["month_first" if match.start("month") < match.start("day") else "day_first"]
    date = order.format(month=_MONTHS[match["month"]], day=_ordinal(match["day"]))
    return f"{date}, {_year(match['year'])}" if match["year"] else date


@_rule(r"\b((?:1[1-9]|20)\d0|(?<=the )[2-9]0|(?<=')[2-9]0)'?s\b")
def _decade(match: re.Match[str]) -> str:
    return re.sub("y$", "ie", _year(match[1])) + "s"


@_rule(rf"\b((?i:{_any_of(ENGLISH['before_a_year'])})|{_MONTH}) ({_YEAR})")
def _year_in_context(match: re.Match[str]) -> str:
    return f"{_MONTHS.get(match[1], match[1])} {_year(match[2])}"


@_rule(rf"{_START}(\d{{1,3}}(?:,?\d{{3}}){{0,3}})(?:st|nd|rd|th)\b")
def _place(match: re.Match[str]) -> str:
    return _ordinal(match[1].replace(",", ""))


@_rule(
    rf"(?P<sign>{_CURRENCY}) ?(?P<amount>{_NUMBER})"
    rf"(?: ?(?P<magnitude>{_any_of(ENGLISH['magnitudes'])})\b)?"
)
@_rule(rf"{_START}(?P<amount>{_NUMBER}) ?(?P<sign>{_CURRENCY})(?!\d)(?P<magnitude>)")
def _money(match: re.Match[str]) -> str:
    names, amount = ENGLISH["currencies"][match["sign"]], match["amount"]
    if match["magnitude"]:
        magnitude = ENGLISH["magnitudes"][match["magnitude"]]
        return f" {_number(amount)} {magnitude} {names['whole'][1]}"
    whole, _, hundredths = amount.partition(".")
    if len(hundredths) != 2:
        return f" {_counted(amount, names['whole'])}"
    parts = [(whole, names["whole"]), (hundredths.lstrip("0"), names["hundredth"])]
    spoken = [_counted(count, name) for count, name in parts if count.strip("0")]
    return " " + (f" {_WORDS['and']} ".join(spoken) or _counted("0", names["whole"]))


@_rule("[¼-¾⅐-⅞]")
def _fraction_sign(match: re.Match[str]) -> str:
    return " " + unicodedata.normalize("NFKC", match[0]).replace("\u2044", "/")


@_rule(rf"(?:(?<=\d)( +)|{_START}(?<!/))([1-9])/([2-9]|10|16)(?![\d/])(?: ?({_UNIT})(?!\w))?")
def _fraction(match: re.Match[str]) -> str:
    follows_whole, top, bottom, unit = match.groups()
    names = ENGLISH["denominators"].get(bottom) or [_ordinal(bottom), f"{_ordinal(bottom)}s"]
    words = _counted(top, names)
    if unit:
        words += f" {ENGLISH['units'][unit][bool(follows_whole)]}"
    return f" {_WORDS['and']} {words}" if follows_whole else words


@_rule(rf"{_START}({_NUMBER}) ?({_UNIT})(?![^\W\d]|['-][a-z])")
def _quantity(match: re.Match[str]) -> str:
    return f" {_counted(match[1], ENGLISH['units'][match[2]])} "


_replace(r"(?<=\d\d):(?=[0-5]\d\b)", " ")  # minutes and seconds
_replace(r"(?<=\d):(?=\d)", f" {_WORDS['to']} ")
_replace(r"(?<=[^\W\d])-(?=\d)", " ")


@_rule(rf"({_NUMBER})([-'\u2019](?=[a-z]))?")
def _plain_number(match: re.Match[str]) -> str:
    return f" {_number(match[1])}{match[2] or ' '}"


@_rule(r"[^\w\s.,;:!?'\"()\u2010-\u201d…-]|_|-{2,}")
def _symbol(match: re.Match[str]) -> str:
    """Emoji and the rest of Markdown end here. Accents and vowel signs are part of a word."""
    is_accent = unicodedata.category(match[0][0]).startswith("M")
    return match[0] if is_accent else f" {ENGLISH['symbols'].get(match[0], '')} "
