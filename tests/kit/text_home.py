"""A small house to talk to, with a clock that can be set and speakers that keep notes."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import UTC, datetime, timedelta
from tempfile import TemporaryDirectory
from zoneinfo import ZoneInfo

from roomtone_hub.app.responder import build_responder, dry_services, running_responder
from roomtone_hub.app.services import Services
from roomtone_hub.config import Config
from roomtone_hub.home.alarm_relay import AlarmRelay
from roomtone_hub.home.calls import NoCalls
from roomtone_hub.home.house import House, Light
from roomtone_hub.home.readings import Readings
from roomtone_hub.home.speakers import Volume
from roomtone_hub.language.language import load_language
from roomtone_hub.memory.memory import Memory
from roomtone_hub.music.terms import NO_MUSIC
from roomtone_hub.skills.routines.running import watching_for_routines
from roomtone_hub.skills.routines.skill import Routines
from roomtone_hub.store.database import Database
from roomtone_hub.store.traces import Traces
from roomtone_hub.support.health import Health

LONDON = ZoneInfo("Europe/London")
AFTERNOON = datetime(2027, 3, 10, 15, 5, tzinfo=LONDON)

LIGHTS = [
    Light("Kitchen Ceiling", "kitchen"),
    Light("Worktop", "kitchen"),
    Light("Hall Pendant", "hall"),
    Light("Reading Lamp", "living room"),
    Light("Spotlight", "living room"),
    Light("Spotlight", "bedroom"),
    Light("Night Light", "bedroom"),
]


def make_house(connector=None):
    return House(["office"], LIGHTS, connector)


def dry(house=None, now=AFTERNOON, config=None, embedder=None):
    """A responder that can only plan and foresee, as that of `roomtone ask --dry-run`."""
    with TemporaryDirectory() as folder, ThreadPoolExecutor(1) as thread:  # a test may have a loop
        config = config or Config(data_dir=folder, timezone="Europe/London")
        services = dry_services(
            config, load_language(config.language), house or make_house(), lambda: now
        )
        return build_responder(thread.submit(asyncio.run, services).result(), embedder)


class Home:
    def __init__(self, folder, house=None, start=AFTERNOON, config=None, **settings):
        self.config = config or Config(
            **{"data_dir": folder, "timezone": "Europe/London"} | settings
        )
        self.path = folder / "hub.db"
        self.house = house or make_house()
        self.start = start.astimezone(UTC)
        self.away = set()  # rooms whose satellite is not connected
        self.undisturbed = set()
        self.alarm_relay, self.calls = AlarmRelay(), NoCalls()
        self.rings, self.hushed, self.shown = [], [], []
        self._loop = None

    def now(self):
        """Some planning is done on a thread, which has no loop to ask."""
        loop = self._loop or asyncio.get_running_loop()
        return (self.start + timedelta(seconds=loop.time())).astimezone(LONDON)

    def set_clock(self, **forward):
        self.start += timedelta(**forward)

    @asynccontextmanager
    async def running(self):
        self._loop, self.health = asyncio.get_running_loop(), Health()
        config, house, now = self.config, self.house, self.now
        async with AsyncExitStack() as stack:
            enter = stack.enter_async_context
            self.database = database = await enter(Database.open(self.path, now))
            self.readings = readings = await enter(Readings.running(database, now))
            traces, music = Traces(database, 0, now), await self.start_music(enter)
            language = load_language(config.language)
            memory = Memory(config.memory, database, traces, None, now, language)
            self.services = services = Services(
                config, language, house, now, database, self, readings, traces, memory, music
            )
            self.responder = await enter(running_responder(services, self.health))
            routines, agenda = services.skill(Routines), services.timers.agenda
            await enter(watching_for_routines(config, [routines], self, agenda))
            await asyncio.sleep(0)
            yield self

    async def start_music(self, enter):
        return NO_MUSIC

    async def reply(self, text, room="kitchen"):
        return await self.responder.runner.run(self.responder.plan(text, room))

    async def say(self, text, room="kitchen"):
        return (await self.reply(text, room)).text

    def lit(self):
        return {light.id for light in self.house.lights if self.house.state(light).on}

    def volume(self, room):
        return Volume(50)

    def silence(self, room):
        return None

    async def set_do_not_disturb(self, room, on):
        (self.undisturbed.add if on else self.undisturbed.discard)(room)

    def room_to_ring(self, room):
        return room

    async def ring(self, room, text, alarm=None, moved=None):
        while room in self.away:  # noqa: ASYNC110
            await asyncio.sleep(1)
        self.rings.append((room, text))

    def was_busy(self, room):
        return False

    def hush(self, room):
        self.hushed.append(room)

    def show_timer(self, room, change):
        self.shown.append((room, change))
