"""Whether the first reading of some speech is what was said (docs/internals/hearing.md).

The grammar offers other sentences, and the audio judges between them. The likeliest is taken if it
is likely enough, and asked about if not.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from roomtone_hub.support.words import split_words
from roomtone_hub.turn import words
from roomtone_hub.turn.candidates import Candidates
from roomtone_hub.turn.odds import Odds
from roomtone_hub.turn.options import (
    Heard,
    Option,
    Options,
    Understanding,
    changes_something,
    is_command,
    meaning,
)
from roomtone_hub.understanding.confirmation import is_to_be_confirmed, to_be_confirmed
from roomtone_hub.understanding.plan import BY_SOUND, Completeness, Plan

log = logging.getLogger(__name__)

# The chance that a reading needs. The more that a mistake would matter, the higher.
TO_ASK, TO_ANSWER = 0.15, 0.35
TO_KEEP, TO_CHANGE, TO_CHANGE_MANY = 0.6, 0.65, 0.9  # the first is for what Whisper itself wrote
MANY_DEVICES = 4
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
        if other.route == BY_SOUND and plan.is_exact and plan.route != BY_SOUND:
            return False  # a good sentence about something unknown is not mended from a scrap
        is_nearer = is_command(other) or (other.route == BY_SOUND and plan.route != BY_SOUND)
        return is_nearer and not (twists and changes_something(other))

    plan, latest = await plan_of(heard, not again.talker_alone), heard
    may_be_theirs = plan.must_be_heard or (plan.route == BY_SOUND and changes_something(plan))
    if again.talker_alone and is_command(plan) and may_be_theirs:
        latest = await again.talker_alone()
        if not words.is_noise(latest.text, mind.search.language):
            plan = _reconciled(plan, await plan_of(latest, False))
    elif again.talker_alone and not is_command(plan) and not plan.continues:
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
            # Words that were a command, if a doubtful one, are not mended into another.
            is_fixed = plan.text == latest.text and is_to_be_confirmed(plan)
            is_at_odds = is_fixed and other.route == BY_SOUND
            plan = other if is_better(other) and not (other.has_free_text or is_at_odds) else plan
    if plan.is_exact:
        return plan
    return await asyncio.to_thread(patient_with, plan, partial(mind.plan, freely=False))


def _reconciled(plan: Plan, alone: Plan) -> Plan:
    """Some of its words may have been another voice's. `alone` is from the talker's part."""
    if plan.must_be_heard:
        return alone if is_command(alone) else plan
    agrees = meaning(to_be_confirmed(alone)) == meaning(to_be_confirmed(plan))
    return plan if agrees else to_be_confirmed(plan)


def _may_be_misled(heard: Heard, plan: Plan) -> bool:
    """In noise, Whisper leans on the hint, and writes a list of its words."""
    is_unsure = sum(doubt.behind < UNSURE_WITHIN for doubt in heard.doubts) > 1
    is_half_said = plan.completeness is Completeness.UNFINISHED and len(heard.text.split()) > 2
    return is_unsure and not (plan.is_whole or plan.continues or is_half_said)


async def _verdict(heard: Heard, first: Plan, mind: Understanding, is_for_us: bool) -> Plan:
    has_hidden_pin = first.text != heard.text
    if first.continues or has_hidden_pin or (first.only_stops and first.is_exact):
        return first
    finder = Options(heard, first, mind, is_for_us)
    options = await finder.find()
    if not (options or finder.may_be_anything):
        return first
    if not (score := heard.score) or not is_for_us:
        return _unchecked(first, options, mind)
    names = list(dict.fromkeys(name for one in options for name in one.names))[:MOST_NAMES]
    own, *scores = await score([first.text, *(one.candidate.in_context for one in options)], names)
    odds = await asyncio.to_thread(Odds, mind.search, first, own)
    await asyncio.to_thread(odds.add, options, scores)

    async def weigh(more: Sequence[Option]) -> None:
        if more:
            scores = await score([one.candidate.in_context for one in more], names)
            await asyncio.to_thread(odds.add, more, scores)

    await weigh(await finder.follow_the_audio(odds.least_score, odds.shortfall, names))
    if (likeliest := odds.best_command()) and not is_command(first):
        await weigh(await asyncio.to_thread(list, finder.contraries(likeliest)))
    log.debug("Costs: %s", odds)
    return await asyncio.to_thread(_judged, first, odds, mind)


def _unchecked(first: Plan, options: Sequence[Option], mind: Understanding) -> Plan:
    """With no audio to ask, words that were heard just so are taken, and others asked about."""
    best = next((one for one in options if one.plan.is_whole), None)
    if not best or first.is_whole:
        return first
    is_literal = split_words(best.candidate.in_context) == split_words(first.text)
    return _offer(best.plan, first, mind, is_sure=is_literal)


def _judged(first: Plan, odds: Odds, mind: Understanding) -> Plan:
    best = odds.best().plan
    if best is not first and not best.is_whole and best.completeness is Completeness.UNFINISHED:
        return replace(best, steps=(), reason=f"broke off, though first heard as {first.text!r}")
    command = odds.best_command()
    if command and (chance := odds.chance(command.plan)) >= TO_ASK:
        is_first = meaning(command.plan) == meaning(first)
        is_sure = chance >= _chance_needed(command.plan, is_first)
        if is_first and is_sure and (first.is_exact or command.plan is first):
            return first
        return _offer(command.plan, first, mind, is_sure)
    if best is not first and not best.is_whole:
        return mind.plan(best.text, freely=True)
    is_too_doubtful = first.is_whole and changes_something(first)
    return to_be_confirmed(first) if is_too_doubtful else first


def _chance_needed(plan: Plan, is_first: bool) -> float:
    if not changes_something(plan):
        return 0 if is_first else TO_ANSWER
    if is_first:
        return TO_KEEP
    is_wide = sum(len(step.targets) for step in plan.steps) >= MANY_DEVICES
    return TO_CHANGE_MANY if is_wide else TO_CHANGE


def _offer(plan: Plan, first: Plan, mind: Understanding, is_sure: bool) -> Plan:
    """A risky step is never guessed at."""
    heard = split_words(first.text)
    dangles = heard[-1] in mind.search.language.dangling
    ending = Completeness.UNFINISHED if dangles else Completeness.COULD_GO_ON
    plan = replace(
        plan,
        route=BY_SOUND,
        has_mended_end=split_words(plan.text)[-1:] != heard[-1:],
        completeness=plan.completeness.or_later(ending),
        reason=f"{plan.reason}, after first hearing {first.text!r}",
    )
    ways = Candidates(mind.search.language, first.text)
    is_sure &= not (ways.mended_provisos(plan.text) or ways.invents_a_number(plan.text))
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
