"""Long-term memory, as the rest of the hub sees it. Every call says whose facts it may reach."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from datetime import datetime
from functools import partial

from hub.asker import Asker
from hub.assistant.llm import Llm
from hub.assistant.memory.belongings import Belongings
from hub.assistant.memory.documents import passages_of
from hub.assistant.memory.embedding import Endpoint, Retriever, Vectors, built_in
from hub.assistant.memory.erasing import EXAMPLES, TURNS, blank, erase, holds, scrub
from hub.assistant.memory.extraction import Proposals, corrected_by, messages_for, was_stated
from hub.assistant.memory.facts import (
    Fact,
    Forgotten,
    Kept,
    Kind,
    NotKept,
    Talk,
    Viewer,
    checked_fact,
)
from hub.assistant.memory.learner import Learner, Said
from hub.assistant.memory.people import People
from hub.assistant.memory.recall import Recall
from hub.assistant.memory.rivalry import Relation, is_personal, relation
from hub.assistant.memory.search import Index
from hub.assistant.memory.store import MemoryStore
from hub.assistant.memory.words import statements_in
from hub.config.assistant import ROUTER
from hub.config.memory import MemorySettings
from hub.health import Health
from hub.store.database import Database
from hub.store.snapshots import drop_snapshots
from hub.store.traces import Origin, Outcome, Trace, Traces
from hub.tasks import Tasks
from hub.understanding.classifier import Embedder
from hub.understanding.plan import CHAT, STOP

MOST_COMPARED = 200  # facts that share a word with a new one, best first
MOST_SHOWN_TO_LLM = 8


class Memory:
    """Make one with `running`."""

    def __init__(
        self,
        settings: MemorySettings,
        database: Database,
        traces: Traces,
        vectors: Vectors | None,
        now: Callable[[], datetime],
    ) -> None:
        self._settings, self._database, self._traces = settings, database, traces
        self._store = MemoryStore(database, now)
        self._writing = asyncio.Lock()
        clock = asyncio.get_running_loop().time
        self.index = Index(self._store, vectors, now)
        self.people = People(settings, clock)
        self.recall = Recall(self._store, self.index, self.people, clock)
        self.learner = Learner(self._learn)
        self.llm: Llm | None = None  # with none, nothing is picked out of conversation
        # Whatever else holds words of the household takes the forgotten ones out.
        self.on_forget: list[Callable[[Forgotten], Awaitable[None]]] = []
        self.sessions_hold: Callable[[Talk], bool] = lambda talk: False
        self.belongings: list[Belongings] = []
        self.owned, self.kept_between = self._store.owned, self._store.between
        self.person_of = self.people.person_of
        self.for_prompt, self.answer = self.recall.for_prompt, self.recall.answer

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
        retriever: Retriever | None = None,
    ) -> AsyncIterator["Memory"]:
        async with AsyncExitStack() as stack:
            vectors = built_in(embedder, retriever) if embedder else None
            if settings.embeddings:
                endpoint = await asyncio.to_thread(Endpoint, settings.embeddings)
                vectors = await stack.enter_async_context(aclosing(endpoint))
                health.append(endpoint.status)
            memory = cls(settings, database, traces, vectors, now)
            memory.people.meet(await memory._store.people())
            background = await stack.enter_async_context(aclosing(Tasks()))
            background.start(memory.index.keep_up())
            background.start(memory.learner.run())
            yield memory

    async def facts(
        self, person: Viewer, kind: Kind = "fact", limit: int = -1, offset: int = 0
    ) -> list[Fact]:
        """Return the newest first."""
        return await self._store.listed(person, kind, limit, offset)

    async def search(self, query: str, person: Viewer, limit: int = 5) -> list[Fact]:
        return [hit.fact for hit in await self.index.search(query, person, limit)]

    async def remember(self, text: str, person: str | None) -> Kept:
        """Keep it for a person, or with None for the household. Raises `NotKept`."""
        async with self._writing:
            return await self._keep(checked_fact(text), person and person.lower(), "told")

    async def edit(self, fact_id: int, text: str, person: Viewer) -> Fact:
        async with self._writing:
            (fact,) = await self._store.get_all([fact_id], person)
            if fact.kind == "document":
                raise NotKept("That is a passage of a document, which can only be forgotten.")
            fact = await self._store.reword(fact, checked_fact(text))
        await self.index.take_in(fact)
        return fact

    async def retire(self, facts: Sequence[Fact]) -> None:
        """Drop facts that are no longer true. What was said about them stays."""
        await self._store.remove(facts)

    async def still_has(self, fact: Fact) -> bool:
        return bool(await self._store.get([fact.id], fact.person))

    async def has_heard(self, talk: Talk) -> bool:
        await self._traces.flush()
        return (
            self.sessions_hold(talk)
            or await holds(self._database, TURNS, talk)
            or await holds(self._database, EXAMPLES, talk)
        )

    async def forget(
        self, ids: Sequence[int], person: Viewer, said: Sequence[str] = (), talk: Talk | None = None
    ) -> None:
        """Forget them all, with the other words; or none, if one is out of the person's reach."""
        async with self._writing:
            facts = await self._store.get_all(ids, person)
            sentences = [fact.text for fact in facts if fact.kind == "fact"]
            sentences += filter(None, said)
            forgotten = await asyncio.to_thread(Forgotten, sentences, talk, ids)
            self.learner.drop(forgotten)
            self._traces.withhold(forgotten.covers)
            # The facts go last: after a failure they are still there, to be forgotten again.
            last_turn = await blank(self._database, TURNS, forgotten)
            await blank(self._database, EXAMPLES, forgotten)
            if talk and talk.person and not talk.topic:
                for store in self.belongings:
                    await store.erase_for(talk.person)
            for purge in self.on_forget:
                await purge(forgotten)
            await asyncio.to_thread(drop_snapshots, self._database.folder)
            await self._database.transaction(partial(erase, facts=facts, forgotten=forgotten))
            # Until now, a new turn could still read them out.
            self._traces.withhold(forgotten.covers)
            await self._traces.flush()
            await blank(self._database, TURNS, forgotten, last_turn)
            await self._database.transaction(scrub)

    async def index_document(
        self, source: str, title: str, markdown: str, person: str | None = None
    ) -> None:
        """Make fetched text searchable, in place of any earlier text from that source."""
        passages = await asyncio.to_thread(passages_of, title, markdown)
        await self._store.set_document(source, person and person.lower(), passages)
        self.index.catch_up_soon()

    async def remove_document(self, source: str) -> None:
        await self._store.set_document(source, None, [])

    def turn_finished(self, asker: Asker, trace: Trace) -> None:
        """Call it after every turn, in order."""
        intents = {step["intent"] for step in trace.steps}
        if trace.outcome is Outcome.IGNORED or not trace.text or intents == {STOP}:
            return
        said = self.recall.close_turn(asker, trace)
        if intents == {CHAT} and not self._traces.is_withheld(trace, Origin(said.person)):
            said.statements = statements_in(trace.text)
            if self.llm and self._settings.learn and said.statements:
                self.learner.add(said)

    async def _keep(
        self, text: str, person: str | None, source: str, corrected: Sequence[Fact] = ()
    ) -> Kept:
        """Only facts of the same owner are merged or replaced."""
        related: dict[Relation, list[Fact]] = {one: [] for one in Relation}
        # With no name, "my birthday" may be another's than the one that is kept.
        is_anyones = is_personal(text) and not person and len(self.people.known) > 1
        for old in await self._store.matching(text, person, False, MOST_COMPARED):
            how = relation(text, old.text)
            is_rival = how in (Relation.CORRECTS, Relation.MAY_CORRECT)
            if old.person == person:
                related[Relation.MAY_CORRECT if is_rival and is_anyones else how].append(old)
            elif is_rival and not is_personal(text):
                related[Relation.MAY_CORRECT].append(old)  # the household's
        corrected = () if is_anyones else corrected
        replaced = list(dict.fromkeys([*related[Relation.CORRECTS], *corrected]))
        if same := related[Relation.SAME]:
            await self._store.remove(replaced)
            fact = await self._store.reword(same[0], text)  # a password's case may have changed
            await self.index.take_in(fact)
            return Kept(fact, replaced, is_new=False)
        fact = await self._store.add(text, person, source, replaced)
        self.people.meet([person] if person else [])
        await self.index.take_in(fact)
        return Kept(fact, replaced, related[Relation.MAY_CORRECT])

    async def _learn(self, said: Said) -> None:
        assert self.llm
        hits = await self.index.search(said.statements, said.person, MOST_SHOWN_TO_LLM, "fact")
        known = [hit.fact for hit in hits if hit.fact.person == said.person]
        messages = messages_for(said.statements, known)
        proposals = await self.llm.fill(ROUTER, Proposals, messages, background=True)
        for proposal in proposals.facts:
            async with self._writing:
                if said.is_forgotten or not was_stated(proposal.fact, said.statements):
                    continue
                corrected = corrected_by(proposal, said.statements, known)
                text = checked_fact(proposal.fact)
                kept = await self._keep(text, said.person, "conversation", corrected)
                said.ids.append(kept.fact.id)
                said.replaced += kept.replaced
