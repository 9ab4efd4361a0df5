"""Keep the timers: written before they are believed, and on disk until they have been heard.

While the hub runs, a timer counts on a steady clock, so setting the wall clock does not move it.
The wall clock only carries it across a restart.
"""

import asyncio
import contextlib
import logging
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime

from hub.skills.speakers import Speakers, TimerChange, TimerChangeKind
from hub.store.database import Database, StoreError
from hub.store.timers import Timer, load_timers, write_timers
from hub.tasks import Tasks

log = logging.getLogger(__name__)

CHECK_CLOCK_EVERY_S = 5
CLOCK_JUMP_S = 1
RING_AGAIN_AFTER_S = 30  # with words that say how late it has become
GIVE_UP_AFTER_S = 24 * 3600
MAY_STILL_RING_S = 60  # a satellite repeats a ring for a while after its first time

RingText = Callable[[Timer, float], str]  # from a timer and the seconds since it ended


class Timekeeper:
    """Any thread may read `timers`, `left` and `just_rang`. The rest belongs to the event loop."""

    def __init__(self, database: Database, speakers: Speakers, now: Callable[[], datetime]) -> None:
        self.timers: tuple[Timer, ...] = ()  # their `counting_since` is on the steady clock
        self.lock = asyncio.Lock()  # hold it from looking at the timers until `change` returns
        self._database = database
        self._speakers = speakers
        self._now = now
        self._loop = asyncio.get_running_loop()
        self._tasks = Tasks()
        self._changed = asyncio.Event()
        self._wall_lead = self._measure_wall_lead()
        self._restored: dict[str, Timer] = {}  # as read from disk, and not changed since
        self._ringing: dict[str, asyncio.Task[None]] = {}
        self._last_rang: dict[str, tuple[Timer, float]] = {}

    async def start(self, ring_text: RingText) -> None:
        stored = await load_timers(self._database)
        self._restored = {timer.id: timer for timer in stored}
        self.timers = tuple(map(self._from_wall_clock, stored))
        for timer in self.timers:
            if self.left(timer) > 0:
                self._show("started", timer)
        self._tasks.start(self._watch(ring_text))

    async def aclose(self) -> None:
        await self._tasks.aclose()

    def clock(self) -> float:
        """Steady seconds. On Linux they include time suspended, which the loop's clock omits."""
        boot_clock = getattr(time, "CLOCK_BOOTTIME", None)
        suspended = time.clock_gettime(boot_clock) - time.monotonic() if boot_clock else 0
        return self._loop.time() + round(suspended, 1)

    def left(self, timer: Timer) -> float:
        return timer.left_at(self.clock())

    def just_rang(self, room: str) -> Timer | None:
        """The timer that the room may still be hearing."""
        timer, when = self._last_rang.get(room, (None, 0))
        return timer if self.clock() - when < MAY_STILL_RING_S else None

    def hush(self, room: str) -> None:
        self._last_rang.pop(room, None)
        self._speakers.hush(room)

    async def change(self, saved: Sequence[Timer], removed: Sequence[Timer]) -> None:
        """Raises StoreError, and then nothing has changed."""
        await self._follow_wall_clock()
        await self._write(saved, removed)
        timers = {timer.id: timer for timer in self.timers}
        for timer in saved:
            self._show("updated" if timer.id in timers else "started", timer)
            self._restored.pop(timer.id, None)
            timers[timer.id] = timer
        for timer in removed:
            del timers[timer.id]
            if ringing := self._ringing.pop(timer.id, None):
                ringing.cancel()
                self.hush(timer.room)
            self._show("cancelled", timer)
        self.timers = tuple(timers.values())
        self._changed.set()

    async def _watch(self, ring_text: RingText) -> None:
        while True:
            self._changed.clear()
            async with self.lock:
                await self._follow_wall_clock()
                waits = []
                for timer in self.timers:
                    if timer.counting_since is None or timer.id in self._ringing:
                        continue
                    if (left := self.left(timer)) > 0.001:
                        waits.append(min(left, CHECK_CLOCK_EVERY_S))
                    else:
                        ring = self._ring(timer, ring_text)
                        self._ringing[timer.id] = self._tasks.start(ring)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(min(waits, default=None)):
                    await self._changed.wait()

    async def _ring(self, timer: Timer, ring_text: RingText) -> None:
        self._show("finished", timer)
        if (late := -self.left(timer)) > RING_AGAIN_AFTER_S:
            log.warning("A timer in the %s ended %d s ago, with the hub away", timer.room, late)
        for attempt in range(GIVE_UP_AFTER_S // RING_AGAIN_AFTER_S):
            if await self._ring_once(timer.room, ring_text(timer, -self.left(timer)), attempt):
                self._last_rang[timer.room] = (timer, self.clock())
                break
        else:
            log.error("Gave up on a timer that the %s did not hear for a day", timer.room)
        async with self.lock:
            self.timers = tuple(other for other in self.timers if other.id != timer.id)
            del self._ringing[timer.id]
            try:
                await self._write((), [timer])
            except StoreError as error:
                log.error("A finished timer will ring again after a restart. %s", error)

    async def _ring_once(self, room: str, text: str, attempt: int) -> bool:
        next_attempt = self._loop.time() + RING_AGAIN_AFTER_S
        try:
            async with asyncio.timeout_at(next_attempt):
                await self._speakers.ring(room, text)
        except Exception as error:
            if attempt == 0:
                log.warning("The %s has not heard its timer (%r); still trying", room, error)
            await asyncio.sleep(next_attempt - self._loop.time())
            return False
        return True

    async def _follow_wall_clock(self) -> None:
        """After the wall clock is set, put right what is on disk and what was read from it."""
        jump = self._measure_wall_lead() - self._wall_lead
        if abs(jump) < CLOCK_JUMP_S:
            return
        self._wall_lead += jump
        # A computer with no clock battery starts in the past and then jumps to the present. Only
        # then does it learn how long the hub was away.
        self.timers = tuple(
            min(timer, self._from_wall_clock(self._restored[timer.id]), key=self.left)
            if timer.id in self._restored
            else timer
            for timer in self.timers
        )
        try:
            await self._write(self.timers, ())
        except StoreError as error:
            log.error("The clock was set, and a restart would now move the timers. %s", error)

    def _from_wall_clock(self, stored: Timer) -> Timer:
        """If the wall clock is behind the timer's own start, it still gains no time."""
        timer = _shifted(stored, -self._wall_lead)
        return _shifted(timer, min(0, timer.seconds_left - self.left(timer)))

    async def _write(self, saved: Sequence[Timer], removed: Sequence[Timer]) -> None:
        on_wall_clock = [_shifted(timer, self._wall_lead) for timer in saved]
        await write_timers(self._database, on_wall_clock, removed)

    def _measure_wall_lead(self) -> float:
        return self._now().timestamp() - self.clock()

    def _show(self, kind: TimerChangeKind, timer: Timer) -> None:
        is_active = timer.counting_since is not None and kind in ("started", "updated")
        left = max(0, math.ceil(self.left(timer) - 0.01))
        change = TimerChange(kind, timer.id, timer.name, timer.total_seconds, left, is_active)
        try:
            self._speakers.show_timer(timer.room, change)
        except Exception:
            log.exception("Could not show a timer in the %s", timer.room)  # it must still ring


def _shifted(timer: Timer, seconds: float) -> Timer:
    if timer.counting_since is None:
        return timer
    return replace(timer, counting_since=timer.counting_since + seconds)
