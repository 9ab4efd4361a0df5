"""The rest of a command, said after its turn had ended."""

import asyncio

import pytest


@pytest.mark.parametrize("pause_s", [0.45, 0.7, 1.2])
async def test_a_late_ending_amends_the_command(home, pause_s):
    hall = await home.own_satellite("hall")

    await hall.say("turn on the lights", pause_s, "in the bedroom")
    await hall.heard()
    assert home.lit() == {"bedroom"}

    await hall.say("set a timer for five minutes", pause_s, "and thirty seconds")
    assert (await hall.heard()).endswith("five minutes and thirty seconds")
    assert "timers" not in (await home.hub.responder.ask("list my timers", "hall")).reply


async def test_a_room_that_keeps_cutting_people_off_waits_longer_for_a_while(home):
    async def delay(room, words="turn on the lights"):
        await room.say(words)
        await room.heard(quiet_s=1.5)
        return room.reply_delay_s

    async def delay_after_a_late_ending():
        await delay(home.kitchen)
        await delay(home.kitchen, "turn on the lights in the hall")
        return await delay(home.kitchen)

    usual = await delay(home.kitchen)
    assert await delay_after_a_late_ending() < usual + 0.1
    assert await delay_after_a_late_ending() > usual + 0.25
    await asyncio.sleep(2)
    assert await delay(home.bedroom) < usual + 0.1

    delays = [await delay(home.kitchen) for _ in range(7)]
    assert delays[-1] < usual + 0.1
