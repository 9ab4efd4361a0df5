"""A command that is to last a while becomes that command now, and its opposite later."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from roomtone_hub.actions.skill import ENDS
from roomtone_hub.language.patterns import RAN_OUT, MatchAttempt
from roomtone_hub.language.templates import Templates
from roomtone_hub.language.time_said import When, from_slots, when_in
from roomtone_hub.skills.delays.skill import Delays, delay_of
from roomtone_hub.understanding.edits import spliced
from roomtone_hub.understanding.meanings import spans
from roomtone_hub.understanding.plan import UNCLEAR, Completeness, Plan, Step


class Durations:
    """Any thread may call it."""

    def __init__(self, delays: Delays, rules: Templates) -> None:
        self._delays = delays
        self._lasting, self._vague = rules.rule("lasting"), rules.rule("vague")
        self._until, self._keeping = rules.rule("until"), rules.rule("keeping")

    def plan(
        self, plain: Plan, words: Sequence[str], grammar: Callable[[str], Plan]
    ) -> Plan | None:
        """For "turn on the lights for ten minutes", and "keep the lights on until ten"."""
        start, end, length = self._length(words)
        if not start or not length:
            return None
        kept = self._keeping.match(MatchAttempt(words[:start]), 0)
        first = max([0, *(match.end for match in kept if match.end != RAN_OUT)])
        now = grammar(spliced([*words[first:start], *words[end:]], plain.text))
        if now.continues or not (ends := self._ends(now.steps, length)):
            return None
        steps = (*now.steps, *ends)
        return replace(now, text=plain.text, steps=steps, completeness=Completeness.COULD_GO_ON)

    def asking_if_vague(self, guess: Plan, words: Sequence[str]) -> Plan:
        """A guess skips "in a bit" and "for a while" as small talk, and would act now, for good."""
        span = next(spans(self._vague, MatchAttempt(words)), None)
        step = next(filter(self._delays.can_delay, guess.steps), None)
        if span is None or step is None:
            return guess
        vague = " ".join(words[span.start : span.stop])
        return replace(guess, steps=(Step(step.intent, name=vague, missing=UNCLEAR),))

    def _length(self, words: Sequence[str]) -> tuple[int, int, When | None]:
        """Where the last command's length stands, and how long it is. A verb may follow it."""
        reading, joiners = MatchAttempt(words), set(self._delays.wording.data["joiners"])
        for start in range(len(words)):
            for match in sorted(self._lasting.match(reading, start), key=lambda one: -one.end):
                if match.end > start and joiners.isdisjoint(words[match.end :]):
                    return start, match.end, from_slots(match.slots)
            for match in self._until.match(reading, start):
                if match.end == len(words):
                    return start, match.end, when_in(match.slots)
        return 0, 0, None

    def _ends(self, steps: Sequence[Step], length: When) -> tuple[Step, ...]:
        """One for each step, or none at all."""
        ends = []
        for step in steps:
            is_for_now = self._delays.can_delay(step) and not (step.missing or delay_of(step))
            if not is_for_now or not (end := self._delays.ending_of(step)):
                return ()
            slots = (*(end.slots or step.slots), ENDS)
            ends.append(self._delays.delayed(replace(end, slots=slots), length))
        return tuple(ends)
