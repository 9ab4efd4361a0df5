import asyncio
import ctypes
import os
import threading
from contextlib import asynccontextmanager, nullcontext
from unittest.mock import AsyncMock

import pytest
import smbus2

from roomtone_satellite.linux import sensor_buses, service
from roomtone_satellite.linux.device import Device, Identity, Settings
from roomtone_satellite.sensors import watch
from roomtone_sim.sensors import Bme280Chip, I2cBus, Ld2410Uart, Sht4xChip, Vl53l0xChip
from tests.kit.toy_hub import ToyHub

pytestmark = pytest.mark.real_time


@asynccontextmanager
async def watching(i2c_device="", radar_device=""):
    """Yield the latest values, and the log."""
    values, lines = {}, []

    def report(quantity, value):
        assert threading.current_thread() is threading.main_thread()
        values[quantity] = value

    devices = {"i2c_device": i2c_device, "radar_device": radar_device}
    task = asyncio.create_task(
        sensor_buses.watch_linux_sensors(report, lambda: None, log=lines.append, **devices)
    )
    yield values, lines
    task.cancel()
    await asyncio.wait([task])
    assert task.cancelled()


async def until(condition, meanwhile=lambda: None):
    async with asyncio.timeout(30):
        while not condition():
            meanwhile()
            await asyncio.sleep(0.05)


@pytest.fixture
def kernel(tmp_path, monkeypatch):
    """Chips behind the ioctl of a file that stands for an I2C device."""
    bus = I2cBus(Sht4xChip(20, 50), Bme280Chip(pressure=990), Vl53l0xChip(42))
    bus.path = str(tmp_path / "i2c")
    (tmp_path / "i2c").touch()

    def ioctl(_, request, transfer):
        for message in transfer.msgs[: transfer.nmsgs] if request == 0x0707 else ():
            if message.flags & 1:
                ctypes.memmove(message.buf, bus.readfrom(message.addr, message.len), message.len)
            else:
                bus.writeto(message.addr, bytes(message))

    monkeypatch.setattr(smbus2.smbus2, "ioctl", ioctl)
    return bus


async def test_a_radar_on_a_serial_port_may_come_and_go(tmp_path, monkeypatch):
    monkeypatch.setattr(watch, "LOOK_AGAIN_S", 0.05)
    port = tmp_path / "radar"
    async with watching(radar_device=str(port)) as (values, lines):
        await until(lambda: lines)
        assert "No such file" in lines[0]
        for cm in (150, 300):
            radar, computer = os.openpty()
            port.symlink_to(os.ttyname(computer))
            frame = Ld2410Uart(cm).frame()
            await until(lambda: values.get("distance") == cm, lambda: os.write(radar, frame))  # noqa: B023
            port.unlink()
            os.close(radar)
            os.close(computer)
    assert "sensors" not in [thread.name for thread in threading.enumerate()]


async def test_i2c_chips_are_read_through_smbus2(kernel):
    async with watching(kernel.path) as (values, _):
        await until(lambda: len(values) == 4)
    assert values == {"temperature": 20, "humidity": 50, "pressure": 990, "proximity": 42}


async def test_the_service_sends_the_hub_its_readings_with_the_offsets(
    kernel, tmp_path, monkeypatch
):
    monkeypatch.setattr(service, "AudioLoop", lambda device: nullcontext(AsyncMock()))
    settings = Settings(i2c_device=kernel.path, radar_device="", temperature_offset=-2)
    async with ToyHub(tmp_path / "hub") as hub:
        device = Device(Identity.from_invitation(hub.invitation()), settings)
        async with service.running_on_hardware(device):
            await until(lambda: len(hub.fields("reading")) >= 4)
    assert {"quantity": "temperature", "value": 18} in hub.fields("reading")


async def test_a_stuck_bus_holds_up_neither_the_loop_nor_stopping(kernel, monkeypatch):
    monkeypatch.setattr(sensor_buses, "STOP_WITHIN_S", 0.1)
    stuck, freed = threading.Event(), threading.Event()
    kernel.garble = lambda data: stuck.set() or (freed.wait(60) and data)
    async with watching(kernel.path) as (values, _):
        await until(stuck.is_set)
    (thread,) = (each for each in threading.enumerate() if each.name == "sensors")
    freed.set()
    await asyncio.to_thread(thread.join)
    assert values == {}


def test_only_a_pi_has_its_buses_probed_unasked(tmp_path, monkeypatch):
    monkeypatch.setattr(sensor_buses, "BOARD_MODEL", tmp_path / "model")
    assert sensor_buses.chosen_device(None, "header") == ""
    (tmp_path / "model").write_bytes(b"Raspberry Pi Zero 2 W Rev 1.0\0")
    assert sensor_buses.chosen_device(None, "header") == "header"
    assert sensor_buses.chosen_device("", "header") == ""
