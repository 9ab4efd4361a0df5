"""Starts routines when a room's sensors say so (docs/guide/routines.md)."""

import asyncio
import logging
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager
from datetime import datetime
from typing import NoReturn

from roomtone_hub.actions.reply import Reply
from roomtone_hub.config import Config, Routine
from roomtone_hub.home.house import House
from roomtone_hub.home.readings import Reading, Readings, Resumed
from roomtone_hub.home.speakers import Speakers
from roomtone_hub.skills.routines.checks import check_routines
from roomtone_hub.skills.routines.skill import RUN, Routines
from roomtone_hub.skills.shared.scripted import Unusable
from roomtone_hub.support.tasks import Tasks
from roomtone_hub.understanding.plan import Plan, is_query

log = logging.getLogger(__name__)

# A routine may move what its own sensor sees, such as a blind.
MOST_RUNS = 6
MOST_RUNS_WITHIN_S = 120
FAR_AGAIN_CM = 10  # beyond the limit


Run = Callable[[Plan], Awaitable[Reply]]  # as `StepRunner.run`


@asynccontextmanager
async def watching_for_routines(
    config: Config,
    house: House,
    routines: Routines,
    readings: Readings,
    speakers: Speakers,
    run: Run,
    now: Callable[[], datetime],
) -> AsyncIterator[None]:
    """Enter this once the house's rooms and devices are known. Raises `ConfigError`."""
    await asyncio.to_thread(check_routines, config, house, routines)
    async with aclosing(Tasks()) as watches:
        for routine in filter(lambda routine: routine.when, config.routine):
            watches.start(Trigger(routine, readings, now).watch(routines, run, speakers))
        yield


class Trigger:
    """Only a change counts: what a sensor first says after a gap starts nothing."""

    def __init__(self, routine: Routine, readings: Readings, now: Callable[[], datetime]) -> None:
        assert routine.room
        self._routine, self._room, self._readings, self._now = routine, routine.room, readings, now
        self._quantity = "proximity" if routine.when == "something is near" else "presence"
        self._was: bool | None = None
        self._waiting: asyncio.TimerHandle | None = None
        self._due = asyncio.Event()
        self._ran_at: deque[float] = deque(maxlen=MOST_RUNS)

    async def watch(self, routines: Routines, run: Run, speakers: Speakers) -> NoReturn:
        self._was = self._holds()
        with self._readings.subscribed(self._on_change):
            while True:
                await self._due.wait()
                self._due.clear()
                if self._may_run():
                    await self._run(routines, run, speakers)

    def _on_change(self, reading: Reading) -> None:
        if (reading.room, reading.quantity) != (self._room, self._quantity):
            return
        was, self._was = self._was, self._holds()
        if self._was and was is False and not isinstance(reading, Resumed):
            loop = asyncio.get_running_loop()
            self._waiting = loop.call_later(self._routine.after_seconds, self._due.set)
        elif not self._was and self._waiting:
            self._waiting.cancel()

    def _holds(self) -> bool | None:
        latest = self._readings.latest(self._room, self._quantity)
        if not (values := [one.value for one in latest if not one.stale]):
            return None
        if self._quantity == "proximity":
            return min(values) <= self._routine.within_cm + FAR_AGAIN_CM * bool(self._was)
        return any(values) == (self._routine.when == "someone arrives")

    def _may_run(self) -> bool:
        hours, now = self._routine.between, asyncio.get_running_loop().time()
        if self._holds() is None or (hours and self._now().time() not in hours):
            return False
        if len(self._ran_at) == MOST_RUNS and now - self._ran_at[0] < MOST_RUNS_WITHIN_S:
            log.warning(
                "%s: a routine was skipped, as it has just run %d times", self._room, MOST_RUNS
            )
            return False
        self._ran_at.append(now)
        return True

    async def _run(self, routines: Routines, run: Run, speakers: Speakers) -> None:
        try:
            steps = await asyncio.to_thread(routines.steps, self._routine, self._room)
        except Unusable as why:
            log.warning("%s: a routine did not run, because %s", self._room, why)
            return
        if any(step.missing for step in steps):  # nobody is there to answer a question
            log.warning("%s: a routine did not run, as it names something unknown", self._room)
            return
        answer = await run(Plan.stored(steps, self._room))
        if answer.failed:
            log.warning("%s: a routine failed: %s", self._room, answer.text)
        else:
            log.info("%s: a routine ran, because %s", self._room, self._routine.when)
        has_news = answer.failed or any(
            step.intent == RUN or is_query(step.intent) for step in steps
        )
        if has_news and answer.text:
            await speakers.announce(self._room, answer.text)
