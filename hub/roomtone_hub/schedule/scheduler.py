"""The one clock-watcher, and the one way of ringing, for timers and appointments alike."""

import asyncio
import contextlib
import logging
import math
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from datetime import datetime
from typing import Any, NamedTuple, Protocol

from roomtone_hub.home.speakers import FALLEN_DUE, Speakers
from roomtone_hub.store.wall_clock import steady_s
from roomtone_hub.support.tasks import Tasks

log = logging.getLogger(__name__)

CHECK_CLOCK_EVERY_S = 5
CLOCK_JUMP_S = 1
RING_AGAIN_AFTER_S = 30  # with words that say how late it has become
GIVE_UP_AFTER_S = 24 * 3600


class Scheduled(NamedTuple):
    id: str
    seconds_left: float
    when_due: Callable[[], Coroutine[Any, Any, None]]  # it ends by calling `release`


class Book(Protocol):
    """Things that fall due. The scheduler holds its lock for both calls."""

    def pending(self) -> Iterable[Scheduled]: ...

    async def clock_was_set(self, forward_s: float) -> None: ...


class Scheduler:
    """Any thread may read the clocks. The rest belongs to the event loop."""

    def __init__(self, speakers: Speakers, now: Callable[[], datetime]) -> None:
        self.speakers, self.now = speakers, now
        self.lock = asyncio.Lock()  # hold it from looking at a book until the change is written
        self.hushed_at: dict[str, float] = {}  # by room, on the steady clock
        self._loop = asyncio.get_running_loop()
        self.wall_lead = self._measure_wall_lead()  # Unix time, less the steady clock
        self._books: list[Book] = []
        self._tasks = Tasks()
        self._changed = asyncio.Event()
        self._under_way: dict[str, asyncio.Task[None]] = {}
        self._tasks.start(self._watch())

    async def aclose(self) -> None:
        await self._tasks.aclose()

    def clock(self) -> float:
        return steady_s(self._loop)

    def keep(self, book: Book) -> None:
        self._books.append(book)
        self.look_again()

    def look_again(self) -> None:
        self._changed.set()

    def release(self, id_: str) -> bool:
        """End what was begun for it, if anything was. If it is still due, it begins again."""
        task = self._under_way.pop(id_, None)
        if task and task is not asyncio.current_task():
            task.cancel()
        self.look_again()
        return task is not None

    def hush(self, room: str) -> None:
        self.hushed_at[room] = self.clock()
        self.speakers.hush(room)

    def hushed_since(self, room: str, moment: float) -> bool:
        return self.hushed_at.get(room, -math.inf) >= moment

    async def insist(
        self, attempt: Callable[[int], Awaitable[object]], room: str, what: str
    ) -> bool:
        """Try for a day to be heard. An attempt that gives False, fails or hangs was not."""
        for number in range(GIVE_UP_AFTER_S // RING_AGAIN_AFTER_S):
            next_attempt, why = self._loop.time() + RING_AGAIN_AFTER_S, "it is away or quiet"
            try:
                async with asyncio.timeout_at(next_attempt):
                    if await attempt(number) is not False:
                        return True
            except Exception as error:
                why = repr(error)
            if number == 0:
                log.warning("The %s has not heard its %s (%s); still trying", room, what, why)
            await asyncio.sleep(next_attempt - self._loop.time())
        log.error("Gave up on the %s that the %s did not hear for a day", what, room)
        return False

    async def follow_wall_clock(self) -> None:
        jump = self._measure_wall_lead() - self.wall_lead
        if abs(jump) >= CLOCK_JUMP_S:
            self.wall_lead += jump
            for book in self._books:
                await book.clock_was_set(jump)

    async def _watch(self) -> None:
        while True:
            self._changed.clear()
            async with self.lock:
                await self.follow_wall_clock()
                pending = [one for book in self._books for one in book.pending()]
                waits = []
                for one in sorted(pending, key=lambda one: one.seconds_left):
                    if one.seconds_left > 0.001:
                        waits.append(min(one.seconds_left, CHECK_CLOCK_EVERY_S))
                    elif one.id not in self._under_way:
                        FALLEN_DUE.set(one.id)  # the new task takes a copy
                        self._under_way[one.id] = self._tasks.start(one.when_due())
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(min(waits, default=None)):
                    await self._changed.wait()

    def _measure_wall_lead(self) -> float:
        return self.now().timestamp() - self.clock()
