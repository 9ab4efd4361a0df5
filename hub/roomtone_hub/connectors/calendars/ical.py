"""Reading and editing iCalendar text. As a program, it expands the documents that it is given."""

import json
import os
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

import icalendar
import recurring_ical_events

from roomtone_hub.skills.calendar.events import (
    LONGEST_TITLE,
    MOST_EVENTS,
    CalendarError,
    Event,
    Listing,
    Window,
    unix_time,
)
from roomtone_hub.support.fetching import plain

Component = Any  # to icalendar, each property may be of any of thirty types

MOST_REPEATS = 2000  # of one series in the window
ZONE_YEARS = 20  # for which a new series spells out its changes of clock
TOO_OFTEN = {"SECONDLY", "MINUTELY"}
_OF_A_SERIES = ("RRULE", "RDATE", "RECURRENCE-ID")
_TIMES = ("DTSTART", "DTEND", "DURATION", "EXDATE", *_OF_A_SERIES)


def expand(documents: Iterable[tuple[str, str]], window: Window, zone: tzinfo) -> Listing:
    """Each document comes with its address. One bad event or document spoils no other."""
    events: list[Event] = []
    left_out = 0
    for address, text in documents:
        try:
            calendars = _parsed(text)
        except CalendarError:
            if not address:  # it is the whole calendar
                raise
            calendars, left_out = [], left_out + 1
        for calendar in calendars:
            for series in _each_series(calendar):
                try:
                    found = _occurrences(calendar, series, window, zone, address)
                    events += [event for event, _ in found]
                except Exception:  # the libraries raise many kinds
                    left_out += 1
                if len(events) > MOST_EVENTS:
                    raise CalendarError("too_large", f"It has over {MOST_EVENTS} events.")
    return Listing(events, left_out=left_out)


def added(event: Event, uid: str, zone: tzinfo) -> bytes:
    calendar, component = icalendar.Calendar(), icalendar.Event()
    calendar.add("PRODID", "-//Roomtone//EN")
    calendar.add("VERSION", "2.0")
    component.add("UID", uid)
    component.add("SUMMARY", event.title)
    # In UTC, a series would slip by an hour when the clocks change.
    _set_times(component, event, zone, zone if event.rule else UTC)
    calendar.add_component(component)
    if event.rule:
        component.add("RRULE", icalendar.vRecur.from_ical(event.rule))
        first = datetime.fromtimestamp(event.start, zone).date() - timedelta(1)
        calendar.add_missing_timezones(first, first + timedelta(365 * ZONE_YEARS))
    return bytes(calendar.to_ical())


def edited(text: str, old: Event, new: Event | None, zone: tzinfo) -> bytes | None:
    """With that one occurrence moved or cancelled, and all else kept. None if nothing is left."""
    calendar = _parsed(text)[0]
    day = datetime.fromtimestamp(old.start, zone).date()
    window = Window(day - timedelta(1), day + timedelta(2))
    same = [
        (series, event.repeats, occurrence)
        for series in _each_series(calendar)
        for event, occurrence in _occurrences(calendar, series, window, zone)
        if event.is_same(old)
    ]
    if not same:
        raise CalendarError("changed")
    series, repeats, occurrence = same[0]
    if not repeats:
        if new:
            _set_times(series[0], new, zone)
        return bytes(calendar.to_ical()) if new else None
    which = occurrence["RECURRENCE-ID"].dt
    for one in series:
        if "RECURRENCE-ID" not in one:
            if not new:
                one.add("EXDATE", which)
        elif unix_time(one["RECURRENCE-ID"].dt, zone) == unix_time(which, zone):
            if "RANGE" in one["RECURRENCE-ID"].params:  # it stands for all later ones too
                raise CalendarError("refused")
            calendar.subcomponents.remove(one)
    if new:
        _set_times(occurrence, new, zone)
        calendar.add_component(occurrence)
    return bytes(calendar.to_ical()) if calendar.walk("VEVENT") else None


def _parsed(text: str) -> list[Component]:
    try:
        calendars = icalendar.Calendar.from_ical(text.strip().encode(), multiple=True)
    except Exception:
        calendars = []
    if not calendars or any(one.name != "VCALENDAR" for one in calendars):
        cure = "Give the address of the .ics file itself, not of a page that shows it."
        raise CalendarError("unreadable", f"It is not a whole iCalendar file in UTF-8. {cure}")
    return list(calendars)


def _each_series(calendar: Component) -> Iterator[list[Component]]:
    """Files that are made by hand or by a script may give unrelated events one UID."""
    by_uid = defaultdict(list)
    for one in calendar.walk("VEVENT"):
        by_uid[str(one.get("UID", id(one)))].append(one)
    for some in by_uid.values():
        is_one = any("RECURRENCE-ID" in one or one.get("SEQUENCE") for one in some)
        yield from [some] if is_one else ([one] for one in some)


def _occurrences(
    calendar: Component, series: list[Component], window: Window, zone: tzinfo, address: str = ""
) -> list[tuple[Event, Component]]:
    alone = icalendar.Calendar()
    if "X-WR-TIMEZONE" in calendar:
        alone["X-WR-TIMEZONE"] = calendar["X-WR-TIMEZONE"]
    for one in series:
        _check(one)
        _include_last_day(one)
        alone.add_component(one)
    repeats = any(name in one for one in series for name in _OF_A_SERIES)
    # A day more on each side, as the library takes dates in each event's own zone.
    days = window.first - timedelta(1), window.last + timedelta(1)
    found = recurring_ical_events.of(alone).between(*days)
    if len(found) > MOST_REPEATS:
        raise ValueError("it repeats too often")
    kept = (one for one in found if str(one.get("STATUS", "")).upper() != "CANCELLED")
    return [(_event(one, zone, repeats, address), one) for one in kept]


def _check(component: Component) -> None:
    """For what the libraries would guess at, or would take for ever over."""
    if any(name in _TIMES for name, _ in component.errors):
        raise ValueError("a time is malformed")
    start = component["DTSTART"]
    if "TZID" in start.params and isinstance(start.dt, datetime) and not start.dt.tzinfo:
        raise ValueError("its zone is unknown")
    for rule in _each(component, "RRULE"):
        if TOO_OFTEN & set(rule["FREQ"]) or int(rule.get("INTERVAL", [1])[0]) < 1:
            raise ValueError("it repeats too often")


def _include_last_day(component: Component) -> None:
    """Some programs end a series of times with a date, which the library takes for its midnight."""
    start = component["DTSTART"].dt
    for rule in _each(component, "RRULE") if isinstance(start, datetime) else ():
        for last in rule.get("UNTIL", [])[:1]:
            if not isinstance(last, datetime):
                end = datetime.combine(last, time(23, 59, 59), start.tzinfo)
                rule["UNTIL"] = [end.astimezone(UTC) if end.tzinfo else end]


def _each(component: Component, name: str) -> list[Any]:
    """A property that is written twice comes as a list."""
    found = component.get(name, [])
    return found if isinstance(found, list) else [found]


def _text(component: Component, name: str) -> str:
    return plain(str(next(iter(_each(component, name)), "")), LONGEST_TITLE)


def _event(component: Component, zone: tzinfo, repeats: bool, address: str) -> Event:
    start, end = component["DTSTART"].dt, component["DTEND"].dt
    is_all_day = not isinstance(start, datetime)
    if str(component.get("X-MICROSOFT-CDO-ALLDAYEVENT")).upper() == "TRUE" and not is_all_day:
        start, end, is_all_day = start.date(), end.date(), True  # from one midnight to another
    if is_all_day:
        end = max(end, start + timedelta(1))
    return Event(
        unix_time(start, zone),
        unix_time(end, zone),
        _text(component, "SUMMARY"),
        is_all_day,
        str(component.get("TRANSP", "")).upper() != "TRANSPARENT",
        repeats,
        address,
        _text(component, "LOCATION"),
    )


def _set_times(component: Component, event: Event, zone: tzinfo, usual: tzinfo = UTC) -> None:
    """In the zone that it had, whose definition is in the document, or else in the usual one."""
    before = component["DTSTART"].dt if "DTSTART" in component else None
    own_zone = getattr(before, "tzinfo", None) or usual
    sequence = int(component.get("SEQUENCE", 0)) + bool(before)
    for name in ("DTSTART", "DTEND", "DURATION", "DTSTAMP", "LAST-MODIFIED", "SEQUENCE"):
        component.pop(name, None)
    for name, when in zip(("DTSTART", "DTEND"), event.times(zone), strict=True):
        component.add(name, when.astimezone(own_zone) if isinstance(when, datetime) else when)
    component.add("DTSTAMP", datetime.now(UTC))
    component.add("SEQUENCE", sequence)


def main() -> None:
    os.nice(10)
    documents, days, zone = json.load(sys.stdin)
    try:
        listing = expand(documents, Window(*map(date.fromisoformat, days)), ZoneInfo(zone))
        print(json.dumps({"events": listing.events, "left_out": listing.left_out}))
    except CalendarError as error:
        print(json.dumps({"error": [error.why, str(error)]}))


if __name__ == "__main__":
    main()
