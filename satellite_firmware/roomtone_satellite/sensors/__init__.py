"""Sensor drivers for both boards, in the Python that MicroPython shares (docs/sensors.md).

A board runs `watch.watch_sensors`. Nothing here waits for a chip except with `await`.
"""
