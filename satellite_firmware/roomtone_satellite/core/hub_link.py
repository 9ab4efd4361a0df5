"""Keeping the link to the hub up: greeting, heartbeat and redialling."""

import asyncio

from roomtone_protocols.wire import link
from roomtone_protocols.wire.framing import Event, ProtocolError
from roomtone_satellite.core.stopwatch import Stopwatch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Protocol

    from roomtone_satellite.core.satellite import Satellite

    class Channel(Protocol):
        async def receive(self) -> Event:
            """Raises OSError once either side has closed the channel."""

        def send(self, event: Event) -> None: ...

        def close(self, because: str = ...) -> None: ...

    class Dialler(Protocol):
        """The board's way to its hub."""

        async def dial(self) -> Channel:
            """Return a channel whose certificate has been checked, or raise OSError or Refused."""

        def credentials(self) -> dict[str, str]: ...

        async def welcomed(self) -> None: ...


TICK_MS = 1000
REDIAL_MS = 500
REDIAL_REFUSED_MS = 2000


class Refused(Exception):
    """One side will not have the other. The message gives the cause and the cure."""


class HubLink:
    def __init__(
        self, satellite: "Satellite", dialler: "Dialler", log: "Callable[[str], None]"
    ) -> None:
        self._satellite, self._dialler, self._log = satellite, dialler, log
        self._logged_state = ""
        self._silent_ms = 0

    async def run(self) -> None:
        """Runs until it is cancelled."""
        ticking = asyncio.create_task(self._tick())
        try:
            await self._keep_dialling()
        finally:
            ticking.cancel()

    async def _tick(self) -> None:
        stopwatch = Stopwatch()
        while True:
            await asyncio.sleep(TICK_MS / 1000)
            self._satellite.tick(stopwatch.lap_ms())

    async def _keep_dialling(self) -> None:
        while True:
            wait_ms = REDIAL_MS
            try:
                await self._converse(await self._dialler.dial())
            except Refused as error:
                self._note("refused", f"Not connected: {error}")
                wait_ms = REDIAL_REFUSED_MS
            except (OSError, ProtocolError) as error:
                self._note("away", f"The hub is away ({error}). Trying until it is back.")
            await asyncio.sleep(wait_ms / 1000)

    async def _converse(self, channel: "Channel") -> None:
        self._silent_ms = 0
        heartbeat = asyncio.create_task(self._beat(channel))
        try:
            await self._greet(channel)
            self._satellite.link_up(channel.send)
            while True:
                event = await channel.receive()
                self._silent_ms = 0
                self._satellite.receive(event)
        finally:
            heartbeat.cancel()
            self._satellite.link_down()
            channel.close()

    async def _greet(self, channel: "Channel") -> None:
        hello = Event(link.HELLO, dict(self._dialler.credentials()))
        hello.data.update({"version": link.VERSION, "speaker_rate": self._satellite.player.rate})
        hello.data["calls"] = True
        if self._satellite.music:
            hello.data["music"] = True
        if rang := self._satellite.alarms.rang:
            hello.data["rang"] = list(rang)
        channel.send(hello)
        while (answer := await channel.receive()).type != link.WELCOME:
            if answer.type == link.REFUSED:
                raise Refused(answer.data.get("text"))
        self._silent_ms = 0
        await self._dialler.welcomed()
        name, room = answer.data.get("name"), answer.data.get("room")
        self._note("connected", f"Connected to the hub as {name} (room: {room}).")

    async def _beat(self, channel: "Channel") -> None:
        while self._silent_ms < link.SILENT_LINK_MS:
            self._silent_ms += link.PING_EVERY_MS
            await asyncio.sleep(link.PING_EVERY_MS / 1000)
            if self._satellite.connected:
                channel.send(Event(link.PING))
        channel.close("it stopped responding")

    def _note(self, state: str, message: str) -> None:
        if state != self._logged_state:
            self._logged_state = state
            self._log(message)
