-- A row stays until its timer has been heard or cancelled.
CREATE TABLE timers (
    id TEXT PRIMARY KEY,
    room TEXT NOT NULL,
    name TEXT,
    set_seconds INTEGER NOT NULL,
    total_seconds INTEGER NOT NULL,
    seconds_left REAL NOT NULL,
    counting_since REAL
)
