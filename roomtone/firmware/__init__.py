"""The computer's side of flashing an ESP32 satellite (docs/reference/cli.md)."""
