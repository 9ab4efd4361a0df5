import asyncio


async def test_an_announcement_that_does_not_get_through_is_reported(home):
    home.away.add("hall")
    assert await home.say("make an announcement in the hall") == "What shall I announce?"
    assert await home.say("Turn on the lights!") == "Announcing it in the hall."
    await asyncio.sleep(1)
    assert home.announced == [("kitchen", "The announcement didn't get through to the hall.")]
    assert home.lit() == set()


async def test_a_delayed_change_keeps_its_room(home):
    await home.say("in two minutes set the volume in the hall to 30")
    assert home.volumes["hall"].percent == 70
    await asyncio.sleep(130)
    assert (home.volumes["hall"].percent, home.volumes["kitchen"].percent) == (30, 70)


async def test_turning_down_never_silences_a_room(home):
    assert await home.say("turn the volume down by 90 percent") == "Volume 10%."
    assert "already the lowest" in await home.say("quieter")
    assert (await home.say("set the volume to zero")).startswith("Muted.")
    assert await home.say("unmute") == "Volume 10%."
    assert await home.say("set the volume to 150") == "What volume, from 0 to 100%?"
    assert await home.say("forty") == "Volume 40%."


async def test_a_room_that_is_excepted_hears_nothing(home):
    assert "haven't announced" in await home.say("tell everyone except the shed that lunch is up")
    await home.say("tell everyone except the bedroom that lunch is up")
    await home.say("in a minute announce everywhere but the bedroom and the hall that tea is up")
    await asyncio.sleep(70)
    assert {text for room, text in home.announced if room == "kitchen"} == {
        "Lunch is up.",
        "Tea is up.",
    }
    assert [one for one in home.announced if one[0] in ("bedroom", "hall")] == [
        ("hall", "Lunch is up.")
    ]
