"""Limits on connections that have not yet shown a key."""

import asyncio
import logging
import math
from collections import Counter

from roomtone_protocols.wire.framing import ProtocolError

log = logging.getLogger(__name__)

HELLO_WITHIN_S = 10  # with the TLS handshake, which takes a small board a few seconds
MAX_HELLO_BYTES = 16 * 1024
MAX_WAITING = 64
QUIET_FOR_S = 3600
MAX_HOSTS_LOGGED = 20


class RationedReader(asyncio.StreamReader):
    """Stops a stranger from making the hub hold and parse frames of the full size."""

    ration: float = MAX_HELLO_BYTES

    async def read(self, n: int = -1) -> bytes:
        if self.ration <= 0:
            raise ProtocolError(f"its hello is longer than {MAX_HELLO_BYTES} bytes")
        received = await super().read(n)
        self.ration -= len(received)
        return received

    def lift_ration(self) -> None:
        self.ration = math.inf


class UnknownPeers:
    def __init__(self) -> None:
        self._waiting: dict[asyncio.Task[None], str] = {}  # oldest first
        self._logged: set[str] = set()
        self._quiet_until = -math.inf

    def arrived(self, visit: asyncio.Task[None], host: str) -> None:
        """A full queue drops the oldest visit of the busiest host, so no flood shuts others out."""
        self._waiting[visit] = host
        visit.add_done_callback(self.left)
        if len(self._waiting) > MAX_WAITING:
            [(busiest, _)] = Counter(self._waiting.values()).most_common(1)
            oldest = next(task for task, its in self._waiting.items() if its == busiest)
            self.left(oldest)
            oldest.cancel()
            self.turned_away(busiest, "too many of its connections were waiting")

    def left(self, visit: asyncio.Task[None] | None) -> None:
        if visit:
            self._waiting.pop(visit, None)

    def turned_away(self, host: str, why: str) -> None:
        """Log a host once an hour, as a revoked satellite keeps trying for ever."""
        now = asyncio.get_running_loop().time()
        if now >= self._quiet_until:
            self._logged.clear()
            self._quiet_until = now + QUIET_FOR_S
        if host not in self._logged and len(self._logged) < MAX_HOSTS_LOGGED:
            self._logged.add(host)
            log.warning("Turned away %s: %s", host, why)
