-- Whose voices are known. No sound is ever kept.
CREATE TABLE voiceprints (
    id TEXT PRIMARY KEY,
    person TEXT NOT NULL,
    room TEXT NOT NULL,  -- where it was learnt; empty for the dashboard
    model TEXT NOT NULL,  -- the one that made the embedding, and alone can read it
    added_at REAL NOT NULL,
    is_approved INTEGER NOT NULL,
    embedding BLOB NOT NULL
)
