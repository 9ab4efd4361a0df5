"""Long-term memory, as the rest of the hub sees it. Every call says whose facts it may reach."""

import asyncio
import copy
import logging
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import NoReturn

from roomtone_hub.config.assistant import ROUTER
from roomtone_hub.config.memory import MemorySettings
from roomtone_hub.home.asker import Asker
from roomtone_hub.language.embedder import Embedder, Retriever
from roomtone_hub.language.language import Language
from roomtone_hub.llm.llm import Llm
from roomtone_hub.memory.belongings import Belongings
from roomtone_hub.memory.conflicts import Conflicts, Relation
from roomtone_hub.memory.documents import passages_of
from roomtone_hub.memory.embedding import RemoteVectors, Vectors, built_in
from roomtone_hub.memory.erasing import blank, erase, scrub, taken_by
from roomtone_hub.memory.extraction import Proposals, messages_for, was_stated
from roomtone_hub.memory.facts import (
    EVERYONE,
    WISH,
    Fact,
    Kept,
    Kind,
    NoSuchFact,
    NotKept,
    Owner,
    Viewer,
    checked_fact,
    name_of,
)
from roomtone_hub.memory.forgotten import Forgotten, Talk
from roomtone_hub.memory.learner import Learner, Said
from roomtone_hub.memory.people import People
from roomtone_hub.memory.preview import Preview
from roomtone_hub.memory.recall import Recall
from roomtone_hub.memory.search import Index
from roomtone_hub.memory.store import MemoryStore
from roomtone_hub.memory.voiceprints import Voiceprints
from roomtone_hub.memory.words import memory_words
from roomtone_hub.store.database import Database, StoreError
from roomtone_hub.store.snapshots import drop_snapshots
from roomtone_hub.store.traces import Trace, Traces, TurnOutcome
from roomtone_hub.support.health import Health
from roomtone_hub.support.tasks import Tasks
from roomtone_hub.support.words import folded
from roomtone_hub.understanding.plan import STOP

log = logging.getLogger(__name__)

MOST_COMPARED = 200  # facts that share a word with a new one, best first
RELATED_FROM = 0.3  # a cosine from MiniLM
REWRITE_AFTER_S = 300  # one rewrite does for all that someone forgets in a sitting


class Memory:
    """Make one with `running`."""

    def __init__(
        self,
        settings: MemorySettings,
        database: Database,
        traces: Traces,
        vectors: Vectors | None,
        now: Callable[[], datetime],
        language: Language,
    ) -> None:
        self._settings, self._database, self._traces = settings, database, traces
        self._now, self._clock = now, asyncio.get_running_loop().time
        self._writing, self._rewrite_is_due = asyncio.Lock(), asyncio.Event()
        self.people = People(settings, self._clock)
        self._use(
            store := MemoryStore(database, memory_words(language), now), Index(store, vectors, now)
        )
        self.learner = Learner()
        self.llm: Llm | None = None  # with none, nothing is picked out of conversation
        # Whatever else holds words of the household takes the forgotten ones out.
        self.on_forget: list[Callable[[Forgotten], Awaitable[None]]] = []
        self.exchanges_taken_by: Callable[[Forgotten], int] = lambda forgotten: 0
        self.after_turn: list[Callable[[Asker, Trace, Said], None]] = []
        # An open page loads again when these move. No two runs of the hub share a value.
        self.versions = dict.fromkeys(["changes", "forgettings"], secrets.randbits(48))
        self.voiceprints = Voiceprints(database, now)
        self.belongings: list[Belongings] = []
        self.person_of, self.speaker = self.people.person_of, self.people.speaker

    def _use(self, store: MemoryStore, index: Index) -> None:
        """All that goes by a language's words."""
        self._store, self.index, self.words = store, index, store.words
        self.conflicts = Conflicts(self.words)
        self.recall = Recall(store, index, self.people, self._clock)
        self.owned, self.kept_between, self.replaced = store.owned, store.between, store.replaced
        self.for_prompt, self.answer = self.recall.for_prompt, self.recall.answer

    def in_language(self, language: Language) -> "Memory":
        """The same facts, kept, found and told by the words of another language."""
        other, store = (
            copy.copy(self),
            MemoryStore(self._database, memory_words(language), self._now),
        )
        other._use(store, self.index.over(store))
        other.belongings = []  # they tell what they hold in their own language
        return other

    @classmethod
    @asynccontextmanager
    async def running(
        cls,
        settings: MemorySettings,
        database: Database,
        traces: Traces,
        embedder: Embedder | None,
        health: Health,
        now: Callable[[], datetime],
        language: Language,
        retriever: Retriever | None = None,
    ) -> AsyncIterator["Memory"]:
        async with AsyncExitStack() as stack:
            vectors = built_in(embedder, retriever) if embedder else None
            if settings.embeddings:
                endpoint = await asyncio.to_thread(RemoteVectors, settings.embeddings)
                vectors = await stack.enter_async_context(aclosing(endpoint))
                health.append(endpoint.status)
            memory = cls(settings, database, traces, vectors, now, language)
            memory.people.meet(await memory._store.people())
            background = await stack.enter_async_context(aclosing(Tasks()))
            background.start(memory.index.keep_up())
            background.start(memory.learner.run())
            background.start(memory._keep_rewriting())
            yield memory

    async def facts(
        self, person: Viewer, kind: Kind = "fact", limit: int = -1, offset: int = 0
    ) -> list[Fact]:
        """Return the newest first."""
        return await self._store.listed(person, kind, limit, offset)

    async def search(self, query: str, person: Viewer, limit: int = 5) -> list[Fact]:
        return [hit.fact for hit in await self.index.search(query, person, limit)]

    async def related(self, query: str, person: Viewer, limit: int = 5) -> list[Fact]:
        """As `search`, less those that are nearest only because nothing is near."""
        return [
            hit.fact
            for hit in await self.index.search(query, person, limit)
            if hit.word_share
            or hit.likeness >= RELATED_FROM
            or folded(query) in folded(hit.fact.text)
        ]

    async def remember(self, text: str, owner: Owner, may_replace: bool = True) -> Kept:
        """Keep it for a person, or with None for the household. Raises `NotKept`."""
        async with self._writing:
            return await self._keep(checked_fact(text, self.words), owner, "told", may_replace)

    async def keep_wish(self, text: str, owner: Owner) -> Kept:
        """How they like to be answered. Raises `NotKept`."""
        async with self._writing:
            text = checked_fact(text, self.words, is_wish=True)
            return await self._keep(text, owner, WISH, may_replace=True)

    async def edit(
        self, fact_id: int, text: str, person: Viewer, private: bool | None = None
    ) -> Fact:
        async with self._writing:
            (fact,) = await self._store.get_all([fact_id], person)
            if fact.kind == "document":
                raise NotKept(self.words.wording.say("a_passage"))
            private = fact.private if private is None or not fact.person else private
            edited = replace(
                fact, text=checked_fact(text, self.words, fact.source == WISH), private=private
            )
            return await self._take_in(await self._store.change(edited))

    async def supersede(self, old: Fact, new: Fact) -> Fact:
        """`new` passes to the owner of `old`, or the others would be left with neither."""
        async with self._writing:
            (new,) = await self._store.get_all([new.id], EVERYONE)
            if new.person != old.person:
                new = replace(new, person=old.person, private=old.private)
            return await self._take_in(await self._store.change(new, [old]))

    async def restore(self, fact_id: int, person: Viewer, instead_of: Sequence[Fact] = ()) -> Fact:
        """Bring back a fact that was replaced. Raises `NoSuchFact`."""
        async with self._writing:
            return await self._take_in(await self._store.restore(fact_id, person, instead_of))

    async def take_back(self, kept: Kept) -> bool:
        """Undo a `remember`, unless its fact has gone since. What was said stays."""
        if not await self._store.get([kept.fact.id], EVERYONE):
            return False
        for old in kept.replaced:
            with suppress(NoSuchFact):  # it is back already
                await self.restore(old.id, EVERYONE, [kept.fact] if kept.is_new else [])
        if not kept.replaced:
            await self._store.remove(kept.fact)
            self.versions["changes"] += 1
        return True

    async def preview(
        self, ids: Sequence[int], person: Viewer, statement_id: int = 0, talk: Talk | None = None
    ) -> Preview:
        """What `forget` would take."""
        facts = await self._store.get_all(ids, person)
        forgotten = await self._forgotten(facts, statement_id, talk)
        await self._traces.flush()
        taken = await taken_by(forgotten, self._database)
        preview = Preview.of(
            facts, await self._store.earlier(ids, person), taken, person, self.words.wording
        )
        if not taken and (exchanges := self.exchanges_taken_by(forgotten)):  # traces keep no words
            preview.counts["turns"] = exchanges
        return preview

    async def forget(
        self, ids: Sequence[int], person: Viewer, statement_id: int = 0, talk: Talk | None = None
    ) -> None:
        """Forget them all, with what drew on them; or none, if one is out of the person's reach."""
        async with self._writing, self._database.copying:  # a snapshot now would keep them
            facts = await self._store.get_all(ids, person)
            forgotten = await self._forgotten(facts, statement_id, talk)
            self.learner.drop(forgotten)
            # Until the facts have gone, a new turn can still read them out.
            with self._traces.withholding(forgotten.takes_reply):
                if talk and isinstance(talk.owner, str) and not talk.topic:
                    for store in self.belongings:
                        await store.erase_for(talk.owner)
                for purge in self.on_forget:
                    await purge(forgotten)
                await asyncio.to_thread(drop_snapshots, self._database.folder)
                await self._traces.flush()
                taken = await taken_by(forgotten, self._database)
                await self._database.transaction(partial(blank, taken=taken))
                # The facts go last: after a failure they are still there, to be forgotten again.
                await self._database.transaction(partial(erase, facts=facts, forgotten=forgotten))
            # Again, as the day's snapshot may have been taken anew while they were still there.
            await asyncio.to_thread(drop_snapshots, self._database.folder)
            self.versions.update({name: count + 1 for name, count in self.versions.items()})
            if not await self._database.transaction(partial(scrub, however_large=False)):
                self._rewrite_is_due.set()

    async def index_document(
        self, source: str, title: str, markdown: str, person: str | None = None
    ) -> None:
        """Make fetched text searchable, in place of any earlier text from that source."""
        passages = await asyncio.to_thread(passages_of, title, markdown)
        await self._store.set_document(source, person and person.lower(), passages)
        self.index.catch_up_soon()

    async def remove_document(self, source: str) -> None:
        await self._store.set_document(source, None, [])

    def turn_finished(self, asker: Asker, trace: Trace, is_off_the_record: bool) -> Said:
        """Call it after every turn, in order."""
        said = self.recall.close_turn(asker, trace)
        said.origin = said.origin._replace(is_off_the_record=is_off_the_record)
        said.is_forgotten = self._traces.is_withheld(trace, said.origin)
        for listener in self.after_turn:
            listener(asker, trace, said)
        intents = {step["intent"] for step in trace.steps}
        if trace.outcome is not TurnOutcome.IGNORED and trace.text and intents != {STOP}:
            self.recall.note_last(asker, said)
            if self.llm and self._settings.learn and said.statements:
                self.learner.add(said, self._learn)
        return said

    async def _forgotten(
        self, facts: Sequence[Fact], statement_id: int, talk: Talk | None
    ) -> Forgotten:
        wordings = [*facts, *await self._store.earlier([one.id for one in facts], EVERYONE)]
        statements = await self._store.learnt_from([one.id for one in wordings])
        statements += filter(None, [statement_id])
        return await asyncio.to_thread(Forgotten, self.words, wordings, statements, talk)

    async def _keep_rewriting(self) -> NoReturn:
        while True:
            try:
                if await self._database.execute("SELECT 1 FROM rewrite_due"):
                    await asyncio.sleep(REWRITE_AFTER_S)
                    await self._database.transaction(scrub)
            except StoreError as error:
                log.warning("Scraps of forgotten words may remain in the file. %s", error)
                await asyncio.sleep(REWRITE_AFTER_S)
            else:
                await self._rewrite_is_due.wait()
                self._rewrite_is_due.clear()

    async def _take_in(self, fact: Fact) -> Fact:
        self.versions["changes"] += 1
        await self.index.take_in(fact)
        return fact

    async def _keep(self, text: str, owner: Owner, source: str, may_replace: bool = False) -> Kept:
        """Only facts of the same owner are merged or replaced, and only when that can be said."""
        related: dict[Relation, list[Fact]] = {one: [] for one in Relation}
        person, is_told = name_of(owner), source == "told"
        # With no name, "my birthday" may be another's than the one that is kept.
        is_anyones = self.conflicts.is_personal(text) and not person and len(self.people.known) > 1
        for old in await self._store.matching(text, owner, False, MOST_COMPARED):
            if (old.source == WISH) != (source == WISH):
                continue
            how = self.conflicts.relation(text, old.text)
            is_rival = how in (Relation.CORRECTS, Relation.MAY_CORRECT)
            if old.person == person:
                related[Relation.MAY_CORRECT if is_rival and is_anyones else how].append(old)
            elif is_rival and not self.conflicts.is_personal(text):
                related[Relation.MAY_CORRECT].append(old)  # the household's
        replaced = related[Relation.CORRECTS] if is_told else []
        if replaced and not may_replace:  # kept beside it, the newer one would still be believed
            raise NotKept(self.words.wording.say("would_replace"))
        if same := related[Relation.SAME]:
            fact = replace(same[0], text=text) if may_replace else same[0]  # as a password's case
            fact = await self._take_in(await self._store.change(fact, replaced))
            return Kept(fact, replaced, is_new=False)
        fact = await self._store.add(text, owner, source, replaced)
        self.people.meet([person] if person else [])
        return Kept(await self._take_in(fact), replaced, related[Relation.MAY_CORRECT])

    async def _learn(self, said: Said) -> None:
        assert self.llm
        messages = messages_for(said.statements, self.words)
        proposals = await self.llm.fill(ROUTER, Proposals, messages, background=True)
        for proposal in proposals.facts:
            async with self._writing:
                if said.is_forgotten or not was_stated(proposal.fact, said.statements, self.words):
                    continue
                kept = await self._keep(
                    checked_fact(proposal.fact, self.words), said.speaker, "conversation"
                )
                await self._store.note_learnt(kept.fact, said.statement_id)
                if kept.is_new:  # "forget that" must not take what was known before
                    said.ids.append(kept.fact.id)
