"""Whether the first reading of some speech is what was said (docs/internals/hearing.md).

The grammar offers other sentences, and the audio judges between them. Each has a cost in nats:
how much less likely Whisper finds it than the first reading, plus a handicap. The cheapest wins.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from roomtone_hub.support.words import split_words
from roomtone_hub.turn import words
from roomtone_hub.turn.candidates import Candidate, Candidates
from roomtone_hub.turn.options import (
    Heard,
    Option,
    Options,
    Understanding,
    changes_something,
    is_command,
    meaning,
)
from roomtone_hub.understanding.confirmation import to_be_confirmed
from roomtone_hub.understanding.plan import BY_SOUND, Completeness, Plan

log = logging.getLogger(__name__)

# People mean to give a command, so a first reading that is none has a handicap: the least, and
# the most, which it gets when Whisper was unsure of it.
NONSENSE = (4.0, 6.5)
UNKNOWN_NAME = (2.5, 4.0)  # a good sentence, about something that the house does not have
GUESS_OR_FREE_TEXT = (2.0, 3.0)
HANDICAP_PER_DOUBT = 0.8
# Nonsense does not come near a long sentence by chance.
LONG_PHONEMES, BONUS_PER_PHONEME, MOST_BONUS = 18, 0.35, 7.0
QUESTION_BONUS = 3.0  # a wrong answer changes nothing
# Where nothing fits the audio well, the best of a bad lot is not yet what was said.
POOR_FIT, POOR_FIT_PER_PHONEME, MOST_MISFIT = 5.0, 0.25, 8.0
ASK_WITHIN = 3.0  # of a first reading that means nothing
TOO_CLOSE, TOO_CLOSE_TO_OPPOSITE = 1.0, 1.5
MOST_NAMES = 4  # that Whisper is told to expect, or a rare one would lose for being rare
UNSURE_WITHIN = 1.0  # a word that was written only this far ahead of another


@dataclass(frozen=True)
class Rehearing:
    talker_alone: Callable[[], Awaitable[Heard]] | None = None  # if there was another voice too
    is_for_us: bool = True  # no word is mended in speech that may not be


async def understood(
    heard: Heard, mind: Understanding, again: Rehearing, on_question: Callable[[Plan], None]
) -> Plan | None:
    """Words for the assistant are told to `on_question` ahead of the second hearing."""

    async def plan_of(one: Heard, is_all_its_own: bool) -> Plan:
        first = await asyncio.to_thread(mind.plan, one.text, freely=True)
        if first.is_chat and is_all_its_own:
            on_question(first)
        return await _verdict(one, first, mind, again.is_for_us)

    def is_better(other: Plan) -> bool:
        """Soft words may be the talker's own: "turn on the lamp when I leave"."""
        ways = Candidates(mind.search.language, heard.text)
        candidate = ways.around(other.text)
        twists = ways.loses_a_proviso(candidate) or ways.is_question(candidate)
        is_nearer = is_command(other) or (other.route == BY_SOUND and plan.route != BY_SOUND)
        return is_nearer and not (twists and changes_something(other))

    plan, latest = await plan_of(heard, not again.talker_alone), heard
    if again.talker_alone and not is_command(plan) and not plan.continues:
        latest, is_borne_out = await again.talker_alone(), False
        if not words.is_noise(latest.text, mind.search.language):
            alone = await plan_of(latest, plan.is_chat)
            plan = alone if plan.is_chat or is_better(alone) else plan
            is_borne_out = meaning(alone) == meaning(plan)
        elif plan.is_chat:
            return None
        if plan.is_whole and not (plan.is_exact or is_borne_out) and changes_something(plan):
            return to_be_confirmed(plan)  # a guess may have been made from the other voice's words
    if again.is_for_us and latest.without_hint and _may_be_misled(latest, plan):
        unhinted = await latest.without_hint()
        if unhinted.text and split_words(unhinted.text) != split_words(latest.text):
            other = await plan_of(unhinted, False)
            plan = other if is_better(other) and not other.has_free_text else plan
    if plan.is_exact:
        return plan
    return await asyncio.to_thread(patient_with, plan, partial(mind.plan, freely=False))


def _may_be_misled(heard: Heard, plan: Plan) -> bool:
    """In noise, Whisper leans on the hint, and writes a list of its words."""
    is_unsure = sum(doubt.behind < UNSURE_WITHIN for doubt in heard.doubts) > 1
    is_half_said = plan.completeness is Completeness.UNFINISHED and len(heard.text.split()) > 2
    return is_unsure and not (plan.is_whole or plan.continues or is_half_said)


async def _verdict(heard: Heard, first: Plan, mind: Understanding, is_for_us: bool) -> Plan:
    has_hidden_pin = first.text != heard.text
    if first.continues or has_hidden_pin or (first.only_stops and first.is_exact):
        return first
    if not (options := await Options(heard, first, mind, is_for_us).find()):
        return first
    if not (heard.score and is_for_us):
        return _unchecked(first, options, mind)
    names = list(dict.fromkeys(name for one in options for name in one.names))[:MOST_NAMES]
    sentences = [first.text, *(one.candidate.in_context for one in options)]
    own, *scores = await heard.score(sentences, names)
    costs = [
        own - score + _handicap(one, first) + _misfit(one, score)
        for one, score in zip(options, scores, strict=True)
    ]
    options.append(Option(Candidate(first.text), first))
    ranked = sorted(
        zip([*costs, _own_handicap(first, -own)], options, strict=True), key=lambda pair: pair[0]
    )
    log.debug("Costs: %s", [(round(cost, 1), one.candidate.sentence) for cost, one in ranked])
    return await asyncio.to_thread(_judged, first, ranked, mind)


def _own_handicap(first: Plan, doubt: float) -> float:
    if is_command(first) and not first.has_free_text:
        return 0
    least, most = (
        GUESS_OR_FREE_TEXT if first.is_whole else UNKNOWN_NAME if first.is_exact else NONSENSE
    )
    return min(most, least + HANDICAP_PER_DOUBT * doubt)


def _handicap(option: Option, first: Plan) -> float:
    if first.is_whole or first.is_exact or not option.length:
        return option.handicap
    bonus = min(MOST_BONUS, BONUS_PER_PHONEME * max(0, option.length - LONG_PHONEMES))
    is_harmless = option.plan.is_whole and not (changes_something(option.plan) or first.is_chat)
    return option.handicap - bonus - QUESTION_BONUS * (is_harmless and not option.is_opposite)


def _misfit(option: Option, score: float) -> float:
    candidate = option.candidate
    if not option.length or candidate.before or candidate.after:
        return 0
    return min(MOST_MISFIT, max(0, -score - POOR_FIT - POOR_FIT_PER_PHONEME * option.length))


def _unchecked(first: Plan, options: Sequence[Option], mind: Understanding) -> Plan:
    """With no audio to ask, words that were heard just so are taken, and others asked about."""
    best = next((one for one in options if one.plan.is_whole), None)
    if not best or first.is_whole:
        return first
    is_literal = split_words(best.candidate.in_context) == split_words(first.text)
    return _offer(best.plan, first, mind, is_sure=is_literal)


def _judged(first: Plan, ranked: Sequence[tuple[float, Option]], mind: Understanding) -> Plan:
    (least, best), *others = ranked
    if best.plan.is_whole:
        is_close = changes_something(best.plan) and any(
            cost - least
            < (TOO_CLOSE_TO_OPPOSITE if one.is_opposite or best.is_opposite else TOO_CLOSE)
            for cost, one in others
            if meaning(one.plan) != meaning(best.plan) and (first.is_whole or one.plan is not first)
        )
        if meaning(best.plan) == meaning(first) and not is_close:
            return first
        return _offer(best.plan, first, mind, is_sure=not is_close)
    if best.plan is not first and best.plan.completeness is Completeness.UNFINISHED:
        return replace(
            best.plan, steps=(), reason=f"broke off, though first heard as {first.text!r}"
        )
    within = ASK_WITHIN if best.plan is first else TOO_CLOSE_TO_OPPOSITE
    for cost, one in others:
        if one.plan.is_whole and cost - least <= within:
            return _offer(one.plan, first, mind, is_sure=False)
    return first if best.plan is first else mind.plan(best.plan.text, freely=True)


def _offer(plan: Plan, first: Plan, mind: Understanding, is_sure: bool) -> Plan:
    """A risky step is never guessed at."""
    dangles = split_words(first.text)[-1] in mind.search.language.dangling
    ending = Completeness.UNFINISHED if dangles else Completeness.COULD_GO_ON
    plan = replace(
        plan,
        route=BY_SOUND,
        completeness=plan.completeness.or_later(ending),
        reason=f"{plan.reason}, after first hearing {first.text!r}",
    )
    return plan if is_sure and not mind.is_risky(plan) else to_be_confirmed(plan)


def patient_with(first: Plan, plan: Callable[[str], Plan]) -> Plan:
    """A sentence whose first word was misheard may still be only half said."""
    rest = first.text.split()[1:]
    if len(rest) < 2 or (first.is_whole and changes_something(first)):
        return first
    if first.is_chat and first.text.endswith("?"):
        return first
    without = plan(" ".join(rest))
    half_said = not without.steps and without.completeness is Completeness.UNFINISHED
    return replace(first, completeness=Completeness.UNFINISHED) if half_said else first
