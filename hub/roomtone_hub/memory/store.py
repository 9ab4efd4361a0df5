"""The memories in the database, and the two indexes over them."""

import json
import math
import re
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import NamedTuple

from roomtone_hub.language.embedder import Floats
from roomtone_hub.memory.facts import (
    EVERYONE,
    WISH,
    Fact,
    Kind,
    NoSuchFact,
    NotKept,
    Owner,
    Viewer,
    digest_of,
    name_of,
)
from roomtone_hub.memory.nearest import by_numpy, by_sqlite_vec, load_sqlite_vec, packed, unpacked
from roomtone_hub.memory.words import MemoryWords
from roomtone_hub.store.database import Database
from roomtone_hub.support.words import folded

MOST_FACTS = 50_000
MOST_QUERY_WORDS = 32

_OPEN = "(:is_proved OR NOT private)"
_REACHED = (
    f"(:everyone OR person IS NULL OR (person = :person AND {_OPEN}))"
    " AND kind = coalesce(:kind, kind)"
)
_COLUMNS = "id, text, person, kind, source, updated_at, private"
_AMONG = "IN (SELECT value FROM json_each(:ids))"


class FactCandidate(NamedTuple):
    fact: Fact
    vector: Floats | None
    word_share: float  # 1 if it has all of the query's key words


class MemoryStore:
    def __init__(self, database: Database, words: MemoryWords, now: Callable[[], datetime]) -> None:
        self._database, self.words, self._now = database, words, now
        self._has_sqlite_vec: bool | None = None  # not tried until the first search

    async def listed(
        self, viewer: Viewer, kind: Kind | None, limit: int = -1, offset: int = 0
    ) -> list[Fact]:
        """Return the newest first."""
        return await self._select(
            f"{_REACHED} ORDER BY updated_at DESC, id DESC LIMIT :limit OFFSET :offset",
            _reach(viewer, kind) | {"limit": limit, "offset": offset},
        )

    async def owned(self, owner: Owner, limit: int = -1) -> tuple[list[Fact], int]:
        """Return the newest of one owner's facts, and how many there are in all."""
        theirs = f"FROM memories WHERE kind = 'fact' AND person IS :person AND {_OPEN}"
        values = _reach(owner) | {"limit": limit}

        def find(sqlite: sqlite3.Connection) -> tuple[list[Fact], int]:
            (count,) = sqlite.execute(f"SELECT count(*) {theirs}", values).fetchone()
            newest = f"SELECT * {theirs} ORDER BY updated_at DESC, id DESC LIMIT :limit"
            return [self._fact(row) for row in sqlite.execute(newest, values)], count

        return await self._database.transaction(find)

    async def wishes(self, owner: Owner, limit: int) -> list[Fact]:
        """Return the newest of that owner's alone."""
        where = f"kind = 'fact' AND source = :source AND person IS :person AND {_OPEN}"
        values = _reach(owner) | {"source": WISH, "limit": limit}
        return await self._select(f"{where} ORDER BY updated_at DESC, id DESC LIMIT :limit", values)

    async def between(self, start: datetime, end: datetime) -> list[Fact]:
        """Return everyone's facts that were kept or changed then, oldest first."""
        where = "kind = 'fact' AND updated_at BETWEEN :start AND :end ORDER BY updated_at, id"
        return await self._select(where, {"start": start.timestamp(), "end": end.timestamp()})

    async def has_any(self) -> bool:
        return bool(await self._database.execute("SELECT 1 FROM memories LIMIT 1"))

    async def get(self, ids: Sequence[int], viewer: Viewer) -> list[Fact]:
        """Return those that are there, and in reach."""
        where = f"id {_AMONG} AND {_REACHED}"
        return await self._select(where, _reach(viewer) | {"ids": json.dumps(ids)})

    async def get_all(self, ids: Sequence[int], viewer: Viewer) -> list[Fact]:
        facts = await self.get(ids, viewer)
        if missing := set(ids).difference(fact.id for fact in facts):
            raise NoSuchFact(min(missing))
        return facts

    async def matching(self, text: str, viewer: Viewer, every_word: bool, limit: int) -> list[Fact]:
        """Return the facts that have its key words, best first."""

        def find(sqlite: sqlite3.Connection) -> list[Fact]:
            shares = _by_words(sqlite, self.words, text, _reach(viewer, "fact"))
            ids = [one for one, share in shares.items() if share == 1 or not every_word]
            return self._by_id(sqlite, ids[:limit])

        return await self._database.transaction(find)

    async def people(self) -> list[str]:
        query = "SELECT DISTINCT person FROM memories WHERE kind = 'fact' AND person IS NOT NULL"
        return [row[0] for row in await self._database.execute(query)]

    async def add(self, text: str, owner: Owner, source: str, old: Sequence[Fact]) -> Fact:
        """Put a fact in the place of some `old` ones, or of none."""

        def write(sqlite: sqlite3.Connection) -> Fact:
            (count,) = sqlite.execute("SELECT count(*) FROM memories WHERE kind='fact'").fetchone()
            if count - len(old) >= MOST_FACTS:
                raise NotKept(self.words.wording.say("full"))
            digest = digest_of(self.words.digested_words(text))
            sqlite.execute("DELETE FROM forgotten WHERE digest = ?", [digest])
            fact = self._insert(sqlite, text, owner, "fact", source)
            _set_aside(sqlite, old, fact)
            return fact

        return await self._database.transaction(write)

    async def change(self, fact: Fact, old: Sequence[Fact] = ()) -> Fact:
        """Store its new words or owner, and put it in the place of some `old` ones."""

        def write(sqlite: sqlite3.Connection) -> Fact:
            values = vars(fact) | {"updated_at": self._now().timestamp()}
            sqlite.execute(
                f"INSERT INTO earlier_memories SELECT {_COLUMNS}, id FROM memories"
                " WHERE id = :id AND text != :text",
                values,
            )
            rows = sqlite.execute(
                "UPDATE memories SET text = :text, person = :person, private = :private,"
                " updated_at = :updated_at WHERE id = :id RETURNING *",
                values,
            ).fetchall()
            if not rows:
                raise NoSuchFact(fact.id)
            _set_aside(sqlite, old, fact)
            return self._fact(rows[0])

        return await self._database.transaction(write)

    async def restore(self, fact_id: int, viewer: Viewer, instead_of: Sequence[Fact]) -> Fact:
        """Bring a replaced fact back under its own id, so that its provenance holds."""
        replaced = f"FROM earlier_memories WHERE id = :id AND successor != id AND {_REACHED}"
        values = _reach(viewer) | {"id": fact_id}

        def write(sqlite: sqlite3.Connection) -> Fact:
            insert = f"INSERT INTO memories SELECT {_COLUMNS} {replaced} RETURNING *"
            if not (rows := sqlite.execute(insert, values).fetchall()):
                raise NoSuchFact(fact_id)
            sqlite.execute(f"DELETE {replaced}", values)
            _set_aside(sqlite, instead_of, fact := self._fact(rows[0]))
            return fact

        return await self._database.transaction(write)

    async def replaced(self, viewer: Viewer) -> dict[int, list[Fact]]:
        """By the id of the fact that took their place."""
        query = f"SELECT * FROM earlier_memories WHERE successor != id AND {_REACHED}"

        def find(sqlite: sqlite3.Connection) -> dict[int, list[Fact]]:
            found: dict[int, list[Fact]] = {}
            for row in sqlite.execute(query, _reach(viewer)):
                found.setdefault(row["successor"], []).append(self._fact(row))
            return found

        return await self._database.transaction(find)

    async def earlier(self, ids: Sequence[int], viewer: Viewer) -> list[Fact]:
        """All that these facts replaced or were edited from, however long ago."""
        line = (
            "WITH RECURSIVE line (id) AS (SELECT value FROM json_each(:ids) UNION"
            " SELECT one.id FROM earlier_memories AS one JOIN line ON successor = line.id)"
            " SELECT id FROM line"
        )
        values = _reach(viewer) | {"ids": json.dumps(ids)}
        return await self._select(f"id IN ({line}) AND {_REACHED}", values, "earlier_memories")

    async def note_learnt(self, fact: Fact, statement: int) -> None:
        insert = "INSERT OR IGNORE INTO provenance VALUES (?, 'statements', ?, TRUE)"
        await self._database.execute(insert, [fact.id, statement])

    async def learnt_from(self, ids: Sequence[int]) -> list[int]:
        query = (
            "SELECT id FROM provenance WHERE source IN (SELECT value FROM json_each(?))"
            " AND +holder = 'statements'"
        )
        return [row[0] for row in await self._database.execute(query, [json.dumps(ids)])]

    async def remove(self, fact: Fact) -> None:
        def write(sqlite: sqlite3.Connection) -> None:
            for table in ("memories", "earlier_memories"):
                sqlite.execute(f"DELETE FROM {table} WHERE id = ?", [fact.id])

        await self._database.transaction(write)

    async def set_document(self, source: str, person: str | None, passages: Sequence[str]) -> None:
        def write(sqlite: sqlite3.Connection) -> None:
            sqlite.execute("DELETE FROM memories WHERE kind = 'document' AND source = ?", [source])
            for passage in passages:
                self._insert(sqlite, passage, person, "document", source)

        await self._database.transaction(write)

    async def unembedded(self, embedder: str, after: int, limit: int) -> list[Fact]:
        return await self._select(
            "id > :after AND NOT EXISTS (SELECT 1 FROM memory_vectors AS v"
            " WHERE v.id = memories.id AND embedder = :embedder) ORDER BY id LIMIT :limit",
            {"embedder": embedder, "after": after, "limit": limit},
        )

    async def set_vectors(
        self, embedder: str, facts: Sequence[Fact], vectors: Sequence[Floats]
    ) -> None:
        """One that was forgotten or edited while it was being embedded gets none."""
        insert = "REPLACE INTO memory_vectors SELECT id, ?, ? FROM memories WHERE id=? AND text=?"
        rows = [
            (embedder, packed(vector), fact.id, fact.text)
            for fact, vector in zip(facts, vectors, strict=True)
        ]
        await self._database.transaction(lambda sqlite: sqlite.executemany(insert, rows).close())

    async def drop_vectors_unlike(self, vector: Floats) -> None:
        drop = "DELETE FROM memory_vectors WHERE length(vector) != ?"
        await self._database.execute(drop, [len(vector)])

    async def candidates(
        self,
        text: str,
        embedded: tuple[str, Floats] | None,
        viewer: Viewer,
        kind: Kind | None,
        each: int,
    ) -> list[FactCandidate]:
        """Return the best few by words and the best few by meaning, each with both measures."""

        def find(sqlite: sqlite3.Connection) -> list[FactCandidate]:
            reach = _reach(viewer, kind)
            scores = _by_words(sqlite, self.words, text, reach)
            ids = list(scores)[:each]
            if embedded:
                ids += self._by_meaning(sqlite, *embedded, reach, each)
            return [
                FactCandidate(fact, _vector(sqlite, fact, embedded), scores.get(fact.id, 0.0))
                for fact in self._by_id(sqlite, list(dict.fromkeys(ids)))
            ]

        return await self._database.transaction(find)

    def _by_meaning(
        self,
        sqlite: sqlite3.Connection,
        embedder: str,
        vector: Floats,
        reach: dict[str, object],
        limit: int,
    ) -> list[int]:
        if self._has_sqlite_vec is None:
            self._has_sqlite_vec = load_sqlite_vec(sqlite)
        among = (
            "FROM memory_vectors CROSS JOIN memories USING (id)"
            f" WHERE embedder = :embedder AND length(vector) = :size AND {_REACHED}"
        )
        nearest = by_sqlite_vec if self._has_sqlite_vec else by_numpy
        values = reach | {"embedder": embedder, "size": len(vector)}
        return nearest(sqlite, among, values, vector, limit)

    def _insert(
        self, sqlite: sqlite3.Connection, text: str, owner: Owner, kind: Kind, source: str
    ) -> Fact:
        insert = "INSERT INTO memories VALUES (NULL, ?, ?, ?, ?, ?, ?) RETURNING *"
        values = [
            text,
            name_of(owner),
            kind,
            source,
            self._now().timestamp(),
            isinstance(owner, str),
        ]
        return self._fact(sqlite.execute(insert, values).fetchall()[0])

    async def _select(
        self, where: str, values: dict[str, object], table: str = "memories"
    ) -> list[Fact]:
        query = f"SELECT * FROM {table} WHERE {where}"
        return await self._database.transaction(
            lambda sqlite: [self._fact(row) for row in sqlite.execute(query, values)]
        )

    def _by_id(self, sqlite: sqlite3.Connection, ids: Sequence[int]) -> list[Fact]:
        query = "SELECT * FROM memories WHERE id = ?"
        return [self._fact(sqlite.execute(query, [one]).fetchone()) for one in ids]

    def _fact(self, row: sqlite3.Row) -> Fact:
        updated_at = datetime.fromtimestamp(row["updated_at"], self._now().tzinfo)
        return Fact(
            row["id"],
            row["text"],
            row["person"],
            row["kind"],
            row["source"],
            updated_at,
            bool(row["private"]),
        )


def _reach(viewer: Viewer, kind: Kind | None = None) -> dict[str, object]:
    return {
        "everyone": viewer is EVERYONE,
        "person": name_of(viewer),
        "is_proved": isinstance(viewer, str),
        "kind": kind,
    }


def _set_aside(sqlite: sqlite3.Connection, old: Sequence[Fact], successor: Fact) -> None:
    values = {"ids": json.dumps([one.id for one in old]), "successor": successor.id}
    theirs = f"FROM memories WHERE id {_AMONG}"
    sqlite.execute(f"INSERT INTO earlier_memories SELECT {_COLUMNS}, :successor {theirs}", values)
    sqlite.execute(f"DELETE {theirs}", values)


def _by_words(
    sqlite: sqlite3.Connection, words: MemoryWords, text: str, reach: dict[str, object]
) -> dict[int, float]:
    """Return the share of the text's key words that each has, by their rarity, best first.

    BM25 would favour short facts, and has no scale on which to add it to a cosine.
    Only letters and digits reach FTS5, each word in quotes, so none is read as syntax.
    """
    tokens = re.findall(r"[^\W_]+", words.patterns["contracted"].sub("", words.respelt(text)))
    telling = [word for word in dict.fromkeys(tokens) if folded(word) not in words.lists["small"]]
    (count,) = sqlite.execute("SELECT count(*) FROM memories").fetchone()
    having = (
        "SELECT id FROM memory_words CROSS JOIN memories ON id = memory_words.rowid"
        f" WHERE memory_words MATCH :word AND {_REACHED}"
    )
    found: dict[int, float] = defaultdict(float)
    whole = 0.0
    for word in telling[:MOST_QUERY_WORDS]:
        either = " OR ".join(words.search_terms(word))
        rows = sqlite.execute(having, reach | {"word": either}).fetchall()
        whole += (rarity := math.log((count + 1) / (len(rows) + 0.5)))
        for (one,) in rows:
            found[one] += rarity
    best_first = sorted(found, key=lambda one: (found[one], one), reverse=True)
    return {one: found[one] / whole for one in best_first}


def _vector(
    sqlite: sqlite3.Connection, fact: Fact, embedded: tuple[str, Floats] | None
) -> Floats | None:
    if embedded is None:
        return None
    query = "SELECT vector FROM memory_vectors WHERE id = ? AND embedder = ? AND length(vector) = ?"
    row = sqlite.execute(query, [fact.id, embedded[0], len(embedded[1])]).fetchone()
    return unpacked([row[0]])[0] if row else None
