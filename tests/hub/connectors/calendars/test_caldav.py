"""Against a real Radicale."""

import uuid
from datetime import date, datetime

import pytest

from benchmarks.radicale_server import LOGIN, running_radicale
from roomtone_hub.config import Config
from roomtone_hub.connectors.calendars import ical
from roomtone_hub.connectors.calendars.caldav import CalDav
from roomtone_hub.skills.calendar import calendars
from roomtone_hub.skills.calendar.events import CalendarError, Event, Window
from roomtone_hub.skills.calendar.times import new_event
from tests.hub.connectors.calendars.test_ics import (
    EXPECTED,
    SPRING,
    in_this_process,  # noqa: F401
    shown,
    text_of,
)
from tests.kit.cli import roomtone  # noqa: F401
from tests.kit.quiet_hub import EMPTY_HOUSE, write_config
from tests.kit.text_home import AFTERNOON, LONDON, Home, dry

pytestmark = [pytest.mark.real_time, pytest.mark.usefixtures("in_this_process")]

NAMED = """<propertyupdate xmlns="DAV:"><set><prop><displayname>{}</displayname></prop></set>
</propertyupdate>"""


@pytest.fixture(scope="module")
def phone(tmp_path_factory):
    """Another client of the same account."""
    with running_radicale(tmp_path_factory.mktemp("radicale")) as client:
        client.request("MKCALENDAR", "/ann/other/").raise_for_status()
        yield client


@pytest.fixture
def name(phone):
    """That of a new calendar, which has the events of google.ics."""
    name = f"Family {uuid.uuid4().hex[:6]}"
    path = f"/ann/{name[-6:]}/"
    phone.put(path, content=text_of("google")).raise_for_status()
    phone.request("PROPPATCH", path, content=NAMED.format(name)).raise_for_status()
    return name


def source(phone, name, path="", password=LOGIN[1]):
    return CalDav(name, f"{phone.base_url}{path}", LOGIN[0], password, LONDON)


async def events(calendar):
    return sorted((await calendar.read(SPRING, "")).events)


def an_hour_later(event):
    return event._replace(start=event.start + 3600, end=event.end + 3600)


@pytest.mark.parametrize("path", ["", "/.well-known/caldav", "/ann/", "/ann/{}", "/nowhere/at/all"])
async def test_the_calendar_is_found_from_any_address_of_the_server(phone, name, path):
    calendar = source(phone, name.upper(), path.format(name[-6:]))
    listing = await calendar.read(SPRING, "")
    assert shown(listing.events) == EXPECTED["google"]
    assert await calendar.read(SPRING, listing.version) is None


async def test_a_wrong_name_or_password_is_explained(phone, name):
    with pytest.raises(CalendarError, match=f"no such calendar.*{name}"):
        await events(source(phone, "Work"))
    with pytest.raises(CalendarError, match="roomtone connect calendar"):
        await events(source(phone, name, password="wrong"))


async def test_events_are_added_moved_and_cancelled(phone, name):
    calendar = source(phone, name)
    expected = await events(calendar)
    start = datetime(2027, 4, 2, 9, tzinfo=LONDON).timestamp()
    added = await calendar.write(None, Event(start, start + 60, "Vet; Zoë, END:VEVENT <&>"))
    assert await events(calendar) == [*expected, added]
    await calendar.write(added, None)
    for at in (0, 1, 3):  # one of a series, one that was moved before, and a single one
        expected[at] = await calendar.write(expected[at], an_hour_later(expected[at]))
        assert await events(calendar) == expected
    await calendar.write(expected.pop(), None)
    assert await events(calendar) == expected


async def test_nothing_that_a_phone_changed_is_overwritten(phone, name, monkeypatch):
    calendar = source(phone, name)
    cafe = (await events(calendar))[3]

    def edit_on_phone(old, new):
        phone.put(cafe.address, content=phone.get(cafe.address).text.replace(old, new))

    edit_on_phone("the keys", "a cake")
    cafe = await calendar.write(cafe, an_hour_later(cafe))
    assert "a cake" in phone.get(cafe.address).text

    def edited_meanwhile(*arguments, edited=ical.edited):
        edit_on_phone("a cake", "a cake too")
        return edited(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(ical, "edited", edited_meanwhile)
        for new in (an_hour_later(cafe), None):
            with pytest.raises(CalendarError, match="changed"):
                await calendar.write(cafe, new)
    edit_on_phone("Café", "Lunch")
    with pytest.raises(CalendarError, match="changed"):
        await calendar.write(cafe, None)
    assert "a cake too too" in phone.get(cafe.address).text


@pytest.fixture
def connected(phone, name, tmp_path, roomtone, caplog):  # noqa: F811
    entry = {"name": name, "caldav": str(phone.base_url), "username": LOGIN[0]}
    lines = "".join(f'{key} = "{value}"\n' for key, value in entry.items())
    write_config(tmp_path, f"{EMPTY_HOUSE}[[calendar]]\n{lines}")
    refused = roomtone("connect", "calendar", typed=b"wrong\n")
    assert refused.failure
    assert "refused the login" in refused.out
    assert not roomtone("connect", "calendar", typed=LOGIN[1].encode()).failure
    assert "no password yet" not in caplog.text
    return entry


@pytest.mark.parametrize(
    ("words", "starts"),
    [
        ("every other Monday at five", ["03-15 17:00", "03-29 17:00", "04-12 17:00"]),
        ("on the last Friday of every month at 8 pm", ["03-26 20:00", "04-30 20:00"]),
        ("on the 1st of every month all day", ["04-01 00:00", "05-01 00:00"]),
    ],
)
async def test_a_new_series_keeps_its_hour_when_the_clocks_change(
    phone, name, tmp_path, words, starts
):
    entry = {"name": name, "caldav": str(phone.base_url), "username": LOGIN[0]}
    calendar = source(phone, name)
    responder = dry(config=Config(data_dir=tmp_path, timezone="Europe/London", calendar=[entry]))
    (step,) = responder.plan(f"add ballet to the calendar {words}", "kitchen").steps
    added = await calendar.write(None, new_event("Ballet", step.slots, AFTERNOON))
    assert ("BEGIN:VTIMEZONE" in phone.get(added.address).text) != added.is_all_day
    listing = await calendar.read(Window(date(2027, 3, 1), date(2027, 6, 1)), "")
    found = sorted(one.start for one in listing.events if one.title == "Ballet")[: len(starts)]
    assert [f"{datetime.fromtimestamp(one, LONDON):%m-%d %H:%M}" for one in found] == starts


async def test_what_is_agreed_aloud_reaches_the_phone(phone, connected, tmp_path, monkeypatch):
    monkeypatch.setattr(calendars, "ANSWER_WITHIN_S", 60)  # this is no test of speed
    async with Home(tmp_path, data_dir=tmp_path / "data", calendar=[connected]).running() as home:
        await home.services.calendars[0].refresh()
        assert "only this one" in await home.say("move the piano lesson to 5")
        assert await home.say("yes") == "I've moved it."
    after = shown(await events(source(phone, connected["name"])))
    assert after == ["03-11 17:00 to 03-11 17:45 Emma's piano lesson", *EXPECTED["google"][1:]]
