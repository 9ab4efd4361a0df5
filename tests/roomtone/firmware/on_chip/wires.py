"""Runs in MicroPython: surroundings for the simulator's `machine` that need no host.

The microphone hears the speaker and a hiss. The light's pin is shorted, and no radar is fitted.
"""

import os

world = {"grounded": [21], "sensors": True, "temperature": 21, "hand_cm": None, "person_cm": None}
captured, to_play = bytearray(), bytearray()


def is_wired(**pins):
    return "radar_rx" not in pins


def idle(wait_ms):
    sample, to_play[:2] = to_play[:2] or bytes(2), b""
    captured.extend(os.urandom(2) + sample)
