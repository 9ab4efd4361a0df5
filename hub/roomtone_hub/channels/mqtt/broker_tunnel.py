"""A satellite's session on the broker, dressed as a stream so that its link is like any other."""

import asyncio
from collections.abc import Callable

from roomtone_protocols.connection import Connection
from roomtone_protocols.wire import broker
from roomtone_protocols.wire.framing import ProtocolError


class Tunnel(asyncio.Transport):
    def __init__(
        self,
        session: broker.Session,
        reader: asyncio.StreamReader,
        publish: Callable[[bytes], object],
    ) -> None:
        super().__init__()
        self.session, self._reader, self._publish = session, reader, publish
        self._closed = False
        reader.set_transport(self)
        protocol = asyncio.StreamReaderProtocol(reader)
        writer = asyncio.StreamWriter(self, protocol, reader, asyncio.get_running_loop())
        self.connection = Connection(reader, writer)

    def take(self, message: bytes) -> None:
        try:
            if broker.is_goodbye(message):
                self.connection.close("it hung up")
            else:
                self._reader.feed_data(self.session.unwrap(message))
        except ProtocolError as error:
            self.connection.close(str(error))

    def write(self, data: bytes | bytearray | memoryview) -> None:
        self._publish(self.session.wrap(bytes(data)))

    def abort(self) -> None:
        if not self._closed:
            self._closed = True
            self._publish(self.session.id)
            self._reader.feed_eof()

    def is_closing(self) -> bool:
        return self._closed

    def pause_reading(self) -> None:
        """The reader is full, and a broker cannot be asked to hold back one topic."""
        self.connection.close("it sent more than the hub could read")

    def resume_reading(self) -> None:
        """It is closed by now."""

    def get_write_buffer_size(self) -> int:
        """The broker does the buffering. If it drops anything, the session's count shows that."""
        return 0
