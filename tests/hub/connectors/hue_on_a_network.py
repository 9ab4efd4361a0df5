"""`roomtone connect hue` finds a bridge, which then moves. Run it in an empty network namespace."""

import asyncio
import socket
import subprocess
import sys
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from zeroconf import ServiceInfo
from zeroconf.asyncio import AsyncZeroconf

from roomtone.commands.connect import devices
from roomtone_hub.connectors.hue import pairing as hue_pairing
from roomtone_hub.connectors.hue.connector import follow_bridge
from roomtone_hub.connectors.services import Feed
from roomtone_hub.home.connections import HUE, Connection
from roomtone_hub.home.house import House
from tests.kit.fake_hue import FakeBridge
from tests.kit.rooms import until


@asynccontextmanager
async def announced(bridge):
    kind = hue_pairing.SERVICE_TYPE
    async with bridge, AsyncZeroconf() as responder:
        service = ServiceInfo(kind, f"Hue.{kind}", bridge.port, parsed_addresses=["127.0.0.1"])
        await (await responder.async_register_service(service, cooperating_responders=True))
        yield


async def scenario(folder):
    config = folder / "house.toml"
    config.write_text('data_dir = "data"\ntimezone = "UTC"')
    bridge, connection = FakeBridge(folder), Connection(folder / "data", HUE)
    bridge.pressed = True
    async with announced(bridge):
        await asyncio.to_thread(devices.hue, None, config)
    assert connection.login() == bridge.login
    assert len(connection.devices()) == 7

    bridge.port = 443
    async with announced(bridge):
        feed = Feed(house := House(), None, connection)
        follow = partial(follow_bridge, connection.login(), may_search=True)
        following = asyncio.create_task(feed.keep(follow))
        await until(lambda: house.lights, 60)
        following.cancel()
        await asyncio.wait([following])
    assert connection.login().address == "127.0.0.1"


if __name__ == "__main__":
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "this is a real network"
    subprocess.run(["ip", "link", "set", "lo", "up", "multicast", "on"], check=True)
    asyncio.run(scenario(Path(sys.argv[1])))
