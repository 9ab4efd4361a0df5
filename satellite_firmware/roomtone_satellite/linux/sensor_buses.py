"""The sensors on Linux. A transfer blocks for as long as a chip likes, so they have a thread."""

import asyncio
import concurrent.futures
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from serial import Serial
from smbus2 import SMBus, i2c_msg

from roomtone_satellite.sensors.ld2410 import BAUD
from roomtone_satellite.sensors.watch import watch_sensors

_log = logging.getLogger(__name__)

PI_I2C = "/dev/i2c-1"
PI_SERIAL = "/dev/serial0"
BOARD_MODEL = Path("/proc/device-tree/model")
STOP_WITHIN_S = 2


async def watch_linux_sensors(
    report: Callable[[str, float], None],
    hand_near: Callable[[], None],
    *,
    i2c_device: str | None = None,
    radar_device: str | None = None,
    temperature_offset: float = 0,
    humidity_offset: float = 0,
    log: Callable[[str], None] = _log.info,
) -> None:
    """Run `watch_sensors` until cancelled. The callbacks are called on the caller's loop.

    A device of "" is not used. None means the header's pins on a Raspberry Pi, and nothing on
    other computers, whose I2C buses lead to parts that should not be probed.
    """
    loop = asyncio.get_running_loop()
    stop: concurrent.futures.Future[None] = concurrent.futures.Future()

    def relayed(callback: Callable[..., None]) -> Callable[..., None]:
        def call(*arguments: object) -> None:
            if not stop.done():
                callback(*arguments)

        def relay(*arguments: object) -> None:
            with suppress(RuntimeError):  # the loop closed while a transfer was stuck
                loop.call_soon_threadsafe(call, *arguments)

        return relay

    async def watch() -> None:
        with (
            closing(LinuxI2c(chosen_device(i2c_device, PI_I2C))) as i2c,
            closing(LinuxUart(chosen_device(radar_device, PI_SERIAL))) as uart,
        ):
            watching = asyncio.create_task(
                watch_sensors(
                    i2c if i2c.path else None,
                    uart if uart.path else None,
                    relayed(report),
                    relayed(hand_near),
                    temperature_offset,
                    humidity_offset,
                    relayed(log),
                )
            )
            await asyncio.wrap_future(stop)
            watching.cancel()
            await asyncio.wait([watching])

    thread = threading.Thread(target=lambda: asyncio.run(watch()), name="sensors", daemon=True)
    thread.start()
    try:
        await loop.create_future()
    finally:
        stop.set_result(None)
        await asyncio.to_thread(thread.join, STOP_WITHIN_S)


def chosen_device(device: str | None, on_a_pi: str) -> str:
    if device is not None:
        return device
    return on_a_pi if BOARD_MODEL.exists() and b"Raspberry Pi" in BOARD_MODEL.read_bytes() else ""


class _Port:
    """Opened on use and closed on an error, so a USB adapter may come and go."""

    _opened: Any = None

    def __init__(self, path: str) -> None:
        self.path = path

    def close(self) -> None:
        opened, self._opened = self._opened, None
        if opened is not None:
            opened.close()

    @contextmanager
    def _closing_on_error(self) -> Iterator[None]:
        try:
            yield
        except OSError:
            self.close()
            raise


class LinuxI2c(_Port):
    def writeto(self, address: int, data: bytes, /) -> None:
        self._transfer(i2c_msg.write(address, data))

    def readfrom(self, address: int, count: int, /) -> bytes:
        return self._transfer(i2c_msg.read(address, count))

    def writeto_mem(self, address: int, register: int, data: bytes, /) -> None:
        self.writeto(address, bytes([register]) + data)

    def readfrom_mem(self, address: int, register: int, count: int, /) -> bytes:
        return self._transfer(i2c_msg.write(address, [register]), i2c_msg.read(address, count))

    def _transfer(self, *messages: i2c_msg) -> bytes:
        with self._closing_on_error():
            if self._opened is None:
                self._opened = SMBus()  # kept first, as a failed `open` can leave its file open
                self._opened.open(self.path)
            self._opened.i2c_rdwr(*messages)
        return bytes(messages[-1])


class LinuxUart(_Port):
    def read(self, count: int, /) -> bytes:
        with self._closing_on_error():
            if self._opened is None:
                self._opened = Serial(self.path, BAUD, timeout=0, exclusive=True)
            return bytes(self._opened.read(count))
