"""Putting the board together, and its one loop over the audio."""

import asyncio
import gc

import machine

from roomtone_satellite.core.broker_link import BrokerDialler
from roomtone_satellite.core.hub_link import HubLink
from roomtone_satellite.esp32 import headroom, parts
from roomtone_satellite.esp32.colours import COLOURS
from roomtone_satellite.esp32.dialler import Dialler
from roomtone_satellite.esp32.satellite import BoardSatellite
from roomtone_satellite.esp32.settings import Settings, load
from roomtone_satellite.esp32.sound import Sound
from roomtone_satellite.esp32.timing import BLOCK_MS
from roomtone_satellite.esp32.wake_word import WakeWord
from roomtone_satellite.esp32.wifi import Wifi
from roomtone_satellite.sensors.watch import watch_sensors

TYPE_CHECKING = False
if TYPE_CHECKING:
    from roomtone_satellite.esp32.satellite import Updates

CPU_HZ = 240_000_000  # it boots at 160 MHz
WATCHDOG_MS = 20_000  # looking up a hub's name can take over 10 s
WATCHDOG_AT_THE_PROMPT_MS = 3_600_000  # it cannot be stopped, only put off
CHORES_EVERY_BLOCKS = 1000 // BLOCK_MS
# Left alone, MicroPython collects when its heap is full, and a large heap takes long to sweep.
COLLECT_EVERY_BYTES = 128 * 1024


def run(slot: str, updates: "Updates") -> None:
    """Ends only by raising. Unless Ctrl-C was the cause, the watchdog then restarts the board."""
    machine.freq(CPU_HZ)
    settings = load()
    try:
        asyncio.run(_Board(settings, slot + "/wake_word.bin", updates).run())
    except KeyboardInterrupt:
        machine.WDT(timeout=WATCHDOG_AT_THE_PROMPT_MS)
        raise


class _Board:
    def __init__(self, settings: Settings, model_path: str, updates: "Updates") -> None:
        self._settings, self._updates = settings, updates
        self._light = parts.Light(settings.pins["light"])
        self._light.show(COLOURS["away"])
        self._button = parts.Switch(settings.pins["button"])
        self._mute = parts.Switch(settings.pins["mute"])
        # A model of its own, as the test's noise would deafen the real one for seconds.
        spare_percent = headroom.measure(WakeWord(model_path))
        print(f"The wake word leaves {spare_percent}% of the processor.")
        self._too_slow = None if settings.wake_on_hub else headroom.fault(spare_percent)
        wake_word = WakeWord(model_path)
        self._core = BoardSatellite(wake_word, settings, updates)
        self._core.headroom = spare_percent
        self._core.set_muted(self._mute.closed)
        self._core.set_fault(self._too_slow)
        self._confirmed = False
        self._wifi = Wifi(settings.wifi_name, settings.wifi_password)
        about_us = {"firmware": updates.version, "echo": "hub"}
        if settings.wake_on_hub or settings.music_wake_on_hub:
            about_us["spot"] = "hub"
        dialler = Dialler(settings, self._wifi, about_us)
        self._link = HubLink(
            self._core, BrokerDialler(dialler) if dialler.by_broker else dialler, print
        )

    async def run(self) -> None:
        gc.collect()
        gc.threshold(COLLECT_EVERY_BYTES)
        self._watchdog = machine.WDT(timeout=WATCHDOG_MS)
        sound = Sound(self._settings.pins, self._settings.microphone_gain_db)
        try:
            await asyncio.gather(
                self._pass_audio(sound), self._wifi.run(), self._link.run(), self._watch_sensors()
            )
        finally:
            sound.close()

    async def _pass_audio(self, sound: Sound) -> None:
        core = self._core
        while True:
            for _ in range(CHORES_EVERY_BLOCKS):
                block = await sound.record()
                if self._mute.has_changed():
                    core.set_muted(self._mute.closed)
                if self._button.has_changed() and self._button.closed:
                    core.press_button()
                core.take(block)
                if sound.late:
                    core.slip()
                else:
                    sound.play(core.give(sound.blocks_ahead))
                self._light.show(COLOURS[core.light])
            self._do_chores()

    def _do_chores(self) -> None:
        self._watchdog.feed()
        self._core.set_signal(self._wifi.signal_dbm)
        if self._core.connected and not self._confirmed:
            self._confirmed = True
            self._updates.confirm()
        if self._core.deaf:
            pin = self._settings.pins["microphone_sd"]
            self._core.set_fault(f"The microphone gives only silence. Check SD, on GPIO {pin}.")
        else:
            self._core.set_fault(self._too_slow)

    async def _watch_sensors(self) -> None:
        settings = self._settings
        try:
            i2c, uart = parts.sensor_bus(settings.pins), parts.radar_port(settings.pins)
        except (OSError, ValueError) as error:
            print(f"Cannot use the sensors' pins ({error}).")
            return
        await watch_sensors(
            i2c,
            uart,
            self._core.report,
            self._core.hand_near,
            settings.temperature_offset,
            settings.humidity_offset,
        )
