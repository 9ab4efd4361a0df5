"""Finding a Hue bridge, and getting a key from it once its button is pressed."""

import asyncio
import hashlib
import ssl
from urllib.parse import urlsplit

import aiohttp
from aiohue import create_app_key
from aiohue.errors import AiohueException, LinkButtonNotPressed
from zeroconf import IPVersion, ServiceStateChange
from zeroconf.asyncio import AsyncServiceBrowser, AsyncZeroconf

from roomtone_hub.connectors.services import Away
from roomtone_hub.home.connections import Login

SERVICE_TYPE = "_hue._tcp.local."
SEARCH_FOR_S = 3.0
ANSWER_WITHIN_S = 5
PRESS_WITHIN_S = 60.0
ASK_EVERY_S = 1.0
REQUESTS_AT_ONCE = 3  # a bridge refuses more
KEEP_IDLE_FOR_S = 90  # a bridge takes a long time over each TLS handshake


async def find_bridges() -> list[str]:
    """Ask the home network by mDNS. Philips's own look-up service is outside it, so is not used."""
    names: set[str] = set()

    def note(name: str, state_change: ServiceStateChange, **_: object) -> None:
        names.add(name)

    async with AsyncZeroconf() as seeker:
        async with AsyncServiceBrowser(seeker.zeroconf, SERVICE_TYPE, handlers=[note]):
            await asyncio.sleep(SEARCH_FOR_S)
        found = await asyncio.gather(
            *(seeker.async_get_service_info(SERVICE_TYPE, name) for name in names)
        )
    return sorted(
        host if bridge.port == 443 else f"{host}:{bridge.port}"
        for bridge in filter(None, found)
        for host in bridge.parsed_addresses(IPVersion.V4Only)[:1]
    )


async def fingerprint_at(address: str) -> str:
    try:
        place = urlsplit(f"//{address}")
        certificate = await asyncio.to_thread(
            ssl.get_server_certificate,
            (place.hostname or "", place.port or 443),
            timeout=ANSWER_WITHIN_S,
        )
    except (OSError, ValueError):
        raise Away(f"no Hue bridge answers at {address}. Check its address and power.") from None
    return hashlib.sha256(ssl.PEM_cert_to_DER_cert(certificate)).hexdigest()


def pinned_session(fingerprint: str) -> aiohttp.ClientSession:
    """aiohue checks no certificate, and would give the key to whoever has the address."""
    pin = aiohttp.Fingerprint(bytes.fromhex(fingerprint))
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(
            ssl=pin,
            limit_per_host=REQUESTS_AT_ONCE + 1,  # and the stream of events
            keepalive_timeout=KEEP_IDLE_FOR_S,
        )
    )


async def pair(address: str, fingerprint: str) -> Login:
    try:
        async with pinned_session(fingerprint) as session, asyncio.timeout(PRESS_WITHIN_S):
            while True:
                try:
                    key = await create_app_key(address, "roomtone#hub", session)
                    return Login(address=address, secret=key, fingerprint=fingerprint)
                except LinkButtonNotPressed:
                    await asyncio.sleep(ASK_EVERY_S)
    except TimeoutError:
        raise Away("the bridge's button was not pressed. Try again, and press it.") from None
    except (aiohttp.ClientError, AiohueException, LookupError, ValueError):
        raise Away(f"what answers at {address} is not a Hue bridge. Check the address.") from None
