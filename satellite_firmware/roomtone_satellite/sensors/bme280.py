"""Bosch BME280 and BMP280: temperature and pressure, and from the BME280 humidity.

The compensation is the datasheet's floating-point form, with its names for the constants.
"""

import asyncio
import struct

from roomtone_satellite.sensors.bus import Faulty, try_addresses

TYPE_CHECKING = False
if TYPE_CHECKING:
    from roomtone_satellite.sensors.bus import I2c

ADDRESSES = (0x76, 0x77)
BME280, BMP280 = 0x60, 0x58

CALIBRATION = 0x88
CHIP_ID = 0xD0
HUMIDITY_CALIBRATION = 0xE1
CONTROL_HUMIDITY = 0xF2
CONTROL = 0xF4
RESULTS = 0xF7

ONE_SAMPLE = b"\x01"
MEASURE_ONCE = b"\x25"  # it sleeps afterwards, and so hardly warms itself
MEASURING_S = 0.03  # 9.3 ms at most
NOT_MEASURED = 0x80000


class Bme280:
    name = "BME280 or BMP280"
    period_ms = 10_000

    def __init__(self, i2c: "I2c") -> None:
        self._i2c = i2c

    async def start(self) -> None:
        await try_addresses(self._start_at, ADDRESSES)

    async def read(self) -> "dict[str, float]":
        if self._h:  # each time, as a dip in power would reset it
            self._i2c.writeto_mem(self._address, CONTROL_HUMIDITY, ONE_SAMPLE)
        self._i2c.writeto_mem(self._address, CONTROL, MEASURE_ONCE)
        await asyncio.sleep(MEASURING_S)
        raw = self._read_twice(RESULTS, 8 if self._h else 6)
        raw_pressure, raw_temperature = (int.from_bytes(raw[i : i + 3], "big") >> 4 for i in (0, 3))
        fine = self._fine_temperature(raw_temperature)
        celsius, hpa = fine / 5120, self._pascals(raw_pressure, fine) / 100
        unmeasured = raw_pressure == raw_temperature == NOT_MEASURED
        if unmeasured or not (-40 <= celsius <= 85 and 300 <= hpa <= 1100):
            raise Faulty("its result is impossible")
        values = {"temperature": celsius, "pressure": hpa}
        if self._h:
            values["humidity"] = self._humidity(raw[6] << 8 | raw[7], fine)
        return values

    async def _start_at(self, address: int) -> None:
        self._address = address
        chip = self._read_twice(CHIP_ID, 1)[0]
        if chip not in (BME280, BMP280):
            raise Faulty(f"the chip at {hex(address)} has the ID {hex(chip)}")
        words = self._read_twice(CALIBRATION, 26)
        self._t = struct.unpack("<Hhh", words[:6])
        self._p = struct.unpack("<Hhhhhhhhh", words[6:24])
        if not self._p[0]:
            raise Faulty("its calibration is empty")
        self._h: tuple[int, ...] = ()
        if chip == BME280:
            packed = self._read_twice(HUMIDITY_CALIBRATION, 7)
            h2, h3, h4, nibbles, h5, h6 = struct.unpack("<hBbBbb", packed)
            self._h = (words[25], h2, h3, h4 * 16 + (nibbles & 15), h5 * 16 + (nibbles >> 4), h6)

    def _read_twice(self, register: int, count: int) -> bytes:
        """The chip has no checksum, and one wrong bit of calibration would spoil every reading."""
        data = self._i2c.readfrom_mem(self._address, register, count)
        if data != self._i2c.readfrom_mem(self._address, register, count):
            raise Faulty("its answers are garbled")
        return data

    def _fine_temperature(self, raw: int) -> float:
        t1, t2, t3 = self._t
        rise = raw / 16384 - t1 / 1024
        return float(rise * t2 + rise * rise * t3 / 64)

    def _pascals(self, raw: int, fine: float) -> float:
        p1, p2, p3, p4, p5, p6, p7, p8, p9 = self._p
        warmth = fine / 2 - 64000
        offset = (warmth * warmth * p6 / 32768 + warmth * p5 * 2) / 4 + p4 * 65536
        sensitivity = p1 * (1 + (p3 * warmth / 524288 + p2) * warmth / 524288 / 32768)
        linear = (1048576 - raw - offset / 4096) * 6250 / sensitivity
        return float(linear + ((p9 * linear / 65536 + p8) * linear / 32768 + p7) / 16)

    def _humidity(self, raw: int, fine: float) -> float:
        h1, h2, h3, h4, h5, h6 = self._h
        warmth = fine - 76800
        sensitivity = h2 / 65536 * (1 + h6 * warmth / 67108864 * (1 + h3 * warmth / 67108864))
        linear = (raw - h4 * 64 - h5 * warmth / 16384) * sensitivity
        return linear * (1 - h1 * linear / 524288)
