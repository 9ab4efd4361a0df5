"""The HTTP API (docs/reference/api.md)."""
