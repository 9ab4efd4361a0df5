"""Finding the rows that forgetting takes, and taking their words out of the database's bytes."""

import asyncio
import json
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from roomtone_hub.memory.facts import Fact, digest_of, name_of
from roomtone_hub.memory.forgotten import Forgotten
from roomtone_hub.memory.words import MemoryWords
from roomtone_hub.store.database import Database
from roomtone_hub.store.traces import Origin

FEWEST_WORDS_DIGESTED = 2  # one word could be guessed from its digest
MOST_SIFTED_FOR = 20  # sentences; with more, every row without provenance is read
REWRITTEN_AT_ONCE_BYTES = 16 * 2**20  # a larger file would keep the speaker waiting
COLLECTED = "hub"  # the source of a training example that is not imported

_AMONG = "IN (SELECT value FROM json_each(?))"


class WordsTable(NamedTuple):
    """A table that holds what was said. All but its name is SQL."""

    table: str
    sifted: tuple[str, ...]  # the columns that have its words
    words: str
    blank_reply: str
    blank_rest: str = ""
    is_imported: str = "FALSE"


TURNS = WordsTable(
    "turns",
    ("text", "reply"),
    "trim(text || ' ' || reply)",
    "reason = '', reply = '', steps = (SELECT json_group_array("
    "json_object('intent', json_extract(value, '$.intent'))) FROM json_each(steps))",
    ", text = ''",
)
ACTIONS = WordsTable(
    "actions",
    ("reply", "arguments"),
    "trim(reply || ' ' || (SELECT coalesce(group_concat(value), '') FROM json_each(arguments)))",
    "arguments = '{}', reply = ''",
)
EXAMPLES = WordsTable(
    "training_examples",
    ("messages",),
    "(SELECT group_concat(json_extract(value, '$.content'), ' ') FROM json_each(messages))",
    "messages = NULL, advice = NULL",
    is_imported=f"source != '{COLLECTED}'",
)


class Taken(NamedTuple):
    holder: WordsTable
    id: int
    words: str
    person: str | None
    is_imported: bool
    is_whole: bool  # or else only its reply goes


async def taken_by(forgotten: Forgotten, database: Database) -> list[Taken]:
    return [
        one
        for holder in (TURNS, ACTIONS, EXAMPLES)
        for one in await _taken_from(holder, forgotten, database)
    ]


async def _taken_from(
    holder: WordsTable, forgotten: Forgotten, database: Database
) -> Iterable[Taken]:
    found: dict[int, Taken] = {}

    async def look(
        where: str, values: Sequence[object], fits: Callable[[sqlite3.Row], bool], is_whole: bool
    ) -> None:
        def pick() -> dict[int, Taken]:
            return {
                row["id"]: Taken(holder, row["id"], row["words"], row["person"], row[0], is_whole)
                for row in rows
                if row["words"] and fits(row)
            }

        columns = f"{holder.is_imported}, id, {holder.words} AS words, person, claimed"
        rows = await database.execute(f"SELECT {columns} FROM {holder.table} WHERE {where}", values)
        found.update(await asyncio.to_thread(pick) if rows else {})

    recorded = (
        f"id IN (SELECT id FROM provenance WHERE source {_AMONG} AND +holder = ? AND is_whole = ?)"
    )
    for is_whole in (False, True):
        values = [json.dumps([*forgotten.ids]), holder.table, is_whole]
        await look(recorded, values, lambda _: True, is_whole)
    if forgotten.wordings:
        sieve, patterns = _sieve(holder, forgotten.words, [one.text for one in forgotten.wordings])
        await look(
            f"given IS NULL AND {sieve}",
            patterns,
            lambda row: forgotten.is_quoted(row["words"], row["person"], by_anyone=row[0]),
            is_whole=True,
        )
    if talk := forgotten.talk:
        name, (sieve, patterns) = name_of(talk.owner), _sieve(holder, forgotten.words, [talk.topic])
        theirs = "(person = ?1 OR claimed = ?1)" if name else "person IS ?1"
        await look(
            f"{theirs} AND NOT ({holder.is_imported}) AND {sieve}",
            [name, *patterns],
            lambda row: talk.covers(
                row["words"], Origin(row["person"], claimed=row["claimed"]), forgotten.words
            ),
            is_whole=True,
        )
    return found.values()


def _sieve(
    holder: WordsTable, words: MemoryWords, sentences: Sequence[str]
) -> tuple[str, list[str]]:
    """A condition that is far quicker than splitting every row into words, and lets more by."""
    if len(sentences) > MOST_SIFTED_FOR:
        return "TRUE", []
    has_word = f"({' OR '.join(f'{column} LIKE ?' for column in holder.sifted)})"
    tests, patterns = [], []
    for sentence in sentences:
        written, stems = sentence.lower(), words.key_words(sentence)
        # A stem's last letter may not be written: "baking" has the stem "bake".
        starts = [w[:-1] if w.isalpha() else w for w in stems if words.spellings_of(w) == [w]]
        starts = [start for start in starts if start in written]
        tests.append(" AND ".join([has_word] * len(starts)) or "TRUE")
        patterns += [f"%{start}%" for start in starts for _ in holder.sifted]
    return f"({' OR '.join(tests)})", patterns


def blank(sqlite: sqlite3.Connection, taken: Sequence[Taken]) -> None:
    for holder, is_whole in {(one.holder, one.is_whole) for one in taken}:
        ids = [one.id for one in taken if (one.holder, one.is_whole) == (holder, is_whole)]
        blanking = holder.blank_reply + holder.blank_rest * is_whole
        sqlite.execute(f"UPDATE {holder.table} SET {blanking} WHERE id {_AMONG}", [json.dumps(ids)])


def erase(sqlite: sqlite3.Connection, facts: Sequence[Fact], forgotten: Forgotten) -> None:
    for source in {fact.source for fact in facts if fact.kind == "document"}:
        sqlite.execute("DELETE FROM memories WHERE kind = 'document' AND source = ?", [source])
    ids = [json.dumps([*forgotten.ids])]
    sqlite.execute(f"DELETE FROM memories WHERE id {_AMONG}", ids)
    sqlite.execute(f"DELETE FROM earlier_memories WHERE id {_AMONG}", ids)
    sqlite.execute(f"DELETE FROM provenance WHERE source {_AMONG}", ids)
    # FTS5 only marks a row as deleted, and keeps its words until they are merged away.
    sqlite.execute("INSERT INTO memory_words (memory_words) VALUES ('rebuild')")
    for words in (forgotten.words.digested_words(one.text) for one in forgotten.wordings):
        if len(words) >= FEWEST_WORDS_DIGESTED:
            sqlite.execute("REPLACE INTO forgotten VALUES (?, ?)", [digest_of(words), len(words)])
    sqlite.execute("REPLACE INTO rewrite_due VALUES (TRUE)")


def scrub(sqlite: sqlite3.Connection, however_large: bool = True) -> bool:
    """Empty the WAL, and rewrite the file. Return False if that is left for later.

    secure_delete has zeroed the rows, but misses the copies that moving one leaves in a page.
    """
    (size,) = sqlite.execute(
        "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    ).fetchone()
    rewrites: bool = however_large or size <= REWRITTEN_AT_ONCE_BYTES
    try:
        if rewrites:
            sqlite.executescript("VACUUM; DELETE FROM rewrite_due")
    finally:
        (is_busy, _, _) = sqlite.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if is_busy:
        raise sqlite3.OperationalError("another program is reading it, so old pages remain")
    return rewrites
