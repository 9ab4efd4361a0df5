"""The parts on the board's pins."""

import time

from machine import I2C, I2S, UART, Pin
from neopixel import NeoPixel

from roomtone_satellite.esp32.timing import MICROPHONE_HOLDS_MS, RATE, SPEAKER_HOLDS_MS
from roomtone_satellite.sensors.ld2410 import BAUD

CAPTURE_BYTES_PER_MS = 8 * RATE // 1000  # the driver holds 32-bit stereo, whatever is asked for
# For a whole transfer, counted in ticks of 10 ms, of which the first may end at once. Each transfer
# on a shorted bus holds the audio up this long, which the speaker's lead covers.
I2C_TIMEOUT_US = 50_000


def microphone(pins: "dict[str, int]") -> I2S:
    return I2S(
        0,
        sck=Pin(pins["microphone_sck"]),
        ws=Pin(pins["microphone_ws"]),
        sd=Pin(pins["microphone_sd"]),
        mode=I2S.RX,
        bits=32,
        format=I2S.MONO,
        rate=RATE,
        ibuf=MICROPHONE_HOLDS_MS * CAPTURE_BYTES_PER_MS,
    )


def speaker(pins: "dict[str, int]") -> I2S:
    amplifier = I2S(
        1,
        sck=Pin(pins["speaker_bclk"]),
        ws=Pin(pins["speaker_lrc"]),
        sd=Pin(pins["speaker_din"]),
        mode=I2S.TX,
        bits=16,
        format=I2S.MONO,
        rate=RATE,
        ibuf=SPEAKER_HOLDS_MS * 2 * RATE // 1000,
    )
    # The driver's buffers are a ring that never stops. Whatever is written during its first lap
    # waits for the next one, and all later sound would be as late.
    time.sleep_ms(SPEAKER_HOLDS_MS + 50)
    return amplifier


def sensor_bus(pins: "dict[str, int]") -> I2C:
    sda, scl = Pin(pins["i2c_sda"]), Pin(pins["i2c_scl"])
    return I2C(0, sda=sda, scl=scl, freq=100_000, timeout=I2C_TIMEOUT_US)


def radar_port(pins: "dict[str, int]") -> UART:
    return UART(1, baudrate=BAUD, tx=Pin(pins["radar_tx"]), rx=Pin(pins["radar_rx"]), timeout=0)


class Light:
    def __init__(self, pin: int) -> None:
        self._pixel = NeoPixel(Pin(pin), 1)
        self._colour: tuple[int, int, int] | None = None

    def show(self, colour: "tuple[int, int, int]") -> None:
        if colour != self._colour:
            self._colour = colour
            self._pixel.fill(colour)
            self._pixel.write()


class Switch:
    """Between a pin and ground. A change counts once two looks in a row agree on it."""

    def __init__(self, pin: int) -> None:
        self._pin = Pin(pin, Pin.IN, Pin.PULL_UP)
        self.closed = self._seen = not self._pin.value()

    def has_changed(self) -> bool:
        before, self._seen = self._seen, not self._pin.value()
        if self._seen != before or self._seen == self.closed:
            return False
        self.closed = self._seen
        return True
