"""Events over an asyncio stream."""

import asyncio
import socket
from collections.abc import Iterator
from typing import Self

from roomtone_protocols.wire import framing, mqtt
from roomtone_protocols.wire.framing import Event, ProtocolError

CONNECT_TIMEOUT_S = 2
MAX_UNSENT_BYTES = 1024 * 1024  # over ten seconds of speech: such a reader has stalled
READ_BYTES = 16 * 1024

# A peer that lost power never hangs up, and some cannot be pinged: the kernel finds out.
_KEEP_ALIVE = {
    "TCP_KEEPIDLE": 2,
    "TCP_KEEPALIVE": 2,  # the same, on macOS
    "TCP_KEEPINTVL": 1,
    "TCP_KEEPCNT": 3,
    "TCP_USER_TIMEOUT": 5000,  # also when it has stopped reading
}


class HungUp(ConnectionError):
    """The link is over; the message says why."""


LINK_ERRORS = (OSError, ProtocolError)


def explain(error: Exception) -> str:
    """Say in a few words why a link failed."""
    if isinstance(error, ConnectionRefusedError):
        return "nothing is listening there"
    if isinstance(error, ConnectionResetError):
        return "it hung up"
    if isinstance(error, TimeoutError):
        return "it stopped responding or reading"
    return str(error) or type(error).__name__


class Connection:
    """One peer. Sending never waits, so a slow peer cannot hold up anyone else."""

    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, to_broker: bool = False
    ) -> None:
        self._reader, self._writer = reader, writer
        self._decoder = mqtt.Decoder() if to_broker else framing.Decoder()
        self._encode = mqtt.encode if to_broker else framing.encode
        self._decoded: Iterator[Event] = iter(())
        self._closed_because: str | None = None
        self.host: str = (writer.get_extra_info("peername") or ("unknown",))[0]
        _keep_alive(writer.get_extra_info("socket"))

    @classmethod
    async def dial(cls, host: str, port: int) -> Self:
        async with asyncio.timeout(CONNECT_TIMEOUT_S):
            return cls(*await asyncio.open_connection(host, port))

    async def receive(self) -> Event:
        """Return the next event, or raise one of `LINK_ERRORS`."""
        while self._closed_because is None:
            if event := next(self._decoded, None):
                return event
            await asyncio.sleep(0)  # a peer that floods must not starve the other rooms
            if received := await self._reader.read(READ_BYTES):
                self._decoded = self._decoder.feed(received)
            else:
                mid_frame = self._decoder.mid_frame
                self.close("it hung up in the middle of a frame" if mid_frame else "it hung up")
        raise HungUp(self._closed_because)

    def send(self, event: Event) -> None:
        """Queue an event. On a dead link it is dropped, and `receive` reports why."""
        if self._writer.is_closing():
            return
        if self._writer.transport.get_write_buffer_size() > MAX_UNSENT_BYTES:
            self.close("it stopped reading")
        else:
            self._writer.write(self._encode(event))

    async def drain(self) -> None:
        """Wait until the peer has taken most of what was sent."""
        await self._writer.drain()

    def close(self, because: str = "it was closed") -> None:
        """Hang up at once, as a polite close would wait for a peer that may be gone."""
        self._closed_because = self._closed_because or because
        self._writer.transport.abort()


def _keep_alive(link: socket.socket | None) -> None:
    if link is None:  # already reset
        return
    link.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for name, value in _KEEP_ALIVE.items():
        if hasattr(socket, name):
            link.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
