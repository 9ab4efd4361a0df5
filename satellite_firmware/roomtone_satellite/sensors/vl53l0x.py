"""ST VL53L0X: the distance to whatever is in front of it, by the flight time of light.

ST publishes no register map. The sequences are those of its API (STSW-IMG005), written here as
`register=value` in hex. Register ff selects the page.
"""

import asyncio

from roomtone_satellite.sensors.bus import Faulty, poll

TYPE_CHECKING = False
if TYPE_CHECKING:
    from roomtone_satellite.sensors.bus import I2c

ADDRESS = 0x29
MODEL = 0xEE
REACH_CM = 200  # also what it reports with nothing in reach

START = 0x00
SEQUENCE = 0x01
PERIOD = 0x04
CLEAR_INTERRUPT = 0x0B
INTERRUPT = 0x13
RESULT = 0x14
LIMIT_CHECKS = 0x60
MEMORY_STROBE = 0x83
PAD_VOLTAGE = 0x89
STOP_VARIABLE = 0x91
REFERENCE_SPADS = 0xB0
MODEL_ID = 0xC0
OSCILLATOR = 0xF8

START_TIMED = 0x04
GOOD_RANGE = 11
FIRST_APERTURE_SPAD = 12

UNLOCK, LOCK = "80=01 ff=01 00=00", "00=01 ff=00 80=00"
DEFAULT_TUNING = """
    ff=01 00=00 ff=00 09=00 10=00 11=00 24=01 25=ff 75=00 ff=01 4e=2c 48=00 30=20
    ff=00 30=09 54=00 31=04 32=03 40=83 46=25 60=00 27=00 50=06 51=00 52=96 56=08 57=30
    61=00 62=00 64=00 65=00 66=a0 ff=01 22=32 47=14 49=ff 4a=00 ff=00 7a=0a 7b=00 78=21
    ff=01 23=34 42=00 44=ff 45=26 46=05 40=40 0e=06 20=1a 43=40 ff=00 34=03 35=44
    ff=01 31=04 4b=09 4c=05 4d=04 ff=00 44=00 45=20 47=08 48=28 67=00 70=04 71=01 72=fe
    76=00 77=00 ff=01 0d=01 ff=00 80=01 01=f8 ff=01 8e=01 00=01 ff=00 80=00
"""


class Vl53l0x:
    name = "VL53L0X"
    period_ms = 100

    def __init__(self, i2c: "I2c") -> None:
        self._i2c = i2c

    async def start(self) -> None:
        await self._run("ff=00")  # a restart of the board may have left it on any page
        if (model := self._get(MODEL_ID)) != MODEL:
            raise Faulty(f"the chip at {hex(ADDRESS)} has the ID {hex(model)}")
        self._set(START, 0)  # or still ranging
        await asyncio.sleep(self.period_ms / 1000)
        self._set(PAD_VOLTAGE, self._get(PAD_VOLTAGE) | 1)  # 2.8 V, as breakout boards have
        await self._run("88=00 " + UNLOCK)
        stop_variable = self._get(STOP_VARIABLE)
        await self._run(LOCK + " 01=ff")
        await self._choose_reference_spads()
        await self._run(DEFAULT_TUNING)
        self._set(LIMIT_CHECKS, self._get(LIMIT_CHECKS) | 0x12)  # judge only the final range
        await self._run("0a=04 0b=01")  # interrupt on each new result
        await self._calibrate(sequence=0x01, start=0x41)  # the detectors' voltage
        await self._calibrate(sequence=0x02, start=0x01)  # their phase
        await self._run("01=e8 " + UNLOCK)
        self._set(STOP_VARIABLE, stop_variable)
        await self._run(LOCK)
        ticks_a_ms = int.from_bytes(self._i2c.readfrom_mem(ADDRESS, OSCILLATOR, 2), "big") or 1
        self._i2c.writeto_mem(ADDRESS, PERIOD, (self.period_ms * ticks_a_ms).to_bytes(4, "big"))
        self._set(START, START_TIMED)

    async def read(self) -> "dict[str, float]":
        await poll(self._has_result, 10, 500)
        result = self._i2c.readfrom_mem(ADDRESS, RESULT, 12)
        self._set(CLEAR_INTERRUPT, 1)
        cm = (result[10] << 8 | result[11]) / 10
        return {"proximity": min(cm, REACH_CM) if result[0] >> 3 & 15 == GOOD_RANGE else REACH_CM}

    async def _choose_reference_spads(self) -> None:
        """Enable as many of the good reference detectors as the factory found it to need."""
        await self._run(UNLOCK + " ff=06")
        self._set(MEMORY_STROBE, self._get(MEMORY_STROBE) | 4)
        await self._run("ff=07 81=01 80=01 94=6b 83=00")
        await poll(lambda: self._get(MEMORY_STROBE), 5, 500)
        self._set(MEMORY_STROBE, 1)
        factory = self._get(0x92)
        await self._run("81=00 ff=06")
        self._set(MEMORY_STROBE, self._get(MEMORY_STROBE) & ~4)
        await self._run("ff=01 " + LOCK)

        good = self._i2c.readfrom_mem(ADDRESS, REFERENCE_SPADS, 6)
        first = FIRST_APERTURE_SPAD if factory & 0x80 else 0
        usable = [spad for spad in range(first, 48) if good[spad // 8] >> spad % 8 & 1]
        chosen = bytearray(6)
        for spad in usable[: factory & 0x7F]:
            chosen[spad // 8] |= 1 << spad % 8
        await self._run("ff=01 4f=00 4e=2c ff=00 b6=b4")
        self._i2c.writeto_mem(ADDRESS, REFERENCE_SPADS, bytes(chosen))

    async def _calibrate(self, sequence: int, start: int) -> None:
        self._set(SEQUENCE, sequence)
        self._set(START, start)
        await poll(self._has_result, 10, 500)
        self._set(CLEAR_INTERRUPT, 1)
        self._set(START, 0)

    async def _run(self, writes: str) -> None:
        for write in writes.split():
            self._set(int(write[:2], 16), int(write[3:], 16))
            await asyncio.sleep(0)  # in one go, the tuning would hold up the audio

    def _has_result(self) -> int:
        return self._get(INTERRUPT) & 7

    def _get(self, register: int) -> int:
        return self._i2c.readfrom_mem(ADDRESS, register, 1)[0]

    def _set(self, register: int, value: int) -> None:
        self._i2c.writeto_mem(ADDRESS, register, bytes([value]))
