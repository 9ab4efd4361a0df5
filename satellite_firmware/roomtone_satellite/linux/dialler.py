"""Reaching the paired hub over TLS. Nothing is sent to a certificate that is not the pinned one."""

import asyncio
import hashlib
import logging
import ssl

from roomtone_protocols.connection import CONNECT_TIMEOUT_S, Connection, explain
from roomtone_protocols.wire import link
from roomtone_satellite.core.broker_link import BrokerDialler
from roomtone_satellite.core.hub_link import Refused
from roomtone_satellite.linux.identity import Identity

log = logging.getLogger(__name__)

Address = tuple[str, int]


class TlsDialler:
    def __init__(self, identity: Identity, discovery: bool) -> None:
        self._identity, self._discovery = identity, discovery
        self._address = (identity.host, identity.port)
        self._lost = False
        # The fingerprint stands in for authorities and host names.
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self._tls.check_hostname = False
        self._tls.verify_mode = ssl.CERT_NONE

    def credentials(self) -> dict[str, str]:
        key, secret = self._identity.key, self._identity.secret
        return {"key": key, "secret": secret} if secret else {"key": key}

    async def dial(self) -> Connection:
        searching, self._lost = self._lost and self._discovery, True
        connection = await (self._search() if searching else self._dial(self._address))
        self._lost = False
        return connection

    async def welcomed(self) -> None:
        identity = self._identity
        if identity.secret or (identity.host, identity.port) != self._address:
            identity.secret = None
            identity.host, identity.port = self._address
            try:
                await asyncio.to_thread(identity.save)
            except OSError as error:  # the key was saved before, and is all that the hub needs
                log.warning("Cannot update %s: %s", identity.path, error)

    async def _search(self) -> Connection:
        """Dial the known address and any that mDNS gives at once, as a dead one is slow to fail."""
        from roomtone_satellite.linux.discovery import find_hub  # slow, and seldom needed

        attempts = [asyncio.create_task(self._dial(self._address))]
        try:
            found = await find_hub(self._identity.fingerprint)
            attempts += [asyncio.create_task(self._dial(a)) for a in found if a != self._address]
            for attempt in asyncio.as_completed(attempts):
                try:
                    connection = await attempt
                except (OSError, Refused):
                    continue
                attempts = [a for a in attempts if _result(a) is not connection]
                return connection
            return attempts[0].result()  # raises why the known address failed
        finally:
            for task in attempts:
                if spare := _result(task):
                    spare.close()
                task.cancel()

    async def _dial(self, address: Address) -> Connection:
        host, port = address
        try:
            async with asyncio.timeout(CONNECT_TIMEOUT_S):
                reader, writer = await asyncio.open_connection(
                    host.strip("[]"), port, ssl=self._tls, server_hostname=link.CERTIFICATE_NAME
                )
        except (OSError, UnicodeError) as error:  # the latter: not a possible host name
            raise ConnectionError(f"{host}:{port}: {explain(error)}") from error
        tls = writer.get_extra_info("ssl_object")
        certificate = tls.getpeercert(binary_form=True) if tls else None
        if hashlib.sha256(certificate or b"").hexdigest() != self._identity.fingerprint:
            writer.transport.abort()
            raise Refused(
                f"what answers at {host}:{port} is not the hub that this satellite was paired "
                "with. If the hub was set up afresh, pair again."
            )
        self._address = address
        return Connection(reader, writer, to_broker=self._identity.by_broker)


def dialler_for(identity: Identity, discovery: bool) -> TlsDialler | BrokerDialler:
    dialler = TlsDialler(identity, discovery)
    return BrokerDialler(dialler) if identity.by_broker else dialler


def _result(attempt: asyncio.Task[Connection]) -> Connection | None:
    succeeded = attempt.done() and not attempt.cancelled() and not attempt.exception()
    return attempt.result() if succeeded else None
