-- Wrong PINs since the last right one. They are on disk so that a restart does not forgive them.
CREATE TABLE wrong_pins (
    salt BLOB NOT NULL, -- of the PIN that was being guessed
    at REAL NOT NULL
)
