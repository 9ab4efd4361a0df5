"""A command that follows free text: "play some jazz and turn off the lights"."""

import re
from dataclasses import replace

from roomtone_hub.language.language import Language
from roomtone_hub.support.words import split_words
from roomtone_hub.understanding.pipeline import Request, Rest
from roomtone_hub.understanding.plan import STOP, Plan

MAY_RUN_ON = "may_run_on"  # the slot of a step whose text may have swallowed a command
FEWEST_WORDS = 3  # titles end in "and Louder" or "and Good Night"
MOST_JOINERS = 6


class RunOn:
    def __init__(self, language: Language) -> None:
        self._joiner = re.compile(language.wording_of(__file__).data["joiner"], re.IGNORECASE)

    def plan(self, request: Request, rest: Rest) -> Plan:
        """The end of the text is a command if the grammar takes it when it is said first."""
        whole = rest(request.text)
        if whole.continues or not whole.steps or MAY_RUN_ON not in dict(whole.steps[-1].slots):
            return whole
        text, intents = whole.text, [step.intent for step in whole.steps]
        for joiner in list(self._joiner.finditer(text))[:MOST_JOINERS]:
            start, end = text[: joiner.start()], text[joiner.end() :]
            if len(split_words(end)) < FEWEST_WORDS:
                break
            turned = rest(f"{end}{joiner[0]}{start}")
            added, first = turned.steps[: -len(intents)], turned.steps[-len(intents) :]
            is_command = turned.is_whole and added and all(one.intent != STOP for one in added)
            if is_command and [step.intent for step in first] == intents:
                reason = "taken in parts: " + ", ".join(one.intent for one in (*first, *added))
                return replace(whole, steps=(*first, *added), reason=reason)
        return whole
