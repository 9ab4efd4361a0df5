"""The timers that satellites were told of, kept for one that connects later."""

import asyncio
from collections.abc import Iterator
from dataclasses import replace

from roomtone_hub.home.speakers import TimerChange


class RunningTimers:
    def __init__(self) -> None:
        self._clock = asyncio.get_running_loop().time
        self._latest: dict[str, tuple[str, TimerChange, float]] = {}  # with its room and when

    def note(self, room: str, change: TimerChange) -> None:
        if change.kind in ("cancelled", "finished"):
            self._latest.pop(change.id, None)
        else:
            self._latest[change.id] = room, change, self._clock()

    def as_of_now(self, room: str) -> Iterator[TimerChange]:
        for its_room, change, at in self._latest.values():
            if its_room == room:
                gone_s = round(self._clock() - at) if change.is_active else 0
                left_s = max(0, change.seconds_left - gone_s)
                yield replace(change, kind="updated", seconds_left=left_s)
