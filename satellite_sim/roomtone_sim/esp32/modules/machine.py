"""As much of the ESP32's `machine` as the firmware uses."""

import io
import os
import time

import wires

PWRON_RESET, HARD_RESET, WDT_RESET, DEEPSLEEP_RESET, SOFT_RESET = 1, 2, 3, 4, 5
_POLL, _READABLE, _EINVAL, _ETIMEDOUT = 3, 1, 22, 116
_TICK_US = 10_000  # of FreeRTOS


def freq(hz):
    if hz not in (80_000_000, 160_000_000, 240_000_000):
        raise ValueError("frequency must be 80MHz, 160MHz or 240MHz")


def reset():
    wires.tell_host("reset")
    while True:
        time.sleep(1)


def reset_cause():
    return {"power": PWRON_RESET, "reset": HARD_RESET, "watchdog": WDT_RESET}[
        os.getenv("BOARD_STARTED_BY")
    ]


class WDT:
    def __init__(self, id=0, timeout=5000):
        self._timeout_ms = timeout
        self.feed()

    def feed(self):
        wires.tell_host("watchdog", self._timeout_ms)


class Pin:
    IN, OUT, PULL_DOWN, PULL_UP = 1, 3, 1, 2

    def __init__(self, number, mode=None, pull=None, *, value=None):
        if not 0 <= number <= 48 or 22 <= number <= 25:
            raise ValueError("invalid pin")
        self.number = number
        self._level = value if mode == Pin.OUT else pull == Pin.PULL_UP

    def value(self):
        return 0 if self.number in wires.world["grounded"] else int(bool(self._level))


class I2S(io.IOBase):
    RX, TX, MONO, STEREO = 0, 1, 0, 1

    def __init__(self, id, *, sck, ws, sd, mode, bits, format, rate, ibuf):
        if (bits, format, rate) != (32 if mode == I2S.RX else 16, I2S.MONO, 16_000):
            raise NotImplementedError("this format is not simulated")
        self._blocking, self._ibuf = True, ibuf
        if mode == I2S.RX:
            self._wired = wires.is_wired(microphone_sck=sck, microphone_ws=ws, microphone_sd=sd)
            wires.capacity = ibuf // 2  # the chip holds two channels, and gives one
        else:
            self._wired = wires.is_wired(speaker_bclk=sck, speaker_lrc=ws, speaker_din=sd)

    def ioctl(self, request, flags):
        if request != _POLL:
            return -_EINVAL
        self._blocking = False  # as on the chip, from the first poll on
        if not wires.captured:
            wires.idle(0)
        return flags & _READABLE if wires.captured else 0

    def readinto(self, buffer):
        while self._blocking and len(wires.captured) < len(buffer):
            wires.idle(-1)
        count = min(len(buffer), len(wires.captured))
        buffer[:count] = wires.captured[:count] if self._wired else bytes(count)
        wires.captured[:count] = b""
        return count

    def write(self, buffer):
        while len(wires.to_play) + len(buffer) > self._ibuf:
            wires.idle(-1)
        wires.to_play.extend(buffer if self._wired else bytes(len(buffer)))
        return len(buffer)

    def deinit(self):
        self._wired = False


def I2C(id, *, scl, sda, freq=400_000, timeout=50_000):  # noqa: N802
    import chips  # only now, as it imports the firmware

    class Bus(chips.I2cBus):
        _into_tick_us = 0

        def writeto(self, address, data):
            self._transfer(len(data))
            super().writeto(address, data)

        def readfrom(self, address, count):
            self._transfer(count)
            return super().readfrom(address, count)

        def _transfer(self, count):
            """The timeout is in whole ticks, and a transfer may start anywhere in the first."""
            self._into_tick_us = (self._into_tick_us + 6_180) % _TICK_US
            lasts_us = 9 * (1 + count) * 1_000_000 // freq
            if self._into_tick_us + lasts_us > timeout // _TICK_US * _TICK_US:
                raise OSError(_ETIMEDOUT)

        def _chip_at(self, address):
            world = wires.world
            climate.temperature, ranger.cm = world["temperature"], world["hand_cm"]
            fitted = world["sensors"] and wires.is_wired(i2c_sda=sda, i2c_scl=scl)
            self.chips = [climate, ranger] if fitted else []
            return super()._chip_at(address)

    climate, ranger = chips.Sht4xChip(), chips.Vl53l0xChip()
    return Bus()


def UART(id, *, baudrate, tx, rx, timeout):  # noqa: N802
    import chips

    class Port(chips.Ld2410Uart):
        def read(self, count):
            self.cm = wires.world["person_cm"]
            self.plugged_in = wires.world["sensors"] and wires.is_wired(radar_rx=rx)
            return super().read(count)

    return Port()
