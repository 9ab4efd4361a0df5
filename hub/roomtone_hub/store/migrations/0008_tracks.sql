-- What was last read from each file of the music folder, so that a scan opens only new ones.
CREATE TABLE tracks (
    path BLOB PRIMARY KEY,  -- not every file name is text
    version TEXT NOT NULL,  -- the file's size and time
    title TEXT NOT NULL,
    artist TEXT NOT NULL,
    album TEXT NOT NULL,
    album_artist TEXT NOT NULL,
    genre TEXT NOT NULL,
    disc INTEGER NOT NULL,
    number INTEGER NOT NULL,
    composer TEXT NOT NULL,
    year INTEGER NOT NULL
) WITHOUT ROWID
