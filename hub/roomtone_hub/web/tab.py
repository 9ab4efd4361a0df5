"""The socket through which a browser tab is a satellite (docs/reference/link.md)."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from typing import Annotated, Literal, NoReturn

from fastapi import APIRouter, WebSocket, WebSocketDisconnect
from pydantic import BaseModel, Field, ValidationError

from roomtone_hub.config.fields import Room
from roomtone_hub.satellites.own.gate import SPEAKER_RATES
from roomtone_hub.satellites.own.tab import TabLink
from roomtone_hub.satellites.switchboard import Switchboard
from roomtone_hub.speech.engines import Engines
from roomtone_hub.turn.turn import TurnContext
from roomtone_protocols.connection import LINK_ERRORS, MAX_UNSENT_BYTES, HungUp, explain
from roomtone_protocols.wire import framing, link
from roomtone_protocols.wire.framing import Event, ProtocolError

log = logging.getLogger(__name__)

MAX_TABS = 8  # each has detectors of its own
MAX_MESSAGE_BYTES = 64 * 1024
LAST_WORDS_WITHIN_S = 1


class _Hello(BaseModel):
    version: Literal[1]
    room: Room
    speaker_rate: Annotated[int, Field(ge=SPEAKER_RATES[0], le=SPEAKER_RATES[-1])]
    music: bool = False
    calls: bool = False


def tab_routes(switchboard: Switchboard, turns: TurnContext, engines: Engines) -> APIRouter:
    routes = APIRouter()
    names: set[str] = set()

    async def serve(channel: _SocketChannel) -> NoReturn:
        async with asyncio.timeout(link.SILENT_LINK_MS / 1000):
            hello = _checked(await channel.receive())
        if len(names) >= MAX_TABS:
            raise ProtocolError(f"{MAX_TABS} tabs are connected already; close one")
        name = next(name for n in count(1) if (name := f"Browser tab {n}") not in names)
        names.add(name)
        try:
            channel.send(Event(link.WELCOME, {"name": name, "room": hello.room}))
            said = Event(link.HELLO, hello.model_dump())
            tab = TabLink(name, hello.room, channel, said, engines)
            await switchboard.serve(tab, turns)
        finally:
            names.remove(name)

    @routes.websocket("/tab")
    async def tab(socket: WebSocket) -> None:
        await socket.accept()
        channel = _SocketChannel(socket)
        writing = asyncio.create_task(channel.keep_writing(), name="writing to a tab")
        try:
            await serve(channel)
        except ProtocolError as error:
            log.warning("A browser tab was refused: %s", error)
            await channel.refuse(f"The hub refused this tab: {error}.")
        except LINK_ERRORS as error:
            log.debug("A browser tab is away: %s", explain(error))
        finally:
            writing.cancel()

    return routes


def _checked(first: Event) -> _Hello:
    if first.type != link.HELLO:
        raise ProtocolError(f"the first event must be `{link.HELLO}`")
    try:
        return _Hello.model_validate(first.data)
    except ValidationError as error:
        mistake = error.errors()[0]
        cause = mistake["msg"].removeprefix("Value error, ")
        raise ProtocolError(f"its {mistake['loc'][0]} is wrong ({cause})") from None


class _SocketChannel:
    """Events in binary messages. Sending never waits, and a tab that stops reading is dropped."""

    def __init__(self, socket: WebSocket) -> None:
        self._socket, self._decoder = socket, framing.Decoder()
        self._decoded: Iterator[Event] = iter(())
        self._unsent: asyncio.Queue[bytes] = asyncio.Queue()
        self._unsent_bytes = 0
        self._stalled = False

    async def receive(self) -> Event:
        while not self._stalled:
            await asyncio.sleep(0)  # a tab that floods must not starve the other rooms
            if event := next(self._decoded, None):
                return event
            message = await self._socket.receive()
            if message["type"] == "websocket.disconnect":
                raise HungUp("it hung up")
            received = message.get("bytes")
            if received is None or len(received) > MAX_MESSAGE_BYTES:
                raise ProtocolError(
                    f"messages must be binary, and {MAX_MESSAGE_BYTES} bytes at most"
                )
            self._decoded = self._decoder.feed(received)
        raise HungUp("it stopped reading")

    def send(self, event: Event) -> None:
        self._stalled |= self._unsent_bytes > MAX_UNSENT_BYTES
        if not self._stalled:
            message = framing.encode(event)
            self._unsent_bytes += len(message)
            self._unsent.put_nowait(message)

    async def keep_writing(self) -> None:
        with suppress(WebSocketDisconnect, RuntimeError):  # `receive` reports the end
            while True:
                message = await self._unsent.get()
                await self._socket.send_bytes(message)
                self._unsent_bytes -= len(message)

    async def refuse(self, text: str) -> None:
        with suppress(WebSocketDisconnect, RuntimeError, TimeoutError):
            async with asyncio.timeout(LAST_WORDS_WITHIN_S):
                await self._socket.send_bytes(framing.encode(Event(link.REFUSED, {"text": text})))
                await self._socket.close()
