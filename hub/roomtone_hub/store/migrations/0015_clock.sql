-- What the machine's clock showed when the hub last looked, and its leaps that are still in doubt.
CREATE TABLE clock (
    seen_at REAL NOT NULL, -- Unix time
    doubts TEXT NOT NULL -- JSON
);
INSERT INTO clock
SELECT strftime('%s', started_at), '[]' FROM turns ORDER BY id DESC LIMIT 1
