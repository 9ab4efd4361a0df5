"""MQTT: the satellites' broker, and what the hub shares with a home (docs/reference/mqtt.md)."""
