"""A board whose hub has a new address. Run it in an empty network namespace."""

import asyncio
import sys
from pathlib import Path

import ifaddr

from roomtone_hub.satellites.own.discovery import keep_announcing
from roomtone_protocols.wire.invitation import Invitation
from roomtone_satellite.bundle import build_files
from roomtone_sim.esp32 import SimulatedBoard
from roomtone_sim.esp32.install import Firmware
from tests.kit.private_network import ip
from tests.kit.toy_hub import ToyHub, until

# The simulated chip sends no datagrams, but here they can do no harm.
WITH_MDNS = "import socket, usocket; socket.socket = usocket.socket; import main; main._boot()"


async def scenario(folder):
    ip("link set lo up multicast on", "route add 224.0.0.0/4 dev lo src 127.0.0.1")
    async with ToyHub(folder / "hub") as hub:
        fingerprint = hub.certificate.fingerprint
        announcing = asyncio.create_task(keep_announcing("127.0.0.1", hub.port, fingerprint))
        at_the_old_address = Invitation(fingerprint, "5e" * 16, "127.0.0.2", hub.port)
        Firmware(build_files(compiled=False)).install(folder, at_the_old_address)
        async with SimulatedBoard(folder, command=WITH_MDNS) as board:
            await until(lambda: board.connected)
        announcing.cancel()


if __name__ == "__main__":
    assert not any(adapter.ips for adapter in ifaddr.get_adapters()), "this is a real network"
    asyncio.run(scenario(Path(sys.argv[1])))
