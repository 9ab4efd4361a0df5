"""Bringing facts into a conversation: for the LLM's prompt, or as a spoken answer with no LLM."""

import json
import secrets
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import NamedTuple

from roomtone_hub.home.asker import Asker
from roomtone_hub.memory.facts import WISH, Claimed, Fact, Kept, name_of
from roomtone_hub.memory.forgotten import Talk
from roomtone_hub.memory.learner import Clues, Said
from roomtone_hub.memory.people import People
from roomtone_hub.memory.search import Hit, Index
from roomtone_hub.memory.store import MemoryStore
from roomtone_hub.store.traces import Origin, Trace
from roomtone_hub.understanding.plan import ASSISTANT, CHAT

MOST_IN_A_PROMPT = 5
MOST_WISHES = 8
MOST_SPOKEN = 3
MOST_PROMPTS_IN_VIEW = 200  # a guessed transcript's is never closed by a turn
MOST_MATCHES = 1000
REST_AFTER_USE_S = 1800
THAT_LASTS_S = 300
# Cosines from MiniLM.
MAY_HELP_FROM = 0.2
ON_THE_SUBJECT_FROM = 0.45
ANSWERS_FROM = 0.6
NONE_IS_CLOSE = 2.0


class That(NamedTuple):
    """What "forget that" may mean."""

    facts: Sequence[Fact] = ()
    statement_id: int = 0
    replaced: Sequence[Fact] = ()
    is_sure: bool = False
    belongings: Sequence[str] = ()  # in other stores, if all of the person's is to go
    talk: Talk | None = None


class _Prompt(NamedTuple):
    facts: Sequence[Fact]
    history: Clues


class Recall:
    def __init__(
        self, store: MemoryStore, index: Index, people: People, clock: Callable[[], float]
    ) -> None:
        self._store, self._index, self._people, self._clock = store, index, people, clock
        self._words, self._wording = store.words, store.words.wording
        self._prompts: dict[tuple[str, str], _Prompt] = {}  # by place and words
        # All by place.
        self._touched: dict[str, list[int]] = {}  # kept or read out, in the turn under way
        self._mentioned: dict[str, list[int]] = {}  # by its reply alone
        self._replaced: dict[str, Sequence[Fact]] = {}  # in that turn
        self._last: dict[str, Said] = {}
        self._rests_until: dict[tuple[str, int], float] = {}

    async def for_prompt(
        self, text: str, asker: Asker, history: Clues | None = None, adapts: bool = False
    ) -> str:
        """Return lines for the prompt. It is safe to call on a guessed transcript."""
        person, history = self._people.speaker(asker), dict(history or {})
        hits = await self._index.search(text, person, 2 * MOST_IN_A_PROMPT)
        chosen = [hit.fact for hit in hits if self._helps(hit, text, asker)][:MOST_IN_A_PROMPT]
        facts = sorted((one for one in chosen if one.kind == "fact"), key=_age)
        wishes = sorted(await self._store.wishes(person, MOST_WISHES), key=_age) if adapts else []
        self._prompts.pop((asker.place, text), None)
        self._prompts[asker.place, text] = _Prompt([*facts, *wishes], history)
        if len(self._prompts) > MOST_PROMPTS_IN_VIEW:
            del self._prompts[next(iter(self._prompts))]
        name = name_of(person)
        lines = [self._wording.phrase("speaker", name=name.title())] if name else []
        if facts:
            lines += [self._wording.phrase("facts"), *map(self._prompt_line, facts)]
        if passages := [one for one in chosen if one.kind == "document"]:
            lines += [self._wording.phrase("documents"), *(f"- {_quoted(one)}" for one in passages)]
        if wishes:
            lines += [self._wording.phrase("wishes"), *(f"- {_quoted(one)}" for one in wishes)]
        return "\n".join(lines)

    async def answer(self, text: str, asker: Asker, has_rival: bool = False) -> str | None:
        """Answer a question if a fact plainly does. To beat a rival, close is not enough."""
        if not self._words.asks_for_a_fact(text):
            return None
        if told := await self.tell_where_parked(text, asker) or await self._tell_when(text, asker):
            return told
        is_long = len(self._words.key_words(text)) > 1
        if has_rival:
            return await self.tell_about(text, asker, NONE_IS_CLOSE) if is_long else None
        if is_long or (self._words.is_question(text) and self._words.in_first_person(text)):
            return await self.tell_about(text, asker, ANSWERS_FROM)
        # "Who is the dentist?" is about one in particular, and "what is tea?" is not.
        is_particular = not self._words.lists["particular"].isdisjoint(self._words.as_typed(text))
        return await self.tell_about(text, asker, NONE_IS_CLOSE) if is_particular else None

    async def tell_where_parked(self, question: str, asker: Asker) -> str | None:
        """The newest fact that says so, as a car has one place."""
        if not self._words.fits("asks_for_the_car", question):
            return None
        person = self._people.speaker(asker)
        facts = await self._store.matching(
            self._wording.data["parking"], person, False, MOST_MATCHES
        )
        places = [fact for fact in facts if self._words.fits("places_the_car", fact.text)]
        newest = max(places, key=_age, default=None)
        return self.read_out([newest], asker) if newest else None

    async def tell_about(
        self, topic: str, asker: Asker, close_from: float = ON_THE_SUBJECT_FROM
    ) -> str | None:
        facts, is_exact = await self.about(topic, asker, close_from)
        if not facts:
            return None
        told = self.read_out(facts[:MOST_SPOKEN], asker)
        return told if is_exact else self._wording.say("closest", told=told)

    async def about(
        self, topic: str, asker: Asker, close_from: float = ON_THE_SUBJECT_FROM
    ) -> tuple[list[Fact], bool]:
        """Return the facts that have all its key words and True, or else the closest and False."""
        person = self._people.speaker(asker)
        if facts := await self._store.matching(topic, person, True, MOST_MATCHES):
            return facts, True
        hits = await self._index.search(topic, person, 1, "fact")
        return [hit.fact for hit in hits if hit.likeness >= close_from], False

    def read_out(self, facts: Sequence[Fact], asker: Asker) -> str:
        self.touch(asker, facts)
        return " ".join(self.told(fact, asker) for fact in facts)

    def told(self, fact: Fact, asker: Asker) -> str:
        if fact.person == name_of(self._people.speaker(asker)):
            return self._wording.say("told", fact=self._words.said_back(fact.text))
        return self._wording.say("someone_told", fact=fact.text.rstrip("."))

    def touch(self, asker: Asker, facts: Sequence[Fact]) -> None:
        self._touched.setdefault(asker.place, []).extend(fact.id for fact in facts)

    def note_kept(self, asker: Asker, kept: Kept) -> None:
        self.touch(asker, [kept.fact])
        self._replaced[asker.place] = kept.replaced
        self._mentioned[asker.place] = [one.id for one in (*kept.replaced, *kept.rivals)]

    def close_turn(self, asker: Asker, trace: Trace) -> Said:
        """Work out what the turn drew on."""
        place, speaker = asker.place, self._people.speaker(asker)
        prompt = self._prompts.pop((place, trace.text), None)
        if not prompt or trace.route != ASSISTANT:
            prompt = _Prompt([], {})
        clues = {fact.id: self._words.key_words(fact.text) for fact in prompt.facts}
        asked = set(self._words.key_words(trace.text))
        details = (str(step.get("arguments", "")) for step in trace.steps)
        added = set(self._words.key_words(" ".join([trace.reply, *details]))) - asked
        used = [one for one, words in clues.items() if not added.isdisjoint(words)]
        # The history stays in view for many turns, so only a reply that shows it counts.
        repeated = [one for one, words in prompt.history.items() if not added.isdisjoint(words)]
        restated = [one for one, words in clues.items() if words and asked.issuperset(words)]
        touched = self._touched.pop(place, [])
        drew_on = [*touched, *used, *restated]
        given = [*clues, *repeated, *self._mentioned.pop(place, [])]
        is_chat = [step["intent"] for step in trace.steps] == [CHAT]
        statements, statement_id = self._words.statements_in(trace.text) if is_chat else "", 0
        if statements:
            drew_on.append(statement_id := -1 - secrets.randbits(52))  # no fact's id is negative
            clues[statement_id] = self._words.key_words(statements)
        claimed = speaker.name if isinstance(speaker, Claimed) else None
        origin = Origin(self._people.person_of(asker), drew_on, given, claimed)
        said = Said(speaker, self._clock(), origin, clues, statements, statement_id, touched)
        said.used, said.replaced = used, [*self._replaced.pop(place, ())]
        return said

    def note_last(self, asker: Asker, said: Said) -> None:
        place, now = asker.place, self._clock()
        self._rests_until = {key: at for key, at in self._rests_until.items() if now < at}
        self._rests_until |= {(place, one): now + REST_AFTER_USE_S for one in said.ids + said.used}
        self._last = {key: one for key, one in self._last.items() if now - one.at < THAT_LASTS_S}
        self._last[place] = said

    async def that(self, asker: Asker) -> That:
        """Return what the place's last turn kept, read out or stated, or else what it drew on."""
        said, person = self._last.get(asker.place), self._people.speaker(asker)
        if not said or self._clock() - said.at > THAT_LASTS_S or said.speaker != person:
            return That()
        said.is_forgotten = True  # or a fact could be learnt from it after this look
        if not said.ids and not said.statements:
            return That(await self._store.get(said.used, person))
        facts = await self._store.get(said.ids, person)
        is_sure = len(facts) <= 1 or bool(said.statements)
        return That(facts, said.statement_id, said.replaced if facts else (), is_sure)

    async def _tell_when(self, question: str, asker: Asker) -> str | None:
        event, asks_when = self._words.patterns["asks_when"].subn("", question.lower())
        # "What date is Friday?" is for the calendar.
        if not asks_when or all(
            self._words.says_when(word) for word in event.split() if self._words.key_words(word)
        ):
            return None
        facts = await self._store.matching(event, self._people.speaker(asker), True, MOST_MATCHES)
        return (
            self.read_out([f for f in facts if self._words.says_when(f.text)][:MOST_SPOKEN], asker)
            or None
        )

    def _helps(self, hit: Hit, text: str, asker: Asker) -> bool:
        if hit.fact.source == WISH:  # only a persona that adapts is shown one
            return False
        has_every_word = hit.word_share == 1
        if hit.fact.kind == "document":
            return has_every_word or hit.likeness >= ON_THE_SUBJECT_FROM
        if self._clock() < self._rests_until.get((asker.place, hit.fact.id), float("-inf")):
            # One that is asked for is not being pushed.
            return self._words.is_question(text) and (
                has_every_word or hit.likeness >= ON_THE_SUBJECT_FROM
            )
        return hit.word_share > 0 or hit.likeness >= MAY_HELP_FROM

    def _prompt_line(self, fact: Fact) -> str:
        key = "own_fact" if fact.person else "household_fact"
        return self._wording.phrase(key, name=(fact.person or "").title(), fact=_quoted(fact))


def _age(fact: Fact) -> tuple[datetime, int]:
    return fact.updated_at, fact.id


def _quoted(fact: Fact) -> str:
    return json.dumps(fact.text, ensure_ascii=False)
