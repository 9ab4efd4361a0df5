CREATE TABLE stopwatches (
    place TEXT PRIMARY KEY, -- a room, or a chat
    counted_s REAL NOT NULL, -- before `since`
    since REAL -- Unix time; NULL while it is stopped
)
