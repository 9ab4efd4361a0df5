"""Background jobs that search, read and write a report (docs/research.md)."""
