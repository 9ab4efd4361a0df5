"""Other ways to say or write a word of a sentence, in a language whose sentences are not ours."""

import re
from dataclasses import replace

from roomtone_hub.language.language import Language
from roomtone_hub.understanding.pipeline import Request, Rest
from roomtone_hub.understanding.plan import Plan


class Variants:
    def __init__(self, language: Language) -> None:
        wording = language.wording_of(__file__)
        pairs, self._only_sounds_so = wording.data["variants"], wording.pattern("only_sounds_so")
        self._variants = [(re.compile(find, re.IGNORECASE), usual) for find, usual in pairs]

    def plan(self, request: Request, rest: Rest) -> Plan:
        plan = self._better_reading(request, rest)
        if plan.has_free_text and self._only_sounds_so.match(request.text):
            return replace(plan, steps=(), route="none", reason="no word of it is a command's")
        return plan

    def _better_reading(self, request: Request, rest: Rest) -> Plan:
        """Free text stays as it was said, unless the other reading needs none or means more."""
        plan, text = rest(request.text), request.text
        if plan.is_whole and not plan.has_free_text:
            return plan
        for variant, usual in self._variants:
            text = variant.sub(usual, text)
        if text == request.text:
            return plan
        other = rest(text)
        is_loose = plan.is_whole and other.has_free_text and not _is_tighter(other, plan)
        is_better = other.is_whole and not is_loose
        return replace(other, text=request.text) if is_better else plan


def _is_tighter(other: Plan, plan: Plan) -> bool:
    """It is another command, with less free text: an item for a list, and not a song's title."""
    differs = [one.intent for one in other.steps] != [one.intent for one in plan.steps]
    return differs and _longest_text(other) < _longest_text(plan)


def _longest_text(plan: Plan) -> int:
    values = (value for step in plan.steps for _, value in step.slots)
    return max((len(one) for one in values if isinstance(one, str)), default=0)
