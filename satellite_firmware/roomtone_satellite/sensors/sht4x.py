"""Sensirion SHT40, SHT41 and SHT45: temperature and humidity."""

import asyncio

from roomtone_satellite.sensors.bus import Faulty, try_addresses

TYPE_CHECKING = False
if TYPE_CHECKING:
    from roomtone_satellite.sensors.bus import I2c

ADDRESSES = (0x44, 0x45, 0x46)
MEASURE_PRECISELY = b"\xfd"
MEASURING_S = 0.015  # 8.3 ms at most


class Sht4x:
    name = "SHT4x"
    period_ms = 10_000

    def __init__(self, i2c: "I2c") -> None:
        self._i2c = i2c

    async def start(self) -> None:
        await try_addresses(self._start_at, ADDRESSES)

    async def read(self) -> "dict[str, float]":
        self._i2c.writeto(self._address, MEASURE_PRECISELY)
        await asyncio.sleep(MEASURING_S)
        answer = self._i2c.readfrom(self._address, 6)
        return {
            "temperature": -45 + 175 * _fraction(answer[:3]),
            "humidity": -6 + 125 * _fraction(answer[3:]),
        }

    async def _start_at(self, address: int) -> None:
        self._address = address
        await self.read()  # it has no identity register


def crc(data: bytes) -> int:
    remainder = 0xFF
    for byte in data:
        remainder ^= byte
        for _ in range(8):
            remainder = (remainder << 1) ^ (0x131 if remainder & 0x80 else 0)
    return remainder


def _fraction(word: bytes) -> float:
    if crc(word[:2]) != word[2]:
        raise Faulty("its checksum is wrong")
    return (word[0] << 8 | word[1]) / 0xFFFF
