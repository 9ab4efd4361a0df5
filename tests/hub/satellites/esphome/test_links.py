import asyncio
import base64
import logging
import sys

import pytest
from aioesphomeapi import api_pb2 as pb

from roomtone_hub.support.errors import StartupError
from tests.hub.satellites.test_links import MOMENTS, interrupt_a_turn
from tests.kit.esphome_home import assert_working
from tests.kit.fake_esphome import Device, Feature
from tests.kit.rooms import until

KEY, OTHER_KEY = (base64.b64encode(32 * byte).decode() for byte in (b"k", b"o"))


async def test_an_encrypted_device_works_and_its_key_is_in_no_log(home, caplog):
    caplog.set_level(logging.DEBUG)
    await assert_working(await home.with_device(Device(key=KEY)))

    assert KEY not in caplog.text + repr(home.hub.config) + f"{home.link.name} {home.link.fault}"


@pytest.mark.parametrize(
    ("its_key", "our_key", "cure"),
    [(KEY, OTHER_KEY, "key is wrong"), (KEY, None, "needs a key"), (None, KEY, "Remove `key`")],
)
async def test_a_mistake_with_the_key_gets_its_cure_once(home, warnings, its_key, our_key, cure):
    device = await home.plug_in(Device(key=its_key))
    await home.start_hub(device.port, our_key)
    await asyncio.sleep(30)

    (line,) = warnings()
    assert cure in line
    assert KEY not in line
    assert OTHER_KEY not in line
    assert not home.hub.switchboard.links()


@pytest.mark.parametrize(
    ("setting", "value", "cure"),
    [
        ("taken", True, "Home Assistant"),
        ("features", 0, "Add `voice_assistant`"),
        ("features", Feature.VOICE_ASSISTANT, "Update it"),
    ],
)
async def test_a_device_that_turns_up_unusable_gets_its_cure_once_and_then_works(
    home, warnings, setting, value, cure
):
    device = await home.plug_in(Device())
    await device.switch_off()
    right = getattr(device, setting)
    setattr(device, setting, value)
    await home.start_hub(device.port)
    await asyncio.sleep(10)
    await device.switch_on()
    await asyncio.sleep(20)

    away, unusable = warnings()
    assert "nothing is listening" in away
    assert cure in unusable
    setattr(device, setting, right)
    await until(home.hub.switchboard.links, within_s=7)
    await assert_working(device)


@pytest.mark.parametrize("moment", MOMENTS)
@pytest.mark.parametrize("device", ["Voice PE", "streaming speaker"], indirect=True)
async def test_it_works_soon_after_either_side_restarts(home, device, moment):
    await home.with_device(device)
    await interrupt_a_turn(device, moment)
    await device.switch_off()
    await asyncio.sleep(5)
    await device.switch_on()
    await until(home.hub.switchboard.links, within_s=3)
    await assert_working(device)

    await interrupt_a_turn(device, moment)
    await home.stop_hub()
    await home.start_hub(device.port)
    await until(home.hub.switchboard.links, within_s=3)
    await assert_working(device)


async def test_a_heartbeat_notices_a_device_that_has_frozen(home, warnings):
    device = await home.with_device(Device())
    device.frozen = True
    await until(lambda: not home.hub.switchboard.links(), within_s=10)
    await asyncio.sleep(30)
    device.frozen = False

    await until(home.hub.switchboard.links, within_s=12)
    await assert_working(device)
    (line,) = warnings()
    assert "stopped responding" in line


@pytest.mark.parametrize("lost", [pb.VoiceAssistantAudio, pb.VoiceAssistantAnnounceFinished])
async def test_idle_is_reached_whichever_message_is_lost(home, lost):
    device = await home.with_device(Device())
    device.drops.add(lost)
    await device.say("what time is it")
    await asyncio.sleep(15)
    device.drops.clear()

    assert await home.outcomes() == ["failed"]
    assert await home.announce("Dinner is ready.")
    await assert_working(device)


async def test_a_device_that_cannot_reach_the_speech_port_shows_the_cure(home):
    device = await home.with_device(Device())
    device.firewalled = True

    assert not await home.announce("Dinner is ready.")
    assert "firewall" in home.link.fault
    device.firewalled = False
    await assert_working(device)
    assert home.link.fault is None


BAD_INPUT = {
    "whole 16-bit": [pb.VoiceAssistantAudio(data=b"odd")],
    "woke over": 50 * [pb.VoiceAssistantRequest(start=True)],
}


@pytest.mark.parametrize("cause", [*BAD_INPUT, "preamble"])
async def test_bad_input_costs_one_line_and_the_link_comes_back(home, warnings, cause):
    device = await home.with_device(Device())
    for message in BAD_INPUT.get(cause, ()):
        device.send(message)
    if cause not in BAD_INPUT:
        device.wire.writer.write(b"HTTP/1.1 400 Bad Request\r\n\r\n")
    await asyncio.sleep(3)

    (line,) = warnings()
    assert cause in line
    await assert_working(device)


async def test_a_missing_extra_names_itself(home, monkeypatch):
    monkeypatch.setitem(sys.modules, "aioesphomeapi", None)
    with pytest.raises(StartupError, match=r"\[esphome\] extra"):
        await home.start_hub(port=1)
