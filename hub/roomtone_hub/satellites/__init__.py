"""Links to devices, pairing, and which room answers."""
