"""Conversions between everyday units, whose sizes are exact by definition."""

from fractions import Fraction
from functools import cache
from typing import NamedTuple

from roomtone_hub.actions.skill import SkillError
from roomtone_hub.skills.calculator.spoken_numbers import NotASum, Tokens, english
from roomtone_hub.skills.calculator.sums import Value, constant

LONGEST_NAME = 4  # words
MOST_DECIMALS, DIGITS = 3, 4  # nobody measures 118.29411825 millilitres


class Unit(NamedTuple):
    kind: str
    one: str
    many: str
    size: Fraction
    zero: Fraction = Fraction(0)  # where its scale starts, for a temperature

    def said(self, amount: str) -> str:
        if amount in english()["fractions"].values():
            return str(english()["replies"]["part_of"].format(part=amount, unit=self.one))
        return f"{amount} {self.one if amount == '1' else self.many}"


class Conversion(NamedTuple):
    amounts: list[tuple[Fraction, str]]  # each with its unit's name: 5 feet, 10 inches
    wanted: str

    def answer(self, is_british: bool) -> str:
        names = [self.wanted, *(name for _, name in self.amounts)]
        wanted, *given = (_meant(name, names, is_british) for name in names)
        replies = english()["replies"]
        if kinds := {unit.kind for unit in given} - {wanted.kind}:
            key = "by_ingredient" if kinds | {wanted.kind} == {"mass", "volume"} else "unlike"
            raise SkillError(replies[key].format(given=given[0].many, wanted=wanted.many))
        pairs = [(amount, unit) for (amount, _), unit in zip(self.amounts, given, strict=True)]
        total = sum(((amount + unit.zero) * unit.size for amount, unit in pairs), Fraction(0))
        question = " ".join(unit.said(constant(amount).said) for amount, unit in pairs)
        result = wanted.said(Value(total / wanted.size - wanted.zero).said(MOST_DECIMALS, DIGITS))
        return str(replies["answer"].format(question=question, result=result))


@cache
def units() -> dict[str, Unit]:
    """By every name that each goes by."""
    named: dict[str, Unit] = {}
    for kind, table in english()["units"].items():
        for names, size in table.items():
            one, many, *others = names.split("|")
            unit = Unit(kind, one, many, *map(Fraction, size.split()))
            named |= dict.fromkeys(map(str.lower, [one, many, *others]), unit)
    return named


def read_conversion(tokens: Tokens) -> Conversion:
    """Raises `NotASum`."""
    if tokens.take("how many"):
        wanted = _unit(tokens)
        tokens.need(*english()["conversions"]["in_an_amount"])
        return Conversion(_amounts(tokens), wanted)
    tokens.take("convert", "change")
    amounts = _amounts(tokens)
    tokens.need(*english()["conversions"]["into"])
    return Conversion(amounts, _unit(tokens))


def _amounts(tokens: Tokens) -> list[tuple[Fraction, str]]:
    sign = -1 if tokens.take(*english()["operators"]["negative"]) else 1
    amount = tokens.number()
    tokens.take("of a", "of an", "a", "an")
    amounts = [(Fraction(1) if amount is None else amount, name := _unit(tokens))]
    start = tokens.at
    has_and = tokens.take("and")
    if (more := tokens.number()) is None:
        tokens.at = start
    elif _name_at(tokens):
        amounts.append((more, _unit(tokens)))
    elif has_and and more < 1:  # "a cup and a half"
        amounts = [(amounts[0][0] + more, name)]
    else:  # "5 foot 10"
        amounts.append((more, english()["conversions"]["smaller"].get(name, "")))
    if not amounts[-1][1] or (len(amounts) > 1 and _is_a_temperature(name)):
        raise NotASum
    if tokens.take("of"):  # "a cup of brown sugar"
        while tokens.next.isalpha() and tokens.next not in ("in", "to", "into", "is", "as", "and"):
            tokens.pop()
    return [(sign * amount, name) for amount, name in amounts]


def _is_a_temperature(name: str) -> bool:
    return name == "degrees" or (name in units() and units()[name].kind == "temperature")


def _name_at(tokens: Tokens) -> str | None:
    for count in range(LONGEST_NAME, 0, -1):
        name = " ".join(tokens.all[tokens.at : tokens.at + count])
        if name in units() or name in english()["conversions"]["by_country"] or name == "degrees":
            return name
    return None


def _unit(tokens: Tokens) -> str:
    if not (name := _name_at(tokens)):
        raise NotASum
    tokens.take(name)
    return name


def _meant(name: str, names: list[str], is_british: bool) -> Unit:
    """The other units settle what "ounces", "degrees" or "pints" are. The answer says which."""
    others = [units()[other] for other in names if other != name and other in units()]
    by_country = english()["conversions"]["by_country"]
    if name == "degrees":
        return units()["fahrenheit" if units()["celsius"] in others else "celsius"]
    is_liquid = any(one.kind == "volume" for one in others) or not by_country.keys().isdisjoint(
        names
    )
    if name in ("ounce", "ounces", "oz") and is_liquid:
        name = "fluid ounce"
    if name not in by_country:
        return units()[name]
    systems = {other.one.split()[0] for other in others} & {"US", "imperial"}
    system = systems.pop() if systems else "imperial" if is_british else "US"
    return units()[f"{system.lower()} {by_country[name]}"]
