"""The drivers on fake chips. These run on CPython and on MicroPython, so they use no pytest."""

import asyncio
import random

from roomtone_satellite.sensors.bme280 import Bme280
from roomtone_satellite.sensors.ld2410 import Ld2410
from roomtone_satellite.sensors.sht4x import Sht4x, crc
from roomtone_satellite.sensors.watch import watch_sensors
from roomtone_sim.sensors import (
    Bme280Chip,
    I2cBus,
    Ld2410Uart,
    RegisterChip,
    Sht4xChip,
    Vl53l0xChip,
)

SCENARIOS = {}
MANUAL_FRAME = bytes.fromhex("F4F3F2F1 0D00 02AA 02 510000 00003B 0000 5500 F8F7F6F5")


def scenario(function):
    SCENARIOS[function.__name__] = function
    return function


class Watched:
    def __init__(self, *chips, uart=None, **offsets):
        self.bus = I2cBus(*chips)
        self.reports, self.lines, self.hands = [], [], 0
        self._watch = watch_sensors(
            self.bus, uart, self._report, self._hand, log=self.lines.append, **offsets
        )

    async def __aenter__(self):
        self._task = asyncio.create_task(self._watch)
        await asyncio.sleep(2)
        return self

    async def __aexit__(self, *_):
        assert not self._task.done()
        self._task.cancel()

    def values(self, quantity):
        return [value for each, value in self.reports if each == quantity]

    def lines_on(self, name):
        return [line for line in self.lines if name in line]

    def _report(self, quantity, value):
        self.reports.append((quantity, value))

    def _hand(self):
        self.hands += 1


class Arriving:
    def __init__(self, pieces):
        self._pieces = [b""]
        self._pieces += pieces

    def read(self, count):
        return self._pieces.pop(0) if self._pieces else None


async def read_once(driver):
    await driver.start()
    return await driver.read()


def noise(data):
    return bytes(random.getrandbits(8) for _ in data)


@scenario
async def the_sht4x_agrees_with_its_datasheet():
    assert crc(b"\xbe\xef") == 0x92
    bus = I2cBus(Sht4xChip())
    bus.garble = lambda _: bytes.fromhex("6666 93 8000 A2")
    values = await read_once(Sht4x(bus))
    assert (round(values["temperature"], 2), round(values["humidity"], 2)) == (25.0, 56.5)


@scenario
async def the_bmp280_agrees_with_its_datasheet():
    chip = RegisterChip(0x77)
    chip.registers[0xD0] = 0x58
    chip.registers[0x88:0xA0] = bytes.fromhex("706b436718fc 7d8e43d6d00b270b8c00f9ff8c3cf8c67017")
    chip.registers[0xF7:0xFD] = bytes.fromhex("655ac0 7eed00")  # 415148 and 519888
    values = await read_once(Bme280(I2cBus(chip)))
    assert {name: round(value, 2) for name, value in values.items()} == {
        "temperature": 25.08,
        "pressure": 1006.53,
    }


@scenario
async def the_bme280s_float_and_integer_formulas_agree():
    for truth in ((-30, 5, 400), (0, 95, 900), (21.5, 45, 1013.2), (70, 60, 1090)):
        values = await read_once(Bme280(I2cBus(Bme280Chip(*truth))))
        for index, quantity in enumerate(("temperature", "humidity", "pressure")):
            assert abs(values[quantity] - truth[index]) < 0.03, (values, truth)


@scenario
async def the_radars_example_frame_is_read_wherever_it_is_split():
    stream = b"\x00\xf4\xf3" + MANUAL_FRAME[:9] + MANUAL_FRAME
    for cut in range(len(stream)):
        values = await read_once(Ld2410(Arriving([stream[:cut], stream[cut:]])))
        assert values == {"presence": 1, "distance": 0}  # the 81 cm is of no moving target


@scenario
async def the_newest_whole_radar_frame_counts():
    old, new = Ld2410Uart(300).frame(), Ld2410Uart(120, moving=True).frame()
    engineering = new[:4] + b"\x23\x00\x01" + new[7:17] + bytes(22) + new[17:]
    broken = [old[:10] + old[11:], old[:7] + b"\xab" + old[8:], old[:13] + b"\x7f" + old[14:]]
    for frame in (new, engineering):
        values = await read_once(Ld2410(Arriving([old + frame + b"".join(broken) + old[:12]])))
        assert values == {"presence": 1, "distance": 120}


@scenario
async def every_sensor_is_found_and_the_better_thermometer_is_believed():
    thermometer, ranger = Sht4xChip(20, 50, address=0x45), Vl53l0xChip(42)
    async with Watched(thermometer, Bme280Chip(23, 40, 990), ranger, uart=Ld2410Uart(150)) as room:
        assert sorted(room.reports) == [
            ("distance", 150),
            ("humidity", 50),
            ("presence", 1),
            ("pressure", 990),
            ("proximity", 42),
            ("temperature", 20),
        ]
        assert ranger.registers[0xB0:0xB6] == b"\x00\xd0\x03\x00\x00\x00"  # 5 good ones from 12
        room.bus.chips.remove(thermometer)
        await asyncio.sleep(25)
        assert room.values("temperature") == [20, 23]


@scenario
async def a_value_is_reported_on_a_change_and_each_minute():
    chip = Sht4xChip(20)
    async with Watched(chip) as room:
        chip.temperature = 20.1
        await asyncio.sleep(50)
        assert room.values("temperature") == [20]
        await asyncio.sleep(10)
        chip.temperature = 21
        await asyncio.sleep(10)
        assert room.values("temperature") == [20, 20.1, 21]


@scenario
async def someone_walking_about_is_reported_at_most_each_second():
    radar = Ld2410Uart(moving=True)
    async with Watched(uart=radar) as room:
        for step in range(100):
            radar.cm = 50 + 5 * step + 40 * (step % 2)
            await asyncio.sleep(0.1)
        radar.cm = None
        await asyncio.sleep(2)
        assert room.values("presence") == [0, 1, 0]
        assert 6 <= len(room.values("distance")) <= 13


@scenario
async def the_offset_for_self_heating_corrects_the_humidity_too():
    async with Watched(Sht4xChip(25, 40), temperature_offset=-5) as room:
        assert room.values("temperature") == [20]
        assert abs(room.values("humidity")[0] - 40 * 31.70 / 23.39) < 0.2  # hPa, from steam tables
    async with Watched(Sht4xChip(25, 90), temperature_offset=-5) as room:
        assert room.values("humidity") == [100]
    async with Watched(Sht4xChip(25, 40), humidity_offset=3) as room:
        assert room.values("humidity") == [43]


@scenario
async def absent_sensors_cost_a_line_each_and_are_found_when_plugged_in():
    radar = Ld2410Uart(80)
    radar.plugged_in = False
    async with Watched(uart=radar) as room:
        await asyncio.sleep(300)
        assert (len(room.lines), room.reports) == (4, [])
        room.bus.chips += [Sht4xChip(), Bme280Chip(humidity=None), Vl53l0xChip()]
        radar.plugged_in = True
        await asyncio.sleep(15)
        assert len(dict(room.reports)) == 6
        assert room.values("proximity") == [200]


@scenario
async def a_loose_wire_costs_one_line():
    chip = Sht4xChip()
    async with Watched(chip) as room:
        for _ in range(10):
            room.bus.chips = [] if room.bus.chips else [chip]
            await asyncio.sleep(30)
        assert [line.split(" (")[0] for line in room.lines_on("SHT4x")] == [
            "Found the SHT4x.",
            "The SHT4x is failing",
        ]
        await asyncio.sleep(700)
        assert room.lines_on("SHT4x")[2:] == ["The SHT4x works again."]


@scenario
async def garbage_is_never_reported():
    random.seed(1)
    for garble in (noise, lambda data: bytes(len(data)), lambda data: b"\xff" * len(data)):
        babble = Arriving([garble(bytes(100)) for _ in range(2000)])
        async with Watched(Sht4xChip(), Bme280Chip(), uart=babble) as room:
            room.reports.clear()
            room.bus.garble = garble
            room.bus.chips.append(Vl53l0xChip(5))
            await asyncio.sleep(200)
            assert (room.reports, room.hands) == ([], 0)
            assert len([line for line in room.lines if "failing" in line]) == 4, room.lines


@scenario
async def a_hand_is_noticed_once_each_time_it_comes():
    chip = Vl53l0xChip(30)
    async with Watched(chip) as room:
        for count in (1, 2):
            chip.cm = 6
            await asyncio.sleep(0.3)
            assert room.hands == count
            for chip.cm in (12, 8, 15, 7):  # it wavers
                await asyncio.sleep(0.4)
            chip.cm = None
            await asyncio.sleep(2)
        chip.cm = 3  # one stray reading
        await asyncio.sleep(0.09)
        chip.cm = None
        await asyncio.sleep(1)
        assert room.hands == 2


@scenario
async def a_wall_is_no_hand_though_the_sensor_drops_out_or_restarts():
    chip = Vl53l0xChip(5)
    async with Watched(chip) as room:
        for chip.cm in (None, 5) * 10:
            await asyncio.sleep(0.3)
        chip.power_up()
        chip.cm = 9
        room.reports.clear()
        await asyncio.sleep(90)
        assert (room.values("proximity")[-1], room.hands) == (9, 0)


@scenario
async def a_ranger_left_half_set_up_by_a_restart_is_found():
    chip = Vl53l0xChip(50)
    chip.write(b"\xff\x07")
    async with Watched(chip) as room:
        assert room.values("proximity") == [50]
