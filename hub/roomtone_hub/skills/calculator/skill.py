"""Sums and conversions. An answer is exact, or says "about", or is refused.

The calculator reads the words as they were written, as the grammar's own have lost "*" and "-".
"""

import contextlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from roomtone_hub.actions.skill import Outcome, Skill, SkillError, arguments_of
from roomtone_hub.home.asker import Asker
from roomtone_hub.language.free_text import WrittenWord
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import RAN_OUT, Found, MatchAttempt, Reader
from roomtone_hub.skills.calculator.conversions import Conversion, GasMark, read_conversion
from roomtone_hub.skills.calculator.spoken_numbers import NotASum, Tokens, sums_wording
from roomtone_hub.skills.calculator.sums import NoAnswer, Term, read_sum
from roomtone_hub.support.words import folded
from roomtone_hub.understanding.plan import Step

MOST_CHARACTERS = 300
IMPERIAL_PINT_ZONES = (
    *("Europe/London", "Europe/Dublin", "Europe/Guernsey", "Europe/Jersey", "Europe/Isle_of_Man"),
    *("Australia/", "Pacific/Auckland", "Africa/Johannesburg", "Asia/Kolkata"),
    *("America/Toronto", "America/Vancouver", "America/Edmonton", "America/Winnipeg"),
    *("America/Halifax", "America/Regina", "America/St_Johns"),
)
MOST_ENDS = 6  # places to try as the end of a sum, other than the last word


class Problem(BaseModel):
    problem: Annotated[
        str,
        Field(max_length=MOST_CHARACTERS, description="Such as (12 + 3) * 9, or 5 miles in km"),
    ]


def read_problem(text: str, language: Language) -> Term | Conversion | GasMark | None:
    if len(text) > MOST_CHARACTERS:
        return None
    for read in (read_conversion, read_sum):
        with contextlib.suppress(NotASum):
            problem = read(tokens := Tokens(text, language))
            if not tokens.next and (not isinstance(problem, Term) or problem.is_sum):
                return problem
    return None


class Calculator(Skill):
    id = "calculator"
    schema = Problem

    def __init__(self, language: Language, timezone: str) -> None:
        super().__init__(language)
        self._is_british = timezone.startswith(IMPERIAL_PINT_ZONES)
        self._sums = sums_wording(language)
        data = self._sums.data
        phrases = [one for form in data["forms"] for one in form["before"]]
        phrases += [one for some in data["operators"].values() for one in some]
        self._starts = {folded(phrase).split()[0] for phrase in phrases} | data["signs"].keys()
        self._starts |= {*data["parts"], *self.wording.data["starts"].split()}
        self._may_follow = frozenset(self.wording.data["may_follow"].split())

    def readers(self) -> Mapping[str, Reader]:
        return {"asked": partial(self._read, True), "bare": partial(self._read, False)}

    def run(self, arguments: Problem, asker: Asker) -> str:
        problem, wording = read_problem(arguments.problem, self.language), self._sums
        if problem is None:
            raise SkillError(wording.say("unread"))
        try:
            if not isinstance(problem, Term):
                return problem.answer(wording, self._is_british)
            result = problem.value().said(wording) + problem.unit
        except NoAnswer as why:
            raise SkillError(wording.say(str(why))) from None
        return wording.say("answer", question=problem.said, result=result)

    def foresee(self, step: Step, room: str) -> Outcome:
        """A sum changes nothing and takes no time, so its answer can be spoken at once."""
        try:
            asked = Problem(**arguments_of(step))
            return Outcome(self.run(asked, Asker(room)), result=self._result(asked.problem))
        except ValidationError:
            return Outcome()  # `carry_out` says what is wrong
        except SkillError as error:
            return Outcome(str(error), failed=True)

    async def carry_out(self, step: Step, room: str) -> Outcome:
        return replace(await super().carry_out(step, room), result=self.foresee(step, room).result)

    def _result(self, text: str) -> str:
        """The answer if it is exact, and else the sum itself, so that no rounding is passed on."""
        problem = read_problem(text, self.language)
        if not isinstance(problem, Term):
            return ""
        said = problem.value().said(self._sums)
        return said if said[-1].isdigit() and " " not in said else f"({text.rstrip('.?!')})"

    def _read(self, is_asked: bool, reading: MatchAttempt, at: int) -> Iterator[Found]:
        words = [word for word in reading.words if isinstance(word, WrittenWord)]
        if len(words) < len(reading.words) or (at and words[at - 1].source is words[at].source):
            return
        if words[at] not in self._starts and not self.language.numbers.is_number(words[at]):
            return
        whole, start = words[at].source.string, words[at - 1].source.end() if at else 0
        ends = [end for end in range(at + 1, len(words)) if words[end] in self._may_follow]
        for end in [*ends[:MOST_ENDS], len(words)]:
            text = whole[start : words[end].source.start() if end < len(words) else None].strip()
            is_plain = is_asked or not re.match(self._sums.data["doubtful"], " ".join(text.split()))
            if is_plain and read_problem(text, self.language):
                yield Found(end, text)
            elif is_asked and end == len(words) and self._is_a_start(text):
                yield Found(RAN_OUT)

    def _is_a_start(self, text: str) -> bool:
        whole = (f"{text.rstrip('.?')} {more}" for more in self._sums.data["phrases"]["endings"])
        return any(read_problem(one, self.language) for one in whole)
