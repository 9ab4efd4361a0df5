-- The language that a reminder or a delayed command was given in. With none, it is its room's.
ALTER TABLE appointments ADD COLUMN language TEXT
