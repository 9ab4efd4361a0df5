"""A plan that is put as "Did you mean ...?", and the answer to that."""

from dataclasses import replace

from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Slot, whole_match
from roomtone_hub.support.words import split_words
from roomtone_hub.understanding.pipeline import Request, Rest
from roomtone_hub.understanding.plan import CONFIRMATION, UNCLEAR, Completeness, Plan, Step

SENTENCE = "sentence meant"  # the slot with the words that a yes stands for
STEPS = "steps meant"  # or with the steps, if no sentence gives them
RESCUED = "llm"  # the route of those


def to_be_confirmed(plan: Plan) -> Plan:
    return _asking(plan, Slot(SENTENCE, plan.text))


def steps_to_be_confirmed(plan: Plan, in_words: str) -> Plan:
    return _asking(plan, Slot(SENTENCE, in_words), Slot(STEPS, plan.steps))


def _asking(plan: Plan, *meant: Slot) -> Plan:
    steps = tuple(replace(step, missing=CONFIRMATION, slots=meant) for step in plan.steps)
    return replace(plan, steps=steps)


def is_to_be_confirmed(plan: Plan) -> bool:
    return any(step.missing == CONFIRMATION for step in plan.steps)


class Confirmation:
    def __init__(self, language: Language) -> None:
        wording = language.wording_of(__file__)
        data = wording.data
        answers = (data["yes"], data["no"]) if wording.is_own else data["answers"][language.base]
        self._yes, self._no = map(language.templates.compile, answers)

    def is_an_answer(self, text: str) -> bool:
        return any(whole_match(one, split_words(text)) for one in (self._yes, self._no))

    def plan(self, request: Request, rest: Rest) -> Plan:
        """After a yes the sentence is planned as if it had been said, so it passes every guard."""
        text, room, opening = request.text, request.room, request.opening
        if not opening or opening.wants != CONFIRMATION:
            return rest(text)
        if whole_match(self._yes, words := split_words(text)):
            meant = dict(opening.step.slots)
            if STEPS in meant:
                plan = Plan(
                    text, room, meant[STEPS], Completeness.CLOSED, RESCUED, "an LLM's steps"
                )
            else:
                plan = rest(meant[SENTENCE])
            return replace(plan, reason=f"{plan.reason}, once confirmed", continues=True)
        if whole_match(self._no, words):
            steps = (Step(opening.step.intent, missing=UNCLEAR),)
            return Plan(text, room, steps, Completeness.COULD_GO_ON, "dialogue", "said no", True)
        return rest(text)
