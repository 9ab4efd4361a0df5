"""Answers in place of another skill, when a guess leaves words that may matter."""

from hub.skills.skill import Outcome, Skill
from hub.understanding.language import Language
from hub.understanding.plan import UNCLEAR, Step


class Clarify(Skill):
    family = UNCLEAR

    def __init__(self, language: Language) -> None:
        super().__init__(__file__, language)

    def foresee(self, step: Step, room: str) -> Outcome:
        return Outcome(self.wording.say("again", words=step.name), asks_for=UNCLEAR)
