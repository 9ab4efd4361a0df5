"""A button, a mute switch and a light on a Raspberry Pi's pins."""

import asyncio
import contextlib
from collections.abc import Iterator
from typing import Any

from roomtone_satellite.linux.device import Device
from roomtone_satellite.linux.errors import SetupError

BOUNCE_S = 0.03
MUTE_CHECK_S = 0.1

STEADY = {"idle": 0.0, "listening": 1.0, "speaking": 0.3, "call": 0.6, "muted": 0.03}
# Seconds on, off, fading in and fading out.
BLINKING = {
    "thinking": (0, 0, 0.3, 0.3),
    "ringing": (0.5, 0.5, 0, 0),
    "away": (0.1, 2.9, 0, 0),
    "fault": (0.15, 0.15, 0, 0),
}


@contextlib.contextmanager
def wired_pins(device: Device) -> Iterator[None]:
    """Switches go between their pin and ground. Call this on the device's event loop."""
    settings = device.settings
    with contextlib.ExitStack() as stack:
        if {settings.button_pin, settings.mute_pin, settings.light_pin} != {None}:
            import gpiozero  # only a Pi needs it

            try:
                _wire(gpiozero, device, stack)
            except (gpiozero.GPIOZeroError, OSError) as error:
                raise SetupError(
                    f"Cannot use the GPIO pins: {error}. Give each part its own pin. On a "
                    "Raspberry Pi, run `sudo apt install swig liblgpio-dev python3-dev` and "
                    "`pip install lgpio`, and join the gpio group; elsewhere, "
                    "leave the pins out of the settings."
                ) from error
        yield


def _wire(gpiozero: Any, device: Device, stack: contextlib.ExitStack) -> None:
    settings, loop = device.settings, asyncio.get_running_loop()
    if settings.button_pin is not None:
        button = stack.enter_context(gpiozero.Button(settings.button_pin, bounce_time=BOUNCE_S))
        button.when_pressed = lambda: loop.call_soon_threadsafe(device.press_button)
    if settings.mute_pin is not None:
        switch = stack.enter_context(gpiozero.Button(settings.mute_pin))
        device.set_muted(switch.is_pressed)
        stack.callback(loop.create_task(_follow_mute_switch(switch, device)).cancel)
    if settings.light_pin is not None:
        led = stack.enter_context(gpiozero.PWMLED(settings.light_pin))
        device.on_light = lambda light: _show(led, light)
        stack.callback(setattr, device, "on_light", None)


async def _follow_mute_switch(switch: Any, device: Device) -> None:
    """Polled, as an edge lost to contact bounce would leave the microphone live."""
    while True:
        await asyncio.sleep(MUTE_CHECK_S)
        device.set_muted(switch.is_pressed)


def _show(led: Any, light: str) -> None:
    if light in BLINKING:
        led.blink(*BLINKING[light])
    else:
        led.value = STEADY[light]
