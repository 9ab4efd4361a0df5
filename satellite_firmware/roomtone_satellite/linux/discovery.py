"""Finding the paired hub by mDNS. An answer is only a hint: the certificate is checked anyway."""

import asyncio
import contextlib

from zeroconf import ServiceStateChange, Zeroconf
from zeroconf.asyncio import AsyncServiceBrowser, AsyncServiceInfo, AsyncZeroconf

from roomtone_protocols.wire import link

SEARCH_S = 1.5
MAX_ADDRESSES = 8


async def find_hub(fingerprint: str) -> list[tuple[str, int]]:
    """Return the addresses announced for that certificate, or none."""
    names: asyncio.Queue[str] = asyncio.Queue()

    def seen(
        zeroconf: Zeroconf, service_type: str, name: str, state_change: ServiceStateChange
    ) -> None:
        names.put_nowait(name)

    # Just after boot there may be no network to search yet (the first two).
    with contextlib.suppress(OSError, RuntimeError, TimeoutError):
        async with (
            AsyncZeroconf() as mdns,
            AsyncServiceBrowser(mdns.zeroconf, link.SERVICE_TYPE, handlers=[seen]),
            asyncio.timeout(SEARCH_S),
        ):
            while True:
                hub = AsyncServiceInfo(link.SERVICE_TYPE, await names.get())
                await hub.async_request(mdns.zeroconf, timeout=500)
                if hub.port and hub.decoded_properties.get("fingerprint") == fingerprint:
                    return [(host, hub.port) for host in hub.parsed_addresses()[:MAX_ADDRESSES]]
    return []
