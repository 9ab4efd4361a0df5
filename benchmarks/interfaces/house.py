"""The house that is measured: a real hub with its broker, and a peer for each interface."""

import contextlib
import itertools
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass

from benchmarks.interfaces.esphome import TimedDevice
from benchmarks.lived_in_house import LivedInHouse, lived_in_house, room_names
from benchmarks.scratch_house import free_port
from benchmarks.stock_satellite import StockSatellite
from roomtone_hub.channels.mqtt.broker_files import BrokerFiles
from roomtone_hub.channels.mqtt.mosquitto import running_mosquitto
from roomtone_hub.channels.telegram.settings import AllowedChat, SettingsFile, TelegramSettings
from roomtone_hub.config import Config, load_config
from tests.kit.fake_telegram import BOT, SAM, TOKEN, Telegram

ROOMS, TURNS, ITEMS, FACTS, TIMERS, ROUTINES = 6, 3000, 15, 30, 2, 5
DAYS = 3  # of readings
IN_EACH_ROOM = {
    "Blinds": "cover",
    "Fan": "fan",
    "TV": "media_player",
    "Window": "contact",
    "Radiator": "climate",
}
WYOMING_ROOM, ESPHOME_ROOM = "attic", "cellar"
MQTT_USER = "benchmark"

_SETTINGS = """
[broker]
host = "127.0.0.1"
port = {broker}
[mqtt]
transcripts = true
devices = true
[esphome]
host = "127.0.0.1"
port = 0
[[satellite]]
room = "{wyoming.room}"
uri = "tcp://127.0.0.1:{wyoming.port}"
[[satellite]]
room = "{esphome_room}"
uri = "esphome://127.0.0.1:{esphome.port}"
[[virtual_device]]
name = "Hall Vacuum"
room = "hall"
kind = "vacuum"
[[routine]]
say = "good night"
do = ["turn off all the lights except the bedroom", "close the bedroom blinds"]
reply = "Sleep well."
"""


@dataclass
class Site:
    house: LivedInHouse
    config: Config
    telegram: Telegram
    wyoming: StockSatellite
    esphome: TimedDevice
    mqtt_password: str


@contextlib.asynccontextmanager
async def site_of(times: int) -> AsyncIterator[Site]:
    """At that many times the usual size."""
    wyoming, esphome = StockSatellite(WYOMING_ROOM), TimedDevice()
    async with contextlib.AsyncExitStack() as stack:
        telegram = await stack.enter_async_context(Telegram(time.time))
        await stack.enter_async_context(wyoming.listening("127.0.0.1", 0))
        await esphome.switch_on()
        stack.push_async_callback(esphome.switch_off)

        def connect(config: Config) -> None:
            chats = [AllowedChat(id=SAM, title="Sam", user=SAM)]
            bot = TelegramSettings(token=TOKEN, username=BOT, server=telegram.url, chats=chats)
            SettingsFile(config.data_dir).save(bot)

        settings = _SETTINGS.format(
            broker=free_port(), wyoming=wyoming, esphome=esphome, esphome_room=ESPHOME_ROOM
        )
        settings += _devices_and_routines(times)
        house = await stack.enter_async_context(
            lived_in_house(ROOMS * times, TURNS * times, settings, DAYS, [connect])
        )
        config = load_config(house.hub.config)
        assert config.broker
        password = BrokerFiles(config.data_dir).add_program(MQTT_USER)
        await stack.enter_async_context(running_mosquitto(config.broker, config.data_dir))
        await _furnish(house, times)
        await house.hub.settle()
        yield Site(house, config, telegram, wyoming, esphome, password)


def _devices_and_routines(times: int) -> str:
    devices = (
        f'[[virtual_device]]\nname = "{room.title()} {name}"\nroom = "{room}"\nkind = "{kind}"\n'
        for room in room_names(ROOMS * times)
        for name, kind in IN_EACH_ROOM.items()
    )
    routines = (
        f'[[routine]]\nsay = "ritual {n}"\ndo = "turn on the desk"\n'
        for n in range(1, ROUTINES * times)
    )
    return "".join([*devices, *routines])


async def _furnish(house: LivedInHouse, times: int) -> None:
    for n in range(ITEMS * times):
        item = {"name": "shopping", "add": f"spice number {n}"}
        (await house.api.patch("/lists", json=item)).raise_for_status()
    for n in range(FACTS * times):
        await house.post("/memory", text=f"Box {n} in the attic has the photos from {1700 + n}.")
    for n, room in zip(range(TIMERS * times), itertools.cycle(house.satellites)):
        await house.post("/timers", room=room, seconds=3600 + 60 * n)
