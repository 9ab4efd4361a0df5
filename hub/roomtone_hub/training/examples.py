"""The conversations up for review. They are in the hub's database, where forgetting finds them."""

import asyncio
import json
import sqlite3
from collections import Counter
from collections.abc import AsyncIterator, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from pydantic import BaseModel

from roomtone_hub.language.language import Language
from roomtone_hub.memory.erasing import COLLECTED, scrub
from roomtone_hub.memory.facts import digest_of
from roomtone_hub.memory.words import memory_words
from roomtone_hub.store.database import Database
from roomtone_hub.store.snapshots import drop_snapshots
from roomtone_hub.training.conversations import Conversation, Owned, stored, text_of
from roomtone_hub.training.scores import Scorer, Scores

_KEPT = "SELECT * FROM training_examples WHERE messages IS NOT NULL"
_WITH_PRIVATE_FACTS = """
    WITH facts AS (
        SELECT id FROM memories WHERE private UNION SELECT id FROM earlier_memories WHERE private
    )
    SELECT id FROM provenance WHERE holder = 'training_examples' AND (
        source IN facts
        OR source IN (SELECT id FROM provenance WHERE holder = 'statements' AND source IN facts)
    )
"""
BATCH = 200  # conversations; a running hub waits while they are written
BATCH_CHARACTERS = 1_000_000


class Advice(BaseModel):
    reason: str  # first, so that a model thinks before it decides
    keep: bool


@dataclass(frozen=True)
class Example:
    id: int
    messages: Conversation
    source: str
    scores: Scores
    advice: Advice | None
    accepted: bool | None
    person: str | None


class Examples:
    def __init__(self, database: Database, language: Language) -> None:
        self._database, self._language = database, language

    async def collect(self, now: datetime) -> Counter[str]:
        return await self._add(
            COLLECTED, await self._database.transaction(partial(stored, now=now))
        )

    async def add(self, source: str, conversations: Iterable[Conversation]) -> Counter[str]:
        """Return how many were "new", "known", "forgotten" and "empty"."""
        return await self._add(source, map(Owned, conversations))

    async def for_review(self, decided_too: bool) -> list[int]:
        """The best first, and those that the LLM would drop last."""
        return await self._ids("TRUE" if decided_too else "accepted IS NULL")

    async def without_advice(self) -> list[int]:
        return await self._ids("accepted IS NULL AND advice IS NULL")

    async def with_private_facts(self) -> set[int]:
        """Those that stated or drew on one."""
        rows = await self._database.execute(_WITH_PRIVATE_FACTS)
        return {row[0] for row in rows}

    async def each(self) -> AsyncIterator[Example]:
        """In the order that they came, and never all in memory at once."""
        after = 0
        while rows := await self._database.execute(
            f"{_KEPT} AND id > ? ORDER BY id LIMIT 16", [after]
        ):
            after = rows[-1]["id"]
            for row in rows:
                yield _example(row)

    async def get(self, example_id: int) -> Example | None:
        """Return None if it has been forgotten since it was listed."""
        rows = await self._database.execute(f"{_KEPT} AND id = ?", [example_id])
        return _example(rows[0]) if rows else None

    async def advise(self, example: Example, advice: Advice) -> None:
        update = "UPDATE training_examples SET advice = ? WHERE id = ? AND messages IS NOT NULL"
        await self._database.execute(update, [advice.model_dump_json(), example.id])

    async def decide(self, example: Example, accepted: bool) -> None:
        update = "UPDATE training_examples SET accepted = ? WHERE id = ?"
        await self._database.execute(update, [accepted, example.id])

    async def clear(self) -> None:
        await self._database.execute("DELETE FROM training_examples WHERE messages IS NOT NULL")
        await asyncio.to_thread(drop_snapshots, self._database.folder)
        await self._database.transaction(scrub)

    async def _ids(self, where: str) -> list[int]:
        rows = await self._database.execute(
            f"SELECT id FROM training_examples WHERE messages IS NOT NULL AND {where} ORDER BY"
            " json_extract(advice, '$.keep') IS FALSE, importance + novelty + generality DESC, id"
        )
        return [row[0] for row in rows]

    async def _add(self, source: str, found: Iterable[Owned]) -> Counter[str]:
        """Scoring is slow, so it holds no lock that a running hub would wait for."""
        scorer, counts = Scorer(self._language), Counter[str]()
        async for example in self.each():
            scorer.note(example.messages)
        batch: list[tuple[Owned, Scores]] = []
        size = 0
        for one in found:
            if not one.conversation:
                counts["empty"] += 1
                continue
            batch.append((one, scorer.score(one.conversation)))
            size += len(text_of(one.conversation))
            if len(batch) == BATCH or size > BATCH_CHARACTERS:
                counts += await self._database.transaction(partial(self._insert_all, source, batch))
                batch, size = [], 0
        return counts + await self._database.transaction(partial(self._insert_all, source, batch))

    def _insert_all(
        self, source: str, batch: Sequence[tuple[Owned, Scores]], sqlite: sqlite3.Connection
    ) -> Counter[str]:
        return Counter(self._insert(source, one, scores, sqlite) for one, scores in batch)

    def _insert(self, source: str, one: Owned, scores: Scores, sqlite: sqlite3.Connection) -> str:
        conversation, origin = one
        messages = json.dumps(conversation, ensure_ascii=False)
        digest = digest_of([messages])
        known = "SELECT messages IS NULL FROM training_examples WHERE digest = ?"
        if found := sqlite.execute(known, [digest]).fetchone():
            return "forgotten" if found[0] else "known"
        if self._repeats_something_forgotten(sqlite, conversation):
            return "forgotten"
        row: dict[str, object] = {"digest": digest, "messages": messages, "source": source}
        row |= scores._asdict() | origin.as_row()
        insert = f"INSERT INTO training_examples ({', '.join(row)}) VALUES (:{', :'.join(row)})"
        sqlite.execute(insert, row)
        return "new"

    def _repeats_something_forgotten(
        self, sqlite: sqlite3.Connection, conversation: Conversation
    ) -> bool:
        lengths = dict(map(tuple, sqlite.execute("SELECT digest, words FROM forgotten")))
        words = (
            memory_words(self._language).digested_words(text_of(conversation)) if lengths else []
        )
        return any(
            digest_of(words[at : at + length]) in lengths
            for length in set(lengths.values())
            for at in range(len(words) - length + 1)
        )


def _example(row: sqlite3.Row) -> Example:
    return Example(
        row["id"],
        json.loads(row["messages"]),
        row["source"],
        Scores(row["importance"], row["novelty"], row["generality"]),
        Advice.model_validate_json(row["advice"]) if row["advice"] else None,
        None if row["accepted"] is None else bool(row["accepted"]),
        row["person"],
    )
