"""Bad Wi-Fi: a loopback relay that holds a TCP stream back as a radio link would."""

import asyncio
import contextlib
import random
from collections.abc import AsyncIterator

LOOPBACK = "127.0.0.1"
_RESEND_S = 0.2  # TCP's shortest wait before it sends a lost packet again
_AUDIO_BYTES = 320  # 10 ms of it; the link's other events are smaller
_UPLOAD_GAP_S = 0.25
_HANDSHAKE_PACKETS = 3


class Wifi:
    """The hub's address and the link's faults may be changed at any time."""

    def __init__(self, hub_address: tuple[str, int], seed: int = 0) -> None:
        self.hub_address = hub_address
        self.delay_ms = 0.0  # each way
        self.jitter_ms = 0.0  # up to this much more, for each packet
        self.loss = 0.0  # the share of packets that have to be sent again
        self.uploads = 0  # runs of audio-sized packets from the satellite, as a router sees them
        self._random = random.Random(seed)
        self._last_audio_at = self._down_until = float("-inf")
        self._connections: set[asyncio.Task[None]] = set()

    @property
    def uploading(self) -> bool:
        return asyncio.get_running_loop().time() - self._last_audio_at <= _UPLOAD_GAP_S

    def drop_out(self, seconds: float) -> None:
        """Let nothing through for a while. Neither end is told."""
        self._down_until = asyncio.get_running_loop().time() + seconds

    @contextlib.asynccontextmanager
    async def relaying(self) -> AsyncIterator[int]:
        """Yield the loopback port that stands in for the hub's."""
        server = await asyncio.start_server(self._accept, LOOPBACK, 0)
        try:
            yield server.sockets[0].getsockname()[1]
        finally:
            server.close()
            for connection in self._connections:
                connection.cancel()
            await asyncio.gather(*self._connections, return_exceptions=True)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        connection = asyncio.create_task(self._relay(reader, writer), name="wifi")
        self._connections.add(connection)
        connection.add_done_callback(self._connections.discard)

    async def _relay(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(OSError):
            from_hub, to_hub = await asyncio.open_connection(*self.hub_address)
            with contextlib.closing(to_hub):
                async with asyncio.TaskGroup() as tasks:
                    for source, sink in ((reader, to_hub), (from_hub, writer)):
                        # Unbounded: the link paces itself, and hangs up after 5 s of silence.
                        in_flight: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue()
                        tasks.create_task(self._take(source, in_flight, upward=sink is to_hub))
                        tasks.create_task(self._deliver(in_flight, sink))

    async def _take(
        self,
        source: asyncio.StreamReader,
        in_flight: asyncio.Queue[tuple[float, bytes]],
        upward: bool,
    ) -> None:
        loop, packets = asyncio.get_running_loop(), 0
        with contextlib.suppress(OSError):
            while packet := await source.read(1 << 16):
                packets += 1
                if upward and packets > _HANDSHAKE_PACKETS and len(packet) >= _AUDIO_BYTES:
                    self.uploads += not self.uploading
                    self._last_audio_at = loop.time()
                late_s = (self.delay_ms + self._random.uniform(0, self.jitter_ms)) / 1000
                late_s += _RESEND_S * (self._random.random() < self.loss)
                in_flight.put_nowait((loop.time() + late_s, packet))
        in_flight.put_nowait((loop.time(), b""))

    async def _deliver(
        self, in_flight: asyncio.Queue[tuple[float, bytes]], sink: asyncio.StreamWriter
    ) -> None:
        loop = asyncio.get_running_loop()
        while True:
            due, packet = await in_flight.get()
            if due > loop.time():
                await asyncio.sleep(due - loop.time())
            if self._down_until > loop.time():
                await asyncio.sleep(self._down_until - loop.time())
            if not packet or sink.is_closing():
                sink.close()
                return
            sink.write(packet)
