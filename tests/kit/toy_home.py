import asyncio
import contextlib
from datetime import UTC, datetime, timedelta
from unittest import mock

import pytest

from roomtone_hub.app.startup import running_hub
from roomtone_hub.store import wall_clock
from roomtone_hub.support.tasks import Tasks
from roomtone_satellite.linux.identity import Identity
from tests.kit import tones
from tests.kit.loopback import loopback_config
from tests.kit.rooms import OwnRoom, StockRoom, clock, until

LIGHTS = {"Kitchen Ceiling": "kitchen", "Bedroom Ceiling": "bedroom", "Hall Lamp": "hall"}
STARTS_AT = datetime(2030, 6, 1, 15, 5, tzinfo=UTC)


class Home:
    """A real hub with toy engines. The kitchen and the bedroom have stock satellites."""

    def __init__(self, data_dir):
        self.engines = tones.engines()
        self.kitchen, self.bedroom = StockRoom(), StockRoom()
        self.settings, self.more_satellites = {}, []
        self.hub = None
        self._began = STARTS_AT
        self._data_dir, self._link_port = data_dir, 0
        self._running, self._tasks = contextlib.AsyncExitStack(), Tasks()

    async def __aenter__(self):
        for room in (self.kitchen, self.bedroom):
            await room.switch_on()
            self._tasks.start(room.run())
        await self.start_hub()
        await until(lambda: self.kitchen.connected and self.bedroom.connected)
        await asyncio.sleep(10)  # the usual replies are in the cache by now
        return self

    async def __aexit__(self, *_):
        await self.stop_hub()
        await self._tasks.aclose()
        self.kitchen.switch_off()
        self.bedroom.switch_off()

    async def start_hub(self):
        config = loopback_config(
            self._data_dir,
            link={"host": "127.0.0.1", "port": self._link_port},
            satellite=[
                {"room": name, "uri": f"tcp://127.0.0.1:{room.port}"}
                for name, room in (("kitchen", self.kitchen), ("bedroom", self.bedroom))
            ]
            + self.more_satellites,
            virtual_light=[{"name": name, "room": room} for name, room in LIGHTS.items()],
            **self.settings,
        )
        loop = asyncio.get_running_loop()
        hub = running_hub(
            config, self.engines, lambda: self._began + timedelta(seconds=loop.time())
        )
        self._running.enter_context(mock.patch.object(wall_clock, "steady_s", self._steady_s))
        self.hub = await self._running.enter_async_context(hub)
        self._link_port = self.hub.pairing.port

    async def stop_hub(self):
        await self._running.aclose()

    async def own_satellite(self, name):
        room = OwnRoom(Identity.from_invitation(await self.hub.pairing.invite(name)))
        self._tasks.start(room.run())
        started_at = clock()
        await until(lambda: room.core.connected and clock() > started_at + 2)
        return room

    def skip_days(self, days):
        """A running hub lives through them, and so has no cause to doubt its clock."""
        self._began += timedelta(days=days)

    def _steady_s(self, loop):
        return loop.time() + (self._began - STARTS_AT).total_seconds()

    def lit(self):
        return {room for name, room in LIGHTS.items() if self.hub.house.state_of(name).on}

    async def outcomes(self):
        return [trace.outcome for trace in reversed(await self.hub.traces.recent(100))]


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)
