"""Stock ESPHome voice devices (docs/esphome.md). Importing its modules needs the esphome extra."""
