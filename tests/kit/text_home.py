"""A small house to talk to, with a clock that can be set and speakers that keep notes."""

import asyncio
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from roomtone_hub.app.responder import Responder
from roomtone_hub.home.alarm_relay import AlarmRelay
from roomtone_hub.home.house import House, Light
from roomtone_hub.store.database import Database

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


def dry(house=None, now=AFTERNOON):
    return Responder.dry(house or make_house(), lambda: now)


class Home:
    def __init__(self, folder, house=None, start=AFTERNOON):
        self.path = folder / "hub.db"
        self.house = house or make_house()
        self.start = start.astimezone(UTC)
        self.away = set()  # rooms whose satellite is not connected
        self.alarm_relay = AlarmRelay()
        self.rings, self.hushed, self.shown = [], [], []

    def now(self):
        return (self.start + timedelta(seconds=asyncio.get_running_loop().time())).astimezone(
            LONDON
        )

    def set_clock(self, **forward):
        self.start += timedelta(**forward)

    @asynccontextmanager
    async def running(self):
        async with (
            Database.open(self.path, self.now) as self.database,
            Responder.running(self.house, self.database, self, self.now) as self.responder,
        ):
            yield self

    async def reply(self, text, room="kitchen"):
        return await self.responder.carry_out(self.responder.plan(text, room))

    async def say(self, text, room="kitchen"):
        return (await self.reply(text, room)).text

    def lit(self):
        return {light.id for light in self.house.lights if self.house.state(light).on}

    def room_to_ring(self, room):
        return room

    async def ring(self, room, text, alarm=None, moved=None):
        while room in self.away:  # noqa: ASYNC110
            await asyncio.sleep(1)
        self.rings.append((room, text))

    def hush(self, room):
        self.hushed.append(room)

    def show_timer(self, room, change):
        self.shown.append((room, change))
