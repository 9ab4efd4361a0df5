"""Calls between our own satellites, on a whole hub that speaks in tones."""

import asyncio

import numpy as np
import pytest

from roomtone_hub.satellites.call_gate import CallGate
from tests.kit import tones
from tests.kit.rooms import until
from tests.kit.toy_home import Home


@pytest.fixture
def home(tmp_path):
    tones.forget_words()
    home = Home(tmp_path)
    home.settings = {
        "room": [{"name": "attic", "drop_in": True}],
        "routine": [{"say": "breakfast time", "do": ["call the attic"]}],
    }
    return home


async def reaches(light, *rooms):
    await until(lambda: all(room.core.light == light for room in rooms), 60)


async def test_a_call_must_be_accepted_and_then_carries_talk_but_no_commands(home):
    hall, attic = await home.own_satellite("hall"), await home.own_satellite("attic")
    await attic.say("call the hall")
    await hall.utter(4.0, "secret plans")
    assert await attic.heard(1) == "calling the hall"
    assert "a call from the attic" in await hall.heard(1)
    await hall.say("answer")
    await reaches("call", hall, attic)
    await asyncio.gather(hall.heard(1), attic.heard(1))

    transcribed = len(home.engines.transcriber.requests)
    await attic.utter("turn on the hall lamp")
    assert await hall.heard(1) == "turn on the hall lamp"
    await hall.utter("later")
    assert await attic.heard(1) == "later"
    assert (len(home.engines.transcriber.requests), home.lit()) == (transcribed, set())

    ringing = asyncio.create_task(home.hub.switchboard.ring("hall", "wake up", "key"))
    assert "wake up" in await hall.heard(1)
    await hall.say("stop")
    await ringing
    await reaches("call", hall, attic)
    await hall.say("hang up")
    await reaches("idle", hall, attic)
    assert "hang" not in await attic.heard(1)

    await attic.say("call the hall")
    await reaches("ringing", hall)
    await asyncio.sleep(30)
    assert (await attic.heard()).endswith("nobody answered in the hall")
    assert hall.core.light == "idle"


async def test_a_drop_in_opens_at_once_and_ends_by_itself(home, monkeypatch):
    monkeypatch.setattr("roomtone_hub.satellites.calls.SILENCE_ENDS_S", 8)
    hall, attic = await home.own_satellite("hall"), await home.own_satellite("attic")
    await hall.say("drop in on the attic")
    await reaches("call", hall, attic)
    await attic.utter(5.0, "hello", 6.0)
    assert attic.core.light == "call"
    await asyncio.sleep(4)
    assert (hall.core.light, attic.core.light) == ("idle", "idle")

    await hall.say("drop in on the attic")
    await reaches("call", hall, attic)
    attic.frozen = True
    await reaches("idle", hall)
    assert (await hall.heard()).endswith("the connection to the attic was lost")


async def test_in_a_call_a_farewell_or_a_near_hearing_ends_it(home):
    hall, attic = await home.own_satellite("hall"), await home.own_satellite("attic")
    transcriber, calls = home.engines.transcriber, home.hub.switchboard.calls

    async def ends_it(written, hang_up_behind=30):
        transcriber.nearly_hears = {}
        if not calls.is_in_call("hall"):
            await hall.say("drop in on the attic")
            await reaches("call", hall, attic)
        await hall.heard(1)
        transcriber.nearly_hears = {"hang up": hang_up_behind}
        await hall.say(written)
        await hall.heard(1.5)
        return not calls.is_in_call("hall")

    assert await ends_it("tanger", 2)
    assert await ends_it("time now", 1)
    for farewell in ("goodbye", "bye bye", "stop"):
        assert await ends_it(farewell)
    assert not await ends_it("volume up", 4)
    assert not await ends_it("tanger", 4)
    assert await ends_it("end the call")

    transcriber.nearly_hears = {}
    await attic.say("call the hall")
    await reaches("ringing", hall)
    await hall.heard(1)
    transcriber.nearly_hears = {"hang up": 1}
    await hall.say("pick up")
    await reaches("call", hall, attic)


async def test_what_keeps_a_call_from_starting(home):
    hall, attic = await home.own_satellite("hall"), await home.own_satellite("attic")
    ask = home.hub.responder.ask

    async def refusal(words="call the attic"):
        await hall.say(words)
        said = await hall.heard(1.5)
        assert not home.hub.switchboard.calls.is_in_call("attic")
        return said

    assert "only be made" in (await ask("call the attic", "hall")).reply
    assert "only be made" in await refusal("breakfast time")
    attic.core.set_muted(True)
    assert await refusal() == "the microphone is off in the attic"
    attic.core.set_muted(False)
    await ask("mute", "attic")
    assert (await refusal()).endswith("the sound is muted")
    await ask("unmute", "attic")

    await ask("do not disturb", "attic")
    await home.stop_hub()
    await home.start_hub()
    await until(lambda: len(home.hub.switchboard.links()) == 4)
    assert await refusal() == "do not disturb is on in the attic"
    assert "left out the attic" in (await home.hub.responder.ask("announce tea", "hall")).reply
    await hall.heard()

    assert "want to talk" in await refusal("call the kitchen")
    assert home.kitchen.lines()[-1] == "Someone in the hall wants to talk to you."


def test_a_sound_that_feeds_itself_dies_away():
    """Each block comes back 200 ms later, and at first 4 dB louder."""
    gate, other = CallGate(0), CallGate(0)
    sent = [0.0] * 10
    for block in range(400):
        heard = min(1, 1e-4 + 0.05 * (100 <= block < 115) + 0.8 * sent[-10])
        sent.append(heard * gate.gain(20 * np.log10(heard), 0.02, other, block / 50))
    assert 0.1 < max(sent[110:200]) < 0.3
    assert max(sent[-50:]) == 0


@pytest.mark.parametrize("talker_late_s", [0.001, 0.025, 0.05])
def test_a_voice_through_the_door_is_not_sent_back_though_its_link_is_the_quicker(talker_late_s):
    said = [3] * 100 + [300, 1000, 3000, *[2000, 3000] * 5, 300] + [3] * 50
    talker, next_door = CallGate(0), CallGate(0)
    arrivals = [(at / 50, next_door, talker, max(3, one // 2)) for at, one in enumerate(said)]
    arrivals += [
        (at / 50 + talker_late_s * (at > 97), talker, next_door, one) for at, one in enumerate(said)
    ]
    sent = {talker: [], next_door: []}
    for now, gate, other, height in sorted(arrivals, key=lambda one: one[0]):
        if passed := gate.passed(np.full(320, height, np.int16), other, now):
            sent[gate] += passed[0][::320].tolist()
    assert sent[next_door] == []
    assert [one for one in sent[talker] if one > 3] == said[100:114]
