"""The order in which words are tried: as they stand, corrected, in context, and then by a guess."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache, partial

from roomtone_hub.home.house import House
from roomtone_hub.language.embedder import Embedder
from roomtone_hub.language.language import Language
from roomtone_hub.language.names import plain_names
from roomtone_hub.support.words import split_words
from roomtone_hub.understanding.corrections import Corrections
from roomtone_hub.understanding.example_matcher import ExampleMatcher
from roomtone_hub.understanding.grammar import Interpreter
from roomtone_hub.understanding.plan import (
    GUESSED,
    UNCLEAR,
    Completeness,
    Plan,
    Step,
    family_of,
    is_query,
)
from roomtone_hub.understanding.planner import MAX_CHARACTERS
from roomtone_hub.understanding.references import References
from roomtone_hub.understanding.run_on import RunOn
from roomtone_hub.understanding.shared_verb import SharedVerb

Planning = Callable[[str], Plan]

_BREAK = re.compile(r"[,.;!] ")


class Tiers:
    """Until `learn` is called there are no guesses. Any thread may call `plan`."""

    def __init__(self, language: Language, house: House, skills: Mapping[str, Interpreter]) -> None:
        self._language, self._house, self._skills = language, house, skills
        self._corrections = Corrections(language)
        self._shared_verb = SharedVerb(language)
        self._run_on = RunOn(language)
        self._references = References(
            language,
            skills,
            lambda reading, at: plain_names(language, house.rooms).read(reading, at),
        )
        self._guesser: ExampleMatcher | None = None

    def learn(self, embedder: Embedder) -> None:
        skills = dict.fromkeys(self._skills.values())
        self._guesser = ExampleMatcher(self._language, skills, embedder, self._name_words)

    def plan(
        self, text: str, room: str, exact: Planning, earlier: Step | None, may_guess: bool
    ) -> Plan:
        """`exact` plans by the grammar, and `earlier` is the room's last step if it is recent."""
        plan = exact(text)
        if plan.only_stops or len(text) > MAX_CHARACTERS:
            return plan
        if not plan.continues and (parted := self._run_on.plan(plan, partial(self._whole, exact))):
            return parted
        if not plan.continues and earlier:
            plan = self._references.plan(text, room, earlier, exact) or plan
        if plan.is_whole or plan.continues:
            return plan
        if shared := self._shared_verb.plan(text, exact):
            return shared
        if corrected := self._corrections.plan(text, exact):
            return replace(corrected, text=text)
        if not may_guess or not self._guesser:
            return plan
        guess = self._guess(self._guesser, text, room, exact)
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
        return replace(guess, overrules_grammar=True) if _is_better(guess, plan) else plan

    def _whole(self, exact: Planning, text: str) -> Plan:
        plan = exact(text)
        return plan if plan.is_whole else self._shared_verb.plan(text, exact) or plan

    def _name_words(self) -> frozenset[str]:
        return _words_in(tuple(self._house.names()))

    def _guess(self, guesser: ExampleMatcher, text: str, room: str, exact: Planning) -> Plan:
        bare = guesser.without_address(text)
        plan = self._guess_at(guesser, text, bare, room, exact)
        switches = any(step.targets and not is_query(step.intent) for step in plan.steps)
        if bare != text and switches and not self._name_words() & set(split_words(bare)):
            # The strange word may have been a room that the house does not have.
            return self._guess_at(guesser, text, text, room, exact)
        return plan

    def _guess_at(
        self, guesser: ExampleMatcher, text: str, bare: str, room: str, exact: Planning
    ) -> Plan:
        """Several requests in one breath are guessed one by one: all of them, or none."""
        sentences = _BREAK.split(bare)
        if bare != text or len(sentences) > 1:
            plan = exact(f" {self._language.ampersand} ".join(sentences))
            if len(plan.steps) >= len(sentences) and not plan.continues:
                completeness = plan.completeness.or_later(Completeness.COULD_GO_ON)
                return replace(plan, text=text, completeness=completeness, route=GUESSED)
        steps: list[Step] = []
        parts = guesser.requests_in(bare)
        for part in parts if len(parts) > 1 else ():
            plan = self.plan(part, room, exact, steps[-1] if steps else None, may_guess=True)
            # In "did you dim the lights and set a timer", the question carries on.
            asked = steps and is_query(steps[-1].intent)
            if not plan.is_whole or (asked and not is_query(plan.steps[0].intent)):
                break
            steps += plan.steps
        else:
            if steps:
                reason = "taken in parts: " + ", ".join(step.intent for step in steps)
                return Plan(text, room, tuple(steps), Completeness.COULD_GO_ON, GUESSED, reason)
        return replace(guesser.plan(bare, room), text=text)


@lru_cache(maxsize=2)
def _words_in(names: tuple[str, ...]) -> frozenset[str]:
    return frozenset(split_words(" ".join(names)))


def _is_better(guess: Plan, asking: Plan) -> bool:
    """The grammar takes any words for a name that it must ask about: "turn on some jazz"."""
    if not guess.steps or len(asking.steps) > len(guess.steps):
        return False
    if not any(slot.name == "unknown" for step in asking.steps for slot in step.slots):
        return False
    return guess.is_whole or family_of(guess.steps[0].intent) != family_of(asking.steps[0].intent)
