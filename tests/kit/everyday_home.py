"""The small house of the skills' tests, with sensors, and speakers that can be turned down."""

import asyncio
from contextlib import asynccontextmanager
from datetime import timedelta

from roomtone_hub.app.everyday import Everyday
from roomtone_hub.app.responder import Responder
from roomtone_hub.config import Config
from roomtone_hub.home.readings import Readings
from roomtone_hub.home.speakers import Volume
from roomtone_hub.store.database import Database
from tests.kit import text_home as home


class Home(home.Home):
    def __init__(self, folder, house=None, start=home.AFTERNOON, config=None, **settings):
        super().__init__(folder, house, start)
        self.config = config or Config(timezone="Europe/London", **settings)
        self.announced, self.silences = [], {}
        self.volumes = dict.fromkeys(self.house.rooms, Volume(70))

    @asynccontextmanager
    async def running(self):
        self._loop = asyncio.get_running_loop()
        async with (
            Database.open(self.path) as self.database,
            Readings.running(self.database, self.now) as self.readings,
            Everyday.running(
                self.config, self.house, self.database, self, self.readings, self.now
            ) as everyday,
            Responder.running(
                self.house, self.database, self, self.now, everyday
            ) as self.responder,
            everyday.starting_routines(self.responder.run),
        ):
            await asyncio.sleep(0)
            yield self

    def now(self):
        """Routines are planned on a thread, which has no loop to ask."""
        return (self.start + timedelta(seconds=self._loop.time())).astimezone(home.LONDON)

    def sense(self, room, **values):
        for quantity, value in values.items():
            self.readings.report(room, room, quantity, value)

    async def hold(self, minutes, room, **values):
        """Report each minute, as a satellite does."""
        for _ in range(minutes):
            self.sense(room, **values)
            await asyncio.sleep(60)

    async def announce(self, room, text, in_quiet_hours=False):
        why = self.silence(room)
        heard = room not in self.away and (not why or (why == "quiet_hours" and in_quiet_hours))
        if heard:
            self.announced.append((room, text))
        return heard

    def silence(self, room):
        return self.silences.get(room)

    def occupied_rooms(self):
        return self.readings.occupied_rooms()

    def volume(self, room):
        return self.volumes.get(room)

    async def set_volume(self, room, percent, muted):
        self.volumes[room] = Volume(percent or self.volumes[room].percent, muted)
