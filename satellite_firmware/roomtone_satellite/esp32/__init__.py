"""The satellite on an ESP32-S3, in MicroPython."""
