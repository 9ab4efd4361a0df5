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
