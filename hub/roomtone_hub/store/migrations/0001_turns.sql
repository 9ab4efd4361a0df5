CREATE TABLE turns (
    id INTEGER PRIMARY KEY,
    started_at TEXT NOT NULL, -- ISO 8601, in UTC
    room TEXT NOT NULL,
    source TEXT NOT NULL,
    text TEXT NOT NULL,
    route TEXT NOT NULL,
    reason TEXT NOT NULL,
    steps TEXT NOT NULL, -- JSON
    reply TEXT NOT NULL,
    outcome TEXT NOT NULL,
    timings_ms TEXT NOT NULL -- JSON
);
CREATE INDEX turns_by_time ON turns (started_at);
CREATE INDEX turns_by_room ON turns (room, id)
