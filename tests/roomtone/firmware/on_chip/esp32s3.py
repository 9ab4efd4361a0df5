"""Runs in MicroPython: makes the unix port answer as an ESP32-S3 does."""

import os
import sys


class _Chip:
    """Stands in for `os`, `machine`, `network` and what they return."""

    machine = os.getenv("BOARD_MACHINE")
    IF_STA = 0

    def unique_id(self):
        return bytes.fromhex(os.getenv("BOARD_MAC"))

    def __getattr__(self, name):
        return getattr(os, name, self)

    def __call__(self, *arguments, **options):
        return self


sys.modules["os"] = sys.modules["network"] = _Chip()
if "machine.py" not in os.listdir():  # noqa: PTH208 (a test may bring one that has parts)
    sys.modules["machine"] = _Chip()
