"""Telling the time on a satellite's clock, from its answers to probes.

The satellite read its clock after the probe was sent and before the answer came, which bounds the
offset from both sides. Delay only ever loosens a bound, so no stall can mislead: the estimate is
the line that keeps furthest from the tightest ones.
"""

from collections import deque
from typing import NamedTuple

import numpy as np

from roomtone_protocols.wire.link import CLOCK_WRAP_US

WRAP_S = CLOCK_WRAP_US / 1e6
REMEMBERED_S = 120
SLOT_S = 1.0  # only the tightest bounds of each are kept
DRIFTS = np.arange(-300, 301, 5) / 1e6
DRIFT_SHOWS_AFTER_S = 20


class _Bounds(NamedTuple):
    """Of the offset: its clock less ours."""

    at: float
    least: float
    most: float


class _Line(NamedTuple):
    at: float
    offset: float
    drift: float


class RemoteClock:
    def __init__(self) -> None:
        self._slots: deque[_Bounds] = deque()
        self._line: _Line | None = None  # fitted when it is next needed

    def note(self, sent_at: float, read_us: int, answered_at: float) -> None:
        slots = self._slots
        while slots and slots[0].at < sent_at - REMEMBERED_S:
            slots.popleft()
        most = read_us / 1e6 - sent_at
        if slots:
            most -= WRAP_S * round((most - slots[-1].most) / WRAP_S)
        least = most - (answered_at - sent_at)
        if slots and sent_at - (last := slots[-1]).at < SLOT_S:
            slots[-1] = _Bounds(last.at, max(last.least, least), min(last.most, most))
            if self._drift_shows():
                return  # by now, one fit for each slot is enough
        else:
            slots.append(_Bounds(sent_at, least, most))
        self._line = None

    def reading_us(self, at: float) -> int:
        """What it will show at that time of ours. It needs at least one answer."""
        line = self._line = self._line or self._fit()
        return round((at + line.offset + line.drift * (at - line.at)) * 1e6) % CLOCK_WRAP_US

    def _drift_shows(self) -> bool:
        return self._slots[-1].at - self._slots[0].at >= DRIFT_SHOWS_AFTER_S

    def _fit(self) -> _Line:
        times, least, most = map(np.array, zip(*self._slots, strict=True))
        drifts = DRIFTS if self._drift_shows() else np.zeros(1)
        moved = np.outer(drifts, times - times[-1])
        floor, ceiling = (least - moved).max(axis=1), (most - moved).min(axis=1)
        best = np.argmax(ceiling - floor)
        return _Line(float(times[-1]), float(floor[best] + ceiling[best]) / 2, float(drifts[best]))
