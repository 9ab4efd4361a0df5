"""An event, and what a source of them offers. The process that expands repeats imports this."""

from collections.abc import Sequence
from datetime import date, datetime, time, tzinfo
from typing import NamedTuple, Protocol

ADD, MOVE, CANCEL = CHANGES = ("add", "move", "cancel")
MOST_EVENTS = 100_000  # of one calendar, with its repeats
LONGEST_TITLE = 120  # characters


class Event(NamedTuple):
    """One time that something happens. All-day ones run between the house's midnights."""

    start: float  # Unix time
    end: float
    title: str
    is_all_day: bool = False
    is_busy: bool = True
    repeats: bool = False
    address: str = ""  # by which its source finds it, or its series
    place: str = ""
    rule: str = ""  # the RRULE of a series that is being added

    def overlaps(self, start: float, end: float) -> bool:
        return self.start < end and (self.end > start or self.start >= start)

    def is_same(self, other: "Event") -> bool:
        """In all that is read back before a change."""
        return self[:3] == other[:3]

    def times(self, zone: tzinfo) -> tuple[date, date]:
        """Two dates if it takes all day, and otherwise two moments."""
        start, end = (datetime.fromtimestamp(one, zone) for one in (self.start, self.end))
        return (start.date(), end.date()) if self.is_all_day else (start, end)


def unix_time(when: date, zone: tzinfo | None) -> float:
    """A date, or a time with no zone, is the house's."""
    moment = when if isinstance(when, datetime) else datetime.combine(when, time())
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).timestamp()


class Window(NamedTuple):
    """The days for which repeats are worked out. The last is not among them."""

    first: date
    last: date


class Listing(NamedTuple):
    events: Sequence[Event]
    version: str = ""  # if the source can tell that nothing has changed
    left_out: int = 0  # events and series that could not be read
    allows: Sequence[str] = ()  # of CHANGES


class CalendarError(Exception):
    """`why` is the key of a spoken reason, and the message has the cure. Neither has a secret."""

    def __init__(self, why: str, message: str = "") -> None:
        super().__init__(message or why)
        self.why = why


class Source(Protocol):
    """Its methods raise `CalendarError`."""

    every_s: float

    async def read(self, window: Window, known_version: str) -> Listing | None:
        """None, if it is still that version."""

    async def write(self, old: Event | None, new: Event | None) -> Event | None:
        """Add, move or cancel one event, unless `old` has changed. Return `new` as it is kept."""
