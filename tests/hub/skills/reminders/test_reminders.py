import asyncio

import pytest


async def test_what_is_missing_is_asked_for(home):
    assert await home.say("Remind me to bake a cake next Tuesday.") == (
        "At what time on Tuesday, March 16th?"
    )
    assert await home.say("any time") == (
        "I'll remind you at 9 AM on Tuesday, March 16th to bake a cake."
    )
    assert await home.say("remind me in an hour") == "What should I remind you about?"
    assert await home.say("to call Zoë") == "I'll remind you in 1 hour to call Zoë."
    await home.say("remind me in an hour")
    await home.say("never mind")
    assert "2 reminders" in await home.say("what are my reminders")
    assert "bake a cake" in await home.say("cancel the cake reminder")
    assert await home.say("delete the reminder to swim") == "I can't find that reminder."


@pytest.mark.parametrize(
    "errand",
    [
        "turn on the lights",
        "eat and turn on the worktop",
        "print {words}'); DROP TABLE appointments",
    ],
)
async def test_its_words_are_only_text(home, errand):
    await home.say(f"remind me to {errand} in five minutes")
    await asyncio.sleep(600)
    assert home.rings == [("kitchen", f"This is your reminder to {errand}.")]
    assert home.lit() == set()


@pytest.mark.parametrize(
    ("occupied", "away", "room"),
    [
        ([], set(), "kitchen"),
        (["hall", "kitchen"], set(), "kitchen"),
        (["hall"], set(), "hall"),
        (["hall", "office"], {"hall"}, "office"),
        (["hall"], {"hall"}, "kitchen"),
    ],
)
async def test_it_follows_presence(home, occupied, away, room):
    await home.say("remind me in a minute to stretch")
    home.occupied, home.away = occupied, away
    await asyncio.sleep(300)
    assert home.rings == [(room, "This is your reminder to stretch.")]


async def test_a_long_missed_one_waits_out_quiet_hours_and_says_so(stopped):
    async with stopped.running() as home:
        await home.say("remind me at four to stretch")
    await home.until("2027-03-11 03:00")
    home.quiet = True
    async with stopped.running():
        await asyncio.sleep(600)
        home.quiet = False
        await asyncio.sleep(600)
    text = "Sorry, this is late. At 4 PM yesterday I was to remind you to stretch."
    assert (home.rings, home.announced) == ([], [("kitchen", text)])


async def test_repeats_that_go_unheard_do_not_pile_up(home):
    await home.say("remind me every 10 minutes to drink")
    home.away.add("kitchen")
    await asyncio.sleep(35 * 60)
    home.away.clear()
    await asyncio.sleep(6 * 60)
    await home.say("stop reminding me to drink")
    await asyncio.sleep(1800)
    assert home.rung_at == ["Wed 15:40 GMT", "Wed 15:45 GMT"]


async def test_the_31st_is_the_last_day_of_a_short_month(stopped):
    async with stopped.running() as home:
        await home.say("remind me on the 31st of every month at 9 to pay the rent")
    for day in ("03-31", "04-30", "05-31"):
        home.skip_to(f"2027-{day} 08:59")
        async with stopped.running():
            await asyncio.sleep(120)
    assert home.rung_at == ["Wed 09:00 BST", "Fri 09:00 BST", "Mon 09:00 BST"]
