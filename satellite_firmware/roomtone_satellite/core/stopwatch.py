"""Elapsed time, which goes on when no audio does."""

import asyncio
import time

# MicroPython's loop has no clock, and its ticks wrap round.
_running_loop = getattr(asyncio, "get_running_loop", asyncio.get_event_loop)
_ticks_ms = getattr(time, "ticks_ms", lambda: round(1000 * _running_loop().time()))
ticks_us = getattr(time, "ticks_us", lambda: round(1_000_000 * _running_loop().time()))
_ticks_diff = getattr(time, "ticks_diff", lambda later, earlier: later - earlier)


class Stopwatch:
    def __init__(self) -> None:
        self._last = _ticks_ms()

    def lap_ms(self) -> int:
        earlier, self._last = self._last, _ticks_ms()
        return int(_ticks_diff(self._last, earlier))
