"""Timing requests, and counting the wrong answers."""

import asyncio
import itertools
import re
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from benchmarks.scratch_house import ScratchHouse

ANSWER_WITHIN_S = 30

Found = TypeVar("Found")

numbers = itertools.cycle(range(21, 60))  # for `{n}`: more than one house uses


class Timings:
    """Of one interface, by the name of the request. A wrong answer has no time."""

    def __init__(self, hub: ScratchHouse) -> None:
        self._hub, self._wrong = hub, 0
        self._ms: defaultdict[str, list[float]] = defaultdict(list)
        self._cpu_ms: defaultdict[str, list[float]] = defaultdict(list)

    async def time(self, name: str, request: Awaitable[str], expected: str) -> None:
        cpu_before_s, began = self._hub.cpu_s(), time.perf_counter()
        try:
            reply = await asyncio.wait_for(request, ANSWER_WITHIN_S)
        except TimeoutError:
            reply = None
        self.add(name, reply, expected, 1000 * (time.perf_counter() - began), cpu_before_s)

    def add(
        self, name: str, reply: str | None, expected: str, ms: float, cpu_before_s: float
    ) -> None:
        if reply is None or not re.search(expected, reply, re.IGNORECASE):
            self._wrong += 1
            print(f"Wrong: {name} gave {reply!r:.300}, not {expected!r}", file=sys.stderr)
        else:
            self._ms[name].append(ms)
            self._cpu_ms[name].append(1000 * (self._hub.cpu_s() - cpu_before_s))

    def medians_ms(self) -> dict[str, float]:
        return _medians(self._ms)

    def hub_cpu_ms(self) -> dict[str, float]:
        return _medians(self._cpu_ms)

    def summary(self) -> dict[str, Any]:
        medians = self.medians_ms()
        return {
            "wrong": self._wrong,
            "mean_ms": _mean(medians),
            "slowest_ms": max(medians.values(), default=None),
            "slowest": max(medians, key=medians.__getitem__, default=None),
            "hub_cpu_ms": _mean(self.hub_cpu_ms()),
        }


def _medians(times_ms: dict[str, list[float]]) -> dict[str, float]:
    return {name: round(statistics.median(each), 1) for name, each in times_ms.items()}


def _mean(medians: dict[str, float]) -> float | None:
    return round(statistics.mean(medians.values()), 1) if medians else None


async def soon(find: Callable[[], Found]) -> Found:
    """Wait until it gives something true, to within a millisecond."""
    while not (found := find()):  # noqa: ASYNC110
        await asyncio.sleep(0.001)
    return found
