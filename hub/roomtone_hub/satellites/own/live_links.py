"""Which connection speaks for each paired satellite: at most one at a time."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

from roomtone_protocols.connection import Connection, HungUp
from roomtone_protocols.wire.framing import Event

WIND_DOWN_S = 1  # whoever is serving a cut link is cancelled if it has not noticed by then


@dataclass
class _Link:
    connection: Connection
    deadline: asyncio.Timeout | None = None  # set while it is being served
    cut_because: str | None = None
    finished: asyncio.Event = field(default_factory=asyncio.Event)

    async def cut(self, because: str) -> None:
        if self.cut_because is None:
            self.cut_because = because
            self.connection.close(because)
            if self.deadline:
                self.deadline.reschedule(asyncio.get_running_loop().time() + WIND_DOWN_S)
        await self.finished.wait()


class LiveLinks:
    def __init__(self) -> None:
        self._newest: dict[str, _Link] = {}

    def __contains__(self, key_hash: str) -> bool:
        return key_hash in self._newest

    @asynccontextmanager
    async def holding(self, key_hash: str, connection: Connection) -> AsyncIterator[None]:
        """Enter once the key's older link has finished."""
        older, this = self._newest.get(key_hash), _Link(connection)
        self._newest[key_hash] = this
        try:
            if older:
                await older.cut("it connected again")
            if this.cut_because:
                raise HungUp(this.cut_because)
            with suppress(TimeoutError):
                async with asyncio.timeout(None) as this.deadline:
                    yield
        finally:
            this.finished.set()
            if self._newest.get(key_hash) is this:
                del self._newest[key_hash]

    def send(self, key_hash: str, event: Event) -> None:
        if (link := self._newest.get(key_hash)) and link.deadline:
            link.connection.send(event)

    async def cut(self, key_hash: str, because: str) -> None:
        """Hang up at once, and return when the link's work has ended."""
        if link := self._newest.get(key_hash):
            await link.cut(because)
