"""A hub whose network comes up late and then changes. Run it in an empty network namespace."""

import asyncio
import subprocess
import sys
from pathlib import Path

import ifaddr
from zeroconf.asyncio import AsyncZeroconf

from roomtone_hub.satellites.own import discovery
from roomtone_protocols.wire import link
from tests.kit.pairing import Doorstep


def ip(*commands):
    subprocess.run(["ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)


async def found_at(address, invitation):
    name = f"roomtone-{invitation.fingerprint[:12]}.{link.SERVICE_TYPE}"
    while True:
        async with AsyncZeroconf(interfaces=[address]) as seeker:
            service = await seeker.async_get_service_info(link.SERVICE_TYPE, name, timeout=1000)
        if service and address in service.parsed_addresses():
            return service


async def scenario(folder):
    discovery.CHECK_ADDRESSES_EVERY_S = 0.1
    ip("link set lo up")
    async with asyncio.timeout(60), Doorstep(folder, "0.0.0.0", discovery=True) as gate:
        assert (await gate.pairing.invite("hall")).host == "127.0.0.1"

        ip("link add lan type veth peer name other", "link set lan up", "link set other up")
        ip("address add 10.1.0.5/24 dev lan")
        invitation = await gate.pairing.invite("hall")
        assert invitation.host == "10.1.0.5"
        service = await found_at("10.1.0.5", invitation)
        assert service.port == invitation.port
        assert service.decoded_properties == {"fingerprint": invitation.fingerprint}

        ip("address flush dev lan", "address add 10.2.0.9/24 dev lan")
        await found_at("10.2.0.9", invitation)

        # A second network, such as a container bridge, is not the one that leads out.
        ip("address add 172.17.0.1/16 dev other", "route add default via 10.2.0.1")
        assert (await gate.pairing.invite("hall")).host == "10.2.0.9"


if __name__ == "__main__":
    assert not any(adapter.ips for adapter in ifaddr.get_adapters()), "this is a real network"
    asyncio.run(scenario(Path(sys.argv[1])))
