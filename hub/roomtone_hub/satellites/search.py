"""Looking for stock satellites by mDNS. It happens only when asked for, and connects none."""

import asyncio
from collections.abc import Collection
from contextlib import closing, suppress
from dataclasses import dataclass

from wyoming.info import Describe, Info, Satellite
from zeroconf import Error, IPVersion, ServiceStateChange
from zeroconf.asyncio import AsyncServiceBrowser, AsyncServiceInfo, AsyncZeroconf

from roomtone_hub.config.fields import ESPHOME, MAX_NAME_LENGTH, Address
from roomtone_hub.satellites.own.discovery import reachable_addresses
from roomtone_protocols.connection import LINK_ERRORS
from roomtone_protocols.wyoming_peer import WyomingPeer

SCHEMES = {"_wyoming._tcp.local.": "tcp", "_esphomelib._tcp.local.": ESPHOME}
LISTEN_FOR_S = 2
ANSWER_WITHIN_S = 2
MAX_FOUND = 100


@dataclass(frozen=True)
class FoundSatellite:
    name: str  # as the device gives it, so anyone on the network can choose it
    uri: str
    needs_key: bool = False


async def search(listening_on: str, skipping: Collection[Address]) -> list[FoundSatellite]:
    """Raises `OSError` if there is no network to search."""
    services: dict[str, str] = {}  # the type of each, by name

    def note(service_type: str, name: str, state_change: ServiceStateChange, **_: object) -> None:
        if state_change is ServiceStateChange.Added and len(services) < MAX_FOUND:
            services[name] = service_type

    interfaces = await asyncio.to_thread(reachable_addresses, listening_on)
    async with AsyncZeroconf(interfaces=interfaces) as network:
        async with AsyncServiceBrowser(network.zeroconf, list(SCHEMES), handlers=[note]):
            await asyncio.sleep(LISTEN_FOR_S)
        found = await asyncio.gather(
            *(_identify(network, kind, name, skipping) for name, kind in services.items())
        )
    return sorted({one.uri: one for one in found if one}.values(), key=lambda one: one.name)


async def _identify(
    network: AsyncZeroconf, kind: str, name: str, skipping: Collection[Address]
) -> FoundSatellite | None:
    with suppress(Error, *LINK_ERRORS):
        service = AsyncServiceInfo(kind, name)
        await service.async_request(network.zeroconf, 1000 * ANSWER_WITHIN_S)
        hosts = service.parsed_addresses(IPVersion.V4Only)
        if not hosts or not service.port:
            return None
        aliases = (*hosts, (service.server or "").removesuffix("."))
        addresses = [Address(host, service.port, SCHEMES[kind]) for host in aliases]
        if any(address in skipping for address in addresses):
            return None
        address, said = addresses[0], service.decoded_properties
        if address.scheme == ESPHOME:
            label = said.get("friendly_name") or service.get_name()
            return FoundSatellite(_printable(label), str(address), bool(said.get("api_encryption")))
        if satellite := await _described(address):
            return FoundSatellite(_printable(satellite.name or service.get_name()), str(address))
    return None


async def _described(address: Address) -> Satellite | None:
    """Speech servers announce themselves as satellites do. Asking does not take a device over."""
    async with asyncio.timeout(ANSWER_WITHIN_S):
        with closing(await WyomingPeer.dial(address.host, address.port)) as peer:
            peer.send(Describe())
            return (await peer.receive(Info)).satellite


def _printable(name: object) -> str:
    return "".join(filter(str.isprintable, str(name)[:MAX_NAME_LENGTH]))
