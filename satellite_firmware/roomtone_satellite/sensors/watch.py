"""Finding sensors, and reporting what they say. Time is counted in each driver's periods."""

import asyncio
import math

from roomtone_satellite.sensors.bme280 import Bme280
from roomtone_satellite.sensors.ld2410 import Ld2410
from roomtone_satellite.sensors.sht4x import Sht4x
from roomtone_satellite.sensors.vl53l0x import Vl53l0x

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from roomtone_satellite.sensors.bus import Driver, I2c, Uart

LOOK_AGAIN_S = 10
HEAD_START_S = 0.2  # of each driver over the next, which may give the same quantity
REPEAT_MS = 60_000
MIN_GAP_MS = 1000
TRUSTED_AFTER_MS = 600_000  # so a loose wire is logged once, not at each touch
WORTH_REPORTING = {
    "temperature": 0.2,
    "humidity": 1,
    "pressure": 0.3,
    "presence": 1,
    "distance": 30,
    "proximity": 5,
}

NEAR_CM, CLEAR_CM = 10, 14
NEAR_READINGS, CLEAR_READINGS = 2, 8


async def watch_sensors(
    i2c: "I2c | None",
    uart: "Uart | None",
    report: "Callable[[str, float], None]",
    hand_near: "Callable[[], None]",
    temperature_offset: float = 0,
    humidity_offset: float = 0,
    log: "Callable[[str], None]" = print,
) -> None:
    """Run until cancelled, whatever the sensors do. With neither bus, return at once.

    `report` gets each quantity when it changes, and each minute. The offsets are added.
    """
    drivers: list[Driver] = []  # of two that give the same quantity, the first is believed
    if i2c is not None:
        drivers += [Sht4x(i2c), Bme280(i2c), Vl53l0x(i2c)]
    if uart is not None:
        drivers.append(Ld2410(uart))
    sensors = [_Sensor(driver, log) for driver in drivers]
    reporter, hand = _Reporter(report), _Hand(hand_near)

    def take(sensor: _Sensor) -> None:
        values = corrected(sensor.values, temperature_offset, humidity_offset)
        if "proximity" in values:
            hand.see(values["proximity"])
        for quantity, value in values.items():
            if sensor is next(each for each in sensors if quantity in each.values):
                reporter.offer(quantity, value, sensor.driver.period_ms)

    if sensors:
        await asyncio.gather(
            *[sensor.watch(take, n * HEAD_START_S) for n, sensor in enumerate(sensors)]
        )


def corrected(
    values: "dict[str, float]", temperature_offset: float, humidity_offset: float
) -> "dict[str, float]":
    """Air that the board has warmed holds the same water, so its relative humidity reads low."""
    if "temperature" not in values:
        return values
    at_sensor, values = values["temperature"], values.copy()
    in_room = values["temperature"] = at_sensor + temperature_offset
    if "humidity" in values:
        humidity = values["humidity"] * _saturation(at_sensor) / _saturation(in_room)
        values["humidity"] = min(100, max(0, humidity + humidity_offset))
    return values


def _saturation(celsius: float) -> float:
    """The Magnus formula for water's vapour pressure, but for a constant factor."""
    return math.exp(17.62 * celsius / (243.12 + celsius))


class _Sensor:
    def __init__(self, driver: "Driver", log: "Callable[[str], None]") -> None:
        self.driver, self._log = driver, log
        self.values: dict[str, float] = {}  # empty unless it is working
        self._logged: set[str] = set()

    async def watch(self, take: "Callable[[_Sensor], None]", after_s: float) -> None:
        name = self.driver.name
        await asyncio.sleep(after_s)
        while True:
            try:
                await self._read_until_failure(take)
            except Exception as error:  # no sensor is worth the satellite's voice
                self.values = {}
                if isinstance(error, OSError) and "found" not in self._logged:
                    self._log_once("absent", f"No {name} is connected ({error}).")
                else:
                    self._log_once("failed", f"The {name} is failing ({error}). Check its wires.")
            await asyncio.sleep(LOOK_AGAIN_S)

    async def _read_until_failure(self, take: "Callable[[_Sensor], None]") -> None:
        driver, working_ms = self.driver, 0
        await driver.start()
        while True:
            self.values = await driver.read()
            if not working_ms:
                self._log_once("found", f"Found the {driver.name}.")
            if working_ms < TRUSTED_AFTER_MS:
                working_ms += driver.period_ms
            elif "failed" in self._logged:
                self._logged.remove("failed")
                self._log(f"The {driver.name} works again.")
            take(self)
            await asyncio.sleep(driver.period_ms / 1000)

    def _log_once(self, state: str, message: str) -> None:
        if state not in self._logged:
            self._logged.add(state)
            self._log(message)


class _Reporter:
    def __init__(self, report: "Callable[[str, float], None]") -> None:
        self._report = report
        self._reported: dict[str, float] = {}
        self._since_ms: dict[str, int] = {}

    def offer(self, quantity: str, value: float, after_ms: int) -> None:
        since_ms = self._since_ms[quantity] = self._since_ms.get(quantity, REPEAT_MS) + after_ms
        changed = abs(value - self._reported.get(quantity, value)) >= WORTH_REPORTING[quantity]
        if since_ms >= (MIN_GAP_MS if changed else REPEAT_MS):
            self._reported[quantity], self._since_ms[quantity] = value, 0
            self._report(quantity, round(value, 1))


class _Hand:
    """A hand is something near where, just before, there was steadily nothing."""

    def __init__(self, hand_near: "Callable[[], None]") -> None:
        self._hand_near = hand_near
        self._near = self._clear = 0  # readings in a row
        self._armed = False

    def see(self, cm: float) -> None:
        self._near = min(self._near + 1, NEAR_READINGS) if cm <= NEAR_CM else 0
        self._clear = min(self._clear + 1, CLEAR_READINGS) if cm >= CLEAR_CM else 0
        self._armed = self._armed or self._clear == CLEAR_READINGS
        if self._armed and self._near == NEAR_READINGS:
            self._armed = False
            self._hand_near()
