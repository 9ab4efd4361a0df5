"""The real detectors and echo canceller, in a small room."""

import asyncio

import numpy as np
import pytest

from roomtone_models.audio import RATE, Audio, from_float, level_db, to_float
from roomtone_satellite.linux.device import Device, Identity, Settings
from roomtone_satellite.linux.pins import wired_pins
from roomtone_sim.acoustics import BlockConvolver, at_distance, synthetic_response
from tests.kit.toy_hub import until

BLOCK = RATE * Device.BLOCK_MS // 1000
CARD_DELAY = RATE // 100
FORECAST = "Tomorrow will be cloudy, with a high of twelve degrees and some rain."


class SmallRoom:
    def __init__(self, hub, **settings):
        self.device = Device(Identity.from_invitation(hub.invitation()), Settings(**settings))
        self._random = np.random.default_rng(1)
        echo_path = at_distance(synthetic_response(0.3, self._random), 8)
        self._echo = BlockConvolver(np.pad(echo_path, (CARD_DELAY, 0)), BLOCK)
        self._playing = np.zeros(BLOCK, np.int16)

    async def __aenter__(self):
        self._link = asyncio.create_task(self.device.run())
        await until(lambda: self.device.connected)
        await self.wait(3)
        return self

    async def __aexit__(self, *_):
        self._link.cancel()
        await asyncio.wait([self._link])

    async def wait(self, seconds):
        return await self.say(np.zeros(round(seconds * RATE), np.int16))

    async def say(self, samples):
        """Return what the speaker played meanwhile."""
        played = []
        for block in np.pad(samples, (0, -len(samples) % BLOCK)).reshape(-1, BLOCK):
            await asyncio.sleep(Device.BLOCK_MS / 1000)
            hiss = 0.001 * self._random.standard_normal(BLOCK)
            air = to_float(block) + hiss + self._echo.process(to_float(self._playing))
            sound = Audio(self.device.exchange(from_float(air)), self.device.settings.speaker_rate)
            self._playing = sound.at_rate(RATE).samples
            played.append(sound.samples)
        return np.concatenate(played)


def causes(hub):
    return [each["cause"] for each in hub.fields("listening")]


@pytest.mark.parametrize("engine", ["micro", "open"])
async def test_only_the_wake_word_opens_the_microphone(hub, spoken, engine):
    async with SmallRoom(hub, wake_engine=engine) as room:
        await room.say(spoken("Turn on the lights."))
        await room.wait(1)
        assert len(hub.uploaded()) == 0
        await room.say(spoken("Hey Jarvis."))
        await room.wait(0.5)
    assert causes(hub) in (["wake-word"], ["doubtful-wake", "wake-word"])
    assert hub.fields("listening")[0]["noise_db"] == pytest.approx(-60, abs=3)
    assert level_db(hub.uploaded()[: RATE * 3 // 2]) == pytest.approx(-28, abs=4)


async def test_a_word_spoken_over_the_wake_chime_is_not_suppressed(hub, spoken):
    word = spoken("Lights on.")[: RATE * 2 // 5] // 4
    async with SmallRoom(hub) as room:
        room.device.press_button()
        await room.say(word)
        await room.wait(0.1)
    # The pitches of a voice, below the chime's.
    sent, said = (np.abs(np.fft.rfft(each, RATE))[200:1200] for each in (hub.uploaded(), word))
    assert np.linalg.norm(sent) / np.linalg.norm(said) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("rate", [16_000, 22_050, 48_000])
async def test_the_first_reply_plays_through_its_echo_and_a_person_can_interrupt(hub, spoken, rate):
    reply = Audio(spoken(FORECAST)[: 3 * RATE] * 2, RATE).at_rate(rate).samples
    async with SmallRoom(hub, speaker_rate=rate) as room:
        hub.say(reply, talk_over=True)
        await room.wait(3.5)
        assert (causes(hub), hub.fields("played")) == ([], [{"reply": 1, "ms": 3000}])
        hub.say(reply, reply=2, talk_over=True)
        await room.wait(1)
        await room.say(spoken("No, wait a moment."))
        assert causes(hub) == ["voice"]
        assert not (await room.wait(0.5)).any()


async def test_an_untrained_canceller_does_not_interrupt_its_own_reply(hub, spoken):
    async with SmallRoom(hub, start_up_chime=False) as room:
        hub.say(spoken(FORECAST)[: 3 * RATE] * 2, talk_over=True)
        await room.wait(3.5)
    assert (causes(hub), len(hub.fields("played"))) == ([], 1)


async def test_the_volume_scales_a_reply(hub):
    async with SmallRoom(hub, start_up_chime=False) as room:
        hub.send("settings", volume=50)
        hub.say(np.full(1600, 8000, np.int16))
        assert set(await room.wait(0.5)) == {0, 2000}


async def test_the_button_the_mute_switch_and_the_light(hub, spoken, monkeypatch):
    from gpiozero import Device as Gpio
    from gpiozero.pins.mock import MockFactory, MockPWMPin

    monkeypatch.setattr(Gpio, "pin_factory", MockFactory(pin_class=MockPWMPin))
    button, switch, light = map(Gpio.pin_factory.pin, (23, 17, 12))
    async with SmallRoom(hub, button_pin=23, mute_pin=17, light_pin=12) as room:
        with wired_pins(room.device):
            button.drive_low()
            await room.wait(0.2)
            assert (causes(hub), light.state) == (["button"], 1)
            switch.drive_low()
            await room.wait(0.2)
            assert hub.fields("status")[-1]["muted"]
            hub.received.clear()
            await room.say(spoken("Hey Jarvis."))
            switch.drive_high()
            await room.wait(2)
            assert (len(hub.uploaded()), room.device.light, light.state) == (0, "idle", 0)
