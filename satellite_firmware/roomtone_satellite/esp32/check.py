"""Testing the parts of a new board. `roomtone flash --check` runs this over USB."""

import asyncio
import json
import math
import struct
import time

from machine import Pin

from roomtone_satellite.esp32 import dsp, parts
from roomtone_satellite.esp32.settings import load
from roomtone_satellite.esp32.timing import BLOCK_BYTES, BLOCK_MS, RATE, SPEAKER_LEAD_BLOCKS
from roomtone_satellite.sensors.bme280 import Bme280
from roomtone_satellite.sensors.bus import Faulty
from roomtone_satellite.sensors.ld2410 import Ld2410
from roomtone_satellite.sensors.sht4x import Sht4x
from roomtone_satellite.sensors.vl53l0x import Vl53l0x

TYPE_CHECKING = False
if TYPE_CHECKING:
    from roomtone_satellite.sensors.bus import Driver

SETTLING_MS = 300  # for the microphone to start, and for a tone to arrive or die away
MEASURING_MS = 400
NOISE_DB = -12  # no room is this loud, but a floating data line is
TONE_HZ, TONE_PEAK = 1000, 6000
TONE_STANDS_OUT_DB = 10
COLOUR_MS = 400


def run() -> None:
    """Print one line of JSON for each part."""
    try:
        settings = load()
    except ValueError as error:
        _say("settings", False, str(error))
        return
    pins = settings.pins
    _check_sound(pins, settings.microphone_gain_db)
    _check_light(pins)
    asyncio.run(_check_sensors(pins))


def _say(part: str, ok: bool, detail: str) -> None:
    print(json.dumps({"part": part, "ok": ok, "detail": detail}))


def _named(pins: "dict[str, int]", *names: str) -> str:
    return ", ".join(f"{name} (GPIO {pins[name]})" for name in names)


def _check_sound(pins: "dict[str, int]", gain_db: float) -> None:
    tone, quiet = bytearray(BLOCK_BYTES), bytearray(BLOCK_BYTES)
    for n in range(BLOCK_BYTES // 2):
        sample = TONE_PEAK * math.sin(2 * math.pi * TONE_HZ * n / RATE)
        struct.pack_into("<h", tone, 2 * n, int(sample))
    before_db, tone_db, after_db = _levels_during((quiet, tone, quiet), pins, gain_db)
    room_db = max(before_db, after_db)

    suspects = _named(pins, "microphone_sd", "microphone_sck", "microphone_ws")
    hears = dsp.SILENCE_DB < room_db < NOISE_DB
    if hears:
        _say("microphone", True, f"The room is at {room_db} dBFS.")
    elif room_db >= NOISE_DB:
        _say("microphone", False, f"It gives only loud noise. Check {suspects}.")
    elif parts.Switch(pins["mute"]).closed:
        _say("microphone", False, f"It is muted. Check the switch on {_named(pins, 'mute')}.")
    else:
        _say("microphone", False, f"It is silent. Check {suspects}, and that L/R is grounded.")

    suspects = _named(pins, "speaker_din", "speaker_bclk", "speaker_lrc")
    if not hears:
        _say("speaker", False, f"Only the microphone can tell. If no tone came, check {suspects}.")
    elif tone_db - room_db >= TONE_STANDS_OUT_DB:
        _say("speaker", True, f"Its tone was {tone_db - room_db} dB above the room.")
    else:
        _say("speaker", False, f"The microphone heard no tone. Check {suspects}, and its 5 V.")


def _levels_during(
    sounds: "tuple[bytearray, ...]", pins: "dict[str, int]", gain_db: float
) -> "list[int]":
    """Play each block over and over, and return the microphone's median level during each."""
    conditioner, raw, block = (
        dsp.Conditioner(gain_db),
        bytearray(2 * BLOCK_BYTES),
        bytearray(BLOCK_BYTES),
    )
    speaker, microphone = parts.speaker(pins), parts.microphone(pins)
    try:
        speaker.write(bytes(SPEAKER_LEAD_BLOCKS * BLOCK_BYTES))
        medians = []
        for sound in sounds:
            levels = []
            for _ in range((SETTLING_MS + MEASURING_MS) // BLOCK_MS):
                speaker.write(sound)
                microphone.readinto(raw)
                conditioner.convert(raw, block)
                levels.append(dsp.level_db(block))
            settled = sorted(levels[SETTLING_MS // BLOCK_MS :])
            medians.append(settled[len(settled) // 2])
        return medians
    finally:
        microphone.deinit()
        speaker.deinit()


def _is_grounded(pin: int) -> bool:
    line = Pin(pin, Pin.IN, Pin.PULL_UP)
    time.sleep_ms(1)
    return not line.value()


def _check_light(pins: "dict[str, int]") -> None:
    """A WS2812 sends nothing back, so all that the board itself can find is a short."""
    suspect = _named(pins, "light")
    if _is_grounded(pins["light"]):
        _say("light", False, f"Something holds {suspect} at ground.")
        return
    light = parts.Light(pins["light"])
    for colour in ((60, 0, 0), (0, 60, 0), (0, 0, 60), (0, 0, 0)):
        light.show(colour)
        time.sleep_ms(COLOUR_MS)
    _say("light", True, f"It should have shown red, green and blue. If not, check {suspect}.")


async def _check_sensors(pins: "dict[str, int]") -> None:
    if grounded := [name for name in ("i2c_sda", "i2c_scl") if _is_grounded(pins[name])]:
        _say("sensors", False, f"Something holds {_named(pins, *grounded)} at ground.")
    else:
        bus, suspects = parts.sensor_bus(pins), _named(pins, "i2c_sda", "i2c_scl")
        await _check_sensor(Sht4x(bus), suspects)
        await _check_sensor(Bme280(bus), suspects)
        await _check_sensor(Vl53l0x(bus), suspects)
    await _check_sensor(Ld2410(parts.radar_port(pins)), _named(pins, "radar_rx"))


async def _check_sensor(driver: "Driver", suspects: str) -> None:
    """Every sensor is optional, so an absent one is no failure."""
    try:
        await driver.start()
        values = await driver.read()
    except OSError:
        _say(driver.name, True, f"Not found. If one is fitted, check {suspects}.")
    except Faulty as error:
        _say(driver.name, False, f"It answers, but {error}. Check {suspects}.")
    else:
        _say(driver.name, True, ", ".join(f"{name} {value:.1f}" for name, value in values.items()))
