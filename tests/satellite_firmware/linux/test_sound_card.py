"""The real commands, through PortAudio, ALSA and PulseAudio."""

import numpy as np
import pytest

from roomtone_models.audio import RATE, from_float
from tests.kit.toy_hub import until
from tests.satellite_firmware.linux.pulse import Pulse, read_until

pytestmark = [pytest.mark.real_time, pytest.mark.needs("pulseaudio", "pacat")]

DEVICES = ("--microphone", "DESK_mic", "--speaker", "desk_speaker")

LOOPBACK_HOUSE = """
data_dir = "data"
discovery = false
http = { host = "127.0.0.1", port = 0 }
link = { host = "127.0.0.1", port = 0 }
virtual_light = [{ name = "Lamp", room = "living room" }]
"""

# PulseAudio takes any format, where a sound card takes only its own.
WITH_A_FUSSY_CARD = """
import sounddevice
from roomtone.cli import main

def fussy(stream):
    def open_stream(rate, period, device, channels, *rest, **options):
        if (rate, channels) != (48_000, 2):
            raise sounddevice.PortAudioError("Invalid sample rate")
        return stream(rate, period, device, channels, *rest, **options)
    return open_stream

sounddevice.InputStream = fussy(sounddevice.InputStream)
sounddevice.OutputStream = fussy(sounddevice.OutputStream)
main()
"""


@pytest.fixture
def pulse():
    return Pulse()


@pytest.mark.parametrize(
    "program", [("-m", "roomtone"), ("-c", WITH_A_FUSSY_CARD)], ids=["any format", "48 kHz stereo"]
)
async def test_it_wakes_and_plays_a_reply_at_the_right_pitch(pulse, hub, spoken, program):
    await pulse.roomtone("satellite", "--pair", str(hub.invitation()), *DEVICES, program=program)
    await until(lambda: hub.fields("status"))
    await pulse.say(spoken("Hey Jarvis."))
    await until(lambda: hub.fields("listening"))
    hub.send("stop-listening", mic=hub.fields("listening")[-1]["mic"], heard=True)

    note = from_float(0.5 * np.sin(2 * np.pi * 440 * np.arange(RATE) / RATE))
    sound = await pulse.record(2.5, lambda: hub.say(note))
    assert np.abs(np.fft.rfft(sound)).argmax() / 2.5 == pytest.approx(440, abs=5)
    tone = (np.abs(sound.reshape(-1, 80)).max(axis=1) > 5000).sum() * 80 / RATE
    assert tone == pytest.approx(1, abs=0.15)


async def test_options_persist_and_a_vanished_microphone_is_reported_and_reopened(pulse, hub):
    first = await pulse.roomtone("satellite", "--pair", str(hub.invitation()), *DEVICES)
    await read_until(first, "Listening for")
    await until(lambda: hub.fields("status"))
    first.terminate()
    assert await first.wait() == 0
    saved = (pulse.folder / "config/roomtone/satellite.toml").read_text()
    assert saved == 'microphone = "DESK_mic"\nspeaker = "desk_speaker"\n'

    await pulse.roomtone("satellite")
    await until(lambda: len(hub.fields("status")) == 2)
    await pulse.stop()
    await until(lambda: "microphone" in (hub.fields("status")[-1]["fault"] or ""))
    await pulse.start()
    await until(lambda: hub.fields("status")[-1]["fault"] is None)
    hub.say(np.ones(160, np.int16), then="listen")
    await pulse.say(np.full(160, 9000, np.int16))
    await until(lambda: hub.uploaded().any())


async def test_a_wrong_name_lists_the_devices_and_is_not_remembered(pulse, hub):
    process = await pulse.roomtone("satellite", "--pair", str(hub.invitation()), "--speaker", "usb")
    output = (await process.communicate())[0].decode()
    assert process.returncode == 1
    assert "No speaker has 'usb' in its name" in output
    assert "desk_speaker" in output
    assert not (pulse.folder / "config/roomtone/satellite.toml").exists()


async def test_check_hears_its_tone_and_the_wake_word(pulse, spoken):
    check = await pulse.roomtone("satellite", "check", *DEVICES[:2], "--speaker", "loop")
    assert "heard the tone" in await read_until(check, 'Say "hey jarvis"')
    await pulse.say(spoken("Hey Jarvis."))
    await read_until(check, "Heard the wake word")
    assert await check.wait() == 0


async def test_talk_carries_out_a_command_with_no_pairing_by_hand(pulse, spoken, tmp_path):
    (config := tmp_path / "house.toml").write_text(LOOPBACK_HOUSE)
    talk = await pulse.roomtone("talk", "--config", str(config), *DEVICES)
    await read_until(talk, "Connected to the hub")
    await pulse.say(np.concatenate([spoken("Hey Jarvis."), spoken("Turn on the lights.")]))
    await read_until(talk, "lights.on")
    talk.terminate()
    assert await talk.wait() == 0
