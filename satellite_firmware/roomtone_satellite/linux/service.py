"""A satellite on real hardware."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from roomtone_satellite.linux.audio_loop import AudioLoop
from roomtone_satellite.linux.device import Device
from roomtone_satellite.linux.pins import wired_pins
from roomtone_satellite.linux.sensor_buses import watch_linux_sensors
from roomtone_satellite.linux.wifi import watch_signal


@contextlib.asynccontextmanager
async def running_on_hardware(device: Device) -> AsyncIterator[None]:
    """Enters once the pins and the sound card work. The mute switch is read before any sound."""
    with wired_pins(device):
        async with AudioLoop(device) as audio, asyncio.TaskGroup() as group:
            jobs = (audio.run(), device.run(), _sense(device), watch_signal(device.set_signal))
            tasks = [group.create_task(job) for job in jobs]
            yield
            for task in tasks:
                task.cancel()


async def _sense(device: Device) -> None:
    settings = device.settings
    await watch_linux_sensors(
        device.report,
        device.hand_near,
        i2c_device=settings.i2c_device,
        radar_device=settings.radar_device,
        temperature_offset=settings.temperature_offset,
        humidity_offset=settings.humidity_offset,
    )
