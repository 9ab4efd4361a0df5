"""Events over TLS, to the one certificate that the board was paired with.

Stock firmware forgets a peer's certificate after the handshake, so the fingerprint is compared
during it, in `verify_callback`. No date is looked at, so the board needs no clock.
"""

import asyncio
import binascii
import errno
import hashlib
import select
import socket

import tls

from roomtone_protocols.wire import framing, link, mqtt
from roomtone_protocols.wire.framing import Event
from roomtone_satellite.core.hub_link import Refused

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

POLL_MS = 10  # one tick of the chip's scheduler
ANSWER_WITHIN_MS = 2000
READ_BYTES = 4096
MAX_UNSENT_BYTES = 256 * 1024  # over five seconds of audio: such a link is dead


class Channel:
    def __init__(self, fingerprint: str, to_broker: bool = False) -> None:
        self._fingerprint = binascii.unhexlify(fingerprint)
        self._is_our_hub: bool | None = None
        self._closed_because: str | None = None
        self._decoder = mqtt.Decoder() if to_broker else framing.Decoder()
        self._encode = mqtt.encode if to_broker else framing.encode
        self._decoded: Iterator[Event] = iter(())
        self._received = memoryview(bytearray(READ_BYTES))
        self._unsent: list[memoryview] = []
        self._unsent_bytes = 0

    async def open(self, host: str, port: int) -> None:
        """Raises OSError or Refused."""
        self._socket = self._tcp = socket.socket(socket.AF_INET, socket.SOCK_STREAM)
        try:
            await self._connect(host, port)
            await _until(self._has_seen_certificate)
        except OSError as error:
            if self._is_our_hub is not False:
                self.close()
                raise OSError(f"{host}:{port}: {error}") from None
        if not self._is_our_hub:
            self.close()
            raise Refused(f"{host}:{port} is not this board's hub. If the hub is new, pair again.")

    async def receive(self) -> Event:
        while self._closed_because is None:
            for event in self._decoded:
                return event
            count = self._socket.readinto(self._received)
            self._flush()
            if count:
                self._decoded = self._decoder.feed(bytes(self._received[:count]))
            elif count == 0:
                self.close("it hung up")
            await asyncio.sleep(0 if count else POLL_MS / 1000)
        raise OSError(self._closed_because)

    def send(self, event: Event) -> None:
        """Never waits. On a dead link the event is dropped, and `receive` reports why."""
        if self._closed_because is None:
            frame = self._encode(event)
            self._unsent.append(memoryview(frame))
            self._unsent_bytes += len(frame)
            self._flush()
            if self._unsent_bytes > MAX_UNSENT_BYTES:
                self.close("it stopped reading")

    def close(self, because: str = "it was closed") -> None:
        if self._closed_because is None:
            self._closed_because = because
            self._unsent.clear()
            self._socket.close()
            self._tcp.close()  # a failed handshake leaves it open, and the chip has only a few

    async def _connect(self, host: str, port: int) -> None:
        address = socket.getaddrinfo(host, port, socket.AF_INET, socket.SOCK_STREAM)[0][-1]
        self._socket.setblocking(False)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        try:
            self._socket.connect(address)
        except OSError as error:
            if error.errno != errno.EINPROGRESS:
                raise
        connecting = select.poll()
        connecting.register(self._socket, select.POLLOUT)
        await _until(lambda: bool(connecting.poll(0)))
        context: Any = tls.SSLContext(tls.PROTOCOL_TLS_CLIENT)  # its stub lists no attributes
        context.verify_mode = tls.CERT_OPTIONAL  # no authority is needed, but the callback runs
        context.verify_callback = self._verify
        self._socket = context.wrap_socket(
            self._socket, server_hostname=link.CERTIFICATE_NAME, do_handshake_on_connect=False
        )

    def _has_seen_certificate(self) -> bool:
        """Reading drives the handshake. Its last steps prove that the peer owns the certificate."""
        if self._socket.readinto(self._received) is not None:
            raise OSError("it hung up")
        return self._is_our_hub is not None

    def _verify(self, certificate: memoryview, depth: int) -> int:
        """Anything but 0 ends the handshake."""
        if depth == 0:
            self._is_our_hub = hashlib.sha256(certificate).digest() == self._fingerprint
        return 0 if depth or self._is_our_hub else -1

    def _flush(self) -> None:
        # Mbed TLS must be offered the very same bytes again after it has had to wait.
        try:
            while self._unsent and (count := self._socket.write(self._unsent[0])):
                self._unsent_bytes -= count
                self._unsent[0] = self._unsent[0][count:]
                if not self._unsent[0]:
                    self._unsent.pop(0)
        except OSError as error:
            self.close(f"sending failed: {error}")


async def _until(done: "Callable[[], bool]") -> None:
    for _ in range(ANSWER_WITHIN_MS // POLL_MS):
        if done():
            return
        await asyncio.sleep(POLL_MS / 1000)
    raise OSError("it does not respond")
