"""Words about how someone likes to be answered, which a persona that adapts will follow.

A wish is kept only from a person's own message, whole and by rule. No model and no page makes one.
"""

from collections.abc import Callable

from roomtone_hub.actions.permission import Caller, caller_of
from roomtone_hub.home.asker import Asker
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Slot
from roomtone_hub.skills.memory.skill import AS_A_WISH
from roomtone_hub.support.words import split_words
from roomtone_hub.understanding.pipeline import Request, Rest
from roomtone_hub.understanding.plan import Completeness, Plan, Step, intents_of

REMEMBER = "memory.remember"
MOST_CHARACTERS = 160


class Wishes:
    def __init__(self, language: Language, adapts: Callable[[Asker], bool]) -> None:
        self._patterns, self._adapts = language.wording_of(__file__).patterns, adapts

    def plan(self, request: Request, rest: Rest) -> Plan:
        plan = rest(request.text)
        if not (request.may_chat and self._adapts(request.asker) and _may_wish(request.asker)):
            return plan
        told = plan.steps[0].name if intents_of(plan.steps) == [REMEMBER] else None
        text = told or request.text
        if not self.is_wish(text) or (plan.is_exact and not plan.is_missed and not told):
            return plan
        step = Step(REMEMBER, name=text, slots=(Slot("fact", text), AS_A_WISH))
        reason = "said how they like to be answered"
        return Plan(request.text, plan.room, (step,), Completeness.COULD_GO_ON, "grammar", reason)

    def is_wish(self, text: str) -> bool:
        if len(text) > MOST_CHARACTERS:
            return False
        words, patterns = " ".join(split_words(text)), self._patterns
        return bool(patterns["wish"].fullmatch(words)) and not patterns["beyond"].search(words)


def _may_wish(asker: Asker) -> bool:
    """A program may be passing on what it read, and a nameless guest would speak for the house."""
    caller = caller_of(asker)
    return caller is not Caller.MCP and bool(asker.person or caller is not Caller.GUEST)
