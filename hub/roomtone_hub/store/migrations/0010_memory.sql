-- Facts that people stated, and passages of documents. An id is never used twice.
CREATE TABLE memories (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    text TEXT NOT NULL,
    person TEXT, -- NULL for the household
    kind TEXT NOT NULL, -- fact or document
    source TEXT NOT NULL,
    updated_at REAL NOT NULL
);
CREATE INDEX memories_by_person ON memories (kind, person, updated_at);

-- A plain table, so that the file opens in any SQLite. sqlite-vec's functions read the blobs.
CREATE TABLE memory_vectors (
    id INTEGER PRIMARY KEY, -- of the memory
    embedder TEXT NOT NULL,
    vector BLOB NOT NULL -- int8
);

CREATE VIRTUAL TABLE memory_words USING fts5 (
    text, content = memories, content_rowid = id, tokenize = 'porter unicode61 remove_diacritics 2'
);

CREATE TRIGGER memory_added AFTER INSERT ON memories BEGIN
    INSERT INTO memory_words (rowid, text) VALUES (new.id, new.text);
END;
CREATE TRIGGER memory_removed AFTER DELETE ON memories BEGIN
    INSERT INTO memory_words (memory_words, rowid, text) VALUES ('delete', old.id, old.text);
    DELETE FROM memory_vectors WHERE id = old.id;
END;
CREATE TRIGGER memory_reworded AFTER UPDATE OF text ON memories BEGIN
    INSERT INTO memory_words (memory_words, rowid, text) VALUES ('delete', old.id, old.text);
    INSERT INTO memory_words (rowid, text) VALUES (new.id, new.text);
    DELETE FROM memory_vectors WHERE id = old.id;
END;

-- Digests of whole forgotten sentences, so that an import cannot bring one back.
CREATE TABLE forgotten (
    digest TEXT PRIMARY KEY,
    words INTEGER NOT NULL
) WITHOUT ROWID;

-- Empty until the owner runs `roomtone training`.
CREATE TABLE training_examples (
    id INTEGER PRIMARY KEY,
    digest TEXT NOT NULL UNIQUE,
    messages TEXT, -- JSON; NULL once forgotten, and then the digest keeps it out
    source TEXT NOT NULL,
    importance REAL NOT NULL,
    novelty REAL NOT NULL,
    generality REAL NOT NULL,
    advice TEXT, -- the LLM's, as JSON
    accepted INTEGER -- NULL until the owner has decided
)
