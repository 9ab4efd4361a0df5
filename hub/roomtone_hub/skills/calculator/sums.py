"""Arithmetic as people say or type it. Reading a sum is cheap, and works nothing out."""

import math
import operator
import re
from collections.abc import Callable
from decimal import Context, Decimal
from fractions import Fraction
from typing import NamedTuple

from roomtone_hub.language.language import Wording
from roomtone_hub.language.wording import inflection
from roomtone_hub.skills.calculator.spoken_numbers import NotASum, Tokens

LARGEST_POWER_OF_TEN = 300
MOST_EXACT_BITS = 20_000
LARGEST_FACTORIAL = 160
MOST_EXACT_DECIMALS = 10
SIGNIFICANT_DIGITS = 6
LARGEST_SAID_IN_FULL = 10**15
SMALLEST_SAID_IN_FULL = Fraction(1, 10**MOST_EXACT_DECIMALS)

_PRECISE = Context(prec=60)
_PI = Fraction("3.14159265358979323846264338327950288419716939937510")


class NoAnswer(Exception):
    """The message is the key of the reply that says why."""


class Value(NamedTuple):
    number: Fraction
    is_exact: bool = True

    def said(
        self,
        wording: Wording,
        most_decimals: int = MOST_EXACT_DECIMALS,
        digits_if_rounded: int = SIGNIFICANT_DIGITS,
    ) -> str:
        """In full if it is exact and short enough, and otherwise rounded, after "about"."""
        number, size, written = self.number, abs(self.number), inflection(wording.code).written
        if number and not SMALLEST_SAID_IN_FULL <= size < LARGEST_SAID_IN_FULL:
            digits, power = f"{_decimal(number):.{SIGNIFICANT_DIGITS - 1}e}".split("e")
            shown = Fraction(digits) * Fraction(10) ** int(power)
            text = wording.phrase(
                "scientific", digits=written(digits.rstrip("0").rstrip(".")), power=int(power)
            )
        else:
            shown = round(number, most_decimals)
            if number and (shown != number or not self.is_exact):
                shown = round(
                    number, max(1, digits_if_rounded - 1 - math.floor(_power_of_ten(size)))
                )
            text = written(f"{_decimal(shown).normalize(_PRECISE):,f}")
        return text if self.is_exact and shown == number else wording.phrase("about", value=text)


class Term(NamedTuple):
    said: str  # to repeat in the answer, so that a mishearing is noticed
    value: Callable[[], Value]
    is_sum: bool = True  # as opposed to a lone number
    is_percent: bool = False
    unit: str = ""  # to say after its value
    is_loose: bool = False  # said without brackets, it would mingle with its neighbours


def constant(number: Fraction, wording: Wording) -> Term:
    in_full = number == round(number, MOST_EXACT_DECIMALS) and abs(number) < LARGEST_SAID_IN_FULL
    over = wording.phrase("over")
    said = Value(number).said(wording) if in_full else str(number).replace("/", over)
    said = wording.data["fractions"].get(str(number), said)
    return Term(said, lambda: Value(number), is_sum=False)


def read_sum(tokens: Tokens) -> Term:
    """Raises `NotASum`."""
    start = tokens.at
    for form in tokens.data["forms"]:
        if tokens.take(*form["before"]):
            return _form(tokens, form["does"], form["between"], form.get("reversed", False))
    term = _sum(tokens)
    if tokens.take(*tokens.data["operators"]["share"]):
        return _combined(tokens, "share", term, _sum(tokens))
    is_a_division = tokens.at == start + 1 and "/" in tokens.all[start]
    return (
        term._replace(
            said=tokens.all[start].replace("/", tokens.wording.phrase("over")), is_sum=True
        )
        if is_a_division
        else term
    )


def _form(tokens: Tokens, name: str, between: list[str], is_reversed: bool) -> Term:
    """As in "multiply 6 by 7" and "take 10% from 200"."""
    first = _operand(tokens)
    tokens.need(*between)
    second = _operand(tokens)
    if is_reversed or (name == "plus" and first.is_percent and not second.is_percent):
        first, second = second, first
    term = _joined(tokens, name, first, second)
    while name == "plus" and tokens.take_any("and"):
        term = _joined(tokens, name, term, _operand(tokens))
    return term


def _operand(tokens: Tokens) -> Term:
    term = _sum(tokens)
    return _bracketed(term) if term.is_loose else term


def _bracketed(term: Term) -> Term:
    return term._replace(said=f"({term.said})", is_loose=False)


def _joined(tokens: Tokens, name: str, first: Term, second: Term) -> Term:
    """As on a shop's calculator, "80 plus 10 percent" is 88."""
    if name in ("plus", "minus") and second.is_percent and not first.is_percent:
        name = f"{name}_percent"
    return _combined(tokens, name, first, second)._replace(is_loose=True)


def _sum(tokens: Tokens) -> Term:
    term = _product(tokens)
    while name := _operator(tokens, "plus", "minus"):
        term = _joined(tokens, name, term, _product(tokens))
    return term


def _product(tokens: Tokens) -> Term:
    term = _signed(tokens)
    while name := _operator(tokens, "times", "divided", "modulo"):
        term = _joined(tokens, name, term, _signed(tokens))
    return term


def _signed(tokens: Tokens) -> Term:
    if _operator(tokens, "negative"):
        term = _signed(tokens)
        return _combined(tokens, "negative", term)._replace(is_sum=term.is_sum)
    if name := _operator(tokens, "square_root", "cube_root", "double", "triple", "square", "cube"):
        return _combined(tokens, name, _signed(tokens))
    term = _atom(tokens)
    while name := _operator(tokens, "squared", "cubed", "factorial"):
        term = _combined(tokens, name, term)
    if _operator(tokens, "percent"):
        term = _combined(tokens, "percent", term)._replace(is_sum=term.is_sum, is_percent=True)
        if name := _operator(tokens, "off"):
            return _combined(tokens, name, term, _signed(tokens))
        if tokens.take(*tokens.data["operators"]["tip"]):
            return _combined(tokens, "of", term, _signed(tokens))
    if _operator(tokens, "of"):
        if not (term.is_percent or term.is_sum or 0 < term.value().number < 1):
            raise NotASum  # "2 of 3" is no product
        return _combined(tokens, "of", term, _signed(tokens))
    if _operator(tokens, "power"):
        return _combined(tokens, "power", term, _signed(tokens))
    return _ordinal_power(tokens, term)


def _ordinal_power(tokens: Tokens, base: Term) -> Term:
    """As in "2 to the tenth" and "2 to the 10th power"."""
    if not tokens.take_any("to_the"):
        return base
    word = tokens.pop()
    written = re.fullmatch(rf"(\d{{1,37}})(?:{tokens.data['ordinal_endings']})", word)
    if not (power := int(written[1]) if written else tokens.data["ordinals"].get(word)):
        raise NotASum
    tokens.take_any("power")
    return _combined(tokens, "power", base, constant(Fraction(power), tokens.wording))


def _atom(tokens: Tokens) -> Term:
    if tokens.take("("):
        term = _sum(tokens)
        tokens.need(")")
        return _bracketed(term)
    if tokens.take_any("pi"):
        return Term(tokens.phrases["pi"][0], lambda: Value(_PI, is_exact=False), is_sum=False)
    if (number := tokens.number()) is None:
        raise NotASum
    return constant(number, tokens.wording)


def _operator(tokens: Tokens, *names: str) -> str | None:
    return next((name for name in names if tokens.take(*tokens.data["operators"][name])), None)


def _combined(tokens: Tokens, name: str, *terms: Term) -> Term:
    def value() -> Value:
        values = [term.value() for term in terms]
        try:
            result = _OPERATIONS[name](*(one.number for one in values))
        except ZeroDivisionError:
            raise NoAnswer("by_zero") from None
        number, is_exact = result if isinstance(result, Value) else Value(result)
        if number and abs(_power_of_ten(abs(number))) > LARGEST_POWER_OF_TEN:
            raise NoAnswer("too_big")
        is_exact = is_exact and all(one.is_exact for one in values)
        # What is left of two rounded roots that cancel is only their rounding.
        if not is_exact and "minus" in name and abs(number) * 10**45 < abs(values[0].number):
            number = Fraction(0)
        return Value(number, is_exact)

    said = tokens.data["said"][name].format(*(term.said for term in terms))
    return Term(said, value, unit="%" if name == "share" else "")


def _power(base: Fraction, exponent: Fraction) -> Value:
    """The size of the result is checked first, by its logarithm."""
    if not base or not exponent:
        return Value(base ** ((exponent > 0) - (exponent < 0)))
    if base < 0 and exponent.denominator % 2 == 0:
        raise NoAnswer("not_real")
    sign, base = -1 if base < 0 and exponent.numerator % 2 else 1, abs(base)
    if abs(_PRECISE.log10(_decimal(base)) * _decimal(exponent)) > LARGEST_POWER_OF_TEN:
        raise NoAnswer("too_big")
    bits = max(base.numerator, base.denominator).bit_length()
    is_small = bits * max(abs(exponent.numerator), exponent.denominator) <= MOST_EXACT_BITS
    if is_small and exponent.denominator == 1:
        return Value(sign * base**exponent.numerator)
    near = Fraction(_PRECISE.power(_decimal(base), _decimal(exponent)))
    if is_small and exponent.denominator <= 64:
        tidy = near.limit_denominator(10**20)
        if tidy**exponent.denominator == base**exponent.numerator:
            return Value(sign * tidy)
    return Value(sign * near, is_exact=base == 1)


def _factorial(number: Fraction) -> Fraction:
    if number > LARGEST_FACTORIAL:
        raise NoAnswer("too_big")
    if number < 0 or number.denominator != 1:
        raise NoAnswer("not_whole")
    return Fraction(math.factorial(int(number)))


_OPERATIONS: dict[str, Callable[..., Fraction | Value]] = {
    "plus": operator.add,
    "minus": operator.sub,
    "times": operator.mul,
    "of": operator.mul,
    "divided": operator.truediv,
    "modulo": operator.mod,
    "negative": operator.neg,
    "power": _power,
    "factorial": _factorial,
    "difference": lambda a, b: abs(a - b),
    "percent": lambda a: a / 100,
    "plus_percent": lambda a, part: a * (1 + part),
    "minus_percent": lambda a, part: a * (1 - part),
    "off": lambda part, a: a * (1 - part),
    "share": lambda a, whole: 100 * a / whole,
    "double": lambda a: 2 * a,
    "triple": lambda a: 3 * a,
    "square": lambda a: a * a,
    "squared": lambda a: a * a,
    "cube": lambda a: a * a * a,
    "cubed": lambda a: a * a * a,
    "square_root": lambda a: _power(a, Fraction(1, 2)),
    "cube_root": lambda a: _power(a, Fraction(1, 3)),
}


def _decimal(number: Fraction) -> Decimal:
    return _PRECISE.divide(Decimal(number.numerator), Decimal(number.denominator))


def _power_of_ten(size: Fraction) -> float:
    return math.log10(size.numerator) - math.log10(size.denominator)
