"""The files are written by hand, in the manner of each program. The house is in London."""

import json
import shutil
from datetime import date, datetime
from pathlib import Path

import pytest
from aiohttp import web

from roomtone_hub.config.calendar import CalendarSettings
from roomtone_hub.connectors.calendars import ical, reading
from roomtone_hub.connectors.calendars.ics import IcsFile
from roomtone_hub.skills.calendar.events import CalendarError, Window
from tests.kit.cli import roomtone  # noqa: F401
from tests.kit.device_home import Server
from tests.kit.quiet_hub import EMPTY_HOUSE, LIGHTS, write_config
from tests.kit.text_home import LONDON

HERE = Path(__file__).parent
SPRING = Window(date(2027, 3, 8), date(2027, 5, 1))
EXPECTED = {
    "google": [
        "03-11 16:30 to 03-11 17:15 Emma's piano lesson",
        "03-26 10:00 to 03-26 10:45 Emma's piano lesson",
        "03-27 to 03-30 Wales",
        "03-29 09:00 to 03-29 09:30 Café with Zoë, Tom and the people from the allotment committee"
        " and their dog",
        "04-01 16:30 to 04-01 17:15 Emma's piano lesson",
    ],
    "apple": [  # New York's clocks go forward two weeks before London's
        "03-09 14:00 to 03-09 14:30 Call with Boston",
        "03-12 to 03-13 Gran\u2019s birthday",
        "03-16 13:00 to 03-16 13:30 Call with Boston",
        "03-23 13:00 to 03-23 13:30 Call with Boston",
        "03-27 07:30 to 03-27 07:45 Tablets",
        "03-28 07:30 to 03-28 07:45 Tablets",
        "03-30 14:00 to 03-30 14:30 Call with Boston",
    ],
    "outlook": [
        "03-17 to 03-18 Training day",
        "03-22 14:00 to 03-22 15:00 Planning (late)",
        "03-29 09:00 to 03-29 10:00 Planning",
        "04-01 21:00 to 04-02 07:00 Night ferry",
        "04-05 09:00 to 04-05 10:00 Planning",
    ],
}


def text_of(name):
    return (HERE / f"{name}.ics").read_text(encoding="utf-8")


def shown(events):
    def one(when):
        return f"{when:%m-%d %H:%M}" if isinstance(when, datetime) else f"{when:%m-%d}"

    return [f"{' to '.join(map(one, it.times(LONDON)))} {it.title}" for it in sorted(events)]


def events_in(text):
    return sorted(ical.expand([("", text)], SPRING, LONDON).events)


@pytest.fixture
def in_this_process(monkeypatch):
    async def expanded(*arguments):
        return ical.expand(*arguments)

    monkeypatch.setattr(reading, "expanded", expanded)


SAVED = {
    "as it is": str.encode,
    "by Notepad": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "with blank lines": lambda text: f"\n{text}\n\n".replace("END:VEVENT", "END:VEVENT\n").encode(),
    "with stray spaces": lambda text: text.replace("VEVENT\n", "VEVENT \r").encode(),
    "folded inside a letter": lambda text: text.encode().replace(b"\xc3", b"\xc3\r\n "),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", EXPECTED)
async def test_each_programs_file_is_read(name, saved, tmp_path, in_this_process):
    (tmp_path / "a.ics").write_bytes(SAVED[saved](text_of(name)))
    listing = await IcsFile(str(tmp_path / "a.ics"), LONDON).read(SPRING, "")
    assert (shown(listing.events), listing.left_out) == (EXPECTED[name], 0)


@pytest.mark.parametrize(
    "lines",
    [
        "DTSTART:20270310T100000Z\nRRULE:FREQ=SECONDLY",
        "DTSTART:20270310T100000Z\nRRULE:FREQ=DAILY;INTERVAL=0",
        "DTSTART:20270310T100000Z\nRRULE:FREQ=HOURLY;BYMINUTE=0,30",
        "DTSTART:20270310T100000Z\nRRULE:FREQ=SOMETIMES",
        "DTSTART;TZID=Narnia:20270310T100000",
        "DTSTART:next week",
        "LOCATION:Nowhen",
    ],
)
def test_a_bad_event_is_counted_and_spoils_no_other(lines):
    bad = f"BEGIN:VEVENT\nUID:bad\nSUMMARY:Bad\n{lines}\nEND:VEVENT\nEND:VCALENDAR"
    listing = ical.expand([("", text_of("google").replace("END:VCALENDAR", bad))], SPRING, LONDON)
    assert (shown(listing.events), listing.left_out) == (EXPECTED["google"], 1)


@pytest.mark.parametrize(
    "start", [":20270310T200000", ":20270310T200000Z", ";TZID=America/Sao_Paulo:20270310T220000"]
)
def test_a_series_has_the_day_that_it_ends_on_and_its_first_title(start):
    lines = f"DTSTART{start}\nRRULE:FREQ=WEEKLY;UNTIL=20270324\nSUMMARY:Choir\nSUMMARY:Chor"
    place = "LOCATION:1 High St\\, Leeds\\nUK"
    events = events_in(
        f"BEGIN:VCALENDAR\nBEGIN:VEVENT\n{lines}\n{place}\nEND:VEVENT\nEND:VCALENDAR"
    )
    assert [(one.title, one.place) for one in events] == [("Choir", "1 High St, Leeds UK")] * 3


@pytest.mark.parametrize("text", ["", "<html>Sign in</html>", text_of("google")[:900]])
def test_what_is_no_whole_calendar_is_not_taken_for_an_empty_one(text):
    with pytest.raises(CalendarError, match="not a whole iCalendar file"):
        events_in(text)


@pytest.mark.parametrize("name", EXPECTED)
def test_moving_or_cancelling_any_one_of_a_series_leaves_all_the_rest(name):
    before = events_in(text_of(name))
    for old in (one for one in before if one.repeats):
        rest, later = [one for one in before if one != old], 2 * 86400
        new = old._replace(start=old.start + later, end=old.end + later)
        moved = ical.edited(text_of(name), old, new, LONDON).decode()
        assert events_in(moved) == sorted([*rest, new])
        assert events_in(ical.edited(moved, new, None, LONDON).decode()) == rest
        assert events_in(ical.edited(text_of(name), old, None, LONDON).decode()) == rest


class Publisher(Server):
    def routes(self):
        async def serve(request):
            if request.match_info["key"] != "s3cret":
                raise web.HTTPNotFound
            return web.Response(text=text_of("google"))

        return [web.get("/{key}/basic.ics", serve)]


@pytest.mark.real_time
async def test_an_address_is_read_within_limits_and_never_repeated(in_this_process, monkeypatch):
    async def trouble(key):
        with pytest.raises(CalendarError) as caught:
            await IcsFile(f"{origin}/{key}/basic.ics", LONDON).read(SPRING, "")
        assert key not in str(caught.value)
        return caught.value.why

    async with Publisher() as server:
        origin = f"http://127.0.0.1:{server.port}"
        source = IcsFile(f"{origin}/s3cret/basic.ics", LONDON)
        listing = await source.read(SPRING, "")
        assert shown(listing.events) == EXPECTED["google"]
        assert await source.read(SPRING, listing.version) is None
        assert await trouble("revoked") == "refused"
        monkeypatch.setattr(reading, "MOST_BYTES", 500)
        assert await trouble("s3cret") == "too_large"
    assert await trouble("s3cret") == "away"


@pytest.mark.real_time
async def test_a_rule_that_never_ends_is_stopped(monkeypatch):
    endless = text_of("apple").replace("FREQ=DAILY;COUNT=2", "FREQ=HOURLY;BYSETPOS=2;BYMINUTE=1")
    monkeypatch.setattr(reading, "EXPAND_WITHIN_S", 0.5)
    with pytest.raises(CalendarError, match="too long"):
        await reading.expanded([("", endless)], SPRING, LONDON)


def test_webcal_is_https_and_is_kept_out_of_sight():
    settings = CalendarSettings(name="Family", url="webcal://calendar.example/s3cret.ics")
    assert settings.url.get_secret_value() == "https://calendar.example/s3cret.ics"
    assert "s3cret" not in repr(settings)


def test_a_dry_run_answers_from_a_file_and_keeps_nothing(tmp_path, roomtone):  # noqa: F811
    shutil.copy(HERE / "google.ics", tmp_path)
    write_config(
        tmp_path, EMPTY_HOUSE + LIGHTS + 'calendar = [{ name = "Family", url = "google.ics" }]'
    )
    options = "--room", "kitchen", "--json", "--dry-run", "--now", "2027-03-12T09:00"
    ran = roomtone("ask", *options, "when is Emma's piano lesson")
    assert json.loads(ran.out)["reply"] == "Emma's piano lesson is at 10 AM on Friday, March 26th."
    assert not (tmp_path / "data" / "calendars").exists()
