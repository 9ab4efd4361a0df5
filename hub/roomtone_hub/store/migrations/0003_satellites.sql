CREATE TABLE satellites (
    key_hash TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    room TEXT NOT NULL,
    volume INTEGER NOT NULL
);

CREATE TABLE invitations (
    secret_hash TEXT PRIMARY KEY,
    room TEXT NOT NULL,
    name TEXT,
    expires_at REAL NOT NULL
);
