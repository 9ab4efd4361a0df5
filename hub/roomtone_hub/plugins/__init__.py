"""Finding, checking and running what other people add (docs/reference/plugins.md)."""
