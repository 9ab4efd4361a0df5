"""What the hub knows of the people who live with it (docs/memory.md)."""
