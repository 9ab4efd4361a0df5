"""Hybrid search: meaning and words together, then a little for recency and for variety."""

import asyncio
import copy
import logging
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import NamedTuple, NoReturn

import numpy as np

from roomtone_hub.language.embedder import Floats
from roomtone_hub.memory.embedding import EmbeddingFailed, Vectors
from roomtone_hub.memory.facts import Fact, Kind, Viewer
from roomtone_hub.memory.store import MemoryStore
from roomtone_hub.store.database import StoreError

log = logging.getLogger(__name__)

MEANING_WEIGHT = 0.7  # and the rest for words
RECENCY_BONUS = 0.03  # enough to order near ties; an old fact is as true as a new one
RECENCY_HALF_LIFE = timedelta(days=30)
REPEAT_PENALTY = 0.25  # times the likeness to a result that is already chosen
WORDS_POWER = 3  # a reworded question shares a word or two with many facts by chance
CANDIDATES = 50  # from each index
QUERY_WITHIN_S = 1.0  # someone is waiting
BATCH = 32
RETRY_AFTER_S = 60


class Hit(NamedTuple):
    fact: Fact
    likeness: float  # a cosine between it and the query, or 0 if either has no vector
    word_share: float  # 1 if it has all of the query's key words


class Index:
    """With no `vectors`, or while they fail, search goes by words alone."""

    def __init__(
        self, store: MemoryStore, vectors: Vectors | None, now: Callable[[], datetime]
    ) -> None:
        self._store, self._vectors, self._now = store, vectors, now
        self._behind = asyncio.Event()
        self._dimensions = 0

    def over(self, store: MemoryStore) -> "Index":
        """For the same facts in another language. This one keeps their vectors up to date."""
        other = copy.copy(self)
        other._store = store
        return other

    async def search(
        self,
        query: str,
        viewer: Viewer,
        limit: int,
        kind: Kind | None = None,
        meaning_weight: float = MEANING_WEIGHT,
    ) -> list[Hit]:
        if not query.strip() or not await self._store.has_any():
            return []
        embedded = await self._embed(query, is_query=True) if meaning_weight else None
        found = await self._store.candidates(query, embedded, viewer, kind, max(CANDIDATES, limit))
        if not found:
            return []
        meant = embedded[1] if embedded else np.zeros(1, np.float32)
        vectors = np.array([meant * 0 if one.vector is None else one.vector for one in found])
        likeness = self._vectors.likeness(vectors, meant) if self._vectors else vectors @ meant
        words = np.array([one.word_share for one in found], np.float32) ** WORDS_POWER
        scores = meaning_weight * self._nearness(vectors, meant) + (1 - meaning_weight) * words
        scores *= [1 + self._recency(one.fact) for one in found]
        return [
            Hit(found[at].fact, float(likeness[at]), found[at].word_share)
            for at in self._varied(scores, vectors, limit)
        ]

    async def take_in(self, fact: Fact) -> None:
        """Embed a new fact at once if that is quick, and otherwise in the background."""
        if embedded := await self._embed(fact.text, is_query=False):
            await self._store.set_vectors(embedded[0], [fact], [embedded[1]])
        else:
            self.catch_up_soon()

    def catch_up_soon(self) -> None:
        self._behind.set()

    async def catch_up(self) -> None:
        """Embed whatever has no vector from today's embedder."""
        if vectors := self._vectors:
            if not vectors.is_remote and await self._store.has_any():
                await vectors.embed([""])  # so that no question waits for a model to load
            after = 0
            while facts := await self._store.unembedded(vectors.name, after, BATCH):
                after = facts[-1].id
                embedded = await vectors.embed([fact.text for fact in facts])
                await self._store.set_vectors(vectors.name, facts, embedded)

    async def keep_up(self) -> NoReturn:
        was_failing = False
        while True:
            self._behind.clear()
            try:
                await self.catch_up()
            except (EmbeddingFailed, StoreError) as error:
                if not was_failing:
                    log.warning("Some memories can be found only by their words. %s", error)
                was_failing = True
                await asyncio.sleep(RETRY_AFTER_S)
            else:
                was_failing = False
                await self._behind.wait()

    async def _embed(self, text: str, is_query: bool) -> tuple[str, Floats] | None:
        if not self._vectors:
            return None
        try:
            async with asyncio.timeout(QUERY_WITHIN_S if self._vectors.is_remote else None):
                (vector,) = await self._vectors.embed([text], is_query)
        except (EmbeddingFailed, TimeoutError):
            return None
        if self._vectors.is_remote and len(vector) != self._dimensions:
            # A server may load another model under the same name.
            self._dimensions = len(vector)
            await self._store.drop_vectors_unlike(vector)
            self.catch_up_soon()
        return self._vectors.name, vector

    def _recency(self, fact: Fact) -> float:
        age = max(self._now() - fact.updated_at, timedelta())
        return float(RECENCY_BONUS * 0.5 ** (age / RECENCY_HALF_LIFE))

    def _nearness(self, vectors: Floats, other: Floats) -> Floats:
        return self._vectors.nearness(vectors, other) if self._vectors else vectors @ other

    def _varied(self, scores: Floats, vectors: Floats, limit: int) -> list[int]:
        """Take the best in turn, marking down those that are like one already taken."""
        chosen: list[int] = []
        repeats = np.zeros_like(scores)
        for _ in range(min(limit, len(scores))):
            worth = scores - REPEAT_PENALTY * repeats
            worth[chosen] = -np.inf
            chosen.append(best := int(worth.argmax()))
            repeats = np.maximum(repeats, self._nearness(vectors, vectors[best]))
        return chosen
