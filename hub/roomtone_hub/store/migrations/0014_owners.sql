-- A reminder or a note is its maker's. Nobody's name was kept before, so those are the household's.
ALTER TABLE appointments ADD COLUMN person TEXT;
ALTER TABLE timers ADD COLUMN person TEXT;

CREATE TABLE own_items (
    list TEXT NOT NULL,
    person TEXT NOT NULL,
    items TEXT NOT NULL, -- a JSON array of text, oldest first
    PRIMARY KEY (list, person)
)
