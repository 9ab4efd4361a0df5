"""Words that fit no sentence, but are like a skill's examples."""

import re
from collections.abc import Iterable
from dataclasses import replace

from roomtone_hub.home.devices import Kind
from roomtone_hub.home.house import House
from roomtone_hub.language.embedder import Embedder
from roomtone_hub.language.language import Language
from roomtone_hub.support.words import split_words
from roomtone_hub.understanding.example_matcher import ExampleMatcher
from roomtone_hub.understanding.grammar import Interpreter
from roomtone_hub.understanding.pipeline import Request, Rest
from roomtone_hub.understanding.plan import (
    CORRECTED,
    GUESSED,
    UNCLEAR,
    Completeness,
    Plan,
    Step,
    family_of,
    is_query,
)

_BREAK = re.compile(r"[,.;!] ")


class Guessing:
    def __init__(
        self, language: Language, house: House, skills: Iterable[Interpreter], embedder: Embedder
    ) -> None:
        self._language, self._house = language, house
        self._wording = language.wording_of(__file__)
        self._known: tuple[object, object, frozenset[str]] | None = None
        self._matcher = ExampleMatcher(language, skills, embedder, self._name_words)

    def plan(self, request: Request, rest: Rest) -> Plan:
        plan = rest(request.text)
        is_settled = plan.is_whole or plan.continues or plan.only_stops or plan.route == CORRECTED
        if is_settled or not request.may_guess:
            return plan
        guess = self._guess(request, rest.but(earlier=None))
        if plan.completeness is Completeness.UNFINISHED:
            # Half a sentence is never finished for the speaker, but the rest may be asked for.
            loose = plan.starts_loosely and guess.steps
            asks = guess.steps and all(one.missing not in (None, UNCLEAR) for one in guess.steps)
            return (
                replace(guess, completeness=plan.completeness)
                if (asks or loose) and not plan.steps
                else plan
            )
        if not plan.steps:
            return guess
        return guess if _is_better(guess, plan) else plan

    def _name_words(self) -> frozenset[str]:
        known, layout, devices = self._known, self._house.layout, self._house.devices
        if not known or known[0] is not layout or known[1] is not devices:
            words = frozenset(split_words(" ".join(self._house.names())))
            known = self._known = layout, devices, words
        return known[2]

    def _guess(self, request: Request, rest: Rest) -> Plan:
        text = request.text
        untagged = self._wording.patterns["tag"].sub("", text)
        if untagged != text and (plan := rest(untagged)).is_whole and not plan.continues:
            return _as_a_guess(plan, text)
        if found := self._wording.patterns["with_a_reason"].fullmatch(text):
            plan = self.plan(replace(request, text=found["first"] or found["second"]), rest)
            if plan.is_whole and not plan.continues and not plan.only_stops:
                return _as_a_guess(plan, text)
        if found := self._wording.patterns["noise"].fullmatch(text):
            fan = request.earlier if self._is_a_fan(request) else None
            plan = rest.but(earlier=fan)(found["wish"])
            if fan or (plan.is_whole and family_of(plan.steps[0].intent) == "volume"):
                return _as_a_guess(plan, text)
        bare = self._matcher.without_address(text)
        plan = self._guess_at(bare, request, rest)
        switches = any(step.targets and not is_query(step.intent) for step in plan.steps)
        is_doubtful = bare != text and switches and not self._matcher.hails_someone(text)
        if is_doubtful and not self._name_words() & set(split_words(bare)):
            # The strange word may have been a room that the house does not have.
            return self._guess_at(text, request, rest)
        return plan

    def _is_a_fan(self, request: Request) -> bool:
        devices = self._house.find(request.earlier.ids) if request.earlier else []
        return {one.kind for one in devices} == {Kind.FAN}

    def _guess_at(self, bare: str, request: Request, rest: Rest) -> Plan:
        """Several requests in one breath are guessed one by one: all of them, or none."""
        text, room = request.text, request.room
        sentences = _BREAK.split(bare)
        if len(sentences) == 2 and (meant := self._after_a_remark(sentences, rest)):
            return _as_a_guess(meant, text)
        if bare != text or len(sentences) > 1:
            plan = rest(f" {self._language.ampersand} ".join(sentences))
            if len(plan.steps) >= len(sentences) and not plan.continues:
                return _as_a_guess(plan, text)
        steps: list[Step] = []
        parts = self._matcher.requests_in(bare)
        for part in parts if len(parts) > 1 else ():
            plan = self.plan(
                replace(request, text=part), rest.but(earlier=steps[-1] if steps else None)
            )
            # In "did you dim the lights and set a timer", the question carries on.
            asked = steps and is_query(steps[-1].intent)
            if not plan.is_whole or (asked and not is_query(plan.steps[0].intent)):
                break
            steps += plan.steps
        else:
            if steps:
                reason = "taken in parts: " + ", ".join(step.intent for step in steps)
                return Plan(text, room, tuple(steps), Completeness.COULD_GO_ON, GUESSED, reason)
        return replace(self._matcher.plan(bare, room), text=text)

    def _after_a_remark(self, sentences: list[str], rest: Rest) -> Plan | None:
        """In "I left the iron on, turn it off", the first part only says what "it" is."""
        remark, wish = sentences
        if not (found := self._wording.patterns["remark"].fullmatch(remark)):
            return None
        about = rest(found.expand(self._wording.data["question"]))
        if not about.is_whole or not all(is_query(one.intent) and one.ids for one in about.steps):
            return None
        plan = rest.but(earlier=about.steps[-1])(wish)
        is_for_those = all({*one.ids} & {*about.steps[-1].ids} for one in plan.steps)
        return plan if plan.is_whole and is_for_those else None


def _as_a_guess(plan: Plan, text: str) -> Plan:
    completeness = plan.completeness.or_later(Completeness.COULD_GO_ON)
    return replace(plan, text=text, completeness=completeness, route=GUESSED)


def _is_better(guess: Plan, asking: Plan) -> bool:
    """The grammar takes any words for a name that it must ask about: "turn on some jazz"."""
    if not guess.steps or len(asking.steps) > len(guess.steps):
        return False
    if not any(slot.name == "unknown" for step in asking.steps for slot in step.slots):
        return False
    return guess.is_whole or family_of(guess.steps[0].intent) != family_of(asking.steps[0].intent)
