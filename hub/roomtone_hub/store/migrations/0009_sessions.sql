CREATE TABLE sessions (
    key TEXT PRIMARY KEY, -- the place and the person
    state TEXT NOT NULL -- JSON: recent exchanges, and a summary of those before
);
CREATE TABLE personas (
    place TEXT PRIMARY KEY,
    name TEXT NOT NULL -- chosen there by voice or in a chat
)
