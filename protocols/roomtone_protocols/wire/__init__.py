"""The part of the protocols that MicroPython can import."""
