import contextlib
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from unicode_rbnf import RbnfEngine

from roomtone_hub.actions.skill import SkillError
from roomtone_hub.home.asker import Asker
from roomtone_hub.language.language import load_language
from roomtone_hub.skills.calculator.conversions import units
from roomtone_hub.skills.calculator.skill import Calculator, Problem
from roomtone_hub.skills.calculator.spoken_numbers import sums_wording
from tests.kit.plugin_hub import REFERENCE
from tests.kit.text_home import dry

responder = dry()
SPELLER = RbnfEngine.for_language("en")
TOO_BIG = "That number is too big or too small for me."


def answer(text):
    return responder.foresee(responder.plan(text, "kitchen"))


def calculated(problem, timezone="UTC"):
    return Calculator(load_language(), timezone).run(Problem(problem=problem), Asker())


def test_the_documented_answers():
    section = (REFERENCE / "commands.md").read_text().partition("## Sums")[2].partition("\n## ")[0]
    pairs = re.findall(r'^\| "(.+)" \| (.+) \|$', section, re.MULTILINE)
    assert len(pairs) == 10
    assert [(text, answer(text)) for text, _ in pairs] == pairs


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("what's 10 - 3", "7"),
        ("what is 0.1 + 0.2", "0.3"),
        ("2 plus 3 times 4", "14"),
        ("what is 6 divided by 1/2", "12"),
        ("what is 100/10/5/2", "1"),
        ("what's two and a half million times three", "7,500,000"),
        ("what is two thousand and twenty-seven minus nineteen hundred", "127"),
        ("what is three point one four times two", "6.28"),
        ("take 14 away from 50", "36"),
        ("add 1 and 2 and 3", "6"),
        ("add 10% to 200", "220"),
        ("take 10 percent from 200", "180"),
        ("add 10% to 20%", "0.3"),
        ("what's a million and a half times two", "3,000,000"),
        ("what is two dozen and a half plus one", "31"),
        ("what is 100 Mb in MB", "12.5 megabytes"),
        ("what is 20 degrees in kelvin", "293.15 kelvin"),
        ("what is 6 foot 0.5 in cm", "184.15 centimetres"),
        ("what's a third of 90", "30"),
        ("20% off $80", "64"),
        ("what percent of 80 is 20", "25%"),
        ("what is the cube root of -27", "-3"),
        ("what is 2 to the power of minus 2", "0.25"),
        ("2 to the 100th power", "about 1.26765 times 10 to the power of 30"),
        ("100 divided by 3", "about 33.3333"),
        ("what's 5 plus 3, no, 4", "9"),
        ("what is 5 inches in mm", "127 millimetres"),
        ("how many ounces are in a cup", "8 US fluid ounces"),
        ("how many ounces in a pound", "16 ounces"),
        ("what is 1½ cups in millilitres", "about 354.9 millilitres"),
        ("how many teaspoons in a cup and a half", "72 US teaspoons"),
        ("what's minus 40 degrees in celsius", "-40 degrees Celsius"),
    ],
)
def test_an_answer_is_exact_or_says_about(text, result):
    assert answer(text).endswith(f" is {result}.")


@pytest.mark.parametrize(
    ("text", "refusal"),
    [
        ("what is 9^9^9^9", TOO_BIG),
        ("what is 0.5 to the power of 99999999999999999999", TOO_BIG),
        ("what is 99999999 factorial", TOO_BIG),
        ("what's 1 divided by 0", "divides by zero"),
        ("what is the square root of minus 4", "no answer"),
        ("how many grams in a cup of spinach", "depends on the ingredient"),
        ("convert 3 miles to kilos", "measure different things"),
        ("what is 1,5 plus 1", "didn't understand"),
        ("what is five six plus one", "didn't understand"),
        ("what is 10 dollars plus 5 euros", "didn't understand"),
        ("4-8-2-1", "didn't understand"),
        ("what is " + "(" * 250 + "1", "didn't understand"),
    ],
)
def test_what_has_no_sure_answer_is_refused(text, refusal):
    assert refusal in answer(text)


def test_the_question_is_repeated_as_it_was_worked_out():
    assert calculated("multiply 2 plus 3 by 4") == "(2 plus 3) times 4 is 20."
    assert calculated("divide 60 by 2 times 3") == "60 divided by (2 times 3) is 10."
    assert calculated("two thirds of a mile in feet") == "Two thirds of one mile is 3,520 feet."


def test_a_pause_after_an_operator_is_no_end():
    assert responder.plan("what is five times", "kitchen").completeness == "unfinished"


def test_a_pint_is_the_local_one_unless_it_is_measured_in_cups():
    assert calculated("a pint in ml", "Europe/London").endswith("about 568.3 millilitres.")
    assert calculated("a gallon in ml", "Australia/Perth").startswith("1 imperial gallon")
    assert calculated("a pint in ml").endswith("about 473.2 millilitres.")
    assert calculated("a pint in cups", "Europe/London") == "1 US pint is 2 US cups."


@given(st.integers(0, 10**13), st.integers(0, 2000), st.booleans())
def test_spelled_numbers_are_read_exactly(first, second, british):
    words = [SPELLER.format_number(number).text for number in (first, second)]
    words = (
        [re.sub(r"hundred (?!thousand|\w+illion)", "hundred and ", one) for one in words]
        if british
        else words
    )
    assert calculated(" plus ".join(words)) == f"{first:,} plus {second:,} is {first + second:,}."


PIECES = [
    *(one for some in sums_wording(load_language()).data["operators"].values() for one in some),
    *[
        "0",
        "2",
        "-1",
        "0.5",
        "1/3",
        "9" * 39,
        "(",
        ")",
        "a",
        "half",
        "and",
        "point",
        "million",
        "pi",
    ]
    * 6,
    *[
        "in",
        "how many",
        "degrees",
        "pints",
        "to the",
        "0th",
        "0/1",
        *list(units(sums_wording(load_language())))[::20],
    ],
]


@given(st.lists(st.sampled_from(PIECES), max_size=7).map(" ".join) | st.text(max_size=20))
def test_any_words_give_an_answer_or_a_refusal(problem):
    with contextlib.suppress(SkillError):
        assert " is " in calculated(problem[:300])
