import asyncio
import random

import pytest

from roomtone_hub.home.house import ChangeResult, House, LightState
from tests.kit.text_home import LIGHTS, Home, dry, make_house

KITCHEN = {"kitchen/Kitchen Ceiling", "kitchen/Worktop"}
BEDROOM = {"bedroom/Spotlight", "bedroom/Night Light"}
HALL = {"hall/Hall Pendant"}
LAMP = {"living room/Reading Lamp"}
ALL = {light.id for light in LIGHTS}


@pytest.mark.parametrize(
    ("room", "text", "lit"),
    [
        ("kitchen", "Turn on the lights.", KITCHEN),
        ("Kitchen", "lights on please", KITCHEN),
        ("attic", "Could you switch the hall light on?", HALL),
        ("hall", "turn on the kitchen and the bedroom", KITCHEN | BEDROOM),
        ("office", "turn on the hall, kitchen and bedroom lights", HALL | KITCHEN | BEDROOM),
        ("hall", "put the reading light and the kitchen lights on", LAMP | KITCHEN),
        ("living room", "turn on this lamp", LAMP),
        ("hall", "make the room slightly brighter", HALL),
        ("hall", "turn on the living room lamp", LAMP),
        ("hall", "turn on every room", ALL),
        ("hall", "turn on every light in the house", ALL),
        ("hall", "turn on all the lights in here", HALL),
        ("hall", "turn all the lights on except the kitchen and bedroom", ALL - KITCHEN - BEDROOM),
        ("hall", "turn on the lights except in here", ALL - HALL),
        ("hall", "turn on everything but the office", ALL),
        ("kitchen", "turn on the lights but not the worktop", {"kitchen/Kitchen Ceiling"}),
        ("bedroom", "turn on the spotlight", {"bedroom/Spotlight"}),
        ("bedroom", "turn on the spotlight in the living room", {"living room/Spotlight"}),
        ("hall", "turn on the kitchen lights and the bedroom lights off", KITCHEN),
    ],
)
async def test_the_lights_that_were_meant_come_on(home, room, text, lit):
    await home.say(text, room)
    assert home.lit() == lit


@pytest.mark.parametrize(
    ("room", "text", "answer", "lit"),
    [
        ("hall", "turn on the cellar lights", "the kitchen", KITCHEN),
        ("hall", "turn on the lights in bedroom 3", "the bedroom", BEDROOM),
        ("hall", "turn on the kitchen and cellar lights", "the hall", KITCHEN | HALL),
        ("hall", "turn on the kitchen and office lights", "the hall", KITCHEN | HALL),
        ("hall", "turn on all the lights except the cellar", "the kitchen", ALL - KITCHEN),
        (
            "hall",
            "turn on everything except the worktop in the hall",
            "the kitchen",
            ALL - {"kitchen/Worktop"},
        ),
        ("hall", "turn on the spotlight", "the one in the bedroom", {"bedroom/Spotlight"}),
        ("hall", "turn on the hall except the hall", "the kitchen", KITCHEN),
        ("office", "turn on the lights", "the reading lamp", LAMP),
        ("attic", "make it brighter", "in the hall", HALL),
    ],
)
async def test_what_is_unclear_changes_nothing_until_it_is_answered(home, room, text, answer, lit):
    assert (await home.reply(text, room)).asks
    assert home.lit() == set()
    assert home.responder.plan(answer, room).continues
    await home.say(answer, room)
    assert home.lit() == lit


async def test_brightness(home):
    async def level_after(text):
        await home.say(text)
        return home.house.state_of("worktop")

    assert await home.say("Set the lights to 20%.") == "Brightness set to 20%."
    assert await level_after("make it brighter") == LightState(True, 45)
    assert await level_after("turn the lights down 15%") == LightState(True, 30)
    assert await level_after("turn the lights down to 15%") == LightState(True, 15)
    assert await level_after("dim the lights") == LightState(True, 1)
    assert await home.say("dim the lights") == "The kitchen lights can't go any dimmer."
    assert await level_after("set the lights to half") == LightState(True, 50)
    assert await level_after("set the lights to 0 percent") == LightState(False, 50)
    assert await level_after("set the lights to 101 percent") == LightState(False, 50)
    assert await level_after("seventy") == LightState(True, 70)


async def test_questions_get_true_answers(home):
    assert await home.say("are the lights on") == "No. The kitchen lights are off."
    await home.say("set the worktop to 40 percent")
    assert await home.say("are the lights on") == "No. The Kitchen Ceiling is off."
    assert await home.say("which lights are off in here") == "The Kitchen Ceiling is off."
    assert await home.say("how many lights are off") == "6 lights are off."
    assert await home.say("how bright is the worktop") == "The Worktop is at 40%."


@pytest.mark.parametrize(
    ("first", "more", "lit"),
    [
        ("turn on the lights", "in the bedroom", BEDROOM),
        ("turn on all the lights", "except the hall", ALL - HALL),
        ("turn on the lights", "and the hall", KITCHEN | HALL),
        ("turn on the hall lights and the lamp", "in the living room", HALL | LAMP),
    ],
)
async def test_a_few_more_words_amend_the_command(home, first, more, lit):
    assert (await home.reply(first)).amendable
    await asyncio.sleep(8)
    assert home.responder.plan(more, "kitchen").continues
    await home.say(more)
    assert home.lit() == lit


async def test_an_amendment_restores_the_level_but_not_over_someone_elses_change(home):
    await home.say("set the lights to 60%")
    await home.say("dim the lights")
    await home.say("set the worktop to 90%", "hall")
    await home.say("in the bedroom")
    assert home.house.state_of("Kitchen Ceiling") == LightState(True, 60)
    assert home.house.state_of("Worktop") == LightState(True, 90)


async def test_follow_ups_belong_to_one_room_and_one_moment(home):
    await home.say("turn on the lights")
    assert not home.responder.plan("in the bedroom", "hall").steps
    assert not home.responder.plan("In the bedroom?", "kitchen").steps
    await asyncio.sleep(11)
    assert not home.responder.plan("in the bedroom", "kitchen").steps
    await home.say("turn on the cellar lights")
    await asyncio.sleep(31)
    assert not home.responder.plan("the bedroom", "kitchen").steps
    await home.say("turn on the cellar lights")
    await home.say("never mind")
    assert not home.responder.plan("the bedroom", "kitchen").steps


@pytest.mark.parametrize("fault", ["hangs", "raises"])
async def test_a_light_that_fails_is_reported(tmp_path, fault):
    class Connector:
        async def apply(self, light, state):
            if light.name == "Worktop":
                await asyncio.sleep(3600 if fault == "hangs" else 0)
                raise ConnectionError
            return ChangeResult.DONE

    async with Home(tmp_path, make_house(Connector())).running() as home:
        async with asyncio.timeout(2):
            reply = await home.reply("turn on the lights")
        assert reply.failed
        assert reply.text == "Sorry, the Worktop didn't respond. The rest did."
        assert home.lit() == {"kitchen/Kitchen Ceiling"}


async def test_any_conversation_is_foreseen_and_never_fails(home):
    things = ["the lights", "the lamp", "the spotlight", "everything", "the cellar", "the office"]
    lines = [
        f"{verb} {thing}" for verb in ("turn on", "dim", "set", "except", "and") for thing in things
    ]
    lines += [*things, "in the hall", "in here", "all of them", "to 30%", "everywhere", "brighter"]
    chance = random.Random(1)
    for _ in range(1500):
        plan = home.responder.plan(chance.choice(lines), chance.choice(["kitchen", "office"]))
        before, foreseen = home.lit(), home.responder.foresee(plan)
        assert home.lit() == before
        reply = await home.responder.runner.run(plan)
        # What a correction finds, once the mistake is taken back, cannot be foreseen.
        assert reply.text == foreseen or any(step.replaces for step in plan.steps)
        assert not reply.failed
        assert not reply.asks or home.lit() == before


def test_a_house_with_no_lights_says_so():
    responder = dry(House())
    for text in ("turn on the lights", "turn off all the lights"):
        reply = responder.foresee(responder.plan(text, "hall"))
        assert "under Settings" in reply
        assert "?" not in reply
