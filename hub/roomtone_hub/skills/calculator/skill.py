"""The sentences that ask for a sum or a conversion.

The calculator reads the words as they were written, as the grammar's own have lost "*" and "-".
"""

import re
from collections.abc import Iterator, Mapping
from functools import partial

from roomtone_hub.actions.offered import Offered, arguments_of
from roomtone_hub.actions.registry import Registry
from roomtone_hub.actions.schema_skill import SkillError
from roomtone_hub.actions.skill import Outcome
from roomtone_hub.home.asker import Asker
from roomtone_hub.language.free_text import WrittenWord
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import RAN_OUT, Found, Reader, Reading
from roomtone_hub.skills.calculator.answer import Problem, read_problem
from roomtone_hub.skills.calculator.spoken_numbers import english
from roomtone_hub.understanding.plan import Step

MOST_ENDS = 6  # places to try as the end of a sum, other than the last word

# Unless someone asks what they make, these are more likely a PIN, a date or a score.
_DOUBTFUL = re.compile(r"[-\u2013/]\s*\d|^\W*(double|triple)", re.IGNORECASE)


class Arithmetic(Offered):
    family = "calculator"

    def __init__(self, language: Language, registry: Registry) -> None:
        super().__init__(__file__, language, registry)
        data = english()
        phrases = [one for form in data["forms"] for one in form["before"]]
        phrases += [one for some in data["operators"].values() for one in some]
        self._starts = {phrase.split()[0] for phrase in phrases} | data["signs"].keys()
        self._starts |= {*data["parts"], *self.wording.data["starts"].split()}
        self._may_follow = frozenset(self.wording.data["may_follow"].split())

    def readers(self) -> Mapping[str, Reader]:
        return {"asked": partial(self._read, True), "bare": partial(self._read, False)}

    def foresee(self, step: Step, room: str) -> Outcome:
        """A sum changes nothing and takes no time, so its answer can be spoken at once."""
        calculator = self.registry.get(self.family)
        assert calculator
        try:
            return Outcome(str(calculator.skill.run(Problem(**arguments_of(step)), Asker(room))))
        except SkillError as error:
            return Outcome(str(error), failed=True)

    def _read(self, is_asked: bool, reading: Reading, at: int) -> Iterator[Found]:
        words = [word for word in reading.words if isinstance(word, WrittenWord)]
        if len(words) < len(reading.words) or (at and words[at - 1].source is words[at].source):
            return
        if words[at] not in self._starts and not self.language.numbers.is_number(words[at]):
            return
        whole, start = words[at].source.string, words[at - 1].source.end() if at else 0
        ends = [end for end in range(at + 1, len(words)) if words[end] in self._may_follow]
        for end in [*ends[:MOST_ENDS], len(words)]:
            text = whole[start : words[end].source.start() if end < len(words) else None].strip()
            is_plain = is_asked or words[at] in ("how", "convert") or not _DOUBTFUL.search(text)
            if is_plain and read_problem(text):
                yield Found(end, text)
            elif is_asked and end == len(words) and self._is_a_start(text):
                yield Found(RAN_OUT)

    def _is_a_start(self, text: str) -> bool:
        return any(read_problem(f"{text.rstrip('.?')} {more}") for more in ("2", "by 2", "of 2"))
