-- Alarms, reminders and delayed commands. A row stays until it is done with or cancelled.
CREATE TABLE appointments (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    room TEXT NOT NULL,
    words TEXT,
    steps TEXT,
    due REAL NOT NULL,
    on_clock TEXT,
    repeat TEXT,
    set_at REAL NOT NULL,
    state TEXT NOT NULL
)
