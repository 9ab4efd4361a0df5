"""The API's server, which shares the hub's event loop."""

import asyncio
import socket
import ssl
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, contextmanager
from functools import partial

import uvicorn
from fastapi import APIRouter, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from roomtone_hub.config import Config
from roomtone_hub.config.fields import bracketed
from roomtone_hub.memory.people import People
from roomtone_hub.satellites.own.discovery import reachable_addresses
from roomtone_hub.satellites.own.pairing import NameTaken, NoSuchSatellite
from roomtone_hub.satellites.own.updates import UpdateFailed
from roomtone_hub.store.database import StoreError
from roomtone_hub.store.private_files import write_private
from roomtone_hub.store.tokens import PersonTokens
from roomtone_hub.support.ports import EVERY_ADDRESS, listening_socket
from roomtone_hub.web.access import ADDRESS_FILE
from roomtone_hub.web.guard import Guard, load_token
from roomtone_hub.web.https import tls_for
from roomtone_hub.web.json_limit import JsonValueLimit
from roomtone_hub.web.mcp import MCP_PATH, McpEndpoint
from roomtone_hub.web.openapi import add_openapi
from roomtone_hub.web.origins import own_names
from roomtone_hub.web.pages import add_pages
from roomtone_hub.web.sign_ins import SignIns
from roomtone_hub.web.signing_in import Addresses, new_link, sign_in_routes

MAX_BODY_BYTES = 16 * 1024
MAX_SOCKET_MESSAGE_BYTES = 8 * 1024 * 1024  # a chat's picture, in base64
FINISH_REQUESTS_WITHIN_S = 2

_STATUSES = {
    NoSuchSatellite: 404,
    NameTaken: 409,
    UpdateFailed: 409,
    RequestValidationError: 422,
    StoreError: 503,
}


@asynccontextmanager
async def serving_api(
    config: Config, routes: Callable[[], APIRouter], people: People
) -> AsyncIterator[tuple[int, Callable[[], str]]]:
    """Serve the page, and `routes` under /api. Yield the port, and a maker of sign-in links."""
    token = await asyncio.to_thread(load_token, config.data_dir)
    sign_ins = await asyncio.to_thread(SignIns, config.data_dir, token)
    addresses, names = Addresses(), own_names(config)

    def application() -> FastAPI:
        app = _application(routes(), people)
        app.include_router(sign_in_routes(sign_ins, addresses))
        app.router.routes.append(Route(MCP_PATH, mcp, methods=["POST"]))
        return app

    app = _OnFirstRequest(application)
    guarded = Guard(app, token, sign_ins, PersonTokens(config.data_dir), people.called, names)
    async with AsyncExitStack() as stack:
        mcp = await stack.enter_async_context(aclosing(McpEndpoint(lambda: addresses.here)))
        listener = stack.enter_context(listening_socket("http", config.http.host, config.http.port))
        await stack.enter_async_context(_serving(guarded, listener))
        host, port = listener.getsockname()[:2]
        addresses.here = _url("http", "127.0.0.1" if host in EVERY_ADDRESS else host, port)
        if https := config.https:
            secure = stack.enter_context(listening_socket("https", https.host, https.port))
            hosts = await asyncio.to_thread(reachable_addresses, https.host)
            tls = await asyncio.to_thread(tls_for, https, config.data_dir, {*hosts, *names})
            await stack.enter_async_context(_serving(guarded, secure, tls))
            known_as = [*config.http.names, *hosts][0]
            addresses.elsewhere = _url("https", known_as, secure.getsockname()[1])
        address_file = config.data_dir / ADDRESS_FILE
        await asyncio.to_thread(write_private, address_file, addresses.here.encode())
        stack.callback(address_file.unlink, missing_ok=True)
        yield port, lambda: new_link(sign_ins, addresses).link


def _url(scheme: str, host: str, port: int) -> str:
    return f"{scheme}://{bracketed(host)}:{port}"


@asynccontextmanager
async def _serving(
    app: ASGIApp, listener: socket.socket, tls: ssl.SSLContext | None = None
) -> AsyncIterator[None]:
    server = _Guest(
        uvicorn.Config(
            app,
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=FINISH_REQUESTS_WITHIN_S,
            ssl_context_factory=(lambda *_: tls) if tls else None,
            ws="websockets-sansio",
            ws_max_size=MAX_SOCKET_MESSAGE_BYTES,
            ws_per_message_deflate=False,  # it would work on the loop, and audio does not shrink
        )
    )
    serving = asyncio.create_task(server.serve([listener]), name="API")
    try:
        yield
    finally:
        server.should_exit = True
        server.told_to_stop.set()
        await serving


class _OnFirstRequest:
    """FastAPI is slow to build routes, and the house should not wait for that to be answered."""

    def __init__(self, build: Callable[[], ASGIApp]) -> None:
        self._build, self._building = build, asyncio.Lock()
        self._app: ASGIApp | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with self._building:
            self._app = self._app or await asyncio.to_thread(self._build)
        await self._app(scope, receive, send)


class _Guest(uvicorn.Server):
    """uvicorn in someone else's process: it leaves signals alone, and sleeps when idle."""

    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self.told_to_stop = asyncio.Event()

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield

    async def main_loop(self) -> None:
        await self.told_to_stop.wait()


def _application(routes: APIRouter, people: People) -> FastAPI:
    app = FastAPI(
        openapi_url=None,  # its pages load scripts from the internet
        max_body_size=MAX_BODY_BYTES,
        telemetry={"auto_configure": False},
    )
    app.state.people = people
    app.include_router(routes, prefix="/api")
    app.add_middleware(JsonValueLimit)
    add_openapi(app)
    add_pages(app)
    for kind, status in _STATUSES.items():
        app.add_exception_handler(kind, partial(_refuse, status))
    return app


async def _refuse(status: int, _: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        detail = "; ".join(
            f"{'.'.join(key for key in each['loc'][1:] if isinstance(key, str)) or 'body'}: "
            + each["msg"].removeprefix("Value error, ")
            for each in error.errors()
        )
    else:
        detail = str(error)
    return JSONResponse({"detail": detail}, status)
