-- What each list and its twin in Home Assistant last agreed on.
CREATE TABLE agreed_items (
    list TEXT NOT NULL,
    twin TEXT NOT NULL,
    item TEXT NOT NULL,
    uid TEXT NOT NULL, -- the twin's id for it, or nothing if it has only just been sent
    was_removed INTEGER NOT NULL -- from the list, since then
)
