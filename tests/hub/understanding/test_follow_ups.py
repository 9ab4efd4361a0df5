"""A follow-up gives the steps that the whole sentence would have, and takes back the mistake."""

import asyncio

import pytest

from roomtone_hub.actions.skill import Outcome
from roomtone_hub.home.asker import TYPED, Asker
from tests.kit.text_home import Home, dry

KITCHEN = {"kitchen/Kitchen Ceiling", "kitchen/Worktop"}
HALL = {"hall/Hall Pendant"}

# What is said, turn by turn, and then the one sentence that the last turn stands for.
EDITS = """
turn on the hall lights > and the bedroom = turn on the bedroom lights
dim the lights > now the hall = dim the hall lights
turn the lights off > in the hall too = turn off the hall lights
turn on the hall lights > same for the bedroom = turn on the bedroom lights
turn on the hall lights > and the reading lamp = turn on the reading lamp
turn on the reading lamp > no, the worktop = turn on the worktop
turn on the worktop > sorry, the hall = turn on the hall lights
turn on the hall lights > no, off = turn off the hall lights
set the hall lights to 20% > no, 60 = set the hall lights to 60%
set the hall lights to 20% > I meant the bedroom = set the bedroom lights to 20%
set the hall lights to 20% > the bedroom, not the hall = set the bedroom lights to 20%
turn on the hall lights > to 40% = set the hall lights to 40%
turn on the worktop > make it red > no green = make the worktop green
turn off all the lights > but not the hall = turn off all the lights except the hall
turn off the hall lights > no, I said turn on the worktop = turn on the worktop
turn off the hall lights > in ten minutes = turn off the hall lights in ten minutes
turn off the hall in ten minutes > no, the bedroom = turn off the bedroom in ten minutes
turn off the hall in ten minutes > make it twenty = turn off the hall in twenty minutes
dim the hall lights > a little more > even more = dim the hall lights
dim the lights in here > and the hall = dim the hall lights
turn on the reading lamp > brighter = brighten the reading lamp
turn off the reading lamp > brighter = brighten the lights
set a timer for 5 minutes > and another for 20 = set a timer for 20 minutes
add jam to the list > and a map to the packing list = add a map to the packing list
turn on the worktop > turn it off > and the reading lamp = turn off the reading lamp
dim the hall lights > no, 30% = set the hall lights to 30%
turn on the hall lights > actually turn them off = turn off the hall lights
turn it up > again = turn it up
turn on the hall lights > and the bedroom > turn both off = turn off the hall and the bedroom
are the hall lights on > how about the bedroom? = are the bedroom lights on
set a timer for 40 minutes > no I said 14 = set a timer for 14 minutes
set a timer for 40 minutes > make it 45 = set a timer for 45 minutes
set a timer for an hour and a half > actually, 20 minutes = set a timer for 20 minutes
set a timer for an hour > and ten minutes = set a timer for 70 minutes
set a timer for 3 minutes > no, seconds = set a timer for 3 seconds
set a rice timer for 9 minutes > no, noodle = set a noodle timer for 9 minutes
set a timer > 15 minutes > sorry, 50 = set a timer for 50 minutes
dim the hall and set a timer for 5 minutes > no, 6 = set a timer for 6 minutes
wake me at half past six > make that seven = wake me at seven
set an alarm for 6:15 am > no, 6:50 = set an alarm for 6:50 am
set an alarm for 8 am > no, pm = set an alarm for 8 pm
set an alarm for 8 am > on Friday = set an alarm for 8 am on Friday
set an alarm for 8 am > in the bedroom = set an alarm for 8 am in the bedroom
remind me to ring Sam at 5 pm > no, 6 = remind me to ring Sam at 6 pm
remind me to ring Sam at 5 pm > no, Alex = remind me to ring Alex at 5 pm
remind me to ring Sam at 5 pm > no, tomorrow = remind me to ring Sam at 5 pm tomorrow
what time is it in Oslo > and in Lima? = what time is it in Lima
what time is it > what about Tokyo? = what time is it in Tokyo
play Abba > no, the Kinks = play the Kinks
play Abba > in the bedroom = play Abba in the bedroom
play Abba everywhere > not in the hall = play Abba everywhere except in the hall
"""

# Turn by turn, and then a part of the last reply.
REPLIES = """
add jam to the list > and rice > also tea and figs > read the list = jam, rice, tea and figs.
add two tins of soup to the list > leeks too > read the list = two tins of soup and leeks.
add brown rice to the list > no, couscous > read the list = one item: couscous.
add jam and brown rice to the list > no wild rice > read the list = jam and wild rice.
add jam and figs to the list > not the figs > read the list = one item: jam.
add jam to the list > no sugar > no, thanks > and so on > lovely > read the list = item: jam.
add tent to the shopping list > no, the packing list > read the shopping list = is empty
set a timer for 20 minutes > no, 12 > how long is left = 12 minutes left.
set a timer for 20 minutes > no, 12 > cancel that > how long is left = no timers
set a timer for 5 minutes > add a minute > again > how long is left = 7 minutes left.
wake me at 6 > no, 7 > list my alarms = You have the alarm for 7
what's 9 times 6 > plus 6 > divided by 4 > double that = 30
what's 10 divided by 3 > times 3 = is 10.
what's 9 times 6 > no, 7 = 63
how many ml in a litre > and in half a litre = 500
how many ml in a cup > what about two cups = 473
set the worktop to 80% > dim it > too much > how bright is the worktop = 80%
turn on the worktop > no turn on the hall > is the worktop on = No.
what time is it > say that again > pardon = 3:05
set a timer > what did you say > 5 minutes = Timer set for 5 minutes.
announce that tea is ready > no, lunch = already done
"""

NO_EDITS = """
turn on the lights > no bedroom lights
turn on the lights > a bit more
turn off the lights > no lights on
turn on the lights > in the bedroom?
turn on the lights > and don't touch the hall
turn on the lights > and the hall if it's dark
turn on the lights > no way
add jam to the list > and what else do we need
add jam to the list > rice
play Abba > that's nice
play Abba > in my opinion
remind me to ring Sam at 5 pm > no worries
set a timer for 5 minutes > and then we eat
are the hall lights on > and the weather's awful
"""

responder = dry()


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path).running()


def steps(plan):
    return [step.as_json() for step in plan.steps]


def after(turns):
    """The last turn's plan. The others are only foreseen, so the shared responder stays as new."""
    *before, text = turns.split(" > ")
    for said in before:
        plan = responder.plan(said, "kitchen")
        asks = [Outcome(asks_for=step.missing) for step in plan.steps]
        responder.dialogue.note("kitchen", plan, asks)
    plan = responder.plan(text, "kitchen")
    responder.dialogue.close("kitchen")
    return plan


@pytest.mark.parametrize("line", EDITS.strip().splitlines())
def test_a_follow_up_means_the_edited_sentence(line):
    turns, sentence = line.split(" = ")
    assert steps(after(turns)) == steps(after(sentence)) != []


@pytest.mark.parametrize("turns", NO_EDITS.strip().splitlines())
def test_other_talk_edits_nothing(turns):
    assert not after(turns).is_whole


@pytest.mark.parametrize("line", REPLIES.strip().splitlines())
async def test_a_conversation_leaves_what_was_meant(home, line):
    turns, part = line.split(" = ")
    replies = [(await home.responder.ask(text, "kitchen")).reply for text in turns.split(" > ")]
    assert part in replies[-1], replies


async def test_an_exception_is_put_back_and_the_others_do_not_flicker(home):
    await home.say("turn on all the lights")
    await home.say("turn off all the lights")
    changed, change = [], home.house.change

    async def noting(changes):
        changed.extend(light.id for light, one in changes.items() if one.on)
        return await change(changes)

    home.house.change = noting
    await home.say("no, not the hall")
    assert home.lit() == set(changed) == HALL
    await home.say("undo")
    assert len(home.lit()) == len(home.house.lights)


async def test_an_unclear_correction_takes_nothing_back_until_it_is_clear(home):
    await home.say("turn on the kitchen lights")
    assert (await home.reply("no, the greenhouse lights")).asks
    assert home.lit() == KITCHEN
    await home.say("the hall")
    assert home.lit() == HALL


async def test_a_question_after_a_command_is_put_back_as_a_question(home):
    await home.say("turn on the kitchen lights")
    assert await home.say("what about the hall?") == "Did you mean: turn on the hall lights?"
    assert home.lit() == KITCHEN
    await home.say("yes")
    assert home.lit() == KITCHEN | HALL


@pytest.mark.parametrize(("wait_s", "room"), [(90, "kitchen"), (1, "bedroom")])
async def test_follow_ups_belong_to_one_place_and_expire(home, wait_s, room):
    await home.responder.ask("add jam to the list", "kitchen")
    await asyncio.sleep(wait_s)
    assert not home.responder.plan("and rice", room).steps
    assert "jam" not in (await home.responder.ask("say that again", room)).reply


@pytest.mark.parametrize("words", ["say that again", "no, 6", "again"])
@pytest.mark.parametrize("other", [Asker("hall"), Asker("hall", TYPED, person="jo")])
async def test_nobody_else_is_told_what_one_person_said(home, other, words):
    async def reply(text, asker):
        return [part async for part in home.responder.answer_typed(text, asker)][-1].reply

    assert "pills" in await reply("remind me to take pills at 5", Asker("hall", TYPED, None, "sam"))
    assert "pills" not in await reply(words, other)
