"""The small house of the skills' tests, with sensors, and speakers that can be turned down."""

import asyncio

import pytest

from roomtone_hub.home.speakers import Volume
from tests.kit import text_home


class Home(text_home.Home):
    def __init__(self, *arguments, **settings):
        super().__init__(*arguments, **settings)
        self.announced, self.silences = [], {}
        self.volumes = dict.fromkeys(self.house.rooms, Volume(70))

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


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path).running()
