-- The rooms in which "do not disturb" is on.
CREATE TABLE undisturbed_rooms (room TEXT PRIMARY KEY)
