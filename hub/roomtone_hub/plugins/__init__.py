"""Finding, checking and running what other people add (docs/plugins.md)."""
