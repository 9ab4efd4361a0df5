"""A satellite on real hardware."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from satellite_firmware.linux.audio_loop import AudioLoop
from satellite_firmware.linux.device import Device
from satellite_firmware.linux.pins import wired_pins


@contextlib.asynccontextmanager
async def running_on_hardware(device: Device) -> AsyncIterator[None]:
    """Enters once the pins and the sound card work. The mute switch is read before any sound."""
    with wired_pins(device):
        async with AudioLoop(device) as audio, asyncio.TaskGroup() as group:
            tasks = [group.create_task(audio.run()), group.create_task(device.run())]
            yield
            for task in tasks:
                task.cancel()
