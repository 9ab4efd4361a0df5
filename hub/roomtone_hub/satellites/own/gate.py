"""The port that our own satellites dial. Nothing passes without a key (docs/reference/link.md)."""

import asyncio
import logging
import re
import socket
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing, suppress

from roomtone_hub.config import Config
from roomtone_hub.satellites.own.certificate import Identity, load_identity
from roomtone_hub.satellites.own.discovery import keep_announcing
from roomtone_hub.satellites.own.pairing import Pairing, Refused, Rooms
from roomtone_hub.satellites.own.store import PairedSatellite, SatelliteStore
from roomtone_hub.satellites.own.unknown_peers import HELLO_WITHIN_S, RationedReader, UnknownPeers
from roomtone_hub.store.database import Database, StoreError
from roomtone_hub.support.ports import listening_socket
from roomtone_protocols.connection import LINK_ERRORS, Connection, explain
from roomtone_protocols.wire import link
from roomtone_protocols.wire.framing import Event

log = logging.getLogger(__name__)

Serve = Callable[[PairedSatellite, Connection, Event], Awaitable[None]]

SPEAKER_RATES = range(8000, 48_001)
REFUSAL_READ_WITHIN_S = 0.5
ACCEPT_AGAIN_AFTER_S = 0.1


class Gate:
    """Make one with `load`. Its `pairing` knows the satellites before the port is open."""

    def __init__(self, config: Config, identity: Identity, pairing: Pairing) -> None:
        self._config, self._identity, self.pairing = config, identity, pairing

    @classmethod
    async def load(cls, config: Config, database: Database, house: Rooms) -> "Gate":
        identity, where = await asyncio.to_thread(load_identity, config.data_dir), config.link
        store = SatelliteStore(database)
        pairing = Pairing(store, house, identity.fingerprint, where.host, where.port)
        await pairing.load()
        return cls(config, identity, pairing)

    @asynccontextmanager
    async def open(self, serve: Serve) -> AsyncIterator[None]:
        """Await `serve` for each admitted satellite, and hang up on it when that returns."""
        where = self._config.link
        with listening_socket("link", where.host, where.port) as listener:
            host, port = listener.getsockname()[:2]
            self.pairing.listens_at(host, port)
            acceptor = _Acceptor(self.pairing, self._identity.tls, serve)
            # No TaskGroup: it would wrap the caller's own errors in an ExceptionGroup.
            tasks = [asyncio.create_task(acceptor.accept(listener), name="gate")]
            if self._config.discovery:
                announcing = keep_announcing(host, port, self._identity.fingerprint)
                tasks.append(asyncio.create_task(announcing, name="mDNS"))
            try:
                yield
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.wait(tasks)


class _Acceptor:
    def __init__(self, pairing: Pairing, tls: ssl.SSLContext, serve: Serve) -> None:
        self._pairing, self._tls, self._serve = pairing, tls, serve
        self._unknown_peers = UnknownPeers()

    async def accept(self, listener: socket.socket) -> None:
        # asyncio's own server tells of a connection only after its handshake: too late to count it.
        async with asyncio.TaskGroup() as visits:
            while True:
                try:
                    peer, (host, *_) = await asyncio.get_running_loop().sock_accept(listener)
                except OSError:  # the peer gave up, or files have run out for now
                    await asyncio.sleep(ACCEPT_AGAIN_AFTER_S)
                    continue
                visit = visits.create_task(self._visit(peer, host), name=f"link from {host}")
                self._unknown_peers.arrived(visit, host)
                await asyncio.sleep(0)  # accepting never waits during a flood

    async def _visit(self, peer: socket.socket, host: str) -> None:
        reader = RationedReader()
        deadline = asyncio.get_running_loop().time() + HELLO_WITHIN_S
        is_local = host == peer.getsockname()[0]
        try:
            with closing(await self._shake_hands(peer, reader)) as connection:
                async with asyncio.timeout_at(deadline):
                    hello = await connection.receive()
                if device := await self._admit(hello, connection):
                    self._unknown_peers.left(asyncio.current_task())
                    reader.lift_ration()
                    await self._host(device, connection, hello)
        except (*LINK_ERRORS, StoreError) as error:
            if not (is_local and isinstance(error, ConnectionResetError)):  # `roomtone doctor`
                self._unknown_peers.turned_away(host, explain(error))
        except Exception:
            log.exception("The link from %s failed", host)  # a bug, but the other rooms go on

    async def _shake_hands(self, peer: socket.socket, reader: asyncio.StreamReader) -> Connection:
        loop = asyncio.get_running_loop()
        transport, protocol = await loop.connect_accepted_socket(
            lambda: asyncio.StreamReaderProtocol(reader),
            peer,
            ssl=self._tls,
            ssl_handshake_timeout=HELLO_WITHIN_S,
        )
        return Connection(reader, asyncio.StreamWriter(transport, protocol, reader, loop))

    async def _admit(self, hello: Event, connection: Connection) -> PairedSatellite | None:
        try:
            return await self._pairing.admit(*credentials_in(hello, link.HELLO))
        except Refused as refusal:
            self._unknown_peers.turned_away(connection.host, str(refusal))
            connection.send(Event(link.REFUSED, {"text": str(refusal)}))
        # Hanging up at once could reset the connection before the reason has been read.
        with suppress(*LINK_ERRORS):
            async with asyncio.timeout(REFUSAL_READ_WITHIN_S):
                while True:
                    await connection.receive()
        return None

    async def _host(self, admitted: PairedSatellite, connection: Connection, hello: Event) -> None:
        with suppress(*LINK_ERRORS):
            async with self._pairing.welcoming(admitted.key_hash, connection) as device:
                await self._serve(device, connection, hello)


def credentials_in(first: Event, kind: str) -> tuple[str, str | None]:
    """Check a first event, and take its key and secret out of it so that nothing can log them."""
    key, secret = first.data.pop("key", None), first.data.pop("secret", None)
    rate = first.data.get("speaker_rate")
    if first.type != kind:
        raise Refused(f"The first event must be `{kind}`. Is this a Roomtone satellite?")
    if first.data.get("version") != link.VERSION:
        raise Refused(f"This hub speaks version {link.VERSION} of the link. Upgrade the older end.")
    if not _is_hex(key, 64) or not (secret is None or _is_hex(secret, 32)):
        raise Refused("The key must be 64 hex digits, and the secret 32. Pair the satellite again.")
    if kind == link.HELLO and (not isinstance(rate, int) or rate not in SPEAKER_RATES):
        raise Refused(f"Set speaker_rate between {SPEAKER_RATES[0]} and {SPEAKER_RATES[-1]}.")
    return key, secret


def _is_hex(value: object, digits: int) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(f"[0-9a-fA-F]{{{digits}}}", value))
