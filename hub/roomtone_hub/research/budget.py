"""A job's steps and time. A step is on disk before it is taken, so no restart gives it back."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import NoReturn, TypeVar

from roomtone_hub.actions.skill import SkillError
from roomtone_hub.config.research import Research
from roomtone_hub.llm.llm import LlmFailed
from roomtone_hub.research.job import Job
from roomtone_hub.research.job_store import JobStore

log = logging.getLogger(__name__)

Result = TypeVar("Result")

# After a power cut, the hub is back before the servers that it uses.
RETRY_AFTER_S = (5, 15, 45, 120)
SAVE_TIME_EVERY_S = 30
GATHERING_SHARE = 2 / 3  # of the time; the rest is kept for writing


class CutShort(Exception):
    """Its argument is the key of the reason's wording."""


class Budget:
    def __init__(
        self, job: Job, limits: Research, store: JobStore, quiet: Callable[[], Awaitable[None]]
    ) -> None:
        self._job, self._limits, self._store, self._quiet = job, limits, store, quiet
        self._clock = asyncio.get_running_loop().time
        self._began = self._clock() - job.seconds

    @property
    def steps_left(self) -> int:
        return self._limits.steps - self._job.steps

    @property
    def seconds_left(self) -> float:
        return 60 * self._limits.minutes - (self._clock() - self._began)

    @property
    def is_time_to_write(self) -> bool:
        return self.seconds_left < 60 * self._limits.minutes * (1 - GATHERING_SHARE)

    async def step(self, work: Callable[[], Awaitable[Result]]) -> Result:
        """Each try is a step, and none starts while a room is listening. Raises `CutShort`."""
        waits = iter(RETRY_AFTER_S)
        while True:
            if self.steps_left <= 0:
                raise CutShort("out_of_steps")
            await self._quiet()
            self._job.steps += 1
            await self.save()
            try:
                result = await work()
            except (LlmFailed, SkillError) as error:
                self._job.trouble = str(error)
                if (wait_s := next(waits, None)) is None:
                    log.warning("Research job %s gives up: %s", self._job.id, error)
                    is_model = isinstance(error, LlmFailed)
                    raise CutShort("no_model" if is_model else "no_search") from None
            else:
                self._job.trouble = ""
                return result
            await asyncio.sleep(wait_s)

    def note_the_time(self) -> None:
        self._job.seconds = round(self._clock() - self._began, 3)

    async def save(self) -> None:
        self.note_the_time()
        await self._store.save(self._job)

    async def keep_saving(self) -> NoReturn:
        """A step may take minutes, and a killed hub saves nothing."""
        while True:
            await asyncio.sleep(SAVE_TIME_EVERY_S)
            await self.save()
