"""What can start a routine: a time of day, a device's state, a sensor's reading, or words."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Literal, NamedTuple

from roomtone_hub.home.appliances import says_running
from roomtone_hub.home.devices import Device, Kind
from roomtone_hub.home.house import House
from roomtone_hub.home.kinds import kind_of
from roomtone_hub.home.readings import Readings

EVERY_DAY = tuple(range(7))
LOOK_AHEAD_DAYS = 366  # near a pole the sun stays up for months

MEASURES = ("temperature", "humidity", "pressure")
CROSSED_FOR_S = 30  # one odd reading is no crossing
BACK_FOR_S = 300
BACK_BY = {"temperature": 0.5, "humidity": 3, "pressure": 1, "proximity": 10}

Place = tuple[float, float]  # latitude and longitude


class Meaning(NamedTuple):
    """What a word such as "open" says of a device."""

    state: str
    value: object
    kinds: tuple[str, ...] = ()  # that it is said of, the fittest first; any other, if none


FINISHED = "finished"  # of a sensor whose value is a word, such as "rinsing"
_OPENS = (Kind.CONTACT, Kind.DOOR, Kind.COVER, Kind.VALVE)
STATES = {
    "on": Meaning("on", True),
    "off": Meaning("on", False),
    "open": Meaning("on", True, _OPENS),
    "closed": Meaning("on", False, _OPENS),
    "unlocked": Meaning("on", True, (Kind.LOCK,)),
    "locked": Meaning("on", False, (Kind.LOCK,)),
    "detecting": Meaning("on", True, (Kind.BINARY_SENSOR,)),
    "clear": Meaning("on", False, (Kind.BINARY_SENSOR,)),
    "home": Meaning("on", True, (Kind.PERSON,)),
    "away": Meaning("on", False, (Kind.PERSON,)),
    "disarmed": Meaning("on", True, (Kind.ALARM,)),
    "armed": Meaning("on", False, (Kind.ALARM,)),
    "playing": Meaning("activity", "playing", (Kind.MEDIA_PLAYER,)),
    "paused": Meaning("activity", "paused", (Kind.MEDIA_PLAYER,)),
    "docked": Meaning("activity", "docked", (Kind.VACUUM, Kind.MOWER)),
    FINISHED: Meaning("value", None, (Kind.SENSOR,)),
}
OF_PEOPLE = ("home", "away")
_NEVER_ON = (*_OPENS, Kind.LOCK, Kind.PERSON, Kind.ALARM, Kind.SCENE, Kind.SENSOR)


def able_to_be(state: str, devices: list[Device]) -> list[Device]:
    """Of a door's contact, its motor and its lock, the contact knows best that it is open."""
    if not (kinds := STATES[state].kinds):
        return [one for one in devices if one.kind not in _NEVER_ON and "on" in kind_of(one).states]
    if state == FINISHED:  # a power meter also falls silent while the drum soaks
        devices = [one for one in devices if not one.unit]
    by_kind = ([one for one in devices if one.kind == kind] for kind in kinds)
    return next(filter(None, by_kind), [])


@dataclass(frozen=True)
class TimeOfDay:
    since: Literal["midnight", "sunrise", "sunset"]
    minutes: int
    weekdays: tuple[int, ...] = EVERY_DAY
    moment: float | None = None  # for the end of a wait: the one Unix time that is meant
    kind: Literal["time"] = "time"

    def next_after(self, after: float, zone: tzinfo | None, place: Place | None) -> float | None:
        """As a Unix time. One that the clocks skip is an hour later, and none comes twice."""
        if self.moment:
            return self.moment if self.moment > after else None
        first = datetime.fromtimestamp(after, zone).date() - timedelta(1)
        days = (first + timedelta(count) for count in range(LOOK_AHEAD_DAYS))
        chosen = (day for day in days if day.weekday() in self.weekdays)
        moments = (moment for day in chosen for moment in self._on(day, zone, place))
        return next((moment for moment in moments if moment > after), None)

    def _on(self, day: date, zone: tzinfo | None, place: Place | None) -> Iterator[float]:
        if self.since == "midnight":
            yield (
                datetime.combine(day, time(), zone) + timedelta(minutes=self.minutes)
            ).timestamp()
            return
        from astral import Observer, sun

        assert place
        assert zone
        with suppress(ValueError):  # it does not rise or set that day
            event = sun.sunrise if self.since == "sunrise" else sun.sunset
            yield event(Observer(*place), day, zone).timestamp() + 60 * self.minutes


@dataclass(frozen=True)
class DeviceState:
    id: str
    name: str
    state: str  # one of STATES
    for_s: int = 0
    kind: Literal["device"] = "device"

    def holds(self, house: House) -> bool | None:
        """None, if that is not known."""
        meaning = STATES[self.state]
        for state in map(house.state, house.find([self.id])):
            if state.reachable and state.certain:
                value = state.read(meaning.state)
                if self.state == FINISHED:
                    return None if value is None else says_running(value) is False
                return bool(value == meaning.value)
        return None


@dataclass(frozen=True)
class SensorLimit:
    """Presence is a limit too: someone is there when it is above a half."""

    room: str
    quantity: str
    above: bool
    value: float  # metric
    for_s: int = 0
    kind: Literal["sensor"] = "sensor"

    def reading(self, readings: Readings) -> float | None:
        if self.quantity == "proximity":
            latest = readings.latest(self.room, self.quantity)
            return min((one.value for one in latest if not one.stale), default=None)
        reading = readings.by_room(self.quantity).get(self.room)
        return reading.value if reading and not reading.stale else None

    def holds(self, readings: Readings, has_held: bool = False) -> bool | None:
        """Once it has, it takes a clear way back to end that, as a reading wavers."""
        if (value := self.reading(readings)) is None:
            return None
        margin = BACK_BY.get(self.quantity, 0) * has_held
        return (value - self.value if self.above else self.value - value) > -margin


@dataclass(frozen=True)
class Saying:
    """Nothing watches for it: it is a sentence of the grammar."""

    words: str
    kind: Literal["saying"] = "saying"


Watched = DeviceState | SensorLimit
Trigger = TimeOfDay | Watched | Saying


def is_measured(trigger: Trigger) -> bool:
    """Such a limit is crossed slowly, so it counts even if the sensor was away at the time."""
    return isinstance(trigger, SensorLimit) and trigger.quantity in MEASURES


def presence(room: str, is_there: bool, for_s: int = 0) -> SensorLimit:
    return SensorLimit(room, "presence", is_there, 0.5, for_s)
