"""Music: where it comes from, and its one path to the rooms (docs/internals/satellite.md)."""
