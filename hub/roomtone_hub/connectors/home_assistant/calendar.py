"""One of Home Assistant's calendars. It works out the repeats itself."""

import asyncio
import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime, tzinfo
from typing import Any

from roomtone_hub.connectors.home_assistant.rest import features_of, request
from roomtone_hub.connectors.services import Away, LoginRefused
from roomtone_hub.home.connections import Login
from roomtone_hub.skills.calendar.events import (
    ADD,
    CANCEL,
    LONGEST_TITLE,
    MOVE,
    CalendarError,
    Event,
    Listing,
    Window,
    unix_time,
)
from roomtone_hub.support.fetching import plain

FEATURES = {ADD: 1, CANCEL: 2, MOVE: 4}
Json = dict[str, Any]


class HomeAssistantCalendar:
    every_s: float = 300

    def __init__(self, login: Login | None, entity: str, zone: tzinfo) -> None:
        self._login, self._entity, self._zone = login, entity, zone

    async def read(self, window: Window, known_version: str) -> Listing | None:
        with _as_calendar_errors():
            features = await features_of(self._login, self._entity)
            found = await self._between(*(unix_time(day, self._zone) for day in window))
        allows = [change for change, bit in FEATURES.items() if features & bit]
        return Listing([event for event, _ in found], allows=allows)

    async def write(self, old: Event | None, new: Event | None) -> Event | None:
        """It has no ETags, so the event is read again just before."""
        sockets = await asyncio.to_thread(importlib.import_module, f"{__package__}.socket")
        fields: Json = {"entity_id": self._entity}
        current: Json = {}
        with _as_calendar_errors():
            if old:
                found = await self._between(old.start - 1, old.end + 1)
                current = next((raw for event, raw in found if event.is_same(old)), {})
                if not current.get("uid"):
                    raise CalendarError("refused" if current else "changed")
                fields |= _those_given(current, "uid", "recurrence_id")
            if new:  # an update drops whatever it does not repeat
                start, end = (one.isoformat() for one in new.times(self._zone))
                kept = _those_given(current, "summary", "description", "location")
                fields["event"] = {"summary": new.title, "dtstart": start, "dtend": end} | kept
                if new.rule and not old:
                    fields["event"]["rrule"] = new.rule
            verb = "create" if not old else "update" if new else "delete"
            async with sockets.Socket.open(self._login) as socket:
                await socket.call(f"calendar/event/{verb}", **fields)
        return new

    async def _between(self, start: float, end: float) -> list[tuple[Event, Json]]:
        first, last = (datetime.fromtimestamp(one, self._zone).isoformat() for one in (start, end))
        found = await request(self._login, f"calendars/{self._entity}", start=first, end=last)
        kept = (one for one in found if one.get("status") != "cancelled")
        return await asyncio.to_thread(lambda: [(self._event(one), one) for one in kept])

    def _event(self, raw: Json) -> Event:
        start, end = (unix_time(_time(raw[key]), self._zone) for key in ("start", "end"))
        title, place = (plain(raw.get(key) or "", LONGEST_TITLE) for key in ("summary", "location"))
        repeats = bool(raw["recurrence_id"])
        return Event(start, end, title, "date" in raw["start"], repeats=repeats, place=place)


def _time(written: Json) -> date:
    if "date" in written:
        return date.fromisoformat(written["date"])
    return datetime.fromisoformat(written["dateTime"])


def _those_given(raw: Json, *keys: str) -> Json:
    return {key: raw[key] for key in keys if raw.get(key)}


@contextmanager
def _as_calendar_errors() -> Iterator[None]:
    try:
        yield
    except Away as error:
        why = "login" if isinstance(error, LoginRefused) else "away"
        raise CalendarError(why, str(error)) from None
    except (LookupError, TypeError, ValueError):
        raise CalendarError("unreadable", "Home Assistant's answer made no sense.") from None
