"""When the likeliest words fit no plan, words that were nearly as likely may."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from hub.turn import words
from hub.understanding.plan import Completeness, Plan, is_query


def deserves_another_hearing(first: Plan) -> bool:
    """Half a sentence must not be finished for the speaker."""
    return not first.steps and first.completeness is not Completeness.UNFINISHED


def best_reading(first: Plan, alternatives: Sequence[str], plan: Callable[[str], Plan]) -> Plan:
    """Return the likeliest alternative that is a whole command, unless others contradict it."""
    faithful = (text for text in alternatives if words.keeps_provisos(first.text, text))
    whole = list(filter(_is_whole, map(plan, faithful)))
    if not whole or any(_intents(other) != _intents(whole[0]) for other in whole):
        return first
    return replace(
        whole[0],
        completeness=Completeness.COULD_GO_ON,
        reason=f"{whole[0].reason}, after first hearing {first.text!r}",
    )


def _intents(plan: Plan) -> list[str]:
    return [step.intent for step in plan.steps]


def patient_with(first: Plan, plan: Callable[[str], Plan]) -> Plan:
    """A sentence whose first word was misheard may still be only half said."""
    rest = first.text.split()[1:]
    asks = all(is_query(step.intent) for step in first.steps)
    if first.is_exact or len(rest) < 2 or (first.is_whole and not asks):
        return first
    without = plan(" ".join(rest))
    half_said = not without.steps and without.completeness is Completeness.UNFINISHED
    return replace(first, completeness=Completeness.UNFINISHED) if half_said else first


def amid_background(first: Plan, text: str, plan: Callable[[str], Plan]) -> Plan:
    """Find the command in `text`, among the words that a TV added around it."""
    for part in words.shortenings(text):
        candidate = plan(part)
        # What was dropped might have been the rest of a command that could go on.
        is_over = (
            part == text or candidate.completeness is Completeness.CLOSED or part[-1] in ",.?!"
        )
        if is_over and _is_whole(candidate) and words.keeps_provisos(first.text, part):
            return replace(candidate, reason=f"{candidate.reason}, in {first.text!r} over a TV")
    return first


def _is_whole(plan: Plan) -> bool:
    return plan.is_whole and plan.completeness is not Completeness.UNFINISHED
