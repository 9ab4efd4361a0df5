"""Keep the appointments: written before they are believed, and on disk until they are done with.

One that is set by the clock follows the wall clock when that is set, and one that is set for "in
ten minutes" keeps its distance. When a repeating one falls due, it moves on and leaves a single
one behind, so a ring that nobody hears never holds up the next.
"""

import logging
import math
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import takewhile
from typing import Protocol

from roomtone_hub.home.alarm_relay import Upcoming
from roomtone_hub.home.asker import Asker
from roomtone_hub.home.languages import LanguageOf
from roomtone_hub.schedule.appointment_store import (
    Appointment,
    Kind,
    load_appointments,
    write_appointments,
)
from roomtone_hub.schedule.scheduler import Scheduled, Scheduler
from roomtone_hub.schedule.time_meaning import STEADY_S, occurrences
from roomtone_hub.schedule.wrong_clock import HIDDEN, Repair, hidden
from roomtone_hub.store.database import Database, StoreError
from roomtone_hub.store.wall_clock import DAY_S, LEAST_LEAP_S, Leap
from roomtone_protocols.wire import link

log = logging.getLogger(__name__)

RELAY_EVERY_S = 600  # a board's crystal drifts
SINGLE = "+"  # ends the id of what a repeat left behind, and of a snooze

Keeping = Callable[[Appointment], Awaitable[None]]


class Courier(Protocol):
    """Takes a reminder to people who may not be at home."""

    @property
    def is_reachable(self) -> Callable[[], bool]: ...

    async def take(
        self, text: str, room: str, person: str | None = None, after_s: float = 0
    ) -> bool:
        """Return whether it will be delivered. One for later is not, if the room answers first."""

    async def drop(self, person: str) -> None:
        """Forget those of the person that are still to be delivered."""


def root_id(appointment: Appointment) -> str:
    return appointment.id.removesuffix(SINGLE)


def ring_key(appointment: Appointment, due: float) -> str:
    """Names one ring of an alarm, to a satellite and across restarts."""
    return f"{appointment.id[:8]}-{round(due)}"


def rings_after(appointment: Appointment, after: float, now: datetime) -> Iterator[float]:
    """The Unix times that it is set for after that one."""
    if appointment.due > after:
        yield appointment.due
    if appointment.repeat:
        first = datetime.fromtimestamp(appointment.due, now.tzinfo)
        if appointment.on_clock and appointment.repeat.unit not in STEADY_S:
            first = datetime.fromisoformat(appointment.on_clock).replace(tzinfo=now.tzinfo)
        yield from occurrences(appointment.repeat, first, max(after, appointment.due))


def _has_not_come(one: Appointment, now: datetime) -> bool:
    """Whether a repeat left it behind for a time that is now ahead again."""
    return one.id.endswith(SINGLE) and one.state == "waiting" and one.due > now.timestamp()


class Agenda:
    """Any thread may read `appointments` and `last_ring`. The rest belongs to the event loop."""

    def __init__(self, database: Database, scheduler: Scheduler, language_of: LanguageOf) -> None:
        self.appointments: tuple[Appointment, ...] = ()
        self.scheduler = scheduler
        self.courier: Courier | None = None
        self._database, self._now = database, scheduler.now
        # What each kind's skill does when one is due, by language.
        self.keeping: dict[tuple[str, Kind], Keeping] = {}
        self._language_of = language_of
        self._restored: set[str] = set()  # read from disk, and not changed since
        self.hidden: dict[str, Appointment] = {}  # copies, in case the clock is wrong
        self._clock = database.clock
        self._leap: Leap | None = None  # the last that was acted on
        self._rings: dict[str, tuple[Appointment, float]] = {}  # the last, by room, with when
        self._relay = scheduler.speakers.alarm_relay
        self._relayed_at = scheduler.clock()

    async def start(self) -> None:
        self._adopt(await load_appointments(self._database), ())
        self._restored = {one.id for one in self.appointments}
        await self._follow_leap()
        self._relay.upcoming = self._upcoming
        self._relay.refresh()
        self.scheduler.keep(self)

    async def reload(self) -> None:
        """Take up words that were changed on the disk."""
        async with self.scheduler.lock:
            stored = await load_appointments(self._database)
            words = {one.id: one.words for one in stored}
            for one in self.appointments:
                if one.state != "begun" and words.get(one.id, one.words) != one.words:
                    self.scheduler.release(one.id)  # it may be waiting to be heard
            self._adopt(stored, ())

    async def change(self, saved: Sequence[Appointment], removed: Sequence[Appointment]) -> None:
        """Hold the scheduler's lock. Raises StoreError, and then nothing has changed."""
        removed = [*removed, *filter(None, map(self._copy_of, (*saved, *removed)))]
        await write_appointments(self._database, saved, removed)
        for one in (*saved, *removed):
            self.scheduler.release(one.id)
        self._adopt(saved, removed)

    async def begin(self, appointment: Appointment) -> None:
        """Mark it, so that a crash cannot make it happen twice. Raises StoreError."""
        async with self.scheduler.lock:
            begun = [replace(appointment, state="begun")]
            await write_appointments(self._database, begun, ())
            self._adopt(begun, ())

    def note_ring(self, room: str, appointment: Appointment) -> None:
        self._rings[room] = (appointment, self.scheduler.clock())

    def last_ring(
        self, room: str, within_s: float, unless_hushed: bool = False
    ) -> Appointment | None:
        appointment, began = self._rings.get(room, (None, 0))
        is_over = unless_hushed and self.scheduler.hushed_since(room, began)
        return appointment if self.scheduler.clock() - began <= within_s and not is_over else None

    def pending(self) -> Iterator[Scheduled]:
        now = self._now().timestamp()
        for one in self.appointments:
            yield Scheduled(one.id, one.due - now, partial(self._keep, one))
        ahead_s = self._clock.ahead_s()
        for copy in self.hidden.values():
            left = math.inf if copy.repeat else copy.due + ahead_s - now
            yield Scheduled(copy.id, left if ahead_s else 0, partial(self._drop, copy))
        if any(one.kind == "alarm" for one in self.appointments):
            left = self._relayed_at + RELAY_EVERY_S - self.scheduler.clock()
            yield Scheduled("relay", left, self._relay_again)

    async def clock_was_set(self, forward_s: float) -> None:
        now, moved = self._now().timestamp(), []
        for one in self.appointments:
            # A computer with no clock battery starts in the past, and what it read was right.
            if self._keeps_its_distance(one):
                # After a leap, it is as if it had been set by the new clock.
                set_at = now if abs(forward_s) >= LEAST_LEAP_S else one.set_at + forward_s
                moved.append(replace(one, due=one.due + forward_s, set_at=set_at))
        await self._record(moved, ())
        await self._follow_leap()

    def _keeps_its_distance(self, one: Appointment) -> bool:
        return not one.on_clock and one.id not in self._restored

    async def _follow_leap(self) -> None:
        leap, now = self._clock.last_leap(), self._now()
        if not leap or leap is self._leap:
            return
        self._leap, repair = leap, Repair(leap, now, rings_after)
        live = {one.id: one for one in self.appointments if not self._keeps_its_distance(one)}
        saved: list[Appointment] = []
        removed: list[Appointment] = []
        if leap.corrects:
            copies = self.hidden.values()
            removed += copies
            removed += [one for one in live.values() if _has_not_come(one, now)]
            saved += [repair.redated(one) for one in live.values() if one not in removed]
            saved += filter(None, (repair.revived(one, live) for one in copies))
        elif leap.seconds <= -DAY_S:  # or a daily alarm would be silent for as many days
            for one in live.values():
                if (following := repair.following_the_clock(one)) != one:
                    copy = self._copy_of(one) or one
                    saved += [following, copy if copy.due > one.due else hidden(one)]
        for one in self.appointments:
            if leap.seconds < 0 and one.due > now.timestamp():
                self.scheduler.release(one.id)  # it may be waiting to be told as missed
        restored = self._restored | {one.id for one in saved}
        await self._record(saved, removed)
        self._restored = restored
        await self._database.save_clock()

    async def _keep(self, appointment: Appointment) -> None:
        copies = self._copies_to_keep(appointment)
        if not appointment.repeat:
            try:
                await self._keeping_of(appointment)(appointment)
            except Exception:
                log.exception("The %s in the %s failed", appointment.kind, appointment.room)
        async with self.scheduler.lock:
            if appointment.repeat:
                await self._move_on(appointment, copies)
            else:
                await self._record(copies, [appointment])
            self.scheduler.release(appointment.id)

    def _keeping_of(self, one: Appointment) -> Keeping:
        """The house may no longer have the language that it was given in."""
        usual = self.keeping[self._language_of(Asker(one.room, person=one.person)), one.kind]
        return self.keeping.get((one.language or "", one.kind), usual)

    async def _move_on(self, repeating: Appointment, copies: Sequence[Appointment]) -> None:
        """Of the times that have gone by, only the last is kept."""
        now = self._now()
        last = upcoming = repeating.due
        recent = now.timestamp() - 2 * 24 * 3600
        for upcoming in rings_after(repeating, recent, now):
            if upcoming > now.timestamp() + 0.001:
                break
            last = upcoming
        single = replace(repeating, id=repeating.id + SINGLE, due=last, repeat=None)
        self.scheduler.release(single.id)
        await self._record([replace(repeating, due=upcoming), single, *copies], ())

    def _copies_to_keep(self, due: Appointment) -> list[Appointment]:
        """For one that is about to be done with, by a clock that may be wrong."""
        ahead_s, now = self._clock.ahead_s(), self._now()
        if copy := self._copy_of(due):  # under a clock that is behind, a ring still counts
            has_rung = ahead_s < 0 and copy.repeat
            return [replace(copy, due=next(rings_after(copy, copy.due, now)))] if has_rung else []
        is_left_behind = due.id.endswith(SINGLE) and due.state != "snoozed"
        is_by_the_clock = due.on_clock or due.id in self._restored
        is_early = due.set_at < now.timestamp() - ahead_s < due.due - 1
        return [hidden(due)] if is_early and is_by_the_clock and not is_left_behind else []

    def _copy_of(self, appointment: Appointment) -> Appointment | None:
        return self.hidden.get(appointment.id + HIDDEN)

    async def _drop(self, copy: Appointment) -> None:
        async with self.scheduler.lock:
            await self._record((), [copy])
            self.scheduler.release(copy.id)

    async def _record(self, saved: Sequence[Appointment], removed: Sequence[Appointment]) -> None:
        """Time goes on, even if the disk is full."""
        try:
            await write_appointments(self._database, saved, removed, insist=True)
        except StoreError as error:
            log.error("If the hub restarts now, an alarm or a reminder may come again. %s", error)
        self._adopt(saved, removed)

    def _adopt(self, saved: Sequence[Appointment], removed: Sequence[Appointment]) -> None:
        gone = {one.id for one in removed}
        before = (*self.appointments, *self.hidden.values())
        kept = {one.id: one for one in before if one.id not in gone} | {
            one.id: one for one in saved
        }
        self.appointments = tuple(one for one in kept.values() if not one.id.endswith(HIDDEN))
        self.hidden = {id_: one for id_, one in kept.items() if id_.endswith(HIDDEN)}
        self._restored -= {one.id for one in saved}
        self._relay.refresh()
        self.scheduler.look_again()

    async def _relay_again(self) -> None:
        self._relayed_at = self.scheduler.clock()
        self._relay.refresh()
        self.scheduler.release("relay")

    def _upcoming(self, room: str) -> Upcoming:
        """A ring stays listed until it has been heard, in case the hub dies as it begins."""
        now = self._now()
        start = now.timestamp() - link.ALARM_LATE_MS / 1000
        end = now.timestamp() + link.ALARM_AHEAD_MS / 1000
        rings = sorted(
            (due - now.timestamp(), ring_key(one, due))
            for one in self.appointments
            if one.kind == "alarm" and one.room == room
            for due in takewhile(lambda due: due < end, rings_after(one, start, now))
        )
        return [(key, left) for left, key in rings[: link.MAX_ALARMS]]
