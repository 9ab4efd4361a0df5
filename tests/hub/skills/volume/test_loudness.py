"""Volume, announcements and quiet hours, by what a real hub's satellites play."""

import asyncio

import numpy as np
import pytest

from tests.kit import tones
from tests.kit import toy_home as turns
from tests.kit.rooms import until


@pytest.fixture
def home(tmp_path):
    tones.forget_words()
    return turns.Home(tmp_path)


async def ask(home, text, room="kitchen"):
    return (await home.hub.responder.ask(text, room)).reply


async def restart(home):
    await home.stop_hub()
    await home.start_hub()
    await until(lambda: len(home.hub.switchboard.links()) == 2)
    await asyncio.sleep(2)


async def peak(room, saying):
    room._played.clear()
    await saying
    await asyncio.sleep(8)
    return max((int(np.abs(samples).max()) for samples in room._played), default=0)


async def test_a_stock_satellite_is_turned_down_by_the_hub_and_stays_so(home):
    assert "Turn the speaker itself up" in await ask(home, "louder")
    full = await peak(home.kitchen, ask(home, "tell the kitchen lunch"))
    assert await ask(home, "volume five") == "Volume 50%."
    await restart(home)
    turned_down = await peak(home.kitchen, ask(home, "tell the kitchen lunch"))
    assert turned_down / full == pytest.approx(0.25, abs=0.03)
    assert await ask(home, "mute the hall") == "There's no speaker connected in the hall."


async def test_a_muted_room_hears_only_rings(home):
    await ask(home, "mute")
    assert await peak(home.kitchen, home.kitchen.say("what time is it")) < 5
    assert await ask(home, "announce lunch", "hall") == (
        "Announcing it. I left out the kitchen, where the sound is muted."
    )
    assert await peak(home.kitchen, ask(home, "set a timer for 2 seconds")) > 1000
    assert home.bedroom.lines() == ["Lunch."]


async def test_our_own_satellite_takes_the_volume_itself(home):
    hall = await home.own_satellite("hall")
    assert await ask(home, "turn it up", "hall") == "Volume 80%."
    await until(lambda: hall.core.player.volume == 80)
    assert [device.volume for device in await home.hub.pairing.list()] == [80]
    await ask(home, "undo that", "hall")
    await until(lambda: hall.core.player.volume == 70)


async def test_quiet_hours_soften_speech_and_keep_out_what_is_for_everyone(home):
    home.settings["quiet_hours"] = {"between": "15:00-07:00", "rooms": ["Bedroom"]}
    await restart(home)
    await peak(home.kitchen, home.kitchen.say("announce lunch"))
    assert home.kitchen.lines() == [
        "Announcing it. I left out the bedroom, for quiet hours.",
        "Lunch.",
    ]
    assert not await home.hub.switchboard.announce("bedroom", "The washing is done.")
    full = await peak(home.kitchen, ask(home, "tell the kitchen lunch"))
    soft = await peak(home.bedroom, ask(home, "tell the bedroom lunch"))
    assert home.bedroom.lines() == ["Lunch."]
    assert soft / full == pytest.approx(0.25, abs=0.03)
    home.skip_days(0.75)
    assert await home.hub.switchboard.announce("bedroom", "Good morning.")


@pytest.mark.parametrize(
    "words", ["unmute", "unmute everything", "stop muting", "I can't hear you", "undo that"]
)
async def test_a_muted_room_still_listens_for_the_way_back(home, words):
    await ask(home, "mute")
    await peak(home.kitchen, home.kitchen.say(words))
    assert await peak(home.kitchen, home.kitchen.say("what time is it")) > 1000


async def test_a_mute_for_a_while_ends_even_after_a_restart(home):
    await ask(home, "mute the bedroom for one minute")
    await restart(home)
    assert home.hub.switchboard.silence("bedroom")
    await asyncio.sleep(60)
    assert not home.hub.switchboard.silence("bedroom")
