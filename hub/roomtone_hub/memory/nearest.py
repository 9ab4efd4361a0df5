"""Vectors in the database, and the nearest to a query: by sqlite-vec, or else by numpy.

A vector is stored as bytes from -127 to 127. A search reads every one, and this is a quarter of
the reading for an error of about 0.001 in a cosine.
"""

import logging
import sqlite3
from collections.abc import Mapping, Sequence

import numpy as np

from roomtone_hub.language.embedder import Floats

log = logging.getLogger(__name__)

ROWS_AT_ONCE = 128  # as floats, these stay in the processor's cache


def packed(vector: Floats) -> bytes:
    return bytes(np.round(vector * (127 / np.abs(vector).max())).astype(np.int8).tobytes())


def unpacked(blobs: list[bytes]) -> Floats:
    """Return a unit vector in each row."""
    rows = _as_floats(blobs)
    rows /= np.sqrt(np.vecdot(rows, rows))[:, None]
    return rows


def _as_floats(blobs: Sequence[bytes]) -> Floats:
    return np.frombuffer(b"".join(blobs), np.int8).reshape(len(blobs), -1).astype(np.float32)


def load_sqlite_vec(sqlite: sqlite3.Connection) -> bool:
    """Some Pythons are built without extensions, such as python.org's for macOS."""
    try:
        import sqlite_vec

        sqlite.enable_load_extension(True)
        try:
            sqlite_vec.load(sqlite)
        finally:
            sqlite.enable_load_extension(False)
    except (AttributeError, ImportError, sqlite3.Error):
        log.debug("This Python cannot load sqlite-vec, so memory is searched with numpy.")
        return False
    return True


def by_sqlite_vec(
    sqlite: sqlite3.Connection, among: str, values: Mapping[str, object], query: Floats, limit: int
) -> list[int]:
    """`among` is a FROM clause whose rows have an `id` and a `vector`."""
    distance = "vec_distance_cosine(vec_int8(vector), vec_int8(:query))"
    rows = sqlite.execute(
        f"SELECT id {among} ORDER BY {distance} LIMIT :limit",
        {**values, "query": packed(query), "limit": limit},
    )
    return [row[0] for row in rows]


def by_numpy(
    sqlite: sqlite3.Connection, among: str, values: Mapping[str, object], query: Floats, limit: int
) -> list[int]:
    ids: list[int] = []
    likeness = [np.zeros(0, np.float32)]
    cursor = sqlite.execute(f"SELECT id, vector {among}", values)
    cursor.row_factory = None  # tuples are quicker to make
    while rows := cursor.fetchmany(ROWS_AT_ONCE):
        some, blobs = zip(*rows, strict=True)
        ids += some
        vectors = _as_floats(blobs)
        # Not `@`, whose threads would compete with Whisper's.
        likeness.append(np.vecdot(vectors, query) / np.sqrt(np.vecdot(vectors, vectors)))
    return [ids[at] for at in np.argsort(-np.concatenate(likeness))[:limit]]
