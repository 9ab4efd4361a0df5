"""A simulated house with a private hub, which touches nothing outside this process."""

import asyncio
import contextlib
import tempfile
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import numpy as np

from roomtone_hub.app.hub import Hub
from roomtone_hub.app.startup import running_hub
from roomtone_hub.config import Config, HttpSettings, LinkSettings
from roomtone_hub.config.music import MusicSettings
from roomtone_hub.config.skills import PluginSettings
from roomtone_hub.home.connections import Connection
from roomtone_hub.home.devices import Device
from roomtone_hub.home.house import VIRTUAL, House
from roomtone_models.audio import from_float
from roomtone_models.errors import ModelError
from roomtone_models.wake_word import MicroWakeWord, OpenWakeWord
from roomtone_satellite.linux.device import Settings
from roomtone_sim.air import Acoustics
from roomtone_sim.esp32.install import Firmware
from roomtone_sim.house import SimulatedHouse, simulated_house
from roomtone_sim.people import Clip
from roomtone_sim.room import Room
from roomtone_sim.sound import silence
from roomtone_sim.wifi import LOOPBACK


def private_config(config: Config, scratch: Path) -> Config:
    """Copy only the settings that are known to reach no device, server or stored data."""
    return Config(
        data_dir=scratch,
        timezone=config.timezone,
        language=config.language,
        room=config.room,
        discovery=False,
        http=HttpSettings(host=LOOPBACK, port=0),
        link=LinkSettings(host=LOOPBACK, port=0),
        virtual_light=config.virtual_light,
        virtual_device=config.virtual_device,
        speech_to_text=config.speech_to_text.model_copy(update={"servers": []}),
        speech=config.speech.model_copy(update={"servers": []}),
        wake_word=config.wake_word,
        music=MusicSettings(folder=config.music.folder),
        plugins=PluginSettings(connectors=False),
    )


def stand_ins(config: Config) -> list[Device]:
    """Virtual copies of the devices that Hue, Home Assistant and plug-ins last listed."""
    house = House.from_config(config)
    for connection in Connection.with_devices(config.data_dir):
        house.take_devices(connection.service, connection.devices())
    return [replace(one, source=VIRTUAL) for one in house.devices if one.source != VIRTUAL]


def _owners_plugins(config: Config) -> PluginSettings:
    """A connector would switch real devices, so those have stand-ins."""
    folder = config.plugins.folder_in(config.data_dir)
    found = folder if folder.exists() else config.plugins.folder
    return config.plugins.model_copy(update={"folder": found, "connectors": False})


def calendar_on_the_loop(config: Config) -> Callable[[], datetime]:
    """Return a date and time that keep up with virtual time, so that timers ring in it."""
    clock = asyncio.get_running_loop().time
    offset = time.time() - clock()
    return lambda: datetime.fromtimestamp(offset + clock(), config.zone)


def satellite_settings(config: Config) -> Settings:
    """Return a satellite's default settings, but for the wake word that the hub is set to."""
    try:
        MicroWakeWord(config.wake_word.model)
    except ModelError:
        return Settings(wake_word=config.wake_word.model, wake_engine="open")
    return Settings(wake_word=config.wake_word.model)


def has_wake_word(clip: Clip, settings: Settings) -> bool:
    engine = MicroWakeWord if settings.wake_engine == "micro" else OpenWakeWord
    detector = engine(settings.wake_word)
    wave = np.concatenate([silence(2), clip.wave, silence(1)])
    return detector.score(from_float(wave)) > detector.threshold


@dataclass(frozen=True)
class Home:
    hub: Hub
    house: SimulatedHouse
    firmware: Firmware | None = None  # with it, each satellite is an ESP32

    async def add_room(self, name: str, acoustics: Acoustics | None = None) -> Room:
        invitation = await self.hub.pairing.invite(name, temporary=True)
        self.hub.house.add_room(name)  # so that commands may name it
        return await self.house.add_room(
            name, invitation, acoustics, self.firmware or satellite_settings(self.hub.config)
        )

    def light_is_on(self, name: str, room: str) -> bool:
        """Of several lights with that name, the one in `room` is meant."""
        try:
            return self.hub.house.state_of(name, room).on
        except KeyError:
            return self.hub.house.state_of(name).on


@contextlib.asynccontextmanager
async def private_hub(config: Config, as_installed: bool = False) -> AsyncIterator[Hub]:
    """`as_installed`, it has the plug-ins of the data folder, and stand-ins for its devices."""
    with tempfile.TemporaryDirectory(prefix="roomtone-sim-") as scratch:
        settings = private_config(config, Path(scratch))
        if as_installed:
            settings = settings.model_copy(update={"plugins": _owners_plugins(config)})
        async with running_hub(settings, now=calendar_on_the_loop(config)) as hub:
            for stock in config.satellite:  # never dialled, but commands may name their rooms
                hub.house.add_room(stock.room)
            if as_installed:
                hub.house.take_devices("stand-ins", stand_ins(config))
            yield hub


@contextlib.asynccontextmanager
async def home_around(
    hub: Hub, seed: int = 0, firmware: Firmware | None = None
) -> AsyncIterator[Home]:
    async with simulated_house(seed) as house:
        yield Home(hub, house, firmware)
