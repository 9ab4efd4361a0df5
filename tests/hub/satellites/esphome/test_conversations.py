import asyncio

import pytest

from tests.kit.esphome_home import assert_working
from tests.kit.fake_esphome import Device, Feature
from tests.kit.rooms import clock, until

FORECAST = "Rain spreads from the west. It clears by noon. "
FORMATS = [
    ("flac", 48_000, 1),
    ("flac", 44_100, 2),
    ("wav", 16_000, 1),
    ("mp3", 22_050, 2),
    ("opus", 48_000, 1),
]


def only(*kinds):
    return pytest.mark.parametrize("device", kinds, indirect=True)


async def test_commands_are_answered_one_after_another(home, device, warnings):
    await home.with_device(device)
    await assert_working(device)
    await assert_working(device)

    assert home.hub.house.state_of("Hall Lamp").on
    assert await home.outcomes() == ["done", "done"]
    assert (device.lost_s, warnings()) == (0, [])


@pytest.mark.parametrize("words", ["stop", 6])
async def test_stop_and_silence_get_no_answer_and_leave_it_ready(home, device, words):
    await home.with_device(device)
    await device.say(words)

    assert await device.heard() == ""
    assert device.at_rest
    await assert_working(device)


async def test_a_question_is_answered_without_the_wake_word(home, device):
    await home.with_device(device)
    await device.say("set a timer")
    assert "how long" in await question(device)
    await device.utter(0.3, "five minutes")

    assert "five minute" in await device.heard()
    assert (await home.hub.traces.recent(1))[0].source == "follow-up"
    assert list(device.timers.values()) == [300]
    assert device.at_rest


async def question(device):
    await until(lambda: device.state == "playing")
    await until(lambda: device.state == "streaming")
    return await device.heard(quiet_s=0)


async def test_a_question_that_is_ignored_is_listened_for_once(home, device):
    await home.with_device(device)
    await device.say("set a timer")
    await question(device)
    await asyncio.sleep(15)

    assert len(await home.outcomes()) == 2
    await assert_working(device)


@pytest.mark.parametrize("state", ["streaming", "thinking", "playing"])
async def test_it_can_be_stopped_at_the_device_in_every_state(home, state):
    home.engines.voice.takes_s = 1
    device = await home.with_device(Device())
    speech = asyncio.create_task(device.say("what time is it"))
    await until(lambda: device.state == state)
    await asyncio.sleep(0.3)
    device.stop()
    await speech

    assert len((await device.heard()).split()) <= (state == "playing")
    assert await home.outcomes() == ["ignored" if state == "streaming" else "interrupted"]
    await assert_working(device)


@only("Voice PE", "streaming player", "streaming speaker")
async def test_announcements_are_heard_whole_and_in_order(home, device):
    await home.with_device(device)
    await asyncio.sleep(1)

    assert all(await asyncio.gather(home.announce("Dinner is ready."), home.announce("Come down.")))
    assert await device.heard() == "dinner is ready come down"
    await assert_working(device)


async def test_a_speaker_that_cannot_announce_says_so(home, warnings):
    device = await home.with_device(Device(plays_urls=False))

    assert not await home.announce("Dinner is ready.")
    assert "media_player" in warnings()[0]
    assert device.rings == 0


@only("Voice PE", "streaming speaker")
async def test_the_hub_cuts_speech_short_and_the_next_line_is_whole(home, device):
    await home.with_device(device)
    await asyncio.sleep(1)
    forecast = asyncio.create_task(home.announce(2 * FORECAST))
    await until(lambda: device.sounded_at)
    home.hub.switchboard.hush("kitchen")

    assert not await forecast
    assert await home.announce("Dinner is ready.")
    heard = await device.heard()
    assert heard.endswith("dinner is ready")
    assert "west" not in heard


@only("Voice PE", "streaming speaker")
async def test_ninety_seconds_of_speech_play_whole(home, device):
    await home.with_device(device)
    await asyncio.sleep(1)

    assert await home.announce(33 * FORECAST)
    assert (await device.heard()).count("rain spreads from the west it clears by noon") == 33
    assert device.lost_s == 0


async def test_a_stall_of_the_network_leaves_no_gap_in_streamed_speech(home):
    device = await home.with_device(Device(plays_urls=False, always_streams=True))
    await asyncio.sleep(1)
    forecast = asyncio.create_task(home.announce(3 * FORECAST))
    await asyncio.sleep(3)
    device.wire.writer.transport.pause_reading()
    await asyncio.sleep(0.4)
    device.wire.writer.transport.resume_reading()

    assert await forecast
    assert (device.gaps_s, device.lost_s) == (0, 0)


@pytest.mark.parametrize(("name", "rate", "channels"), FORMATS)
async def test_a_player_gets_the_format_that_it_asks_for(home, name, rate, channels):
    device = Device()
    device.format = {"format": name, "sample_rate": rate, "num_channels": channels}
    await home.with_device(device)
    await assert_working(device)

    assert device.formats == [(name.replace("wav", "pcm_s16le"), rate, channels)]


async def test_a_device_with_no_speaker_still_takes_commands(home):
    device = Device()
    device.features = Feature.VOICE_ASSISTANT | Feature.API_AUDIO
    await home.with_device(device)
    await device.say("turn on the hall lamp")

    assert await device.heard() == ""
    assert home.hub.house.state_of("Hall Lamp").on
    assert device.at_rest


async def start_ringing(home, device):
    await home.with_device(device)
    await home.hub.responder.ask("set a timer for five seconds", "kitchen")
    await until(lambda: device.timers)
    await until(lambda: device.sounded_at or device.rings)


@only("Voice PE", "streaming player", "streaming speaker")
async def test_a_timer_rings_from_the_hub_alone_until_it_is_dismissed(home, device):
    await start_ringing(home, device)
    assert "timer" in await device.heard(quiet_s=1)
    if device.always_streams:
        await device.say("stop")
    else:
        device.stop()
    dismissed_at = clock()
    await asyncio.sleep(15)

    assert device.sounded_at[-1] < dismissed_at
    assert (device.rings, device.timers) == (0, {})
    await assert_working(device)


@pytest.mark.parametrize("plays_urls", [False, True])
async def test_a_device_that_cannot_play_the_ring_rings_by_itself_once(home, plays_urls):
    device = Device(plays_urls)
    device.firewalled = True
    await start_ringing(home, device)
    await asyncio.sleep(90)

    assert (device.rings, device.timers, device.sounded_at) == (1, {}, [])


@only("Voice PE", "speaker")
@pytest.mark.parametrize("hangs_up", [True, False])
async def test_a_timer_that_ends_while_the_device_is_away_rings_on_its_return(
    home, device, hangs_up
):
    await home.with_device(device)
    await home.hub.responder.ask("set a timer for five seconds", "kitchen")
    await until(lambda: device.timers)
    device.frozen = True
    await asyncio.sleep(0 if hangs_up else 20)
    await device.switch_off()
    await asyncio.sleep(10)
    device.frozen = False
    await device.switch_on()

    await until(lambda: device.sounded_at or device.rings, within_s=3)
    assert device.rings == (not device.plays_urls)
    assert not device.timers


async def test_replies_on_linux_voice_assistant_are_not_taken_as_interrupted(home):
    device = await home.with_device(Device(on_linux=True))
    await assert_working(device)
    await assert_working(device)

    assert await home.outcomes() == ["done", "done"]
    assert await home.announce(FORECAST)


async def test_a_reply_that_is_stopped_on_linux_voice_assistant_is_interrupted(home):
    device = await home.with_device(Device(on_linux=True))
    await device.say("turn on the hall lamp and what time is it")
    await until(lambda: device.sounded_at)
    device.stop()
    await device.heard()

    assert await home.outcomes() == ["interrupted"]


@pytest.mark.parametrize(
    ("on_linux", "second", "enabled"),
    [
        (False, "Hey Jarvis", ["second"]),
        (True, "Hey Jarvis", ["second", "okay_nabu"]),
        (False, "Hey Mycroft", ["okay_nabu"]),
    ],
)
async def test_our_wake_word_is_enabled_on_a_device_that_has_it(home, on_linux, second, enabled):
    device = Device(on_linux=on_linux)
    device.wake_words = {"okay_nabu": "Okay Nabu", "second": second}
    await home.with_device(device)
    await assert_working(device)

    assert device.enabled == enabled


@only("Voice PE", "streaming player", "streaming speaker")
async def test_a_device_that_stops_answering_hears_nothing_and_is_away(home, device):
    await home.with_device(device)
    await asyncio.sleep(1)
    device.frozen = True

    assert not await home.announce("Tea.")
    await until(lambda: not home.hub.switchboard.links(), within_s=10)


@only("Voice PE", "streaming speaker")
@pytest.mark.parametrize("frozen", [False, True])
async def test_stop_dismisses_only_a_ring_that_was_played(home, device, frozen):
    await home.with_device(device)
    await home.hub.responder.ask("set a pasta timer for one second", "kitchen")
    device.frozen = frozen
    await asyncio.sleep(3)

    await home.hub.responder.ask("stop", "kitchen")
    await device.heard(quiet_s=1)
    device.frozen = False

    assert ("pasta" in await device.heard(quiet_s=15) or device.rings > 0) is frozen


@only("Voice PE")
async def test_a_device_that_reconnects_is_shown_the_timers_that_still_run(home, device):
    await home.with_device(device)
    await home.hub.responder.ask("set a timer for ten minutes", "kitchen")
    await device.switch_off()
    device.timers.clear()
    await asyncio.sleep(60)
    await device.switch_on()

    await until(lambda: device.timers, within_s=3)
    assert list(device.timers.values()) == [pytest.approx(540, abs=2)]
