"""A Wyoming port that lends the hub's speech to Home Assistant (docs/reference/services.md).

Wyoming has no passwords, so the port answers listed addresses only, and knows nothing of the house.
"""

import asyncio
import ipaddress
import logging
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, closing

from wyoming.error import Error

from roomtone_hub.channels.wyoming.requests import SpeechRequests
from roomtone_hub.config import WyomingService
from roomtone_hub.config.fields import Network
from roomtone_hub.language.language import Language
from roomtone_hub.speech.engines import Transcriber, Voice
from roomtone_hub.support.ports import listening_socket
from roomtone_protocols.connection import LINK_ERRORS, Connection, explain
from roomtone_protocols.wyoming_peer import WyomingPeer

log = logging.getLogger(__name__)

MAX_CONNECTIONS = 16
MAX_STRANGERS_LOGGED = 100


@asynccontextmanager
async def serving_speech(
    settings: WyomingService, transcriber: Transcriber, voice: Voice, language: Language
) -> AsyncIterator[int]:
    """Listen until the block ends, and yield the port."""
    service = _Service(
        settings.allow, lambda link: SpeechRequests(link, transcriber, voice, language)
    )
    listener = listening_socket("wyoming_service", settings.host, settings.port)
    server = await asyncio.start_server(service.admit, sock=listener)
    try:
        yield listener.getsockname()[1]
    finally:
        server.close()
        await service.hang_up()


def is_listed(host: str, networks: Sequence[Network]) -> bool:
    """An IPv4 address and its IPv6-mapped form (::ffff:10.0.0.2) are the same peer."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return False
    address = getattr(address, "ipv4_mapped", None) or address
    mapped = ipaddress.ip_address(f"::ffff:{address}") if address.version == 4 else address
    return any(
        # A wide IPv6 network such as ::/0 holds the mapped range too, but lists no IPv4 peer.
        address in network or (network.prefixlen >= 96 and mapped in network)
        for network in networks
    )


class _Service:
    def __init__(
        self, allow: Sequence[Network], requests_of: Callable[[WyomingPeer], SpeechRequests]
    ) -> None:
        self._allow, self._requests_of = allow, requests_of
        self._links: dict[asyncio.Task[None], Connection] = {}
        self._strangers: set[str] = set()
        self._was_full = False

    def admit(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Refusals are logged once, as Home Assistant retries for ever."""
        link = Connection(reader, writer)
        if not is_listed(link.host, self._allow):
            if link.host not in self._strangers and len(self._strangers) < MAX_STRANGERS_LOGGED:
                self._strangers.add(link.host)
                log.warning(
                    "Refused speech to %s: it is not in `allow` under [wyoming_service]", link.host
                )
            link.close()
        elif len(self._links) >= MAX_CONNECTIONS:
            if not self._was_full:
                log.warning("Refused speech to %s: %d links are open", link.host, MAX_CONNECTIONS)
            self._was_full = True
            link.close()
        else:
            self._was_full = False
            task = asyncio.create_task(
                self._serve(WyomingPeer(link), link.host), name=f"speech for {link.host}"
            )
            self._links[task] = link
            task.add_done_callback(self._links.pop)

    async def hang_up(self) -> None:
        self._allow = []  # for a link that was accepted just as the port closed
        for task, link in self._links.items():
            task.cancel()
            link.close()
        if self._links:
            await asyncio.wait(self._links)

    async def _serve(self, link: WyomingPeer, host: str) -> None:
        with closing(link):
            try:
                await self._requests_of(link).answer_all()
            except LINK_ERRORS as error:
                log.warning("Dropped a speech request from %s: %s", host, explain(error))
                link.send(Error(explain(error), code="bad-request"))
            except Exception:
                log.exception("A speech request from %s failed", host)
                link.send(Error("see the hub's log", code="engine-failed"))
