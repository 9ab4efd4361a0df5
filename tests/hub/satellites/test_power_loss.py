"""A peer that vanishes without hanging up, in a network namespace where that can be staged."""

import subprocess
import sys

import pytest

SCENARIO = """
import asyncio, socket, subprocess
from roomtone_protocols.connection import Connection

async def main():
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    with socket.create_server(("127.0.0.1", 0)) as satellite:
        connection = await Connection.dial(*satellite.getsockname())
        subprocess.run(["ip", "link", "set", "lo", "down"], check=True)
        try:
            await connection.receive()
        except OSError:
            print("noticed")

asyncio.run(main())
"""


@pytest.mark.needs("ip")
def test_keep_alive_notices_a_satellite_that_cannot_be_pinged(in_an_empty_network):
    command = [*in_an_empty_network, sys.executable, "-c", SCENARIO]

    assert subprocess.check_output(command, text=True, timeout=60) == "noticed\n"
