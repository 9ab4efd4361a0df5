import re

import pytest

from roomtone_hub.home.house import House, Light
from roomtone_hub.skills.clock.skill import Clock
from tests.kit.manual_house import steps_of
from tests.kit.paths import ROOT
from tests.kit.text_home import AFTERNOON, dry


@pytest.mark.parametrize(
    ("text", "moment", "reply"),
    [
        ("What time is it?", {}, "It's 3:05 PM."),
        ("tell me the time", {"hour": 0, "minute": 0}, "It's 12 AM."),
        ("what's the date", {}, "It's Wednesday, March 10th."),
        ("what day is it tomorrow", {"day": 31}, "Tomorrow is Thursday, April 1st."),
    ],
)
def test_the_clock(text, moment, reply):
    responder = dry(now=AFTERNOON.replace(**moment))
    assert responder.foresee(responder.plan(text, "hall")) == reply


@pytest.mark.parametrize("text", ["Stop.", "Never mind.", "OK, that's enough"])
async def test_stop_is_silent(home, text):
    assert home.responder.plan(text, "hall").only_stops
    assert await home.say(text, "hall") == ""
    assert home.hushed == ["hall"]


@pytest.mark.parametrize("text", ["stop the timer", "stop the car", ""])
def test_other_words_do_not_only_stop(text):
    assert not dry().plan(text, "hall").only_stops


async def test_a_compound_request_does_what_it_can_and_asks_last(home):
    reply = await home.reply("set a timer and turn on the hall lights")
    assert (reply.text, reply.asks) == ("Turned on the hall lights. For how long?", True)
    assert await home.say("ten minutes") == "Timer set for 10 minutes."


async def test_a_skill_that_raises_is_a_spoken_failure(home, monkeypatch, caplog):
    monkeypatch.setattr(Clock, "foresee", lambda *_: 1 / 0)
    reply = await home.reply("what time is it")
    assert (reply.text, reply.failed) == ("Sorry, something went wrong.", True)
    assert "ZeroDivisionError" in caplog.text
    assert home.responder.foresee(home.responder.plan("what time is it", "hall")) == reply.text


async def test_common_replies_are_in_stock(home):
    stock = home.responder.common_replies()
    for text in ["turn off the lights", "set a 10 minute timer", "lights to 50%", "blah"]:
        assert await home.say(text) in stock


def test_the_stock_is_bounded_in_a_large_house():
    house = House(devices=[Light(f"Spot {n}", f"room {n // 5}") for n in range(1000)])
    assert len(dry(house).common_replies()) == 120


def test_the_manuals_examples_are_understood():
    manual = (ROOT / "docs/reference/commands.md").read_text(encoding="utf-8")
    # These need a house with devices, and are tested in one.
    manual = re.sub(r"(?s)## Colours and other devices.*?\n## Timers", "", manual)
    rows = re.findall(r"^\| `([a-z.]+)` \|(.*)", manual, re.MULTILINE)
    assert rows
    meant = {text: [(one, None)] for one, cells in rows for text in re.findall('"(.*?)"', cells)}
    assert {text: [(s.intent, s.missing) for s in steps_of(text)] for text in meant} == meant
