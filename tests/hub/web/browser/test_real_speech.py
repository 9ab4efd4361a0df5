"""A recording through Chromium's fake microphone and its echo canceller, to the real models."""

import asyncio

import numpy as np
import pytest
from playwright.async_api import expect
from rapidfuzz import fuzz

from roomtone_hub.app.startup import running_hub
from roomtone_hub.config import load_config
from roomtone_hub.turn.words import plain
from roomtone_models.audio import RATE, Audio, from_float
from roomtone_models.audio_file import write_wav
from roomtone_sim.people import Person
from roomtone_sim.sound import coloured_noise, gain, silence
from tests.hub.web.browser.sound import ALLOWED, open_tab
from tests.kit.quiet_hub import write_config


@pytest.fixture(autouse=True)
def _few_replies(monkeypatch):
    monkeypatch.setattr("roomtone_hub.turn.responder.MOST_COMMON_REPLIES", 1)


def record(path, text):
    """Chromium plays it from the start whenever the microphone is opened, and repeats it."""
    wave = np.concatenate([silence(1), Person().saying(text).wave, silence(4)])
    write_wav(path, Audio(from_float(wave / 2), RATE))


def record_a_quiet_room(path):
    """A fan, and the hum of a fridge."""
    hum = np.sin(2 * np.pi * 100 * np.arange(4 * RATE) / RATE)
    wave = gain(-42) * coloured_noise(4, np.random.default_rng(0)) + gain(-46) * hum
    write_wav(path, Audio(from_float(wave), RATE))


async def test_the_button_gets_a_spoken_answer_and_a_voice_interrupts(tmp_path):
    recording = tmp_path / "speech.wav"
    await asyncio.to_thread(record_a_quiet_room, recording)
    running = running_hub(load_config(write_config(tmp_path)))
    microphone = f"--use-file-for-fake-audio-capture={recording}"
    async with open_tab(running, ALLOWED, microphone, scripted=False) as tab:
        await tab.page.locator("#talk").click()
        await expect(tab.page.locator(".caption")).to_contain_text("No words were heard")
        await tab.until("!microphoneOn() && !states.includes('speaking')")

        await asyncio.to_thread(record, recording, "Turn on the study lights.")
        await tab.page.locator("#talk").click()
        await tab.until("states.includes('speaking')")
        await tab.until("!microphoneOn()")
        assert tab.hub.house.state_of("Lamp").on
        played = await tab.played()
        reply = played[np.flatnonzero(played)[0] + RATE :]  # from after the chime
        words = await tab.hub.turns.transcription.transcribe(np.trim_zeros(reply))
        assert fuzz.ratio(plain(words), plain(await tab.get("tab.reply"))) > 75

        await asyncio.to_thread(record, recording, "Stop.")
        await tab.until("!sounding()")
        story = "The rain went on all through the night, and the river rose. " * 30
        telling = asyncio.create_task(tab.hub.switchboard.announce("browser", story, True))
        await tab.until("tab.state === 'speaking' && sounding()")
        await tab.do("setHandsFree(true)")
        await tab.until("/^stop/i.test(tab.heard) && tab.state === 'idle'")
        assert not await telling
        await tab.until("!sounding()")
