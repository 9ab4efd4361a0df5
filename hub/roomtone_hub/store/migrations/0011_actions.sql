CREATE TABLE actions (
    id INTEGER PRIMARY KEY,
    at TEXT NOT NULL,
    skill TEXT NOT NULL,
    intent TEXT NOT NULL,
    arguments TEXT NOT NULL,
    room TEXT,
    channel TEXT NOT NULL,
    person TEXT,
    outcome TEXT NOT NULL,
    refused_by TEXT,
    reply TEXT NOT NULL
);
CREATE INDEX actions_by_time ON actions (at)
