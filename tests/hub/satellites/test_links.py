import asyncio
import json

import pytest

from roomtone_protocols.connection import Connection
from roomtone_protocols.wire import link
from roomtone_protocols.wire.framing import Event
from tests.kit.rooms import until

MOMENTS = {"idle": None, "listening": 1.0, "thinking": 2.0, "speaking": 2.9}


async def interrupt_a_turn(room, moment):
    if MOMENTS[moment]:
        speech = asyncio.create_task(room.say("turn off the kitchen lights"))
        await asyncio.sleep(MOMENTS[moment])
        speech.cancel()
        room.fall_silent()


async def assert_working(room):
    await room.say("turn on the hall lamp")
    assert (await room.heard()).endswith("turned on the hall lamp")


@pytest.mark.parametrize("moment", MOMENTS)
@pytest.mark.parametrize("always_streams", [False, True])
async def test_a_stock_satellite_works_soon_after_it_restarts(home, always_streams, moment):
    if always_streams:
        await home.kitchen.stream_from_now_on()
    await interrupt_a_turn(home.kitchen, moment)
    home.kitchen.switch_off()
    await asyncio.sleep(20)
    await home.kitchen.switch_on()

    await until(lambda: home.kitchen.connected, within_s=3)
    await assert_working(home.kitchen)


@pytest.mark.parametrize("moment", MOMENTS)
async def test_every_satellite_works_soon_after_the_hub_restarts(home, moment):
    hall = await home.own_satellite("hall")
    await asyncio.gather(interrupt_a_turn(hall, moment), interrupt_a_turn(home.kitchen, moment))
    await home.stop_hub()
    await asyncio.sleep(20)
    await home.start_hub()

    await until(lambda: hall.core.connected and home.kitchen.connected, within_s=3)
    await assert_working(hall)
    await assert_working(home.kitchen)


async def test_an_absent_satellite_costs_one_line_and_delays_nobody(home, warnings):
    await home.stop_hub()
    home.kitchen.switch_off()
    await home.start_hub()

    await until(lambda: home.bedroom.connected, within_s=1)
    await assert_working(home.bedroom)
    await asyncio.sleep(120)
    (line,) = warnings()
    assert "kitchen" in line
    assert "nothing is listening" in line


async def test_a_heartbeat_notices_a_satellite_that_has_frozen(home, warnings):
    home.kitchen.frozen = True
    await until(lambda: len(home.hub.switchboard.links()) == 1, within_s=8)
    await asyncio.sleep(60)
    home.kitchen.frozen = False

    await until(lambda: len(home.hub.switchboard.links()) == 2, within_s=8)
    await assert_working(home.kitchen)
    assert len(warnings()) == 1


@pytest.mark.parametrize("always_streams", [False, True])
@pytest.mark.parametrize("old", [False, True])
async def test_a_satellite_whose_reader_has_died_hears_nothing_and_is_away(
    home, old, always_streams
):
    home.kitchen.old, home.kitchen.always_streams = old, always_streams
    await home.kitchen.reconnect()
    home.kitchen.deaf = True

    assert not await home.hub.switchboard.announce("kitchen", "Tea.")
    await asyncio.sleep(5)
    assert [link.room for link in home.hub.switchboard.links()] == ["bedroom"]


async def test_our_own_satellite_that_stops_answering_hears_nothing_and_is_away(home):
    hall = await home.own_satellite("hall")
    hall.frozen = True

    assert not await home.hub.switchboard.announce("hall", "Tea.")
    await asyncio.sleep(5)
    assert "hall" not in [link.room for link in home.hub.switchboard.links()]


async def test_an_old_satellite_is_not_dropped_for_ignoring_pings(home):
    home.kitchen.old = True
    await home.kitchen.reconnect()
    connection = home.kitchen.writer
    await asyncio.sleep(60)

    await assert_working(home.kitchen)
    await assert_working(home.kitchen)
    assert home.kitchen.writer is connection


@pytest.mark.parametrize("dropped", ["detection", "run-pipeline", "played"])
async def test_a_stock_satellite_may_leave_out_an_event(home, dropped):
    await assert_working(home.kitchen)
    home.kitchen.drops.add(dropped)

    await assert_working(home.kitchen)
    await assert_working(home.kitchen)
    assert await home.outcomes() == ["done"] * 3


async def test_a_satellite_with_no_speaker_gets_no_audio(home):
    await home.kitchen.send("run-pipeline", start_stage="asr", end_stage="handle")
    home.kitchen.streaming = True
    await home.kitchen.utter("turn on the hall lamp")

    assert await home.kitchen.heard() == ""
    assert home.lit() == {"hall"}


@pytest.mark.parametrize(
    "dropped",
    [
        *(link.LISTENING, link.POSITION, link.PLAYED, link.STOP_LISTENING, link.AUDIO_START),
        *(link.AUDIO_CHUNK, link.AUDIO_STOP, link.TURN_ENDED),
    ],
)
async def test_our_own_link_reaches_idle_whichever_event_is_lost(home, monkeypatch, dropped):
    hall = await home.own_satellite("hall")
    with monkeypatch.context() as faulty:
        send = Connection.send
        faulty.setattr(Connection, "send", lambda c, e: e.type == dropped or send(c, e))
        await hall.say("turn off the hall lamp and what time is it")
        await asyncio.sleep(45)
        assert hall.core.light == "idle"

    assert await home.hub.switchboard.announce("hall", "Dinner is ready.")
    await assert_working(hall)


def frame(payload=b"", **header):
    return json.dumps(header).encode() + b"\n" + payload


BAD_INPUT = {
    "not a JSON object": b"GET / HTTP/1.1\r\n\r\n",
    "no type": frame(data={}),
    "payload_length": frame(type="audio-chunk", payload_length=2**31),
    "header is longer": b"{" * 100_000,
    "rate is 7": frame(
        b"ab", type="audio-chunk", data={"rate": 7, "width": 2, "channels": 1}, payload_length=2
    ),
    "woke over": (
        frame(type="detection")
        + frame(type="audio-chunk", data={"rate": 16000, "width": 2, "channels": 1})
    )
    * 500,
    "middle of a frame": frame(b"abc", type="audio-chunk", payload_length=100),
}


@pytest.mark.parametrize("cause", BAD_INPUT)
async def test_bad_input_ends_that_link_with_one_line_and_no_other(home, warnings, cause):
    other_room = asyncio.create_task(assert_working(home.bedroom))
    await asyncio.sleep(1.3)
    await home.kitchen.send("detection")
    home.kitchen.writer.write(BAD_INPUT[cause])
    home.kitchen.writer.write_eof()
    await other_room

    (line,) = warnings()
    assert "kitchen" in line
    assert cause in line
    await assert_working(home.kitchen)


async def test_a_satellite_that_fails_at_each_wake_does_not_flood_the_log(home, warnings):
    home.kitchen.format = (100, 2, 1)
    await home.kitchen.stream_from_now_on(wait=False)
    await asyncio.sleep(120)

    assert sum("rate is 100" in line for line in warnings()) == 1
    assert len(warnings()) <= 2


async def test_a_reader_that_stalls_loses_its_link_and_other_rooms_notice_nothing(home, warnings):
    stalled = home.kitchen.writer
    stalled.transport.pause_reading()
    recital = asyncio.create_task(home.hub.switchboard.announce("kitchen", "Rain spreads. " * 900))

    await assert_working(home.bedroom)
    assert not await recital
    await until(lambda: "stopped responding" in warnings()[-1], within_s=1)
    stalled.transport.abort()


@pytest.mark.parametrize(
    "event",
    [
        Event(link.LISTENING, {"mic": 1, "cause": "whim", "pre_roll_ms": 0}),
        Event(link.LISTENING, {"mic": 1, "cause": ["button"], "pre_roll_ms": 0}),
        Event(link.LISTENING, {"mic": "1", "cause": "button", "pre_roll_ms": 0}),
        Event(link.LISTENING, {"mic": 1, "cause": "button", "pre_roll_ms": 1e99}),
        Event(link.POSITION, {"reply": 0, "ms": None}),
    ],
)
async def test_a_bad_event_on_our_own_link_costs_one_line(home, warnings, event):
    hall = await home.own_satellite("hall")
    hall.send(event)
    await asyncio.sleep(3)

    (line,) = warnings()
    assert f"of its {event.type}" in line
    await assert_working(hall)
