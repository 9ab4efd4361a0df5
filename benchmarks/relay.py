"""A TCP relay on loopback, to put before a real server that is to hang or to drop its clients."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from roomtone_hub.support.tasks import Tasks


class Relay:
    port: int

    def __init__(self, to_port: int) -> None:
        self._to_port, self.links = to_port, Tasks()
        self.heard = bytearray()  # from the clients
        self._flowing = asyncio.Event()
        self._flowing.set()

    def hang(self) -> None:
        """Connections stay open and new ones are taken, but nothing passes."""
        self._flowing.clear()

    def resume(self) -> None:
        self._flowing.set()

    def accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.links.start(self._link(reader, writer))

    async def _link(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(OSError):
            from_server, to_server = await asyncio.open_connection("127.0.0.1", self._to_port)
            await asyncio.gather(
                self._pass(reader, to_server, self.heard), self._pass(from_server, writer)
            )

    async def _pass(
        self,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
        kept: bytearray | None = None,
    ) -> None:
        with contextlib.closing(writer), contextlib.suppress(OSError):
            while data := await reader.read(2**16):
                await self._flowing.wait()
                if kept is not None:
                    kept += data
                writer.write(data)
                await writer.drain()


@contextlib.asynccontextmanager
async def relay(to_port: int) -> AsyncIterator[Relay]:
    made = Relay(to_port)
    server = await asyncio.start_server(made.accept, "127.0.0.1", 0)
    made.port = server.sockets[0].getsockname()[1]
    async with server, contextlib.aclosing(made.links):
        yield made
