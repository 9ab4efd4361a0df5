"""What else may have been said, and could fairly be acted on. Handicaps are in nats."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice
from typing import NamedTuple, Protocol, TypeVar

from roomtone_hub.support.words import split_words
from roomtone_hub.turn.candidates import Candidate, Candidates
from roomtone_hub.understanding.beam_search import Near
from roomtone_hub.understanding.plan import GUESSED, UNCLEAR, Completeness, Plan, is_query
from roomtone_hub.understanding.sound_search import SoundSearch
from roomtone_models.transcript import Continuations, Doubt

Result = TypeVar("Result")
Texts = Sequence[str]

MOST_MEANINGS, WORDINGS_EACH, MOST_RIVALS = 4, 2, 4
MOST_PLANNED, PHONEMES_BEHIND = 14, 3.0  # of the nearest sentences; planning takes time
FARTHEST_PHONEMES, FARTHEST_SHARE = 2.0, 0.3  # together; the share is of those that were heard
UNCHECKED_SHARE = 0.15  # with no audio to ask
NATS_PER_PHONEME, MOST_FOR_SOUND = 0.3, 2.5
BREAKING_OFF_BONUS = 3.0  # Whisper finishes a sentence that the speaker did not
SOFT_OPENING_BONUS = 2.5  # and it loses a "don't" or a "who", which are said softly
DROPPED_WORD_BEHIND = 4.0  # it may have mattered
JOINED = 3.5  # "and" is often a misheard "in"
DOUBT_PER_WORD = 0.08  # the odds on another word, on average, in speech that was plainly heard
MOST_WORDS_TO_FOLLOW = 14  # each costs a pass through the decoder
# A word that was further behind than this when it was written does not catch up.
RIVAL_WITHIN, OPPOSITE_WITHIN = 1.5, 3.0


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
    """A transcript. Without a `score`, its recogniser cannot be questioned."""

    text: str
    doubts: Sequence[Doubt] = ()
    score: Callable[[Texts, Texts], Awaitable[list[float]]] | None = None  # as a `Scorer` does
    follow: Callable[[Texts, Texts, Texts], Awaitable[Continuations]] | None = None
    has_background: bool = False
    without_hint: Callable[[], Awaitable["Heard"]] | None = None


class Option(NamedTuple):
    candidate: Candidate
    plan: Plan
    handicap: float = 0
    is_opposite: bool = False
    names: tuple[str, ...] = ()  # in it, that were not heard just so


class Options:
    """Unless it `may_mend`, only words that were heard just so are offered."""

    def __init__(self, heard: Heard, first: Plan, mind: Understanding, may_mend: bool) -> None:
        self._heard, self._first, self._may_mend = heard, first, may_mend
        self._can_check = may_mend and heard.score is not None
        self._search, self._plan = mind.search, cache(partial(mind.plan, freely=False))
        self._ways = Candidates(mind.search.language, heard.text)
        self._joined = JOINED * is_joined(first, self._ways)
        self.may_be_anything = False  # `find` tells: the words are no command, nor half of one

    async def find(self) -> list[Option]:
        """By the words alone. Most commands need neither a search nor a thread."""
        if not self._ways.words:
            return []
        if self._needs_a_search():
            return await self._on_search_thread(partial(self._find, True))
        may_have_rivals = is_command(self._first) and changes_something(self._first)
        if may_have_rivals and self._can_check and self._was_unsure(OPPOSITE_WITHIN):
            return await asyncio.to_thread(self._find, False)
        return []

    async def follow_the_audio(
        self, least: float, handicap: Callable[[str], float], names: Sequence[str]
    ) -> list[Option]:
        """Those that score at least `least` after their handicap, if those names are expected."""
        ways, follow = self._ways, self._heard.follow
        if not (follow and self.may_be_anything) or len(ways.words) > MOST_WORDS_TO_FOLLOW:
            return []
        search = await self._on_search_thread(
            partial(self._search.guided, ways.words, least, handicap)
        )
        while starts := list(map(ways.sentence, search.starts)):
            scores = await follow(starts, list(map(ways.spelled, search.words)), names)
            await self._on_search_thread(partial(search.advance, scores))
        return await self._on_search_thread(partial(self._guided, search.found))

    async def _on_search_thread(self, work: Callable[[], Result]) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._search.thread, work)

    def _guided(self, found: Sequence[tuple[str, ...]]) -> list[Option]:
        by_meaning: dict[str, Option] = {}
        for words in found[:MOST_PLANNED]:
            near = self._search.compared(self._ways.words, words)
            candidate = Candidate(self._ways.sentence(words))
            breaks_off = _breaks_off(plan := self._plan(candidate.sentence))
            dangles = words[-1] in self._search.language.dangling
            may_be_a_name = breaks_off or any(one.targets for one in plan.steps)
            if dangles or (may_be_a_name and self._is_bare(words)):
                continue
            if option := self._option(near, candidate, breaks_off):
                by_meaning.setdefault(meaning(option.plan), option)
        return list(by_meaning.values())

    def _is_bare(self, words: Sequence[str]) -> bool:
        """The hint makes any name likely, and Home Assistant's sentences may start "the fan"."""
        language = self._search.language
        articles = () if language.is_complete else language.never_names
        return sum(word not in articles for word in words) < 2

    def _needs_a_search(self) -> bool:
        first = self._first
        if not first.is_whole:
            may_mend = self._may_mend and not self._is_plain_but_for_a_slot()
            return may_mend or self._heard.has_background
        if is_command(first):  # its free text may be a name that was misheard
            return self._can_check and first.has_free_text and self._was_unsure(RIVAL_WITHIN)
        return self._can_check

    def _is_plain_but_for_a_slot(self) -> bool:
        """Such as "turn on the lights", clearly heard in a room that has none."""
        first = self._first
        is_known = first.is_exact and not any(step.has_strange_words for step in first.steps)
        return self._can_check and is_known and not (first.has_free_text or self._was_garbled())

    def _was_unsure(self, within: float) -> bool:
        within += self._joined
        doubts = (doubt for doubt in self._heard.doubts if doubt.behind <= within)
        return any(True for doubt in doubts for _ in self._ways.doubted(doubt))

    def _was_garbled(self) -> bool:
        doubts = sorted(self._heard.doubts, key=lambda doubt: -doubt.behind)
        closest = {one.at: one.behind for one in doubts if any(self._ways.doubted(one))}
        odds = sum(math.exp(-behind) for behind in closest.values())
        return odds > DOUBT_PER_WORD * len(self._ways.words)

    def _find(self, by_sound: bool) -> list[Option]:
        first = self._first
        if self._is_half_said():
            return []
        # Home Assistant's sentences take almost any words after "play" or "start" for a title.
        is_loose = by_sound and first.has_free_text and not self._search.language.is_complete
        is_open = is_loose or not is_command(first)
        by_sound &= is_open or self._search.knows_a_name_like(self._ways.words)
        options = self._by_sound() if by_sound else []
        if not self._can_check:
            return options
        options = [*islice(self._rivals(), MOST_RIVALS), *options]
        # Words that were plainly heard, and sound like no command, are none.
        is_like_one = any(one.plan.is_whole and not one.plan.has_free_text for one in options)
        self.may_be_anything = is_open and (is_like_one or self._was_garbled())
        return list({one.candidate.in_context: one for one in options}.values())

    def _is_half_said(self) -> bool:
        """Half a sentence must not be finished for the speaker."""
        first, words = self._first, self._ways.words
        if first.is_whole or self._heard.has_background or not _breaks_off(first):
            return False
        if any(step.missing == UNCLEAR for step in first.steps) and first.route == GUESSED:
            return _breaks_off(self._plan(first.text))  # its strange word may have been misheard
        if words[-1] not in self._search.language.dangling or len(words) == 1:
            return True
        before = self._plan(" ".join(words[:-1]))  # any nonsense may happen to end on "a"
        return bool(before.steps) or _breaks_off(before)

    def _by_sound(self) -> list[Option]:
        first = self._first
        found = self._search.nearest(
            self._ways.words, self._heard.has_background, is_command(first)
        )
        itself = next((one for one in found if self._is_literal(one) and not one.left_out), None)
        if itself and is_command(first):  # the rest are no nearer than its own free text
            found = found[: found.index(itself)]
        found = list(filter(self._is_near if self._may_mend else self._is_literal, found))
        found = [one for one in found if one.distance <= found[0].distance + PHONEMES_BEHIND]
        dangling = self._search.language.dangling
        breaking_off = [one for one in found if one.words[-1] in dangling and not one.left_out]
        whole = [one for one in found if one.may_end and one.words[-1] not in dangling]
        by_meaning: dict[str, list[Option]] = {}
        for near in breaking_off[:1] + whole[:MOST_PLANNED]:
            if option := self._option(near, self._ways.written(near), near in breaking_off[:1]):
                same = by_meaning.setdefault(meaning(option.plan), [])
                if _plain(option) not in map(_plain, same):
                    same.append(option)
        kept = list(by_meaning.values())[: MOST_MEANINGS + bool(breaking_off)]
        return [one for same in kept for one in same[:WORDINGS_EACH]]

    def _option(self, near: Near, candidate: Candidate, breaks_off: bool) -> Option | None:
        first, plan = self._first, self._plan(candidate.sentence)
        if plan.is_whole == breaks_off or (plan.is_whole and not self._is_fair(candidate, plan)):
            return None
        handicap = min(MOST_FOR_SOUND, NATS_PER_PHONEME * near.distance)
        handicap += DROPPED_WORD_BEHIND * self._ways.drops_a_word(near)
        if not plan.is_whole and first.is_whole and not first.is_exact:
            handicap -= BREAKING_OFF_BONUS
        return Option(candidate, plan, handicap, names=near.names)

    def _is_literal(self, near: Near) -> bool:
        return split_words(" ".join(near.words)) == self._ways.words[near.start : near.end]

    def _is_near(self, near: Near) -> bool:
        distance = near.distance - near.left_out * self._heard.has_background
        if not self._heard.score:
            return distance <= UNCHECKED_SHARE * near.length
        return distance <= FARTHEST_PHONEMES + FARTHEST_SHARE * near.length

    def _is_fair(self, candidate: Candidate, plan: Plan) -> bool:
        if candidate.before or candidate.after:
            # Any one word could be the TV's, and so could any free text.
            is_enough = len(candidate.sentence.split()) > 1 and not plan.has_free_text
            is_over = plan.completeness is Completeness.CLOSED or not candidate.runs_on
            is_apart = is_enough and is_over and not candidate.starts_midway
            if not (is_apart and self._heard.has_background):
                return False
        twists = self._ways.is_question(candidate) or self._ways.loses_a_proviso(candidate)
        return not (plan.continues or plan.must_be_heard) and not (
            twists and changes_something(plan)
        )

    def contraries(self, option: Option) -> Iterator[Option]:
        """The ways in which a command that is in doubt could be the worst thing to do."""
        if not changes_something(option.plan):
            return
        for candidate in self._ways.opposites(option.candidate):
            if (plan := self._plan(candidate.sentence)).is_whole:
                yield option._replace(candidate=candidate, plan=plan, is_opposite=True)
        for candidate in self._ways.no_commands(option.candidate):
            if not (plan := self._plan(candidate.sentence)).is_whole or not changes_something(plan):
                handicap = option.handicap - SOFT_OPENING_BONUS
                yield option._replace(
                    candidate=candidate, plan=plan, handicap=handicap, is_opposite=True
                )

    def _rivals(self) -> Iterator[Option]:
        """Sentences with one word that the recogniser nearly wrote, if they mean something else."""
        first, ways = self._first, self._ways
        whole = Candidate(first.text)
        contraries = [
            split_words(one.sentence) for one in (*ways.opposites(whole), ways.negated(whole))
        ]
        may_be_stopped = first.is_whole and changes_something(first)
        for doubt in sorted(self._heard.doubts, key=lambda doubt: doubt.behind):
            for candidate in ways.doubted(doubt):
                is_opposite = split_words(candidate.sentence) in contraries
                if doubt.behind > (OPPOSITE_WITHIN if is_opposite else RIVAL_WITHIN + self._joined):
                    continue
                plan = self._plan(candidate.sentence)
                if is_command(plan) and not plan.has_free_text:
                    matters = meaning(plan) != meaning(first) and self._is_fair(candidate, plan)
                else:
                    breaks_off = plan.completeness is Completeness.UNFINISHED and doubt.at >= -2
                    matters = may_be_stopped and not plan.is_whole and (is_opposite or breaks_off)
                if matters:
                    yield Option(candidate, plan, is_opposite=is_opposite)


def _plain(option: Option) -> list[str]:
    """Wordings that differ only in capitals and marks score alike."""
    return split_words(option.candidate.in_context)


def _breaks_off(plan: Plan) -> bool:
    return plan.completeness is Completeness.UNFINISHED and not plan.starts_loosely


def is_command(plan: Plan) -> bool:
    return plan.is_whole and plan.is_exact


def changes_something(plan: Plan) -> bool:
    return not all(is_query(step.intent) for step in plan.steps)


def is_joined(plan: Plan, ways: Candidates) -> bool:
    """It has an "and" between two things to do."""
    return sum(len(step.targets) or 1 for step in plan.steps) > 1 and ways.has_joiner(plan.text)


def meaning(plan: Plan) -> str:
    return repr([step.as_json() for step in plan.steps])
