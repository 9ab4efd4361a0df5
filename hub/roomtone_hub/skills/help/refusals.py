"""What to say to words that nothing understood: what was missing, and what would work."""

from dataclasses import replace

from roomtone_hub.actions.registry import Registry
from roomtone_hub.actions.skill import Skill
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import MatchAttempt, Pattern
from roomtone_hub.language.templates import Templates
from roomtone_hub.support.words import split_words
from roomtone_hub.understanding.exact import MAX_CHARACTERS, MAX_WORDS
from roomtone_hub.understanding.meanings import spans
from roomtone_hub.understanding.pipeline import Request, Rest
from roomtone_hub.understanding.plan import Plan


class Refusals:
    """A refusal never repeats the words, as they may hold a PIN."""

    def __init__(self, language: Language, skills: Registry, has_assistant: bool) -> None:
        self._wording, self._has_assistant = language.wording_of(__file__), has_assistant
        templates = Templates(self._wording.data, {}, shared=language.templates)
        self._rules = {name: templates.rule(name) for name in self._wording.data["rules"]}
        self._hints: list[tuple[Skill, Pattern, dict[str, str]]] = [
            (skill, own.compile(hint["words"]), hint)
            for skill in skills
            if not skill.is_plugin and skill.wording.is_own
            for own in [Templates(skill.wording.data, skill.readers(), shared=language.templates)]
            for hint in (*skill.wording.data["hints"], *skill.wording.data["refusals"])
        ]
        self._hints.sort(key=lambda one: "reply" in one[2])  # any skill's hint says more

    def plan(self, request: Request, rest: Rest) -> Plan:
        plan = rest(request.text)
        is_too_long = len(request.text) > MAX_CHARACTERS
        words = [] if plan.steps or is_too_long else split_words(request.text)
        if not 0 < len(words) <= MAX_WORDS:
            return plan
        return replace(plan, refusal=self._refusal(MatchAttempt(words), request))

    def _refusal(self, reading: MatchAttempt, request: Request) -> str:
        say = self._wording.say

        def starts(rule: str) -> bool:
            return any(match.end > 0 for match in self._rules[rule].match(reading, 0))

        if starts("negation"):
            return say("negation")
        for skill, words, hint in self._hints:
            if any(spans(words, reading)):
                if not skill.is_set_up():
                    return skill.off or say("not_set_up", ability=skill.wording.data["ability"])
                if "reply" in hint:
                    return skill.wording.say(hint["reply"])
                return say("how_to" if starts("how_to") else "near_miss", example=hint["say"])
        if starts("follow_up") and not request.last:
            return say("nothing_before")
        if not self._has_assistant and not starts("follow_up"):
            if starts("talk"):
                return say("talk")
            if starts("question"):
                return say("question")
        return say("unknown")
