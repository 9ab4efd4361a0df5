"""MCP over streamable HTTP. Its library is large, so the first request is what loads it."""

import asyncio
import logging
from collections.abc import Callable
from importlib.util import find_spec
from typing import TYPE_CHECKING

from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from roomtone_hub.support.tasks import Tasks

if TYPE_CHECKING:
    from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

MCP_PATH = "/mcp"
MAX_BODY_BYTES = 16 * 1024


class McpEndpoint:
    """Close it after the server that it is mounted in."""

    def __init__(self, api_address: Callable[[], str], api: ASGIApp) -> None:
        """The tools call `api` with no connection, so it must have its guard around it."""
        self._api = api
        self._api_address, self._tasks, self._starting = api_address, Tasks(), asyncio.Lock()
        self._manager: StreamableHTTPSessionManager | None = None

    async def aclose(self) -> None:
        await self._tasks.aclose()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not find_spec("mcp"):
            detail = "MCP needs Roomtone's [mcp] extra. Run `roomtone mcp` to see how to add it."
            await JSONResponse({"detail": detail}, 501)(scope, receive, send)
            return
        async with self._starting:
            if not self._manager:
                manager, running = await asyncio.to_thread(self._load), asyncio.Event()
                self._tasks.start(_run(manager, running))
                await running.wait()
                self._manager = manager
        await self._manager.handle_request(scope, receive, send)

    async def _call_api(self, scope: Scope, receive: Receive, send: Send) -> None:
        """In its own task, as the library's repeated cancelling would cut its cleanup short."""

        async def answer() -> None:
            await self._api(scope, receive, send)

        answering = self._tasks.start(answer())
        try:
            await asyncio.wait([answering])
        finally:
            answering.cancel()

    def _load(self) -> "StreamableHTTPSessionManager":
        import httpx
        from mcp.server.transport_security import TransportSecuritySettings

        from roomtone_hub.web.mcp_tools import mcp_server

        logging.getLogger("mcp").setLevel(logging.WARNING)  # below that it logs people's words
        server = mcp_server(
            lambda context: (self._api_address(), (context.headers or {}).get("authorization", "")),
            httpx.ASGITransport(self._call_api),
        )
        server.streamable_http_app(
            stateless_http=True,  # so each request stands on its own token
            json_response=True,
            json_cancel_on_disconnect=True,
            max_request_body_size=MAX_BODY_BYTES,
            # The guard has checked Host and Origin, and knows the hub's names.
            transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
        )
        return server.session_manager


async def _run(manager: "StreamableHTTPSessionManager", running: asyncio.Event) -> None:
    async with manager.run():
        running.set()
        await asyncio.Future()
