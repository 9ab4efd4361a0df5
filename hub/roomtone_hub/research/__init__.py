"""Background jobs that search, read and write a report (docs/reference/assistant.md)."""
