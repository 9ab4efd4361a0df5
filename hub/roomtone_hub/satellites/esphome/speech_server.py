"""The port from which devices fetch speech. It serves only what is playing, by secret names.

The API's port is no place for this: it is closed to the network unless its owner opens it.
"""

import asyncio
import contextlib
import secrets
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, field

from roomtone_hub.config import Esphome
from roomtone_hub.config.fields import bracketed
from roomtone_hub.support.ports import EVERY_ADDRESS, listening_socket
from roomtone_hub.support.tasks import Tasks

REQUEST_WITHIN_S = 5
MAX_REQUEST_BYTES = 4096
MAX_STRANGERS = 32  # connections that have yet to ask; one more displaces the oldest
MAX_FETCHES = 8  # of one file; a device tries up to seven times

_NOT_FOUND = b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
_FOUND = (
    "HTTP/1.1 200 OK\r\nContent-Type: {}\r\nTransfer-Encoding: chunked\r\n"
    "Cache-Control: no-store\r\nConnection: close\r\n\r\n"
)


@dataclass
class GrowingFile:
    url: str
    content_type: str
    fetches: list[asyncio.StreamWriter] = field(default_factory=list)
    finished: bool = False
    is_live: bool = False  # it has no end, so it is kept only until its one fetch
    _chunks: list[bytes] = field(default_factory=list)

    def add(self, data: bytes) -> None:
        if data:
            self._send(b"%x\r\n%b\r\n" % (len(data), data))

    def finish(self) -> None:
        self.finished = True
        self._send(b"0\r\n\r\n")

    @property
    def can_be_fetched(self) -> bool:
        return len(self.fetches) < (1 if self.is_live else MAX_FETCHES)

    def is_abandoned(self, max_unsent_bytes: int) -> bool:
        return all(
            writer.is_closing() or writer.transport.get_write_buffer_size() > max_unsent_bytes
            for writer in self.fetches
        )

    def send_to(self, writer: asyncio.StreamWriter) -> None:
        self.fetches.append(writer)
        writer.write(b"".join([_FOUND.format(self.content_type).encode(), *self._chunks]))

    def _send(self, chunk: bytes) -> None:
        if self.can_be_fetched:
            self._chunks.append(chunk)
        for writer in self.fetches:
            if not writer.is_closing():
                writer.write(chunk)


class SpeechServer:
    def __init__(self, settings: Esphome, port: int) -> None:
        self._settings, self._port = settings, port
        self._files: dict[bytes, GrowingFile] = {}  # by path
        self._unknown_peers: list[asyncio.StreamWriter] = []

    @classmethod
    @contextlib.asynccontextmanager
    async def running(cls, settings: Esphome) -> AsyncIterator["SpeechServer"]:
        with listening_socket("esphome", settings.host, settings.port) as listener:
            server = cls(settings, listener.getsockname()[1])
            async with contextlib.aclosing(Tasks()) as requests:

                def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
                    requests.start(server._answer(reader, writer))

                port = await asyncio.start_server(accept, sock=listener, limit=MAX_REQUEST_BYTES)
                with contextlib.closing(port):
                    yield server

    def address(self, hub_host: str) -> str:
        """Where a device finds this port, given the address by which the hub reaches it."""
        settings = self._settings
        host = hub_host if settings.host in EVERY_ADDRESS else settings.host
        return f"{bracketed(settings.reached_at or host)}:{self._port}"

    @contextlib.contextmanager
    def offering(self, hub_host: str, suffix: str, content_type: str) -> Iterator[GrowingFile]:
        """The URL expires when this ends, and any download is cut."""
        path = f"/{secrets.token_urlsafe(16)}.{suffix}"
        file = GrowingFile(f"http://{self.address(hub_host)}{path}", content_type)
        self._files[path.encode()] = file
        try:
            yield file
        finally:
            del self._files[path.encode()]
            for writer in file.fetches:
                writer.transport.abort()

    async def _answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        file = None
        self._unknown_peers.append(writer)
        for oldest in self._unknown_peers[:-MAX_STRANGERS]:
            oldest.transport.abort()
        try:
            async with asyncio.timeout(REQUEST_WITHIN_S):
                request = await reader.readuntil(b"\r\n\r\n")
            if request.startswith(b"GET "):
                file = self._files.get(request.split(b" ")[1])
            if file and file.can_be_fetched:
                file.send_to(writer)
            else:
                writer.write(_NOT_FOUND)
        except (OSError, EOFError, asyncio.LimitOverrunError):
            pass
        finally:
            self._unknown_peers.remove(writer)
            if not file or writer not in file.fetches:
                writer.close()
