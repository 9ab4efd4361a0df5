CREATE TABLE lists (
    name TEXT PRIMARY KEY,
    items TEXT NOT NULL -- a JSON array of text, oldest first
);

CREATE TABLE thresholds (
    id TEXT PRIMARY KEY,
    asked_in TEXT NOT NULL, -- the room to tell
    room TEXT NOT NULL,
    quantity TEXT NOT NULL,
    above INTEGER NOT NULL,
    value REAL NOT NULL, -- in the quantity's own unit, whatever unit was spoken
    state TEXT NOT NULL -- armed, due or told
);

CREATE TABLE volumes (
    room TEXT PRIMARY KEY,
    percent INTEGER NOT NULL,
    muted INTEGER NOT NULL
)
