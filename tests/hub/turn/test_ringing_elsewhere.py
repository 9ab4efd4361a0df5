"""What cannot sound in its own room says so, and is heard in another."""

import asyncio

import pytest

from tests.kit.rooms import until

REQUESTS = {
    "set a pasta timer for forty seconds": "pasta timer in the hall is done",
    "wake me up in one minute": "for the hall",
    "remind me in one minute to feed the cat": "feed the cat",
}


async def reply(home, text, room):
    return (await home.hub.responder.ask(text, room)).reply


async def last_spoken_in(room):
    """Or else whichever satellite happened to connect first would ring."""
    await room.say("what time is it")
    await room.heard(quiet_s=2)
    room.received.clear()


@pytest.mark.parametrize("text", REQUESTS)
async def test_it_warns_and_rings_in_the_room_last_spoken_in_until_stopped_there(home, text):
    await home.bedroom.say("what time is it")
    assert "The hall has no speaker connected" in await reply(home, text, "hall")

    await until(lambda: REQUESTS[text] in " ".join(home.bedroom.lines()).lower(), within_s=70)
    await asyncio.sleep(2)
    await home.bedroom.say("stop")

    await home.bedroom.heard(quiet_s=2)
    assert await home.bedroom.heard(quiet_s=35) == ""
    assert home.kitchen.lines() == []


async def test_a_room_with_a_speaker_and_a_chat_with_no_room_get_no_warning(home):
    for text in REQUESTS:
        assert "speaker" not in await reply(home, text, "kitchen")
    assert (await reply(home, "remind me at five to eat", "")).endswith("to eat.")


async def test_with_no_speaker_at_all_it_says_so(home):
    home.kitchen.switch_off()
    home.bedroom.switch_off()
    await until(lambda: not home.hub.switchboard.links())

    for text in REQUESTS:
        assert "No speaker is connected" in await reply(home, text, "kitchen")
    assert "No speaker is connected" in await reply(home, "remind me at five to eat", "")


@pytest.mark.parametrize("how", ["switched off", "frozen"])
async def test_a_timer_whose_satellite_has_gone_rings_elsewhere(home, how):
    await home.hub.responder.ask("set a pasta timer for two seconds", "kitchen")
    if how == "frozen":
        home.kitchen.deaf = True
    else:
        home.kitchen.switch_off()

    await until(home.bedroom.lines, within_s=20)
    assert "pasta timer in the kitchen" in home.bedroom.lines()[0]


async def test_a_timer_rings_elsewhere_if_a_connected_speaker_plays_nothing(home):
    hall = await home.own_satellite("hall")
    await last_spoken_in(home.kitchen)
    await asyncio.sleep(10)
    hall.core.player.fill = lambda block: None
    await home.hub.responder.ask("set a pasta timer for two seconds", "hall")

    await until(home.kitchen.lines, within_s=20)
    assert hall.core.connected


async def test_a_short_drop_of_the_link_wakes_no_other_room(home):
    await home.hub.responder.ask("set a pasta timer for two seconds", "kitchen")
    home.kitchen.switch_off()
    await asyncio.sleep(6)
    await home.kitchen.switch_on()

    assert "pasta" in await home.kitchen.heard(quiet_s=5)
    assert home.bedroom.lines() == []


@pytest.mark.parametrize(
    ("text", "room"), [("snooze", "kitchen"), ("turn off the alarm", "kitchen"), ("stop", "hall")]
)
async def test_an_alarm_that_rings_elsewhere_is_ended_from_either_room(home, text, room):
    await last_spoken_in(home.kitchen)
    await home.hub.responder.ask("wake me up in one minute", "hall")
    await until(home.kitchen.lines, within_s=70)
    await asyncio.sleep(15)

    answer = await reply(home, text, room)

    assert ("9 minutes" in answer) is (text == "snooze")
    await home.kitchen.heard(quiet_s=1)
    assert await home.kitchen.heard(quiet_s=10) == ""


async def test_stop_the_timer_spares_one_that_has_not_yet_sounded(home):
    await home.hub.responder.ask("set a pasta timer for one second", "kitchen")
    await home.hub.responder.ask("set a rice timer for two seconds", "kitchen")
    await asyncio.sleep(3)

    await home.hub.responder.ask("stop the timer", "kitchen")

    assert "rice" in await home.kitchen.heard(quiet_s=5)
