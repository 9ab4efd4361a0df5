"""Keep the timers: written before they are believed, and on disk until they have been heard.

While the hub runs, a timer counts on a steady clock, so setting the wall clock does not move it.
The wall clock only carries it across a restart.
"""

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

from roomtone_hub.home.asker import Asker
from roomtone_hub.home.languages import LanguageOf
from roomtone_hub.home.speakers import Speakers, TimerChange, TimerChangeKind
from roomtone_hub.schedule.agenda import Agenda
from roomtone_hub.schedule.scheduler import RING_AGAIN_AFTER_S, Scheduled, Scheduler
from roomtone_hub.schedule.stopwatches import Stopwatches
from roomtone_hub.schedule.timer_store import Timer, load_timers, write_timers
from roomtone_hub.store.database import Database, StoreError
from roomtone_hub.store.wall_clock import LEAST_LEAP_S

log = logging.getLogger(__name__)

MAY_STILL_RING_S = 60  # a satellite repeats a ring for a while after its first time

RingText = Callable[[Timer, float, str], str]  # a timer, how long ago it ended, and where it rings


class TimerService:
    """Any thread may read `timers`, `left` and what rings. The rest belongs to the event loop."""

    def __init__(
        self,
        database: Database,
        speakers: Speakers,
        now: Callable[[], datetime],
        language_of: LanguageOf,
    ) -> None:
        self.ring_text: dict[str, RingText] = {}  # from the skill, by language
        self._language_of = language_of
        self.stopwatches = Stopwatches(database)
        self.timers: tuple[Timer, ...] = ()  # their `counting_since` is on the steady clock
        self._scheduler = scheduler = Scheduler(speakers, now)
        self.lock, self.clock, self.hush = scheduler.lock, scheduler.clock, scheduler.hush
        self.agenda = Agenda(database, scheduler, language_of)
        self._database = database
        self._speakers = speakers
        self._restored: dict[str, Timer] = {}  # as read from disk, and not changed since
        self._last_rang: dict[str, tuple[Timer, float]] = {}

    async def start(self) -> None:
        stored = await load_timers(self._database)
        self._restored = {timer.id: timer for timer in stored}
        self.timers = tuple(map(self._from_wall_clock, stored))
        for timer in self.timers:
            if self.left(timer) > 0:
                self._show("started", timer)
        self._scheduler.keep(self)

    async def reload(self) -> None:
        """Take up words that were changed on the disk."""
        await self.agenda.reload()
        async with self.lock:
            names = {timer.id: timer.name for timer in await load_timers(self._database)}
            timers = {timer.id: timer for timer in self.timers}
            for id_ in [id_ for id_ in names if id_ in timers and names[id_] != timers[id_].name]:
                timers[id_] = replace(timers[id_], name=names[id_])
                if id_ in self._restored:
                    self._restored[id_] = replace(self._restored[id_], name=names[id_])
                if not self._scheduler.release(id_):  # one that has ended rings afresh
                    self._show("updated", timers[id_])
            self.timers = tuple(timers.values())

    async def aclose(self) -> None:
        await self._scheduler.aclose()

    def left(self, timer: Timer) -> float:
        return timer.left_at(self.clock())

    def just_rang(self, room: str) -> Timer | None:
        """The timer that the room may still be hearing."""
        timer, when = self._last_rang.get(room, (None, 0))
        is_over = self.clock() - when >= MAY_STILL_RING_S or self._scheduler.hushed_since(
            room, when
        )
        return None if is_over else timer

    def ringing(self) -> list[Timer]:
        """Those that have ended, and are not yet heard or may still be sounding."""
        heard = filter(None, map(self.just_rang, list(self._last_rang)))
        return [*(timer for timer in self.timers if self.left(timer) <= 0), *heard]

    def is_ringing(self, room: str) -> bool:
        """With a timer, an alarm or a reminder."""
        rang = self.agenda.last_ring(room, MAY_STILL_RING_S, unless_hushed=True)
        return bool(rang) or any(timer.room == room for timer in self.ringing())

    async def change(self, saved: Sequence[Timer], removed: Sequence[Timer]) -> None:
        """Raises StoreError, and then nothing has changed."""
        await self._scheduler.follow_wall_clock()
        await self._write(saved, removed)
        timers = {timer.id: timer for timer in self.timers}
        for timer in saved:
            self._show("updated" if timer.id in timers else "started", timer)
            self._restored.pop(timer.id, None)
            self._scheduler.release(timer.id)  # one that is restarted as it rings
            timers[timer.id] = timer
        for timer in removed:
            del timers[timer.id]
            self._restored.pop(timer.id, None)
            if self._scheduler.release(timer.id):
                self.hush(timer.room)
            self._show("cancelled", timer)
        self.timers = tuple(timers.values())
        self._scheduler.look_again()

    def pending(self) -> Iterator[Scheduled]:
        if self._restored and self._database.clock.ahead_s() > 0:  # so that a correction is seen
            yield Scheduled("clock", math.inf, self._scheduler.follow_wall_clock)
        for timer in self.timers:
            if timer.counting_since is not None:
                yield Scheduled(timer.id, self.left(timer), partial(self._ring, timer))

    async def _ring(self, timer: Timer) -> None:
        self._show("finished", timer)
        if (late := -self.left(timer)) > RING_AGAIN_AFTER_S:
            log.warning("A timer in the %s ended %d s ago, with the hub away", timer.room, late)

        def text_in(room: str) -> str:
            code = self._language_of(Asker(room) if room else Asker(person=timer.person))
            return self.ring_text[code](timer, -self.left(timer), room)

        async def attempt(number: int) -> None:
            text, courier = text_in(timer.room), self.agenda.courier
            if (
                timer.room or not courier or not await courier.take(text, "", timer.person)
            ):  # "" is a chat's
                await self._speakers.ring(timer.room, text, moved=text_in)

        if await self._scheduler.insist(attempt, timer.room, "timer"):
            self._last_rang[timer.room] = (timer, self.clock())
        async with self.lock:
            self.timers = tuple(other for other in self.timers if other.id != timer.id)
            self._scheduler.release(timer.id)
            try:
                await self._write((), [timer], insist=True)
            except StoreError as error:
                log.error("If the hub restarts now, a finished timer will ring again. %s", error)

    async def clock_was_set(self, forward_s: float) -> None:
        """Put right what is on disk, and what was read from it."""
        # A computer with no clock battery starts in the past and then jumps to the present. Only
        # then does it learn how long the hub was away.
        self.timers = tuple(
            min(timer, self._from_wall_clock(self._restored[timer.id]), key=self.left)
            if timer.id in self._restored
            else timer
            for timer in self.timers
        )
        if (
            forward_s <= -LEAST_LEAP_S
            and (leap := self._database.clock.last_leap())
            and leap.corrects
        ):
            self._give_time_back()
        try:
            await self._write(self.timers, (), insist=True)
        except StoreError as error:
            log.error("The clock was set, and a restart would now move the timers. %s", error)

    def _give_time_back(self) -> None:
        """To those that were read from disk under a clock that was ahead, rung or not."""
        timers = {timer.id: timer for timer in self.timers}
        for stored in self._restored.values():
            timer = _shifted(stored, -self._scheduler.wall_lead)
            if 0 < self.left(timer) <= timer.seconds_left:
                self._scheduler.release(timer.id)
                self._show("updated" if timer.id in timers else "started", timer)
                timers[timer.id] = timer
        self.timers = tuple(timers.values())

    def _from_wall_clock(self, stored: Timer) -> Timer:
        """If the wall clock is behind the timer's own start, it still gains no time."""
        timer = _shifted(stored, -self._scheduler.wall_lead)
        return _shifted(timer, min(0, timer.seconds_left - self.left(timer)))

    async def _write(
        self, saved: Sequence[Timer], removed: Sequence[Timer], insist: bool = False
    ) -> None:
        on_wall_clock = [_shifted(timer, self._scheduler.wall_lead) for timer in saved]
        await write_timers(self._database, on_wall_clock, removed, insist)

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
