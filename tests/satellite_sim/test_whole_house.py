"""The faults that only real sound shows: the real satellite, hub and models, on virtual time."""

import asyncio

import numpy as np

from roomtone_hub.app.startup import running_hub
from roomtone_sim.air import Acoustics
from roomtone_sim.exchange import converse, was_taken_up
from roomtone_sim.home import private_config
from roomtone_sim.house import simulated_house
from roomtone_sim.people import Person
from roomtone_sim.room import TALKER_DB, now, until
from roomtone_sim.wifi import LOOPBACK

SAM = Person()
PRESENTER = Person(speed=1.15)
FORECAST = (
    "Tomorrow starts cloudy with a light wind, and showers will spread from the west by evening."
)
NEWS = "the council met again on Tuesday and agreed that the old bridge would close until spring"


async def furnish(home, name="kitchen", acoustics=None):
    room = await home.add_room(name, acoustics)
    await home.house.settle()
    return room


async def tell(home, room, words, **how):
    clip = SAM.saying(words) if isinstance(words, str) else words
    return await converse(home.house, room, home.hub.traces.recent, clip, **how)


async def during_the_forecast(home, room, happening):
    """Return whether it was played to its end, and when `happening` was."""
    async with asyncio.TaskGroup() as tasks:
        finished = tasks.create_task(home.hub.switchboard.announce(room.name, FORECAST, True))
        assert await room.reply(now(), within_s=60)
        await asyncio.sleep(1.5)
        when = await happening()
    await home.house.settle()
    return finished.result(), when


async def test_one_breath_with_the_wake_word_loses_nothing_under_the_chime(home):
    kitchen, heard = await furnish(home), {}
    for gap_s in (0, 0.1, 0.25, 0.5):
        line = SAM.saying("hey jarvis").then(SAM.saying("turn on the kitchen lights"), gap_s)
        began, exchange = now(), await tell(home, kitchen, line)
        heard[gap_s] = [turn.text.lower().strip(".") for turn in exchange.turns if turn.text]
        assert any(each.start > began and not each.is_reply for each in kitchen.playbacks)
    assert heard == {gap_s: ["turn on the kitchen lights"] for gap_s in heard}


async def test_the_chime_alone_is_no_command(home):
    kitchen = await furnish(home, acoustics=Acoustics(echo_db=3))
    exchange = await tell(home, kitchen, "hey jarvis")
    said = exchange.said[0].utterance
    assert exchange.woke
    assert (exchange.intents, exchange.replies) == ([], [])
    assert kitchen.stopped_listening_at(said.end) - said.end < 5


async def test_a_tv_neither_holds_the_microphone_open_nor_joins_the_command(home):
    kitchen = await furnish(home)
    await kitchen.turn_on(PRESENTER.saying(NEWS).trimmed().wave, TALKER_DB - 10)
    await asyncio.sleep(5)
    exchange = await tell(home, kitchen, "hey jarvis... turn on the kitchen lights")
    said = exchange.said[0].utterance
    assert exchange.intents == ["lights.on"]
    # Whisper's own time depends on the computer, so this is looser than the benchmark.
    assert kitchen.stopped_listening_at(said.end) - said.end < 8


async def test_a_cough_does_not_end_the_forecast(home):
    kitchen = await furnish(home)
    finished, cough = await during_the_forecast(home, kitchen, kitchen.cough)
    assert finished
    assert kitchen.playbacks[-1].end > cough.end + 1


async def test_a_command_over_the_forecast_silences_it_and_is_carried_out(home):
    kitchen, line = await furnish(home), SAM.saying("turn on the kitchen lights")
    finished, said = await during_the_forecast(home, kitchen, lambda: kitchen.say(line))
    assert not finished
    assert kitchen.replies(0)[0].end < said.end
    assert home.light_is_on("Kitchen Ceiling", "kitchen")


async def test_stop_between_two_rings_ends_a_timer_in_silence(home):
    kitchen = await furnish(home)
    await home.hub.responder.ask("set a timer for 5 seconds", "kitchen")
    assert await kitchen.reply(since=0, within_s=30)
    await asyncio.sleep(3.5)  # the bell and the words are over
    said = await kitchen.say(SAM.saying("stop"))
    await asyncio.sleep(10)
    assert kitchen.replies(said.end) == []
    assert (await home.hub.traces.recent(1))[0].steps == [{"intent": "stop"}]


async def test_the_wake_word_and_stop_end_a_ringing_timer_in_silence(home):
    kitchen, words = await furnish(home), "hey jarvis, stop"
    await home.hub.responder.ask("set a timer for 5 seconds", "kitchen")
    exchange = await tell(home, kitchen, None, wait_s=30, talk_over=SAM.saying(words))
    await asyncio.sleep(10)
    heard = [turn.text or turn.reason for turn in exchange.turns]
    assert kitchen.replies(exchange.said[0].utterance.end) == [], heard
    assert "stop" in exchange.intents


async def test_only_the_nearest_room_answers_though_the_far_one_is_louder_and_sooner(home):
    office = await furnish(home, "office", Acoustics(microphone_gain_db=9))
    kitchen = await furnish(home, "kitchen", Acoustics(microphone_gain_db=-6))
    home.house.adjoin(kitchen, office, wall_db=10)
    kitchen.wifi.delay_ms = 150
    exchange = await tell(home, kitchen, "hey jarvis... turn on the lights")
    assert office.wakes(0)
    assert [turn.room for turn in exchange.turns if was_taken_up(turn)] == ["kitchen"]
    assert (office.replies(0), home.light_is_on("Office Ceiling", "office")) == ([], False)


async def test_a_reply_with_the_wake_word_in_it_starts_nothing_here_or_next_door(home):
    kitchen, office = await furnish(home), await furnish(home, "office")
    home.house.adjoin(kitchen, office, wall_db=6)
    advice = "To begin, just say: hey Jarvis, turn on the lights."
    assert await home.hub.switchboard.announce("kitchen", advice, talk_over=True)
    await home.house.settle()
    assert not any(map(was_taken_up, await home.hub.traces.recent(10)))
    assert office.replies(0) == []


async def test_jitter_in_the_middle_of_a_reply_leaves_no_gap(home):
    async def spoil_the_wifi():
        kitchen.wifi.jitter_ms = 400

    kitchen = await furnish(home)
    await home.hub.switchboard.announce("kitchen", FORECAST, True)  # now its speech is cached
    await during_the_forecast(home, kitchen, lambda: asyncio.sleep(0))
    await during_the_forecast(home, kitchen, spoil_the_wifi)
    *_, smooth, jittery = kitchen.replies(0)
    assert np.array_equal(np.trim_zeros(smooth.wave), np.trim_zeros(jittery.wave))


async def test_a_command_works_within_3_s_of_the_hub_coming_back(config, tmp_path):
    config, line = private_config(config, tmp_path), SAM.saying("hey jarvis... what time is it")
    async with simulated_house() as house:
        async with running_hub(config) as hub:
            kitchen = await house.add_room("kitchen", await hub.pairing.invite("kitchen"))
            await house.settle()
            await kitchen.say("hey jarvis")
            assert await until(lambda: kitchen.device.light == "listening", within_s=5)
        assert await until(lambda: kitchen.device.light == "away", within_s=6)
        async with running_hub(config) as hub:
            kitchen.wifi.hub_address = (LOOPBACK, hub.pairing.port)
            assert await until(lambda: kitchen.device.connected, within_s=3)
            exchange = await converse(house, kitchen, hub.traces.recent, line)
    assert exchange.intents == ["clock.query"]
    assert exchange.replies
