"""Looking after an installation: backups, services and checks (docs/guide/upkeep.md)."""
