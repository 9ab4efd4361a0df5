import asyncio
from contextlib import asynccontextmanager

import pytest
from aiohttp import web

from roomtone_hub.actions.pin import store_pin
from tests.kit.quiet_hub import EMPTY_HOUSE, quiet_hub

PIN = "4821"
DEVICES = """
virtual_light = [
    { name = "Ceiling", room = "kitchen" },
    { name = "Ceiling", room = "bedroom" },
    { name = "Tolomeo", room = "bedroom", aliases = ["desk light"] },
]
virtual_device = [
    { name = "Front Door", room = "hall", kind = "lock", may_open = true },
    { name = "Back Door", room = "kitchen", kind = "lock" },
    { name = "Garage Door", room = "garage", kind = "door", may_open = true },
    { name = "Blind", room = "kitchen", kind = "cover" },
    { name = "Blind", room = "bedroom", kind = "cover" },
    { name = "Thermostat", room = "hall", kind = "climate" },
    { name = "Fan", room = "kitchen", kind = "switch" },
    { name = "Fan", room = "bedroom", kind = "switch" },
    { name = "Coffee Machine", room = "kitchen", kind = "switch", aliases = ["espresso"] },
    { name = "Freezer Plug", room = "garage", kind = "switch", confirm = true },
    { name = "Reading", room = "bedroom", kind = "scene", lights = { Tolomeo = 70, Ceiling = 0 } },
]
"""


class Talker:
    """Types to a whole hub."""

    def __init__(self, hub):
        self.hub, self.house, self.responder = hub, hub.house, hub.responder

    async def say(self, text, room="kitchen"):
        return (await self.hub.responder.ask(text, room)).reply

    async def say_within_2_s(self, text, room="kitchen"):
        async with asyncio.timeout(2):
            return await self.say(text, room)

    def active(self):
        """What is on, open or unlocked."""
        on = {one.id for one in self.house.devices if self.house.state(one).on}
        return on - {"hall/Thermostat"}


@asynccontextmanager
async def talking(folder, settings=""):
    async with quiet_hub(folder, EMPTY_HOUSE + settings) as hub:
        yield Talker(hub)


@pytest.fixture
def home(tmp_path):
    store_pin(tmp_path / "data", PIN)
    return talking(tmp_path, DEVICES)


class Server:
    """A fake on loopback, which keeps its port when it is switched off and on."""

    port, tls = 0, None

    async def __aenter__(self):
        app = web.Application()
        app.add_routes(self.routes())
        self._runner = web.AppRunner(app, shutdown_timeout=0.01, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self.port, ssl_context=self.tls).start()
        self.port = self._runner.addresses[0][1]
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()
