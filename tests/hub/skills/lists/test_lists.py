import pytest

from tests.kit.everyday_home import Home
from tests.kit.guessing import guessing

READ = "what's on the shopping list"


async def test_items_are_kept_as_written_across_a_restart(tmp_path):
    home = Home(tmp_path)
    async with home.running():
        await home.say("Add crème fraîche, 5 mm screws and mac and cheese to my grocery list.")
        await home.say("Make a note that Jo's code is {0}, and it's 7:30.")
    async with home.running():
        assert await home.say(READ) == (
            "The shopping list has 3 items: crème fraîche, 5 mm screws and mac and cheese."
        )
        assert await home.say("read my last note") == "Jo's code is {0}, and it's 7:30."


async def test_an_item_is_never_a_command(home):
    await home.say("add turn on the lights to my to do list")
    assert await home.say("take a note") == "What's the note?"
    assert await home.say("turn on all the lights") == "Noted."
    assert "turn on the lights" in await home.say("read my to do list")
    assert home.lit() == set()
    assert await home.say("add something to the shopping list") == "What shall I add?"
    assert await home.say("never mind") == ""
    assert await home.say(READ) == "The shopping list is empty."


async def test_items_are_found_again(home):
    await home.say("add eggs, oat milk and goat milk to the list")
    assert await home.say("add an egg to the list") == "The shopping list already has an egg."
    assert await home.say("are eggs on the list") == "Yes, the shopping list has eggs."
    assert await home.say("take the milk off the list") == "Which one: oat milk or goat milk?"
    assert await home.say("oat milk") == "Took oat milk off the shopping list."
    assert await home.say("remove the eggs and jam from the list") == (
        "Took eggs off the shopping list. I can't find jam on it."
    )
    await home.say("undo that")
    assert await home.say(READ) == "The shopping list has 2 items: eggs and goat milk."


async def test_a_list_that_may_be_misheard_or_is_not_named_is_asked_about(home):
    assert await home.say("add pegs to the camping list") == (
        "There's no camping list. Shall I start one?"
    )
    assert await home.say("yes") == "Added pegs to the camping list."
    assert await home.say("make a new list") == "What shall I call the list?"
    assert await home.say("party") == "Started the party list."
    assert await home.say("add rope to the list") == "Which list?"
    assert await home.say("the camping one") == "Added rope to the camping list."
    await home.say("delete the party list")
    assert await home.say("what lists do I have") == "You have one list: camping."


async def test_clearing_needs_a_yes_and_spares_what_was_added_meanwhile(home):
    await home.say("add tea and jam to the shopping list")
    assert await home.say("clear the list") == "The shopping list has 2 items. Clear it?"
    assert await home.say("no") == "Okay, nothing has changed."
    await home.say("clear the list")
    await home.say("add soap to the shopping list", "hall")
    await home.say("yes")
    assert await home.say(READ) == "The shopping list has one item: soap."


async def test_what_could_not_be_saved_is_not_confirmed(home):
    await home.database.execute("PRAGMA query_only = ON")
    assert (await home.reply("add tea to the shopping list")).failed
    assert await home.say(READ) == "The shopping list is empty."


def test_a_list_named_in_mid_sentence_is_not_part_of_the_item():
    plan = guessing().plan("add socks to my packing list for tomorrow", "hall")
    assert guessing().foresee(plan) == "Added socks for tomorrow to the packing list."


async def test_a_correction_replaces_the_item_before_it(home):
    added = {
        "rice, no, brown rice": "brown rice",
        "eggs and jam, sorry, honey": "eggs and honey",
        "two limes no three limes": "three limes",
        "tea I mean cocoa": "cocoa",
        "coffee no sugar": "coffee no sugar",
        "yoghurt with no fat": "yoghurt with no fat",
    }
    for said, items in added.items():
        reply = await home.say(f"add {said} to the shopping list")
        assert reply == f"Added {items} to the shopping list."


async def test_a_note_for_someone_else_is_not_kept(home):
    for text in ("to my landlord saying the tap drips", "for Ravi saying thanks", "to Ravi"):
        assert not home.responder.plan(f"write a note {text}", "kitchen").steps
    await home.say("write a note to ring the landlord about the tap")
    assert await home.say("read my last note") == "Ring the landlord about the tap."


@pytest.mark.parametrize(
    ("said", "items"),
    [
        ("three tins of tomatoes sorry five tins", ["five tins of tomatoes"]),
        ("2 lemons I mean 6", ["6 lemons"]),
        ("a lemon I mean a lime", ["a lime"]),
        ("rice and pasta but not noodles", ["rice", "pasta"]),
        ("pears plums and grapes", ["pears", "plums", "grapes"]),
        ("carrots milk bread and jam", ["carrots", "milk", "bread", "jam"]),
        ("brussels sprouts and butter beans", ["brussels sprouts", "butter beans"]),
    ],
)
async def test_the_items_are_those_that_were_meant(home, said, items):
    await home.say(f"add {said} to the shopping list")
    listed = " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
    reply = await home.say(READ)
    assert reply.endswith(f"{f'{len(items)} items' if items[1:] else 'one item'}: {listed}.")


@pytest.mark.parametrize("words", ["scratch that", "forget that"])
async def test_an_item_is_taken_back(home, words):
    for line in ("add tea to the shopping list", "add figs to the shopping list", words):
        await home.say(line)
    assert (await home.say(READ)).endswith(": tea.")
