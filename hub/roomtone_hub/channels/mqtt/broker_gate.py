"""Satellites that come through the broker, under the gate's checks (docs/reference/mqtt.md)."""

import asyncio
import logging
from contextlib import aclosing, closing, suppress
from functools import partial
from typing import NoReturn

from roomtone_hub.channels.mqtt.broker_files import BrokerFiles
from roomtone_hub.channels.mqtt.broker_tunnel import Tunnel
from roomtone_hub.channels.mqtt.client import Client, MqttMessage
from roomtone_hub.config import Broker
from roomtone_hub.satellites.own.discovery import reachable_addresses
from roomtone_hub.satellites.own.gate import Serve, credentials_in
from roomtone_hub.satellites.own.pairing import Pairing, Refused
from roomtone_hub.satellites.own.unknown_peers import HELLO_WITHIN_S, RationedReader, UnknownPeers
from roomtone_hub.store.database import StoreError
from roomtone_hub.support.errors import StartupError
from roomtone_hub.support.tasks import Tasks
from roomtone_protocols.connection import LINK_ERRORS, Connection, explain
from roomtone_protocols.mqtt_topics import name_in
from roomtone_protocols.wire import broker, link
from roomtone_protocols.wire.framing import Event
from roomtone_protocols.wire.invitation import Invitation

log = logging.getLogger(__name__)

CHECK_LOGINS_EVERY_S = 0.5
MAX_UNREAD_BYTES = 1024 * 1024


class BrokerGate:
    def __init__(
        self, client: Client, settings: Broker, files: BrokerFiles, pairing: Pairing, serve: Serve
    ) -> None:
        self._client, self._settings, self._files = client, settings, files
        self._pairing, self._serve = pairing, serve
        self._tunnels: dict[str, Tunnel] = {}  # by login
        self._visits, self._unknown_peers = Tasks(), UnknownPeers()
        self._changing_logins = asyncio.Lock()  # so that none is pruned while it is being paired
        self._logins_are_for: set[str] | None = None
        client.subscribe(broker.to_hub("+"), self._on_message)
        client.on_change.append(self._hang_up_on_all)

    async def invite(self, room: str, name: str | None, temporary: bool) -> Invitation:
        async with self._changing_logins:
            secret = (await self._pairing.invite(room, name, temporary)).secret
            await asyncio.to_thread(self._files.add_satellite, secret)
            self._logins_are_for = None
        addresses = await asyncio.to_thread(reachable_addresses, self._settings.host)
        fingerprint, port = self._files.fingerprint, self._settings.port
        return Invitation(fingerprint, secret, addresses[0], port, by_broker=True)

    async def run(self) -> NoReturn:
        """Serve, and take away the logins of revoked satellites and of spent invitations."""
        async with aclosing(self._visits):
            while True:
                async with self._changing_logins:
                    if (admissible := await self._pairing.admissible()) != self._logins_are_for:
                        self._logins_are_for = admissible
                        try:
                            await asyncio.to_thread(self._files.keep_satellites, admissible)
                        except StartupError as error:  # the hub refuses them all the same
                            log.error("%s", error)
                await asyncio.sleep(CHECK_LOGINS_EVERY_S)

    def _on_message(self, message: MqttMessage) -> None:
        if message.retained:
            return
        login, payload = name_in(message.topic), message.payload
        tunnel, session = self._tunnels.get(login), broker.Session(payload[: broker.SESSION_BYTES])
        if tunnel and tunnel.session.owns(payload):
            if not tunnel.is_closing():
                tunnel.take(payload)
        elif broker.opens_session(payload):
            if tunnel:
                tunnel.connection.close("it connected again")
            reader = RationedReader(MAX_UNREAD_BYTES // 2)  # it holds twice its limit
            publish = partial(self._client.publish, broker.from_hub(login))
            self._tunnels[login] = tunnel = Tunnel(session, reader, publish)
            self._unknown_peers.arrived(
                self._visits.start(self._visit(login, tunnel, reader)), login
            )
            tunnel.take(payload)

    def _hang_up_on_all(self) -> None:
        for tunnel in self._tunnels.values():
            tunnel.connection.close("the broker is away")

    async def _visit(self, login: str, tunnel: Tunnel, reader: RationedReader) -> None:
        with closing(tunnel.connection) as connection:
            try:
                async with asyncio.timeout(HELLO_WITHIN_S):
                    first = await connection.receive()
                if first.type == link.PAIR:
                    await self._pair(login, connection, first)
                else:
                    await self._host(login, connection, first, reader)
            except Refused as refusal:
                self._unknown_peers.turned_away(login, str(refusal))
                connection.send(Event(link.REFUSED, {"text": str(refusal)}))
            except (*LINK_ERRORS, StoreError, StartupError) as error:
                self._unknown_peers.turned_away(login, explain(error))
            finally:
                if self._tunnels.get(login) is tunnel:
                    del self._tunnels[login]

    async def _pair(self, login: str, connection: Connection, request: Event) -> None:
        key, secret = credentials_in(request, link.PAIR)
        _require_own(login, secret)
        async with self._changing_logins:
            self._logins_are_for = None
            # The login first: were the hub to stop in between, the invitation would still work.
            await asyncio.to_thread(self._files.add_satellite, key)
            await self._pairing.admit(key, secret)
        connection.send(Event(link.PAIRED))

    async def _host(
        self, login: str, connection: Connection, hello: Event, reader: RationedReader
    ) -> None:
        key, secret = credentials_in(hello, link.HELLO)
        _require_own(login, key)
        admitted = await self._pairing.admit(key, secret)
        self._unknown_peers.left(asyncio.current_task())
        reader.lift_ration()
        with suppress(*LINK_ERRORS):
            async with self._pairing.welcoming(admitted.key_hash, connection) as device:
                await self._serve(device, connection, hello)


def _require_own(login: str, credential: str | None) -> None:
    """Replies go to the login's topic, so it must be one that only this credential can read."""
    if not credential or broker.login_for(credential) != login:
        raise Refused("It logged in to the broker as another. Pair the satellite again.")
