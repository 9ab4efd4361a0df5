"""The hub: it hears the satellites, decides what to do and answers."""
