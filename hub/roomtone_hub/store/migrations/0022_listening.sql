-- A file's length, and its chapters as JSON. With no version, each file is read again.
ALTER TABLE tracks ADD COLUMN length_s REAL NOT NULL DEFAULT 0;
ALTER TABLE tracks ADD COLUMN chapters TEXT NOT NULL DEFAULT '';
UPDATE tracks SET version = '';

-- Where each audiobook and episode was left.
CREATE TABLE bookmarks (
    work TEXT PRIMARY KEY,
    album TEXT NOT NULL,
    file TEXT NOT NULL,
    seconds REAL NOT NULL,
    is_at_the_end INTEGER NOT NULL,
    heard_at REAL NOT NULL,
    rooms TEXT NOT NULL  -- as JSON
) WITHOUT ROWID;

-- The last copy of each podcast's episodes.
CREATE TABLE podcast_feeds (
    feed TEXT PRIMARY KEY,  -- a hash of its address
    fetched_at REAL NOT NULL,
    episodes TEXT NOT NULL  -- as JSON
);

-- What an alarm wakes with, as JSON. With none, it rings the bell.
ALTER TABLE appointments ADD COLUMN music TEXT
