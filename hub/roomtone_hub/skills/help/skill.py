"""The answer to "help": a few things to say, from the skills that work in this house."""

from collections.abc import Iterator
from itertools import islice

from roomtone_hub.actions.registry import Registry
from roomtone_hub.actions.skill import NoArguments, Skill
from roomtone_hub.home.asker import Asker
from roomtone_hub.language.language import Language
from roomtone_hub.skills.help import refusals

MOST_EXAMPLES = 4


class Help(Skill):
    id = "help"

    def __init__(self, language: Language, skills: Registry) -> None:
        super().__init__(language)
        self._skills = skills

    def common_replies(self) -> Iterator[str]:
        wording = self.language.wording_of(refusals.__file__)
        return map(wording.say, ("unknown", "question") if wording.is_own else ())

    def run(self, arguments: NoArguments, asker: Asker) -> str:
        ready = (one for one in self._skills if not one.is_plugin and one.is_set_up())
        hints = (hint["say"] for skill in ready for hint in skill.wording.data["hints"][:1])
        examples = self.language.listed(list(islice(hints, MOST_EXAMPLES)), "or")
        return self.wording.say("help", examples=examples)
