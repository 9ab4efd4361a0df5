"""Home Assistant's WebSocket API: commands with their results, and events."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from itertools import count
from typing import Any

import aiohttp

from roomtone_hub.connectors.services import CONNECT_WITHIN_S, Away, LoginRefused
from roomtone_hub.home.connections import Login
from roomtone_hub.support.tasks import Tasks

PING_EVERY_S = 10
MAX_MESSAGE_BYTES = 64 * 1024 * 1024  # all the states of a large installation come as one
_CURE = (
    "Make a long-lived token as an administrator, and give it under Settings or to "
    "`roomtone connect home-assistant`."
)

Json = dict[str, Any]


class Socket:
    def __init__(self, websocket: aiohttp.ClientWebSocketResponse) -> None:
        self._websocket, self._ids = websocket, count(1)
        self._waiting: dict[int, asyncio.Future[Json]] = {}
        self._listeners: dict[int, Callable[[Json], None]] = {}
        self.on_close: Callable[[], None] = lambda: None
        self.closed = False

    @classmethod
    @asynccontextmanager
    async def open(cls, login: Login) -> AsyncIterator["Socket"]:
        async with aiohttp.ClientSession() as session, aclosing(Tasks()) as background:
            socket = cls(await _log_in(session, login))
            background.start(socket._read())
            yield socket

    async def call(self, command: str, /, **fields: object) -> Any:
        return await self._call(next(self._ids), command, fields)

    async def subscribe(self, event_type: str, listener: Callable[[Json], None]) -> None:
        number = next(self._ids)
        self._listeners[number] = listener
        await self._call(number, "subscribe_events", {"event_type": event_type})

    async def _call(self, number: int, command: str, fields: Json) -> Any:
        if self.closed:
            raise Away("it closed the connection")
        answer = self._waiting[number] = asyncio.get_running_loop().create_future()
        try:
            await self._websocket.send_json({"id": number, "type": command, **fields})
            async with asyncio.timeout(CONNECT_WITHIN_S):
                message = await answer
        finally:
            del self._waiting[number]
        if message["success"]:
            return message.get("result")
        if message["error"]["code"] == "unauthorized":
            raise LoginRefused(f"only an administrator may list what is exposed. {_CURE}")
        raise Away(f"{command} failed: {message['error']['message']!r}")

    async def _read(self) -> None:
        try:
            async for frame in self._websocket:
                if frame.type is not aiohttp.WSMsgType.TEXT:
                    break
                message = frame.json()
                if message["type"] == "event":
                    self._listeners[message["id"]](message["event"]["data"])
                elif (answer := self._waiting.get(message["id"])) and not answer.done():
                    answer.set_result(message)
        finally:
            self.closed = True
            for answer in self._waiting.values():
                if not answer.done():
                    answer.set_exception(Away("it closed the connection"))
            self.on_close()


async def _log_in(session: aiohttp.ClientSession, login: Login) -> aiohttp.ClientWebSocketResponse:
    try:
        async with asyncio.timeout(CONNECT_WITHIN_S):
            websocket = await session.ws_connect(
                f"{login.address}/api/websocket",
                heartbeat=PING_EVERY_S,
                max_msg_size=MAX_MESSAGE_BYTES,
            )
            if (await websocket.receive_json())["type"] != "auth_required":
                raise ValueError
            await websocket.send_json({"type": "auth", "access_token": login.secret})
            if (await websocket.receive_json())["type"] != "auth_ok":
                raise LoginRefused(f"it does not accept the token. {_CURE}")
            return websocket
    except aiohttp.ClientSSLError:
        raise Away(f"{login.address} has no certificate that this computer trusts") from None
    except (aiohttp.ClientError, TimeoutError, TypeError, LookupError, ValueError):
        raise Away(
            f"no Home Assistant answers at {login.address}. Check its address and its port."
        ) from None
