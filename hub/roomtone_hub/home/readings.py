"""What the house's sensors say now, and what they said before (docs/reference/satellites.md).

A value holds until the next one, or until it is stale. Means are taken over that time, so a
sensor that reports more often while things change does not tilt them.
"""

import asyncio
import logging
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import aclosing, asynccontextmanager, contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from statistics import fmean
from typing import NamedTuple, NoReturn

from roomtone_hub.home.history import SHORTEST_SPAN_S, History, HistoryBucket, Summary, whole_spans
from roomtone_hub.store.database import Database, StoreError
from roomtone_hub.support.tasks import Tasks
from roomtone_hub.support.words import name_key

log = logging.getLogger(__name__)

STALE_AFTER_S = 300  # sources repeat each value every minute
FORGET_AFTER_S = 24 * 3600
SAVE_EVERY_S = 600  # each write wears an SD card
MAX_UNSAVED_SPANS = 50_000
MAX_REPORTS = 20  # of one quantity from one source
MAX_REPORTS_WITHIN_S = 2
MIN_HELD_S = 0.001  # a value that is replaced at once still counts as a lowest or highest


class Quantity(NamedTuple):
    unit: str
    lowest: float
    highest: float


QUANTITIES = {
    "temperature": Quantity("°C", -60, 125),
    "humidity": Quantity("%", 0, 100),
    "pressure": Quantity("hPa", 300, 1100),
    "presence": Quantity("", 0, 1),
    "distance": Quantity("cm", 0, 2000),
    "proximity": Quantity("cm", 0, 2000),
}


@dataclass(frozen=True)
class Reading:
    room: str
    source: str
    quantity: str
    value: float
    unit: str
    age_s: float
    stale: bool


@dataclass(frozen=True)
class Resumed(Reading):
    """The first from a sensor that is new or was stale, so nothing is known of just before it."""


@dataclass
class _Sensor:
    room: str
    source: str
    quantity: str
    value: float
    counted_until: float  # on the loop's clock, as is `reported_at`
    reported_at: deque[float] = field(default_factory=lambda: deque(maxlen=MAX_REPORTS))

    def reading(self, now: float, kind: type[Reading] = Reading) -> Reading:
        age_s, unit = now - self.reported_at[-1], QUANTITIES[self.quantity].unit
        return kind(
            self.room, self.source, self.quantity, self.value, unit, age_s, age_s > STALE_AFTER_S
        )

    def floods(self) -> bool:
        full = len(self.reported_at) == MAX_REPORTS
        return full and _clock() - self.reported_at[0] < MAX_REPORTS_WITHIN_S


class Readings:
    def __init__(self, database: Database, now: Callable[[], datetime]) -> None:
        self._history, self._now = History(database, QUANTITIES), now
        self._sensors: dict[tuple[str, str], _Sensor] = {}  # by source and quantity
        self._unsaved: dict[HistoryBucket, Summary] = {}
        self._subscribers: list[Callable[[Reading], None]] = []
        self._loop = asyncio.get_running_loop()
        self._warned: set[tuple[str, str]] = set()

    @classmethod
    @asynccontextmanager
    async def running(
        cls, database: Database, now: Callable[[], datetime]
    ) -> AsyncIterator["Readings"]:
        readings = cls(database, now)
        try:
            async with aclosing(Tasks()) as background:
                background.start(readings._keep_saving())
                yield readings
        finally:
            await readings._save()

    def report(self, room: str, source: str, quantity: object, value: object) -> None:
        """Take a reading as a device sent it. This neither waits nor raises."""
        if not isinstance(quantity, str) or quantity not in QUANTITIES:
            self._warn_once(source, f"that are none of {', '.join(QUANTITIES)}")
        elif not isinstance(value, int | float) or not _is_possible(quantity, value):
            self._warn_once(source, f"of an impossible {quantity}. Check that sensor")
        elif (sensor := self._sensors.get((source, quantity))) and sensor.floods():
            self._warn_once(source, f"beyond {MAX_REPORTS} in {MAX_REPORTS_WITHIN_S} s")
        else:
            self._take(room, source, quantity, float(value))

    def retire(self, source: str) -> None:
        """It was renamed or revoked, so its last values are no longer a sensor's."""
        for key, sensor in list(self._sensors.items()):
            if name_key(sensor.source) == name_key(source):
                self._count(sensor)
                del self._sensors[key]

    def latest(self, room: str | None = None, quantity: str | None = None) -> list[Reading]:
        """Return each sensor's last reading, the freshest first. Any thread may call this."""
        readings = (
            sensor.reading(self._loop.time())
            for sensor in list(self._sensors.values())
            if room in (None, sensor.room) and quantity in (None, sensor.quantity)
        )
        return sorted(readings, key=lambda reading: reading.age_s)

    def by_room(self, quantity: str) -> dict[str, Reading]:
        """Return one for each room: its fresh sensors taken together, or else its last word."""
        rooms: dict[str, list[Reading]] = {}
        for reading in self.latest(quantity=quantity):
            rooms.setdefault(reading.room, []).append(reading)
        together = max if quantity == "presence" else fmean
        return {
            room: replace(
                first, value=together([first.value, *(r.value for r in rest if not r.stale)])
            )
            for room, (first, *rest) in rooms.items()
        }

    def occupied_rooms(self) -> list[str]:
        """Return those where a sensor sees someone now."""
        seen = self.latest(quantity="presence")
        return sorted({one.room for one in seen if one.value and not one.stale})

    async def rooms(self) -> set[str]:
        """Return those that have ever had a reading, though their satellite may be gone."""
        return {sensor.room for sensor in self._sensors.values()} | await self._history.rooms()

    @contextmanager
    def subscribed(self, on_change: Callable[[Reading], None]) -> Iterator[None]:
        """Hear of each value that is new, changed or fresh again. `on_change` must not block."""
        self._subscribers.append(on_change)
        try:
            yield
        finally:
            self._subscribers.remove(on_change)

    async def summaries(
        self, quantity: str, since: datetime, until: datetime, room: str | None = None
    ) -> dict[str, Summary]:
        """Return the lowest, highest and mean of each room that has readings in a period."""
        self._count_all()
        period = whole_spans(since.timestamp(), until.timestamp(), self._now().timestamp())
        unsaved = list(self._unsaved.items())  # before any wait, as a save would store them
        by_room = await self._history.summaries(quantity, period, room)
        for span, summary in unsaved:
            if span.quantity == quantity and span.start in period and room in (None, span.room):
                by_room[span.room] = summary.merged(by_room.get(span.room))
        return by_room

    async def series(
        self, quantity: str, starts: range, room: str | None = None
    ) -> dict[str, dict[int, Summary]]:
        """Return each room's summaries by Unix time, in steps that begin at `starts`."""
        self._count_all()
        unsaved = list(self._unsaved.items())
        by_room = await self._history.series(quantity, starts, room)
        for span, summary in unsaved:
            start = span.start - span.start % starts.step
            if span.quantity == quantity and start in starts and room in (None, span.room):
                series = by_room.setdefault(span.room, {})
                series[start] = summary.merged(series.get(start))
        return by_room

    async def history(
        self, since: datetime | None = None, until: datetime | None = None, room: str | None = None
    ) -> AsyncIterator[list[tuple[HistoryBucket, Summary]]]:
        """Yield what is kept of a period in pages, oldest first."""
        await self._save()
        now = self._now().timestamp()
        period = whole_spans(
            since.timestamp() if since else 0, until.timestamp() if until else now + 1, now
        )
        async for page in self._history.pages(period, room, now):
            yield page

    def _take(self, room: str, source: str, quantity: str, value: float) -> None:
        fresh = _Sensor(room, source, quantity, value, _clock())
        sensor = self._sensors.setdefault((source, quantity), fresh)
        resumed = sensor is fresh or sensor.reading(_clock()).stale
        changed = resumed or (sensor.room, sensor.value) != (room, value)
        if sensor is not fresh:
            self._count(sensor)
        sensor.room, sensor.value = room, value
        sensor.reported_at.append(_clock())
        sensor.counted_until = _clock()
        self._add(sensor, self._now().timestamp(), MIN_HELD_S)
        for on_change in list(self._subscribers) if changed else ():
            try:
                on_change(sensor.reading(_clock(), Resumed if resumed else Reading))
            except Exception:  # or it would end the link that the reading came by
                log.exception("%s failed", on_change)

    def _count_all(self) -> None:
        for key, sensor in list(self._sensors.items()):
            self._count(sensor)
            if sensor.reading(_clock()).age_s > FORGET_AFTER_S:
                del self._sensors[key]

    def _count(self, sensor: _Sensor) -> None:
        """Add the time for which a sensor's value has held since it was last counted."""
        to_unix = self._now().timestamp() - _clock()
        held_until = min(_clock(), sensor.reported_at[-1] + STALE_AFTER_S)
        start, stop = sensor.counted_until + to_unix, held_until + to_unix
        sensor.counted_until = held_until
        while start < stop:
            end = min(stop, (start // SHORTEST_SPAN_S + 1) * SHORTEST_SPAN_S)
            if end - start >= MIN_HELD_S:  # less is only the two clocks' rounding
                self._add(sensor, start, end - start)
            start = end

    def _add(self, sensor: _Sensor, moment: float, held_s: float) -> None:
        start, value = int(moment // SHORTEST_SPAN_S * SHORTEST_SPAN_S), sensor.value
        span = HistoryBucket(start, SHORTEST_SPAN_S, sensor.room, sensor.source, sensor.quantity)
        self._unsaved[span] = Summary(value, value, value, held_s).merged(self._unsaved.get(span))

    async def _keep_saving(self) -> NoReturn:
        while True:
            await asyncio.sleep(SAVE_EVERY_S)
            await self._save()

    async def _save(self) -> None:
        self._count_all()
        batch, self._unsaved = self._unsaved, {}
        try:
            if batch:
                await self._history.add(batch, self._now().timestamp())
        except StoreError as error:  # they wait for the next try, the newest if not all
            log.error("%s", error)
            for span in sorted(batch)[-MAX_UNSAVED_SPANS:]:
                self._unsaved[span] = batch[span].merged(self._unsaved.get(span))

    def _warn_once(self, source: str, which: str) -> None:
        if (source, which) not in self._warned:
            self._warned.add((source, which))
            log.warning("%s: dropping readings %s.", source, which)


def _is_possible(quantity: str, value: float) -> bool:
    if quantity == "presence":
        return value in (0, 1)
    return QUANTITIES[quantity].lowest <= value <= QUANTITIES[quantity].highest


def _clock() -> float:
    return asyncio.get_running_loop().time()
