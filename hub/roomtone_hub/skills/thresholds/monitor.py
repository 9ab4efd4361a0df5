"""Watches the thresholds, and announces each crossing once (docs/reference/satellites.md)."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from typing import NoReturn

from roomtone_hub.home.readings import Readings
from roomtone_hub.home.speakers import Speakers
from roomtone_hub.skills.thresholds.store import (
    State,
    Threshold,
    load_thresholds,
    write_state,
    write_thresholds,
)
from roomtone_hub.store.database import Database, StoreError
from roomtone_hub.support.tasks import Tasks

log = logging.getLogger(__name__)

LOOK_EVERY_S = 10
CROSSED_FOR_S = 30  # one odd reading is no crossing
MOST_TRIES = 3
BACK_FOR_S = 300
BACK_BY = {"temperature": 0.5, "humidity": 3, "pressure": 1}

_NEXT: dict[State, State] = {"armed": "due", "due": "told", "told": "armed"}

Wording = Callable[[Threshold, float | None], str]  # takes the value now, if that is still beyond


class ThresholdMonitor:
    """`thresholds` is replaced, never changed in place, so any thread may read it."""

    _wording: Wording

    def __init__(
        self, database: Database, readings: Readings, speakers: Speakers, tasks: Tasks
    ) -> None:
        self._database, self._readings, self._speakers = database, readings, speakers
        self.thresholds: tuple[Threshold, ...] = ()
        self.lock = asyncio.Lock()  # held from deciding a change to making it
        self._tasks = tasks
        self._watches: dict[str, asyncio.Task[NoReturn]] = {}

    async def start(self, wording: Wording) -> None:
        self._wording = wording
        self._adopt(await load_thresholds(self._database), ())

    async def change(self, added: Sequence[Threshold], removed: Sequence[Threshold]) -> None:
        await write_thresholds(self._database, added, removed)
        self._adopt(added, removed)

    def value(self, room: str, quantity: str) -> float | None:
        reading = self._readings.by_room(quantity).get(room)
        return reading.value if reading and not reading.stale else None

    def _adopt(self, added: Sequence[Threshold], removed: Sequence[Threshold]) -> None:
        for threshold in removed:
            self._watches.pop(threshold.id).cancel()
        for threshold in added:
            self._watches[threshold.id] = self._tasks.start(self._watch(threshold))
        self.thresholds = (*(one for one in self.thresholds if one not in removed), *added)

    async def _watch(self, threshold: Threshold) -> NoReturn:
        state, margin = threshold.state, BACK_BY[threshold.quantity]
        while True:
            if state == "armed":
                await self._until(threshold, lambda by: by > 0, CROSSED_FOR_S)
            elif state == "due":
                await self._tell(threshold)
            else:
                await self._until(threshold, lambda by: by <= -margin, BACK_FOR_S)
            state = _NEXT[state]
            try:
                await write_state(self._database, threshold, state)
            except StoreError as error:
                log.error("%s", error)

    async def _until(
        self, threshold: Threshold, holds: Callable[[float], bool], for_s: int
    ) -> None:
        held_s = -LOOK_EVERY_S
        while held_s < for_s:
            await asyncio.sleep(LOOK_EVERY_S)
            value = self.value(threshold.room, threshold.quantity)
            so = value is not None and holds(threshold.passed_by(value))
            held_s = held_s + LOOK_EVERY_S if so else -LOOK_EVERY_S

    async def _tell(self, threshold: Threshold) -> None:
        """Wait until a room can hear it. One who keeps cutting it short has heard enough."""
        tries = 0
        while tries < MOST_TRIES:
            if room := self._audience(threshold):
                value = self.value(threshold.room, threshold.quantity)
                is_beyond = value is not None and threshold.passed_by(value) > 0
                text = self._wording(threshold, value if is_beyond else None)
                if await self._speakers.announce(room, text):
                    return
                tries += 1
            await asyncio.sleep(LOOK_EVERY_S)
        log.warning("%s: an alert was cut short %d times, and is dropped", threshold.room, tries)

    def _audience(self, threshold: Threshold) -> str | None:
        """Where it was asked for, unless people are known to be elsewhere."""
        occupied, asked_in = self._speakers.occupied_rooms(), threshold.asked_in
        rooms = [asked_in, *occupied] if asked_in in occupied else [*occupied, asked_in]
        return next((room for room in rooms if not self._speakers.silence(room)), None)
