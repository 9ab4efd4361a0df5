CREATE TABLE reading_sources (
    id INTEGER PRIMARY KEY,
    room TEXT NOT NULL,
    name TEXT NOT NULL,
    UNIQUE (room, name)
);
-- Time comes before the source in the key, so one batch for the whole house touches few pages.
CREATE TABLE readings (
    quantity TEXT NOT NULL,
    span_s INTEGER NOT NULL,
    start INTEGER NOT NULL, -- Unix time, a multiple of span_s
    source INTEGER NOT NULL REFERENCES reading_sources,
    lowest REAL NOT NULL,
    highest REAL NOT NULL,
    mean REAL NOT NULL,
    measured_s REAL NOT NULL, -- how much of the span the mean covers
    PRIMARY KEY (quantity, span_s, start, source)
) WITHOUT ROWID
