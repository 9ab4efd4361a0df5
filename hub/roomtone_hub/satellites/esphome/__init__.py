"""Stock ESPHome voice devices (docs/guide/satellites.md). Its modules need the esphome extra."""
