"""What the hub knows of the people who live with it (docs/reference/memory.md)."""
