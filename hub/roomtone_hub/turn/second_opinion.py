"""Whether the first reading of some speech is what was said (docs/hearing.md).

The grammar offers other sentences, and the audio judges between them. Scores are in nats.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple, Protocol

from roomtone_hub.support.words import split_words
from roomtone_hub.turn import words
from roomtone_hub.turn.candidates import Candidate, Candidates
from roomtone_hub.understanding.confirmation import to_be_confirmed
from roomtone_hub.understanding.plan import BY_SOUND, Completeness, Plan, is_query
from roomtone_hub.understanding.sound_search import SoundSearch
from roomtone_models.transcript import Doubt

log = logging.getLogger(__name__)

MOST_MEANINGS, WORDINGS_EACH, MOST_RIVALS = 4, 2, 4
FARTHEST_PHONEMES, FARTHEST_SHARE = 2.0, 0.3  # together; the share is of those that were heard
UNCHECKED_SHARE = 0.12  # with no audio to ask

# A command may be this much less likely than words that are none, as people mean to give one.
TAKE_WITHIN, ASK_WITHIN = 4.0, 7.0
OVERRULE_WITHIN = 2.0  # where those words have a meaning of their own
STRANGER_BEHIND = 2.0  # and words that are no command start this far behind one
TOO_CLOSE, TOO_CLOSE_TO_OPPOSITE = 0.7, 1.5
RIVAL_WITHIN = 3.0  # a word that was further behind when it was written cannot catch up
NATS_PER_PHONEME = 0.3
BREAKING_OFF_BONUS = 3.0  # Whisper finishes a sentence that the speaker did not


class Planning(Protocol):
    def __call__(self, text: str, *, freely: bool) -> Plan:
        """`freely`, words that fit no sentence may be guessed at, or be for the assistant."""


@dataclass(frozen=True)
class Understanding:
    """What listening needs of the rest of the hub. Any thread may call each."""

    plan: Planning
    is_risky: Callable[[Plan], bool]
    search: SoundSearch


@dataclass(frozen=True)
class Heard:
    text: str
    doubts: Sequence[Doubt] = ()
    score: Callable[[Sequence[str]], Awaitable[list[float]]] | None = None
    has_background: bool = False


@dataclass(frozen=True)
class Rehearing:
    talker_alone: Callable[[], Awaitable[Heard]] | None = None  # if there was another voice too
    is_for_us: bool = True  # no word is mended in speech that may not be


class _Option(NamedTuple):
    candidate: Candidate
    plan: Plan
    handicap: float = 0
    is_opposite: bool = False


async def understood(
    heard: Heard, mind: Understanding, again: Rehearing, on_question: Callable[[Plan], None]
) -> Plan | None:
    """Words for the assistant are told to `on_question` ahead of the second hearing."""
    first = await asyncio.to_thread(mind.plan, heard.text, freely=True)
    if first.is_chat and not again.talker_alone:
        on_question(first)
    plan = await _SecondHearing(heard, first, mind, again.is_for_us).verdict()
    if again.talker_alone and not _is_command(plan) and not plan.continues:
        own = await again.talker_alone()
        if first.is_chat and words.is_noise(own.text):
            return None
        alone = await asyncio.to_thread(mind.plan, own.text, freely=True)
        if first.is_chat and alone.is_chat:
            on_question(alone)
        if not words.is_noise(own.text):
            second = await _SecondHearing(own, alone, mind, again.is_for_us).verdict()
            if plan.is_chat or _may_replace(
                second, plan, Candidates(mind.search.language, heard.text)
            ):
                plan = second
    return await asyncio.to_thread(patient_with, plan, partial(mind.plan, freely=False))


def _may_replace(talker: Plan, everything: Plan, ways: Candidates) -> bool:
    """Soft words may be the talker's own: "turn on the lamp when I leave"."""
    is_better = _is_command(talker) or (talker.route == BY_SOUND and everything.route != BY_SOUND)
    return is_better and not (
        _changes_something(talker) and ways.loses_a_proviso(ways.around(talker.text))
    )


class _SecondHearing:
    def __init__(self, heard: Heard, first: Plan, mind: Understanding, is_for_us: bool) -> None:
        self._heard, self._first, self._mind = heard, first, mind
        self._score = heard.score if is_for_us else None
        self._may_mend = is_for_us
        self._ways = Candidates(mind.search.language, heard.text)
        self._plan = cache(partial(mind.plan, freely=False))

    async def verdict(self) -> Plan:
        first = self._first
        has_hidden_pin = first.text != self._heard.text
        if first.continues or has_hidden_pin or not self._ways.words or self._is_half_said():
            return first
        if not (options := await asyncio.to_thread(self._options)):
            return first
        if not self._score:
            return self._unchecked(options)
        own, *scores = await self._score([first.text, *(o.candidate.in_context for o in options)])
        costs = [own - score + one.handicap for one, score in zip(options, scores, strict=True)]
        ranked = sorted(zip(costs, options, strict=True), key=lambda pair: pair[0])
        return await asyncio.to_thread(self._judged, ranked)

    def _is_half_said(self) -> bool:
        """Half a sentence must not be finished for the speaker."""
        first = self._first
        is_unfinished = first.completeness is Completeness.UNFINISHED and not first.starts_loosely
        return is_unfinished and not first.is_whole and not self._heard.has_background

    def _options(self) -> list[_Option]:
        first = self._first
        options = [] if _is_command(first) and not first.has_free_text else self._by_sound()
        if not self._score:
            return options
        if options and not _is_command(first):
            nearest = next((one for one in options if one.plan.is_whole), None)
            options += self._opposites(nearest) if nearest else ()
        known = {one.candidate.in_context for one in options}
        rivals = (one for one in self._rivals() if one.candidate.in_context not in known)
        return options + list(rivals)[:MOST_RIVALS]

    def _by_sound(self) -> list[_Option]:
        search, first = self._mind.search, self._first
        by_meaning: dict[str, list[_Option]] = {}
        for near in search.nearest(self._ways.words, self._heard.has_background):
            is_literal = (
                split_words(" ".join(near.words)) == self._ways.words[near.start : near.end]
            )
            if is_literal and not near.left_out and _is_command(first):
                break  # the rest are no nearer than its own free text
            distance = near.distance - near.left_out * self._heard.has_background
            share = FARTHEST_SHARE if self._score else UNCHECKED_SHARE
            is_near = distance <= FARTHEST_PHONEMES * bool(self._score) + share * near.length
            if not (is_near if self._may_mend else is_literal):
                continue
            candidate = self._ways.written(near)
            plan = self._plan(candidate.sentence)
            breaks_off = near.words[-1] in search.language.dangling and not near.left_out
            if (plan.is_whole or breaks_off) and self._is_fair(candidate, plan):
                if _meaning(plan) not in by_meaning and len(by_meaning) == MOST_MEANINGS:
                    break
                handicap = NATS_PER_PHONEME * near.distance
                if not plan.is_whole and first.is_whole and not first.is_exact:
                    handicap -= BREAKING_OFF_BONUS
                by_meaning.setdefault(_meaning(plan), []).append(_Option(candidate, plan, handicap))
        return [one for same in by_meaning.values() for one in same[:WORDINGS_EACH]]

    def _is_fair(self, candidate: Candidate, plan: Plan) -> bool:
        if not plan.is_whole:
            return True
        if plan.continues or (_changes_something(plan) and self._ways.is_question(candidate)):
            return False
        if candidate.before or candidate.after:
            # Any one word could be the TV's, and so could any free text.
            is_enough = len(candidate.sentence.split()) > 1 and not plan.has_free_text
            is_over = plan.completeness is Completeness.CLOSED or not candidate.runs_on
            if (
                not (self._heard.has_background and is_enough and is_over)
                or candidate.starts_midway
            ):
                return False
        return not (_changes_something(plan) and self._ways.loses_a_proviso(candidate))

    def _opposites(self, option: _Option) -> Iterator[_Option]:
        for candidate in self._ways.opposites(option.candidate):
            if (plan := self._plan(candidate.sentence)).is_whole:
                yield _Option(candidate, plan, option.handicap, is_opposite=True)
        if _changes_something(option.plan):
            negated = self._ways.negated(option.candidate)
            yield _Option(negated, self._plan(negated.sentence), option.handicap, is_opposite=True)

    def _rivals(self) -> Iterator[_Option]:
        """Sentences with one word that the recogniser nearly wrote, if they mean something else."""
        first, ways = self._first, self._ways
        whole = Candidate(first.text)
        opposites = {one.sentence.lower() for one in (*ways.opposites(whole), ways.negated(whole))}
        for doubt in sorted(self._heard.doubts, key=lambda doubt: doubt.behind):
            for candidate in ways.doubted(doubt):
                is_opposite = candidate.sentence.lower().rstrip(".") in {
                    one.rstrip(".") for one in opposites
                }
                if doubt.behind > RIVAL_WITHIN + is_opposite * TOO_CLOSE_TO_OPPOSITE:
                    continue
                plan = self._plan(candidate.sentence)
                if _is_command(plan) and not plan.has_free_text:
                    if _meaning(plan) != _meaning(first) and self._is_fair(candidate, plan):
                        yield _Option(candidate, plan, 0, is_opposite)
                elif first.is_whole and _changes_something(first) and not plan.is_whole:
                    handicap = STRANGER_BEHIND * (not is_opposite)
                    if doubt.behind + handicap <= RIVAL_WITHIN:
                        yield _Option(candidate, plan, handicap, is_opposite)

    def _unchecked(self, options: list[_Option]) -> Plan:
        """Only words that were heard just so are taken. A mended one is asked about."""
        best = next((one for one in options if one.plan.is_whole), None)
        if not best or self._first.is_whole:
            return self._first
        is_literal = split_words(best.candidate.in_context) == split_words(self._first.text)
        return self._offer(best.plan, is_sure=is_literal)

    def _judged(self, ranked: list[tuple[float, _Option]]) -> Plan:
        first = self._first
        log.debug("Second hearing: %s", [(round(c, 1), o.candidate.sentence) for c, o in ranked])
        own = 0 if _is_command(first) else OVERRULE_WITHIN if first.is_whole else TAKE_WITHIN
        if _is_command(first) and first.has_free_text:
            own = OVERRULE_WITHIN
        ranked = sorted(
            [(own, _Option(Candidate(first.text), first)), *ranked], key=lambda pair: pair[0]
        )
        (cost, best), *others = ranked
        if not best.plan.is_whole:
            if best.plan is not first and best.plan.completeness is Completeness.UNFINISHED:
                return replace(
                    best.plan, steps=(), reason=f"broke off, though first heard as {first.text!r}"
                )
            limit = ASK_WITHIN if best.plan is first else cost + TOO_CLOSE_TO_OPPOSITE
            command = next((one for c, one in others if one.plan.is_whole and c <= limit), None)
            if command:
                return self._offer(command.plan, is_sure=False)
            return first if best.plan is first else self._mind.plan(best.plan.text, freely=True)
        is_close = _changes_something(best.plan) and any(
            other - cost
            < (TOO_CLOSE_TO_OPPOSITE if one.is_opposite or best.is_opposite else TOO_CLOSE)
            for other, one in others
            if _meaning(one.plan) != _meaning(best.plan)
            and (one.plan is not first or first.is_whole)
        )
        if _meaning(best.plan) == _meaning(first) and not is_close:
            return first
        return self._offer(best.plan, is_sure=not is_close)

    def _offer(self, plan: Plan, is_sure: bool) -> Plan:
        """A risky step is never guessed at."""
        plan = replace(
            plan,
            route=BY_SOUND,
            completeness=plan.completeness.or_later(Completeness.COULD_GO_ON),
            reason=f"{plan.reason}, after first hearing {self._first.text!r}",
        )
        return plan if is_sure and not self._mind.is_risky(plan) else to_be_confirmed(plan)


def patient_with(first: Plan, plan: Callable[[str], Plan]) -> Plan:
    """A sentence whose first word was misheard may still be only half said."""
    rest = first.text.split()[1:]
    if first.is_exact or len(rest) < 2 or (first.is_whole and _changes_something(first)):
        return first
    if first.is_chat and first.text.endswith("?"):
        return first
    without = plan(" ".join(rest))
    half_said = not without.steps and without.completeness is Completeness.UNFINISHED
    return replace(first, completeness=Completeness.UNFINISHED) if half_said else first


def _is_command(plan: Plan) -> bool:
    return plan.is_whole and plan.is_exact


def _changes_something(plan: Plan) -> bool:
    return not all(is_query(step.intent) for step in plan.steps)


def _meaning(plan: Plan) -> str:
    return repr([step.as_json() for step in plan.steps])
