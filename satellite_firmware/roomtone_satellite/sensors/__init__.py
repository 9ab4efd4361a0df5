"""Sensor drivers for both boards, which MicroPython can run (docs/reference/satellites.md).

A board runs `watch.watch_sensors`. Nothing here waits for a chip except with `await`.
"""
