"""A hub among devices that announce themselves. Run it in an empty network namespace."""

import asyncio
import sys
from contextlib import closing
from functools import partial
from pathlib import Path

import ifaddr
from wyoming.event import async_read_event, async_write_event
from wyoming.info import Attribution, Info, Satellite
from zeroconf import ServiceInfo
from zeroconf.asyncio import AsyncZeroconf

from tests.hub.web.dashboard.conftest import house
from tests.kit.private_network import ip
from tests.kit.quiet_hub import EMPTY_HOUSE

HOST = "10.1.0.5"
SEARCHING = EMPTY_HOUSE.replace("discovery = false", "").replace("127.0.0.1", HOST)
PI = Satellite("Hall Pi", Attribution("", ""), True, None, None)

heard = []


async def describe(info, reader, writer):
    with closing(writer):
        while event := await async_read_event(reader):
            heard.append(event.type)
            await async_write_event(info.event(), writer)


async def announce(network, name, kind, port, **properties):
    kind = f"_{kind}._tcp.local."
    where = {"port": port, "parsed_addresses": [HOST], "server": f"{name}.local."}
    service = ServiceInfo(kind, f"{name}.{kind}", properties=properties, **where)
    await network.async_register_service(service, cooperating_responders=True)


async def found(api, count):
    """A busy computer may miss an answer, and a person would press Search again."""
    while len(devices := (await api.get("/discovered")).json()) < count:
        pass
    return devices


def plug_in():
    ip("link set lo up", "link add lan type veth peer name other", "link set lan up")
    ip("link set other up", f"address add {HOST}/24 dev lan")


async def scenario(folder):
    plug_in()
    async with (
        asyncio.timeout(90),
        house(folder, SEARCHING) as api,
        AsyncZeroconf(interfaces=[HOST]) as network,
        await asyncio.start_server(partial(describe, Info(satellite=PI)), HOST, 10700),
        await asyncio.start_server(partial(describe, Info()), HOST, 10300),
    ):
        await announce(network, "pi", "wyoming", 10700)
        await announce(network, "whisper", "wyoming", 10300)
        await announce(network, "gone", "wyoming", 10999)
        await announce(network, "p", "esphomelib", 6053, friendly_name="Puck", api_encryption="N")
        pi = {"name": "Hall Pi", "uri": f"tcp://{HOST}:10700", "needs_key": False}
        puck = {"name": "Puck", "uri": f"esphome://{HOST}:6053", "needs_key": True}
        assert await found(api, 2) == [pi, puck]
        assert set(heard) == {"describe"}
        assert not api.hub.switchboard.links()

        await api.post("/approved", json={"name": "Pi", "uri": pi["uri"], "room": "hall"})
        assert await found(api, 1) == [puck]
        await api.delete("/satellites/Pi")


if __name__ == "__main__":
    assert not any(adapter.ips for adapter in ifaddr.get_adapters()), "this is a real network"
    asyncio.run(scenario(Path(sys.argv[1])))
