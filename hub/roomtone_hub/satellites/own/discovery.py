"""Where satellites can reach this hub, and telling them by mDNS."""

import asyncio
import contextlib
import logging
import socket
from collections.abc import AsyncIterator
from ipaddress import ip_address

import ifaddr
import zeroconf
from zeroconf.asyncio import AsyncZeroconf

from roomtone_hub.support.ports import EVERY_ADDRESS
from roomtone_protocols.wire import link

log = logging.getLogger(__name__)

CHECK_ADDRESSES_EVERY_S = 5
_OFF_THE_NETWORK = ("192.0.2.1", 9)  # reserved for examples, so only the default route leads there


def reachable_addresses(listening_on: str) -> list[str]:
    """Return the addresses of a listener, the likeliest first."""
    if listening_on not in EVERY_ADDRESS:
        return [listening_on]
    own = {ip.ip for each in ifaddr.get_adapters() for ip in each.ips if isinstance(ip.ip, str)}
    outward = sorted((host for host in own if not ip_address(host).is_loopback), reverse=True)
    routed = _address_on_default_route()
    return sorted(outward, key=lambda host: host != routed) or ["127.0.0.1"]


def _address_on_default_route() -> str | None:
    with contextlib.suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.connect(_OFF_THE_NETWORK)  # this looks up a route, and sends nothing
        return str(probe.getsockname()[0])
    return None


async def keep_announcing(listening_on: str, port: int, fingerprint: str) -> None:
    """Announce the hub until cancelled. After a power cut its address may come late, or change."""
    failing = False
    while True:
        addresses = await asyncio.to_thread(reachable_addresses, listening_on)
        try:
            async with _announced(addresses, port, fingerprint):
                failing = False
                await _until_changed(addresses, listening_on)
        except (OSError, RuntimeError, zeroconf.Error) as error:
            if not failing:
                log.warning("Cannot announce the hub by mDNS (%r); its address still works", error)
            failing = True
            await asyncio.sleep(CHECK_ADDRESSES_EVERY_S)


async def _until_changed(addresses: list[str], listening_on: str) -> None:
    while True:
        await asyncio.sleep(CHECK_ADDRESSES_EVERY_S)
        if await asyncio.to_thread(reachable_addresses, listening_on) != addresses:
            return


@contextlib.asynccontextmanager
async def _announced(addresses: list[str], port: int, fingerprint: str) -> AsyncIterator[None]:
    name = f"roomtone-{fingerprint[:12]}"
    service = zeroconf.ServiceInfo(
        link.SERVICE_TYPE,
        f"{name}.{link.SERVICE_TYPE}",
        port=port,
        properties={"fingerprint": fingerprint},
        server=f"{name}.local.",
        parsed_addresses=addresses,
    )
    async with AsyncZeroconf(interfaces=addresses) as responder:
        # No check that the name is free: only this hub's own record, cached somewhere, can hold it.
        await (await responder.async_register_service(service, cooperating_responders=True))
        yield
