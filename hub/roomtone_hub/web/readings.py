"""Routes for the sensors' latest readings, and for their history as CSV."""

import asyncio
import csv
import io
from collections.abc import AsyncIterator, Iterable, Sequence
from datetime import datetime, tzinfo

from fastapi import APIRouter, HTTPException
from fastapi.responses import StreamingResponse

from roomtone_hub.config.fields import Room
from roomtone_hub.home.history import HistoryBucket, Summary
from roomtone_hub.home.house import House
from roomtone_hub.home.readings import QUANTITIES, Reading, Readings
from roomtone_hub.web.asking import checked_room

COLUMNS = ("start", "span_s", "room", "source", "quantity", "unit", "min", "max", "mean")
FORMULA_STARTS = ("=", "+", "-", "@")


class _Csv(StreamingResponse):
    media_type = "text/csv"


def reading_routes(house: House, readings: Readings, zone: tzinfo) -> APIRouter:
    routes = APIRouter()

    async def known(room: str | None) -> str | None:
        if room is None:
            return None
        try:
            return checked_room(room, {*house.rooms, *await readings.rooms()})
        except ValueError as error:
            raise HTTPException(422, str(error)) from None

    @routes.get("/readings", name="readings")
    async def latest(room: Room | None = None) -> list[Reading]:
        """Give each sensor's latest reading."""
        return in_order(readings.latest(await known(room)))

    @routes.get("/readings.csv", response_class=_Csv)
    async def export(
        room: Room | None = None, since: str | None = None, until: str | None = None
    ) -> StreamingResponse:
        """Export the history. Times are ISO 8601, in the house's zone unless one is given."""
        start, stop = _moment("since", since, zone), _moment("until", until, zone)
        if start and stop and start >= stop:
            raise HTTPException(422, "since must be earlier than until.")
        pages = readings.history(start, stop, await known(room))

        async def text() -> AsyncIterator[str]:
            yield _as_csv([COLUMNS])
            async for page in pages:
                yield await asyncio.to_thread(_as_csv, (_row(*each, zone) for each in page))

        return _Csv(text())

    return routes


def in_order(readings: Iterable[Reading]) -> list[Reading]:
    order = list(QUANTITIES)
    return sorted(readings, key=lambda each: (each.room, each.source, order.index(each.quantity)))


def _moment(name: str, text: str | None, zone: tzinfo) -> datetime | None:
    if text is None:
        return None
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        raise HTTPException(422, f"{name} must look like 2027-03-14 or 2027-03-14T18:30.") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)


def _row(span: HistoryBucket, summary: Summary, zone: tzinfo) -> Sequence[object]:
    start = datetime.fromtimestamp(span.start, zone).isoformat()
    names = map(_as_text, (span.room, span.source))
    unit = QUANTITIES[span.quantity].unit.lstrip("°")  # Excel would garble the degree sign
    figures = (round(figure, 2) for figure in (summary.lowest, summary.highest, summary.mean))
    return (start, span.length_s, *names, span.quantity, unit, *figures)


def _as_text(name: str) -> str:
    """A spreadsheet would run a name that looks like a formula."""
    return f"'{name}" if name.lstrip().startswith(FORMULA_STARTS) else name


def _as_csv(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return text.getvalue()
