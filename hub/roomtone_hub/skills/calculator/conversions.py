"""Conversions between everyday units, whose sizes are exact by definition."""

from fractions import Fraction
from functools import cache
from typing import NamedTuple

from roomtone_hub.actions.skill import SkillError
from roomtone_hub.language.language import Wording
from roomtone_hub.skills.calculator.spoken_numbers import NotASum, Tokens
from roomtone_hub.skills.calculator.sums import Value, constant
from roomtone_hub.support.words import folded

LONGEST_NAME = 4  # words
MOST_DECIMALS, DIGITS = 3, 4  # nobody measures 118.29411825 millilitres


class Unit(NamedTuple):
    kind: str
    one: str
    many: str
    size: Fraction
    zero: Fraction = Fraction(0)  # where its scale starts, for a temperature

    def said(self, amount: str, wording: Wording) -> str:
        if amount in wording.data["fractions"].values():
            return wording.phrase("part_of", part=amount, unit=self.one)
        return f"{amount} {self.one if amount.split()[-1] == '1' else self.many}"

    def as_mass(self, grams_in_a_litre: int) -> "Unit":
        size = self.size * Fraction(grams_in_a_litre, 1000) if self.kind == "volume" else self.size
        return self._replace(size=size)


class GasMark(NamedTuple):
    mark: str

    def answer(self, wording: Wording, is_british: bool) -> str:
        celsius, fahrenheit = wording.data["gas_marks"][self.mark]
        return wording.say("gas_mark", mark=self.mark, celsius=celsius, fahrenheit=fahrenheit)


class Conversion(NamedTuple):
    amounts: list[tuple[Fraction, str]]  # each with its unit's name: 5 feet, 10 inches
    wanted: str
    substance: str = ""  # "flour", if it was said

    def answer(self, wording: Wording, is_british: bool) -> str:
        names = [self.wanted, *(name for _, name in self.amounts)]
        wanted, *given = (_meant(name, names, wording, is_british) for name in names)
        kinds = {unit.kind for unit in (wanted, *given)}
        by_ingredient = kinds == {"mass", "volume"}
        grams = wording.data["grams_in_a_litre"].get(self.substance) if by_ingredient else None
        if grams:
            wanted, *given = (unit.as_mass(grams) for unit in (wanted, *given))
        elif len(kinds) > 1:
            key = "by_ingredient" if by_ingredient else "unlike"
            raise SkillError(wording.phrase(key, given=given[0].many, wanted=wanted.many))
        pairs = [(amount, unit) for (amount, _), unit in zip(self.amounts, given, strict=True)]
        total = sum(((amount + unit.zero) * unit.size for amount, unit in pairs), Fraction(0))
        question = " ".join(unit.said(constant(n, wording).said, wording) for n, unit in pairs)
        if grams:
            substance = wording.translated(self.substance)
            question = wording.phrase("of_a_substance", amount=question, substance=substance)
        number = total / wanted.size - wanted.zero
        if grams:  # one cook's cup is not another's
            number = round(number, 0 if number > 20 else 2)
        value = Value(number, is_exact=not grams).said(wording, MOST_DECIMALS, DIGITS)
        return wording.say("converted", question=question, result=wanted.said(value, wording))


@cache
def units(wording: Wording) -> dict[str, Unit]:
    """By every name that each goes by."""
    named: dict[str, Unit] = {}
    for kind, table in wording.data["units"].items():
        for names, size in table.items():
            one, many, *others = names.split("|")
            unit = Unit(kind, one, many, *map(Fraction, size.split()))
            named |= dict.fromkeys(map(folded, [one, many, *others]), unit)
    return named


def read_conversion(tokens: Tokens) -> Conversion | GasMark:
    """Raises `NotASum`."""
    data = tokens.data["conversions"]
    if tokens.take_any("how_many"):
        wanted, substance = _unit(tokens), _substance(tokens)
        tokens.need(*data["in_an_amount"])
        return Conversion(_amounts(tokens), wanted, _substance(tokens) or substance)
    tokens.take_any("convert")
    if tokens.take_any("gas_mark"):
        mark = str(tokens.number())
        in_degrees = not tokens.take(*data["into"]) or _is_a_temperature(
            _unit(tokens), tokens.wording
        )
        if mark not in tokens.data["gas_marks"] or not in_degrees:
            raise NotASum
        return GasMark(mark)
    start, bare = tokens.at, tokens.number()
    if (
        bare is not None
        and tokens.take(*data["into"])
        and _is_a_temperature(_name_at(tokens) or "", tokens.wording)
    ):
        return Conversion([(bare, data["degrees"])], _unit(tokens))  # "425 in Celsius"
    tokens.at = start
    amounts, substance = _amounts(tokens), _substance(tokens)
    tokens.need(*data["into"])
    return Conversion(amounts, _unit(tokens), substance)


def _substance(tokens: Tokens) -> str:
    """The "brown sugar" of "a cup of brown sugar"."""
    words = []
    if (
        tokens.take(*tokens.data["operators"]["of"])
        or tokens.next in tokens.data["grams_in_a_litre"]
    ):
        while tokens.next.isalpha() and tokens.next not in tokens.phrases["after_a_substance"]:
            words.append(tokens.pop())
    return " ".join(words)


def _amounts(tokens: Tokens) -> list[tuple[Fraction, str]]:
    sign = -1 if tokens.take(*tokens.data["operators"]["negative"]) else 1
    amount = tokens.number()
    tokens.take_any("part_of_a_unit")
    amounts = [(Fraction(1) if amount is None else amount, name := _unit(tokens))]
    start = tokens.at
    has_and = tokens.take_any("and")
    if (more := tokens.number()) is None:
        tokens.at = start
    elif _name_at(tokens):
        amounts.append((more, _unit(tokens)))
    elif has_and and more < 1:  # "a cup and a half"
        amounts = [(amounts[0][0] + more, name)]
    else:  # "5 foot 10"
        amounts.append((more, tokens.data["conversions"]["smaller"].get(name, "")))
    if not amounts[-1][1] or (len(amounts) > 1 and _is_a_temperature(name, tokens.wording)):
        raise NotASum
    return [(sign * amount, name) for amount, name in amounts]


def _is_a_temperature(name: str, wording: Wording) -> bool:
    unit = units(wording).get(name)
    return bool(
        name == wording.data["conversions"]["degrees"] or (unit and unit.kind == "temperature")
    )


def _name_at(tokens: Tokens) -> str | None:
    data = tokens.data["conversions"]
    for count in range(LONGEST_NAME, 0, -1):
        name = " ".join(tokens.all[tokens.at : tokens.at + count])
        if name in units(tokens.wording) or name in data["by_country"] or name == data["degrees"]:
            return name
    return None


def _unit(tokens: Tokens) -> str:
    if not (name := _name_at(tokens)):
        raise NotASum
    tokens.take(name)
    return name


def _meant(name: str, names: list[str], wording: Wording, is_british: bool) -> Unit:
    """The other units settle what "ounces", "degrees" or "pints" are. The answer says which."""
    known, data = units(wording), wording.data["conversions"]
    others = [known[other] for other in names if other != name and other in known]
    if name == data["degrees"]:
        usual, other = (known[scale] for scale in data["scales"])
        return other if usual in others else usual
    by_country, systems = data["by_country"], data["systems"]
    if any(one.kind == "volume" for one in others) or not by_country.keys().isdisjoint(names):
        name = data["if_liquid"].get(name, name)
    if name not in by_country:
        return known[name]
    named = {other.one.split()[0] for other in others}.intersection(systems.values())
    system = named.pop() if named else systems["british" if is_british else "other"]
    return known[f"{system.lower()} {by_country[name]}"]
