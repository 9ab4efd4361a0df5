"""What the hub remembers, in one SQLite file."""
