"""The satellite for a Raspberry Pi, or any Linux or Mac computer."""
