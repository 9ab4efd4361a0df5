"""Sums and conversions. An answer is exact, or says "about", or is refused."""

import contextlib
from typing import Annotated

from pydantic import BaseModel, Field

from roomtone_hub.actions.schema_skill import Skill, SkillError
from roomtone_hub.home.asker import Asker
from roomtone_hub.skills.calculator.conversions import Conversion, read_conversion
from roomtone_hub.skills.calculator.spoken_numbers import NotASum, Tokens, english
from roomtone_hub.skills.calculator.sums import Term, read_sum

MOST_CHARACTERS = 300
IMPERIAL_PINT_ZONES = (
    *("Europe/London", "Europe/Dublin", "Europe/Guernsey", "Europe/Jersey", "Europe/Isle_of_Man"),
    *("Australia/", "Pacific/Auckland", "Africa/Johannesburg", "Asia/Kolkata"),
    *("America/Toronto", "America/Vancouver", "America/Edmonton", "America/Winnipeg"),
    *("America/Halifax", "America/Regina", "America/St_Johns"),
)


class Problem(BaseModel):
    problem: Annotated[
        str,
        Field(max_length=MOST_CHARACTERS, description="Such as (12 + 3) * 9, or 5 miles in km"),
    ]


def read_problem(text: str) -> Term | Conversion | None:
    if len(text) > MOST_CHARACTERS:
        return None
    for read in (read_conversion, read_sum):
        with contextlib.suppress(NotASum):
            problem = read(tokens := Tokens(text))
            if not tokens.next and (isinstance(problem, Conversion) or problem.is_sum):
                return problem
    return None


class Calculator(Skill):
    id = "calculator"
    description = "Do arithmetic and convert units."
    examples = ("what's 15 percent of 80", "how many millilitres are in a cup")
    schema = Problem

    def __init__(self, timezone: str) -> None:
        self._is_british = timezone.startswith(IMPERIAL_PINT_ZONES)

    def run(self, arguments: Problem, asker: Asker) -> str:
        problem, replies = read_problem(arguments.problem), english()["replies"]
        if problem is None:
            raise SkillError(replies["unread"])
        if isinstance(problem, Conversion):
            text = problem.answer(self._is_british)
        else:
            result = f"{problem.value()}{problem.unit}"
            text = replies["answer"].format(question=problem.said, result=result)
        return text[0].upper() + text[1:]
