"""It is five past three on Wednesday, March 10th."""

import asyncio
from contextlib import asynccontextmanager
from datetime import datetime, timedelta

import pytest

from roomtone_hub.app import calendars as app
from roomtone_hub.config import Config
from roomtone_hub.home.asker import Asker
from roomtone_hub.skills.calendar.calendars import Copy
from roomtone_hub.skills.calendar.events import CHANGES, Event, Listing, Window
from roomtone_hub.skills.weather.skill import Weather
from tests.kit.fake_calendar import FakeCalendar
from tests.kit.text_home import AFTERNOON, LONDON, Home, dry


def event(title, day, hour=None, hours=1, **more):
    start = datetime(2027, 3, day, tzinfo=LONDON) + timedelta(hours=hour or 0)
    end = start + timedelta(hours=hours if hour else 24 * hours)
    return Event(start.timestamp(), end.timestamp(), title, hour is None, **more)


EVENTS = {
    "Family": [
        event("Stand-up", 10, 9),
        event("Parents' evening", 10, 18, place="School hall"),
        event("Dentist", 11, 15),
        event("Gran's birthday", 12, is_busy=False),
        event("Wales", 13, hours=3),
        event("Night ferry", 16, 22, 9),
        event("Turn on the hall pendant", 19, 12),
        event("Zahnarzt", 22, 8),
        *(event("Emma's piano lesson", day, 16.5, repeats=True) for day in (11, 18, 25)),
    ],
    "Work": [event("Appraisal", 11, 10)],
}
CALENDARS = [{"name": "Family", "url": "a.ics"}, {"name": "Work", "url": "b.ics", "person": "Ann"}]
ANN, TOM = (Asker("kitchen", "chat", person=name) for name in ("ann", "tom"))


class Family(Home):
    @asynccontextmanager
    async def running(self):
        async with super().running():
            calendars = self.services.calendars
            async with app.following_calendars(self.config, calendars, self.health):
                await asyncio.sleep(1)
                yield self

    async def ask(self, text, asker):
        return (await self.responder.runner.run(self.responder.plan(text, asker))).text


@pytest.fixture
def home(tmp_path, monkeypatch):
    home = Family(tmp_path, calendar=CALENDARS)
    sources = {name: FakeCalendar(events) for name, events in EVENTS.items()}
    home.family, home.work = sources.values()
    monkeypatch.setattr(app, "source_of", lambda settings, config: sources[settings.name])
    return home


@pytest.fixture(scope="module")
def responders(tmp_path_factory):
    def responder(language):
        def filled(config, now):
            calendars = app.calendars_of(config, now)
            window = Window(AFTERNOON.date() - timedelta(31), AFTERNOON.date() + timedelta(400))
            for one in calendars:
                listing = Listing(EVENTS[one.name], allows=CHANGES)
                one.copy = Copy.of(listing, window, AFTERNOON.timestamp())
            return calendars

        folder = tmp_path_factory.mktemp("data")
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("roomtone_hub.app.services.calendars_of", filled)
            settings = {"timezone": "Europe/London", "language": language, "calendar": CALENDARS}
            return dry(config=Config(data_dir=folder, **settings))

    return {code: responder(code) for code in ("en", "de")}


TOMORROW = "Tomorrow you have Dentist at 3 PM and Emma's piano lesson at 4:30 PM."
PIANO = "Emma's piano lesson is at 4:30 PM tomorrow."
ENGLISH = {
    "Today you have Stand-up at 9 AM and Parents' evening at 6 PM.": """what's on today
        check the calendar; how does my day look; what's today's schedule""",
    "Today you have Parents' evening at 6 PM.": "what's left today; what else is on my calendar",
    TOMORROW: """what's in the diary for tomorrow; have we got anything on tomorrow
        what appointments do I have on Thursday; what am I doing tomorrow; am I busy tomorrow
        what's on the family calendar tomorrow; do I have any meetings tomorrow
        what does my calendar look like tomorrow; what's happening on the 11th
        tell me what's on my calendar tomorrow; what does tomorrow look like""",
    "On Saturday, March 13th you have Wales until Monday, March 15th.": "any plans this weekend",
    "On Monday, March 15th you have Wales all day.": "what's on on Monday",
    "On Wednesday, March 17th you have Night ferry until 7 AM.": "what's on next Wednesday",
    "There's nothing in the calendar on Saturday, March 20th or on Sunday, March 21st.": """
        what are we doing next weekend""",
    "There's nothing in the calendar from Thursday, April 1st to Friday, April 30th.": """
        what's on in April; what's on next month""",
    "You're free tomorrow in the morning.": """are we free tomorrow morning
        is tomorrow morning free""",
    "You're free at 2 PM tomorrow.": "am I available at 2 tomorrow",
    "Tomorrow you have Dentist at 3 PM.": """am I free tomorrow at 3:30
        am I free tomorrow between 2 and 4""",
    "You're free on Friday, March 12th. "
    "On Friday, March 12th you have Gran's birthday all day.": """
        am I free on Friday""",
    PIANO: """when's Emma's piano lesson; when is piano; what day is the next piano lesson
        does Emma have piano tomorrow; is there piano this week
        when does the piano lesson start; do you know when Emma's piano lesson is
        is the piano lesson still on; did you cancel the piano lesson
        when is this week's piano lesson; when's Emma's next piano lesson""",
    "Parents' evening is at 6 PM today. The place is School hall.": "where is parents' evening",
    "Dentist is at 3 PM tomorrow. The calendar gives no place for it.": "where's the dentist",
    "Gran's birthday is all day on Friday, March 12th. That's in 2 days.": """
        how many sleeps until Gran's birthday""",
    "Emma's piano lesson is at 4:30 PM on Thursday, March 18th.": "when is piano next week",
    "Dentist is at 3 PM tomorrow.": """when is my dentist appointment; when am I seeing the dentist
        what time is my first appointment tomorrow; what's the first thing I've got tomorrow
        what time's the dentist coming""",
    "Dentist is from 3 PM to 4 PM tomorrow.": "when does the dentist appointment finish",
    "Parents' evening is at 6 PM today.": "what's my next appointment; what's next on the calendar",
    "Wales is from Saturday, March 13th to Monday, March 15th.": "when are we going to Wales",
    "I can't find that in the calendar.": """when is the vet appointment; when is the appraisal
        cancel my 9 o'clock meeting tomorrow""",
    "I only see the calendar from a month back to a year ahead.": "what's on on May 1st 2030",
    "Shall I add Haircut from 3 PM to 4 PM on Friday, March 12th to the Family calendar?": """
        add a haircut to the calendar on Friday at 3; put haircut on Friday at 3 pm in my diary
        add haircut to our calendar for Friday from 3 to 4; put haircut in the diary at 3 on Friday
        create an event called haircut on Friday at 3; book in a haircut for Friday at 3
        I've got a haircut on Friday at 3, put it in the calendar""",
    "Shall I add Brunch from 11 AM to 1 PM tomorrow to the Family calendar?": """
        add brunch to the calendar tomorrow from 11 to 1 pm""",
    "Shall I add Lunch with Jo and Sam from 1 PM to 2:30 PM tomorrow to the Family calendar?": """
        schedule lunch with Jo and Sam tomorrow at 1 for 90 minutes
        add lunch with Jo and Sam to my calendar from 1 to 2:30 tomorrow""",
    "Shall I add Camp from Monday, April 5th to Friday, April 9th to the Family calendar?": """
        add camp to the calendar from April 5th to April 9th""",
    "Shall I move Dentist at 3 PM tomorrow to 4 PM tomorrow?": """move the dentist to 4
        push my dentist appointment back an hour
        reschedule tomorrow's 3 pm appointment for 4 pm
        the dentist has moved to 4, can you update the calendar""",
    "Shall I move Dentist at 3 PM tomorrow to 3 PM on Monday, March 29th?": """
        move the dentist to March 29th""",
    "Shall I take Dentist at 3 PM tomorrow off the Family calendar?": """cancel the dentist
        cancel my three o'clock appointment; remove dentist from my calendar
        the dentist's cancelled tomorrow, take it out of the diary""",
    "It will repeat every Monday. Shall I add Yoga from 7 PM to 8 PM on Monday, March 15th"
    " to the Family calendar?": """add yoga to my calendar every Monday at 7 pm
        add yoga to the calendar from 7 to 8 pm on Mondays""",
    "I can't do that for several dates at once. Use your calendar's app.": """
        add yoga to my calendar every Monday at 7 pm until May 3rd
        add yoga to my calendar on Monday and Friday at 7 pm; add pills to the diary every hour
        move the dentist to every Monday""",
    "Sorry, I didn't understand that. Say help to hear what I can do.": """
        somehow cancel the piano lesson forever""",
}
GERMAN = {
    "Morgen hast du Dentist um 15 Uhr und Emma's piano lesson um 16:30 Uhr.": """
        Was steht morgen an?
        Welche Termine habe ich morgen?; Was steht morgen im Kalender?""",
    "Morgen am Vormittag hast du Zeit.": "Habe ich morgen Vormittag Zeit?",
    "Zahnarzt ist am Montag, dem 22. März um 8 Uhr.": "Wann ist mein Zahnarzttermin?",
    "Soll ich Friseur morgen von 9 Uhr bis 10 Uhr in den Kalender Family eintragen?": """
        Trag Friseur morgen um 9 Uhr in den Kalender ein""",
    "Soll ich Zahnarzt am Montag, dem 22. März um 8 Uhr auf morgen um 8 Uhr verschieben?": """
        Verschiebe den Zahnarzttermin auf morgen""",
}


@pytest.mark.parametrize(("code", "table"), [("en", ENGLISH), ("de", GERMAN)])
def test_sentences(responders, code, table):
    expected = {
        text.strip(): reply
        for reply, texts in table.items()
        for text in texts.strip().replace("\n", ";").split(";")
    }
    one = responders[code]
    assert {text: one.foresee(one.plan(text, "kitchen")) for text in expected} == expected


@pytest.mark.parametrize(
    "text",
    [
        *("cancel the pasta timer", "when is Easter", "when is the next full moon", "what's on"),
        *("add milk to my list", "schedule a reminder for lunch at 1", "turn on the hall pendant"),
        *("where is Emma", "where is the ferry", "is the ferry on", "book in a timer at 5"),
    ],
)
def test_other_requests_are_left_alone(responders, text):
    steps = responders["en"].plan(text, "kitchen").steps
    assert not any(step.intent.startswith("calendar") for step in steps)


async def test_nothing_is_written_without_a_yes_to_what_was_read_back(home):
    async with home.running():
        for answer in ("no", "what time is it", "never mind", "no, wait", "no, that's wrong"):
            assert "Shall I take Dentist" in await home.say("cancel the dentist")
            await home.say(answer)
            await home.say("yes")
        await home.say("cancel the dentist")
        await home.say("yes", "hall")
        await asyncio.sleep(60)
        await home.say("yes")
        assert home.family.events == EVENTS["Family"]

        assert await home.say("add an event to the calendar") == "What shall I call it?"
        assert await home.say("school fair") == "For what day and time?"
        assert await home.say("Saturday the 20th") == "At what time?"
        assert "School fair all day on Saturday, March 20th" in await home.say("all day")
        assert await home.say("yes please") == "It's in the calendar."
        await home.say("yes")
        assert home.family.events[len(EVENTS["Family"]) :] == [event("School fair", 20)]
        assert "March 20th" in await home.say("when is the school fair")


async def test_a_correction_is_read_back_again(home):
    async with home.running():
        await home.say("add tennis to the calendar tomorrow at 4")
        assert "Tennis from 5 PM to 6 PM tomorrow" in await home.say("no, at 5")
        await home.say("yes")
        assert home.family.events[len(EVENTS["Family"]) :] == [event("Tennis", 11, 17)]
        await home.say("no, at 3")
        assert home.family.events[len(EVENTS["Family"]) :] == [event("Tennis", 11, 17)]


async def test_it_asks_which_and_when(home):
    async with home.running():
        assert "Which one: Dentist at 3 PM" in await home.say("reschedule tomorrow's appointment")
        assert await home.say("the piano lesson") == "For what day and time?"
        assert await home.say("Friday at 5") == (
            "It repeats, and only this one will change. Shall I move Emma's piano lesson at"
            " 4:30 PM tomorrow to 5 PM on Friday, March 12th?"
        )


async def test_a_yes_does_not_reach_an_event_that_has_changed_since(home):
    async with home.running():
        await home.say("cancel the dentist")
        home.family.events[2] = moved = event("Dentist", 12, 9)
        await home.services.calendars[0].refresh()
        assert "changed somewhere else" in await home.say("yes")
        assert moved in home.family.events


async def test_a_persons_calendar_is_theirs_alone(home):
    async with home.running():
        assert "Appraisal" in await home.ask("what's on tomorrow", ANN)
        for asker in (TOM, Asker("kitchen"), Asker("kitchen", "dashboard")):
            assert await home.ask("what's on tomorrow", asker) == TOMORROW
            assert "private" in await home.ask("what's on Ann's calendar tomorrow", asker)
            assert "can't find" in await home.ask("cancel the appraisal", asker)
        assert "isn't allowed" in await home.ask("what's on today", Asker(None, "telegram-guest"))
        assert "Only a person" in await home.ask("cancel the dentist", Asker("kitchen", "mcp"))
        assert "Work calendar" in await home.ask("add gym to my calendar at 8 pm", ANN)
        assert "Family calendar" in await home.ask("add gym to our calendar at 8 pm", ANN)


async def test_a_title_starts_nothing(home):
    async with home.running():
        assert "Turn on the hall pendant" in await home.say("what's on on March 19th")
        for text in ("yes", "do that", "again"):
            await home.say(text)
        assert not home.lit()


async def test_the_day_has_events_reminders_and_weather(home, monkeypatch):
    async def forecast(self, arguments, asker):
        await asyncio.sleep(wait_s)
        return f"Rain in {arguments.days_later} days."

    monkeypatch.setattr(Weather, "run", forecast)
    async with home.running():
        home.services.skill(Weather).off, wait_s = None, 0
        await home.say("remind me tomorrow at 9 to pay the milkman")
        await home.say("remind me on Friday at 9 to buy flowers")
        reminder = "You have the reminder to pay the milkman at 9 AM tomorrow."
        day = await home.say("what does my day look like tomorrow")
        assert day == f"{TOMORROW} {reminder} Rain in 1 days."
        wait_s = 60
        async with asyncio.timeout(3):
            assert "couldn't get the weather" in await home.say("how does my day look")


async def test_the_copy_survives_a_restart_and_says_that_it_is_stale(home):
    async with home.running():
        assert await home.say("when is piano") == PIANO
    home.family.fault = "away"
    async with home.running():
        stale = "The Family calendar may be out of date: I last read it at 3:05 PM today."
        assert await home.say("when is piano") == f"{PIANO} {stale}"
        assert not {one.name: one.ok for one in home.health.statuses()}["calendar Family"]
        await home.say("cancel the dentist")
        assert "because I can't reach it" in await home.say("yes")
        home.family.fault = None
        await asyncio.sleep(61)
        assert await home.say("when is piano") == PIANO


async def test_a_slow_service_gets_a_reason_within_three_seconds(home):
    home.family.fault = "hangs"
    async with home.running(), asyncio.timeout(3):
        assert "hasn't answered yet" in await home.say("what's on today")
    home.family.fault = None
    async with home.running():
        home.family.fault = "hangs"
        await home.say("cancel the dentist")
        async with asyncio.timeout(3):
            writing = asyncio.create_task(home.say("yes"))
            async with asyncio.timeout(0.1):
                await home.say("turn on the hall pendant", "hall")
            assert "can't tell if that was saved" in await writing


async def test_a_calendar_that_is_only_read_says_so(home):
    home.family.allows = ()
    async with home.running():
        for text in ("cancel the dentist", "add tea to my calendar at 5"):
            assert "can't change it" in await home.say(text)


async def test_a_model_may_ask_but_only_about_what_the_asker_may_see(home):
    async with home.running():
        skill = home.services.registry["calendar"]
        assert await skill.call({"day": "thursday"}, TOM) == TOMORROW
        assert "10 AM" in await skill.call({"event": "appraisal"}, ANN)


def test_it_is_off_until_it_is_set_up():
    responder = dry()
    assert "No calendar" in responder.foresee(responder.plan("read my calendar", "kitchen"))
