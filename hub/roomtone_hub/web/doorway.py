"""Passing requests to the present hub, so that the ports stay open while one replaces another."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

FINISH_REQUESTS_WITHIN_S = 2
OUTLIVES_ITS_HUB = "/api/settings"  # such a request waits for the next hub, to say how that went
RESTARTING = 1012  # a WebSocket's closing code


class Doorway:
    """Between two hubs, requests wait."""

    def __init__(self) -> None:
        self._app: ASGIApp | None = None
        self._may_pass = asyncio.Event()
        self._inside: dict[asyncio.Timeout, tuple[Scope, asyncio.Event]] = {}

    @asynccontextmanager
    async def leading_to(self, app: ASGIApp) -> AsyncIterator[None]:
        self._app = app
        self._may_pass.set()
        try:
            yield
        finally:
            self._app = None
            self._may_pass.clear()
            now, inside = asyncio.get_running_loop().time(), dict(self._inside)
            for deadline, (scope, _) in inside.items():
                deadline.reschedule(now + FINISH_REQUESTS_WITHIN_S * (scope["type"] == "http"))
            for _, left in inside.values():
                await left.wait()

    def close(self) -> None:
        """No hub will follow."""
        self._may_pass.set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._may_pass.wait()
        has_begun = False

        async def noting(message: Message) -> None:
            nonlocal has_begun
            has_begun = True
            await send(message)

        if self._app and await self._pass(self._app, scope, receive, noting):
            return
        with suppress(OSError, RuntimeError):  # it is closed already
            if scope["type"] == "websocket":
                await send({"type": "websocket.close", "code": RESTARTING})
            elif not has_begun:
                refusal = {"detail": "The hub was restarted meanwhile. Try again."}
                await JSONResponse(refusal, 503)(scope, receive, send)

    async def _pass(self, app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> bool:
        """Return whether it ended by itself."""
        deadline, left = asyncio.timeout(None), asyncio.Event()
        try:
            async with deadline:
                if not scope["path"].startswith(OUTLIVES_ITS_HUB):
                    self._inside[deadline] = scope, left
                await app(scope, receive, send)
        except TimeoutError:
            if not deadline.expired():
                raise
        finally:
            self._inside.pop(deadline, None)
            left.set()
        return not deadline.expired()
