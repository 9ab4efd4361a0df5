-- The devices that each connector last listed, so that their names are known while it is away.
CREATE TABLE known_devices (
    connector TEXT PRIMARY KEY,
    devices TEXT NOT NULL
);

-- Wrong PINs since the last right one. They are on disk so that a restart does not forgive them.
CREATE TABLE wrong_pins (
    salt BLOB NOT NULL, -- of the PIN that was being guessed
    at REAL NOT NULL
)
