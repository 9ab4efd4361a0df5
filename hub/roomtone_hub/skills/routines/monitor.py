"""Watches the triggers of all routines and alerts, and starts each when its moment comes.

Only a change counts, so a device that comes back starts nothing. A command runs at most once for
each change or time, also across a restart. An alert is kept until it has been heard.
"""

import asyncio
import logging
import math
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from contextlib import aclosing, asynccontextmanager
from datetime import datetime
from typing import NamedTuple, Protocol

from roomtone_hub.actions.skill import SkillError
from roomtone_hub.home.devices import Device
from roomtone_hub.home.house import House
from roomtone_hub.home.readings import Reading, Readings, Resumed
from roomtone_hub.skills.routines import store
from roomtone_hub.skills.routines.store import Automation, Phase, Progress
from roomtone_hub.skills.routines.triggers import (
    BACK_FOR_S,
    CROSSED_FOR_S,
    DeviceState,
    Place,
    Saying,
    SensorLimit,
    TimeOfDay,
    Watched,
    is_measured,
)
from roomtone_hub.store.database import Database, StoreError
from roomtone_hub.support.tasks import Tasks

log = logging.getLogger(__name__)

# A routine may move what its own sensor sees, such as a blind.
MOST_RUNS = 6
MOST_RUNS_WITHIN_S = 120
CAUSES_WITHIN_S = 60  # a change this soon after a routine's command is put down to it
CHECK_CLOCK_EVERY_S = 30
TOO_LATE_S = 5 * 60
WRONG_CLOCK_S = 6 * 3600
FIND_PLACE_EVERY_S = 120

Chain = tuple[str, ...]  # the ids of the routines that started one another, in order


class Performer(Protocol):
    async def perform(self, automation: Automation, chain: Chain) -> None: ...

    async def report_missed(self, automation: Automation) -> None: ...


class _Cause(NamedTuple):
    chain: Chain
    at: float  # on the loop's clock


class TriggerMonitor:
    """`automations` is replaced, never changed in place, so any thread may read it."""

    _performer: Performer
    _tasks: Tasks
    find_place: Callable[[], Awaitable[Place]] | None = None  # it raises `SkillError`

    def __init__(
        self, database: Database, house: House, readings: Readings, now: Callable[[], datetime]
    ) -> None:
        self._database, self._house, self.readings, self._now = database, house, readings, now
        self.automations: tuple[Automation, ...] = ()
        self.lock = asyncio.Lock()  # held from deciding a change to making it
        self._progress: dict[str, Progress] = {}  # as it is on disk
        self._phases: dict[str, Phase] = {}
        self._timers: dict[str, asyncio.TimerHandle] = {}
        self._busy: dict[str, asyncio.Task[None]] = {}
        self._ran_at = defaultdict[str, deque[float]](lambda: deque(maxlen=MOST_RUNS))
        self._causes: dict[str, list[_Cause]] = {}  # by the id of a device, or of a wait
        self._place: Place | None = None

    @asynccontextmanager
    async def watching(
        self, written: Sequence[Automation], performer: Performer
    ) -> AsyncIterator[None]:
        self._performer = performer
        automations = [*written, *await store.load_automations(self._database)]
        self._progress = await store.load_progress(self._database)
        async with aclosing(Tasks()) as self._tasks:
            if gone := self._progress.keys() - {one.id for one in automations}:
                await self._record(gone, {})
            self._adopt(automations, ())
            try:
                with (
                    self.readings.subscribed(self._on_reading),
                    self._house.subscribed(self._on_device),
                ):
                    yield
            finally:
                self._adopt((), self.automations)

    async def change(self, added: Sequence[Automation], removed: Sequence[Automation]) -> None:
        """Raises `StoreError`, and then nothing has changed."""
        progress = {one.id: self._first_progress(one) for one in added}
        await store.write(self._database, added, [one.id for one in removed], progress)
        self._progress |= progress
        self._adopt(added, removed)

    async def reload(self) -> None:
        """Take up words that were changed on the disk."""
        async with self.lock:
            stored = {one.id: one for one in await store.load_automations(self._database)}
            old = [one for one in self.automations if stored.get(one.id, one) != one]
            self._adopt([stored[one.id] for one in old], old)

    async def place(self) -> Place:
        """Raises `SkillError`."""
        assert self.find_place
        self._place = self._place or await self.find_place()
        return self._place

    def holds(self, trigger: Watched, has_held: bool = False) -> bool | None:
        if isinstance(trigger, DeviceState):
            return trigger.holds(self._house)
        return trigger.holds(self.readings, has_held)

    def note_cause(self, ids: Collection[str], chain: Chain, in_s: float) -> None:
        """The last routine of the chain will change these devices, or go on after this wait."""
        for id_ in ids:
            self._causes[id_] = [*self._open_causes(id_), _Cause(chain, _clock() + in_s)]

    def _open_causes(self, id_: str) -> list[_Cause]:
        return [one for one in self._causes.pop(id_, ()) if _clock() <= one.at + CAUSES_WITHIN_S]

    def _take_cause(self, id_: str) -> Chain:
        """Each explains one change, so what a person does next is their own doing."""
        causes, soon = self._open_causes(id_), _clock() + 1
        if later := [one for one in causes if one.at > soon]:
            self._causes[id_] = later
        return next((one.chain for one in reversed(causes) if one.at <= soon), ())

    def _first_progress(self, new: Automation) -> Progress:
        if isinstance(new.trigger, TimeOfDay):
            return min(self._now().timestamp(), (new.trigger.moment or math.inf) - 1)
        if isinstance(new.trigger, Saying):
            return "armed"
        if not self.holds(new.trigger):
            return "armed" if is_measured(new.trigger) else "told"
        return "holding" if new.trigger.for_s else "told"

    def _adopt(self, added: Sequence[Automation], removed: Sequence[Automation]) -> None:
        self.automations = (*(one for one in self.automations if one not in removed), *added)
        for one in removed:
            self._stop_timer(one)
            if (task := self._busy.pop(one.id, None)) and task is not asyncio.current_task():
                task.cancel()
        for one in added:
            if isinstance(one.trigger, TimeOfDay):
                self._busy[one.id] = self._tasks.start(self._keep_time(one, one.trigger))
            elif isinstance(one.trigger, Watched):
                stored = self._progress.setdefault(one.id, "told")
                assert isinstance(stored, str)
                self._enter(one, stored)

    # States.

    def _on_reading(self, reading: Reading) -> None:
        for one in self.automations:
            match one.trigger:
                case SensorLimit(room=reading.room, quantity=reading.quantity):
                    self._look(one, after_a_gap=isinstance(reading, Resumed))

    def _on_device(self, device: Device) -> None:
        chain = self._take_cause(device.id)
        for one in self.automations:
            if isinstance(one.trigger, DeviceState) and one.trigger.id == device.id:
                self._look(one, chain)

    def _look(self, one: Automation, chain: Chain = (), after_a_gap: bool = False) -> None:
        trigger, phase = one.trigger, self._phases[one.id]
        assert isinstance(trigger, Watched)
        if phase == "due":
            return
        holds, measured = self.holds(trigger, phase == "told"), is_measured(trigger)
        if holds is None or after_a_gap:
            self._stop_timer(one)
            if phase == "armed" and not measured:
                self._enter(one, "told")
                return
        if phase == "armed" and holds:
            self._enter(one, "holding", chain)
        elif phase == "holding" and holds is False:
            self._enter(one, "armed")
        elif phase == "holding" and holds:
            self._after(trigger.for_s or CROSSED_FOR_S * measured, one, "due", chain)
        elif phase == "told" and holds is False:
            self._after(BACK_FOR_S * measured, one, "armed", chain)
        else:
            self._stop_timer(one)

    def _after(self, wait_s: int, one: Automation, phase: Phase, chain: Chain) -> None:
        def arrive() -> None:
            self._stop_timer(one)
            assert isinstance(one.trigger, Watched)
            if self.holds(one.trigger) is not None:  # a sensor falls silent without a word
                self._enter(one, phase, chain)

        if not wait_s:
            arrive()
        elif one.id not in self._timers:
            self._timers[one.id] = asyncio.get_running_loop().call_later(wait_s, arrive)

    def _stop_timer(self, one: Automation) -> None:
        if timer := self._timers.pop(one.id, None):
            timer.cancel()

    def _enter(self, one: Automation, phase: Phase, chain: Chain = ()) -> None:
        self._stop_timer(one)
        self._phases[one.id] = phase
        if (kept := _after_a_restart(one, phase)) != self._progress[one.id]:
            self._progress[one.id] = kept
            self._tasks.start(self._record((), {one.id: kept}))
        if phase == "due":
            self._busy[one.id] = self._tasks.start(self._on_change(one, chain))
        else:
            self._look(one, chain)

    async def _on_change(self, one: Automation, chain: Chain) -> None:
        await self._start(one, chain)
        if one in self.automations:
            self._enter(one, "told")

    # Times.

    async def _keep_time(self, one: Automation, trigger: TimeOfDay) -> None:
        if one.id not in self._progress:
            await self._deal_with(one, self._now().timestamp())
        place = None if trigger.since == "midnight" else await self._place_in_the_end()
        while one in self.automations:
            now, done = self._now(), float(self._progress[one.id])
            if done > now.timestamp() + WRONG_CLOCK_S:
                await self._deal_with(one, done := now.timestamp())
            due = trigger.next_after(done, now.tzinfo, place)
            if due is None or due > now.timestamp():
                left_s = due - now.timestamp() if due else CHECK_CLOCK_EVERY_S
                await asyncio.sleep(max(0.01, min(left_s, CHECK_CLOCK_EVERY_S)))
            elif now.timestamp() - due <= TOO_LATE_S:
                await self._deal_with(one, due)
                await self._start(one, self._take_cause(one.id))
            else:
                log.warning("A routine's time went by while the hub was off, so it did not run")
                await self._deal_with(one, now.timestamp() - TOO_LATE_S)
                if one.once:
                    await self._retire(one)
                    await self._performer.report_missed(one)

    async def _deal_with(self, one: Automation, until: float) -> None:
        self._progress[one.id] = until
        await self._record((), {one.id: until})

    async def _place_in_the_end(self) -> Place | None:
        while self.find_place:
            try:
                return await self.place()
            except SkillError as why:
                log.warning("A routine cannot follow the sun yet: %s", why)
                await asyncio.sleep(FIND_PLACE_EVERY_S)
        raise LookupError("A routine follows the sun, and the config has no [weather] place")

    # Starting one.

    async def _start(self, one: Automation, chain: Chain) -> None:
        hours, ran_at = one.written and one.written.between, self._ran_at[one.id]
        if hours and self._now().time() not in hours:
            return
        could_loop = not isinstance(one.trigger, TimeOfDay)
        if could_loop and one.id in chain:
            log.warning("A routine was skipped, as it had caused the change that starts it")
        elif could_loop and len(ran_at) == MOST_RUNS and _clock() - ran_at[0] < MOST_RUNS_WITHIN_S:
            log.warning("A routine was skipped, as it has just run %d times", MOST_RUNS)
        else:
            ran_at.append(_clock())
            if one.once and not one.is_alert:
                await self._retire(one)
            try:
                await self._performer.perform(one, (*chain, one.id))
            except Exception:  # or it would never run again
                log.exception("A routine failed")
            if one.once and one.is_alert:
                await self._retire(one)

    async def _retire(self, one: Automation) -> None:
        async with self.lock:
            await self._record([one.id], {})
            self._adopt((), [one])

    async def _record(self, removed_ids: Collection[str], progress: dict[str, Progress]) -> None:
        """The house goes on, even if the disk is full."""
        try:
            await store.write(self._database, (), list(removed_ids), progress)
        except StoreError as error:
            log.error("If the hub restarts now, a routine may run again. %s", error)


def _after_a_restart(one: Automation, phase: Phase) -> Phase:
    """Most changes leave this as it is, which spares an SD card a write for each movement."""
    assert isinstance(one.trigger, Watched)
    if phase == "due":
        return phase if one.is_alert else "told"
    if is_measured(one.trigger):
        return "armed" if phase == "holding" else phase
    return phase if phase == "holding" and one.trigger.for_s else "told"


def _clock() -> float:
    return asyncio.get_running_loop().time()
