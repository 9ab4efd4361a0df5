import asyncio
from datetime import datetime

import pytest

from tests.kit.text_home import LONDON, Home


class Household(Home):
    """It notes when each thing was heard, and has people who move about."""

    def __init__(self, *arguments, **keywords):
        super().__init__(*arguments, **keywords)
        self.occupied, self.quiet = [], False
        self.rung_at, self.announced = [], []

    async def ring(self, room, text, alarm=None, moved=None):
        await super().ring(room, text)
        self.rung_at.append(f"{self.now():%a %H:%M %Z}")

    async def announce(self, room, text):
        if heard := room not in self.away and not self.quiet:
            self.announced.append((room, text))
        return heard

    def occupied_rooms(self):
        return self.occupied

    def volume(self, room):
        return room not in self.away or None

    async def until(self, written):
        await asyncio.sleep(self._seconds_to(written))

    def skip_to(self, written):
        self.set_clock(seconds=self._seconds_to(written))

    def _seconds_to(self, written):
        moment = datetime.fromisoformat(written).replace(tzinfo=LONDON)
        return moment.timestamp() - self.now().timestamp()


@pytest.fixture
def home(tmp_path):
    """Its clock starts at 15:05 on Wednesday 10 March 2027, in London."""
    return Household(tmp_path).running()


@pytest.fixture
def stopped(tmp_path):
    return Household(tmp_path)
