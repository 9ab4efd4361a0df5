"""Two houses that differ only in a calendar are the same to whoever may not read it."""

from datetime import date

import pytest

from roomtone_hub.home.asker import Asker, Recognition
from roomtone_hub.skills.calendar.calendars import Copy
from roomtone_hub.skills.calendar.events import CHANGES, Event, Listing, Window
from tests.hub.skills.calendar.test_calendar import ANN, TOM, event, home  # noqa: F401
from tests.kit.fake_calendar import FakeCalendar
from tests.kit.typed_house import STARTS_AT, House

GUEST = Asker(None, "telegram-guest", "group", "ann")
SENTENCES = """when is the {}; what time is my {} tomorrow; how long is the {}; is there a {} today
when is the {} appointment; does Ann have a {}; when is Ann's next {}; when is the {} and
cancel the {}; move the {} to 4; postpone the {}; remove {} from the calendar; the {}
cancel the {} in ten minutes; when is the dentist, no, the {}; what's on in April
turn on the hall pendant and when is the {}; when is the {} on Ann's calendar"""


def fill(calendar, *events, until=date(2028, 4, 1)):
    listing, window = Listing(events, allows=CHANGES), Window(date(2027, 2, 1), until)
    calendar.copy = Copy.of(listing, window, calendar.copy.read_at)


def understood(responder, asker):
    texts = [one.strip().format("biopsy") for one in SENTENCES.replace("\n", ";").split(";")]
    plans = [responder.plan(text, asker) for text in texts]
    return [(responder.foresee(one), one.completeness, one.steps) for one in plans]


async def test_no_reply_depends_on_a_calendar_that_is_closed_to_the_asker(home):  # noqa: F811
    async with home.running():
        family, work = home.services.calendars
        others = [TOM, GUEST, Asker("kitchen"), Asker("kitchen", "dashboard")]
        before = [understood(home.responder, one) for one in others]
        own = understood(home.responder, ANN)
        fill(work, event("Biopsy", 11, 10), until=date(2027, 3, 20))
        assert understood(home.responder, ANN) != own
        assert await home.ask("when is the biopsy", ANN) == "Biopsy is at 10 AM tomorrow."
        assert [understood(home.responder, one) for one in others] == before
        fill(family, event("Biopsy", 11, 10), event("Dentist", 11, 15))
        assert understood(home.responder, GUEST) == before[1]


async def test_the_recogniser_is_told_nothing_of_a_private_calendar(home):  # noqa: F811
    async with home.running():
        responder = home.responder
        assert "appraisal" not in str([responder.vocabulary(), responder.common_replies()]).lower()
        assert "appraisal" not in str([one.names() for one in responder.skills]).lower()
        for words in ("when is the appraisal", "cancel the appraisal", "wen is the appraisal"):
            nearest = responder.sound_search.nearest(words.split())
            plans = [responder.plan(" ".join(one.words), TOM) for one in nearest]
            assert not any(step.name == "appraisal" for one in plans for step in one.steps)


@pytest.mark.parametrize(
    "lines",
    [
        ["when is the appraisal"],
        ["add biopsy to my calendar tomorrow at 5"],
        ["add biopsy to my calendar tomorrow at 5", "yes"],
        ["add biopsy to my calendar tomorrow at 5", "no"],
        ["move the appraisal to 11", "yes"],
    ],
)
async def test_the_next_speaker_in_the_room_learns_nothing(home, lines):  # noqa: F811
    ann, tom = (Asker("hall", person=one, recognition=Recognition.KNOWN) for one in ("ann", "tom"))

    async def say(text, asker):
        return [one async for one in home.responder.answer_typed(text, asker)][-1].reply.lower()

    async with home.running():
        for text in ("again", "do that again", "say that again", "and on Friday", "no, at 6"):
            for line in lines:
                await say(line, ann)
            reply = await say(text, tom)
            assert "biopsy" not in reply
            assert "appraisal" not in reply


async def test_what_the_router_found_is_not_shown_to_the_llm_later(tmp_path, monkeypatch):
    house = House(tmp_path)
    due = STARTS_AT.timestamp() + 86400
    diary = FakeCalendar([Event(due, due + 60, "Biopsy")])
    monkeypatch.setattr("roomtone_hub.app.calendars.source_of", lambda *_: diary)
    house.settings = {"calendar": [{"name": "Work", "url": "a.ics", "person": "ann"}]}
    forms = {"Choice": {"skill": "calendar"}, "CalendarQuestion": {"day": "tomorrow"}}
    house.llm.fill = lambda request: forms[request.schema["title"]]
    async with house:
        assert "Biopsy" not in await house.chat("am I wanted anywhere", house.tokens.add("tom"))
        ann = house.tokens.add("ann")
        assert "Biopsy" in await house.chat("am I wanted anywhere", ann)
        forms["Choice"] = {"skill": "none"}
        assert await house.chat("what is the capital of France", ann) == "Paris."
        assert "Biopsy" not in str(house.llm.requests)
