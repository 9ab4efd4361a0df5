"""Answers in place of another skill, when it is not sure what the words were or meant."""

from roomtone_hub.actions.skill import Outcome, Skill
from roomtone_hub.understanding.confirmation import SENTENCE
from roomtone_hub.understanding.plan import CONFIRMATION, UNCLEAR, Step


class Clarify(Skill):
    id = UNCLEAR

    def foresee(self, step: Step, room: str) -> Outcome:
        if step.missing == CONFIRMATION:
            sentence = dict(step.slots)[SENTENCE].rstrip(".?!")
            return Outcome(self.wording.say("did_you_mean", sentence=sentence), CONFIRMATION)
        key = "again" if step.name else "misheard"
        return Outcome(self.wording.say(key, words=step.name), asks_for=UNCLEAR)
