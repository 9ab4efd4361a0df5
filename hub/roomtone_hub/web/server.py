"""The API's server, which shares the hub's event loop."""

import asyncio
import socket
import ssl
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import (
    AbstractAsyncContextManager,
    AsyncExitStack,
    aclosing,
    asynccontextmanager,
    contextmanager,
)
from functools import partial
from pathlib import Path

import fastapi.dependencies.models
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
from roomtone_hub.settings.refusals import NeedsPin, Outdated, Refused, WrongPin
from roomtone_hub.store.database import StoreError
from roomtone_hub.store.private_files import write_private
from roomtone_hub.store.tokens import PersonTokens
from roomtone_hub.support.errors import StartupError
from roomtone_hub.support.ports import EVERY_ADDRESS, listening_socket
from roomtone_hub.web.access import ADDRESS_FILE
from roomtone_hub.web.doorway import FINISH_REQUESTS_WITHIN_S, Doorway
from roomtone_hub.web.guard import Guard, load_token
from roomtone_hub.web.https import tls_for
from roomtone_hub.web.json_limit import JsonValueLimit
from roomtone_hub.web.mcp import MCP_PATH, McpEndpoint
from roomtone_hub.web.mistakes import in_plain_words
from roomtone_hub.web.openapi import add_openapi
from roomtone_hub.web.origins import own_names
from roomtone_hub.web.pages import add_pages
from roomtone_hub.web.sign_ins import SignIns
from roomtone_hub.web.signing_in import Addresses, new_link, sign_in_routes

MAX_BODY_BYTES = 16 * 1024
MAX_SOCKET_MESSAGE_BYTES = 8 * 1024 * 1024  # a chat's picture, in base64

_STATUSES = {
    NoSuchSatellite: 404,
    NameTaken: 409,
    UpdateFailed: 409,
    RequestValidationError: 422,
    StoreError: 503,
    StartupError: 503,
    Refused: 422,
    Outdated: 409,
    NeedsPin: 428,
    WrongPin: 403,
}


class ApiServer:
    """Its ports and its sign-ins outlast any one hub. Make one with `running`."""

    def __init__(self, data_dir: Path) -> None:
        """This reads files."""
        self._token = load_token(data_dir)
        self._sign_ins, self._addresses = SignIns(data_dir, self._token), Addresses()
        self._doorway, self._address_file = Doorway(), data_dir / ADDRESS_FILE
        self._ports: dict[str, tuple[object, AsyncExitStack]] = {}  # each with its settings
        self._http_port = 0

    @classmethod
    @asynccontextmanager
    async def running(cls, data_dir: Path) -> AsyncIterator["ApiServer"]:
        """No port is open until it serves a hub."""
        server = await asyncio.to_thread(cls, data_dir)
        try:
            yield server
        finally:
            server._doorway.close()
            for _, port in server._ports.values():
                await port.aclose()

    @asynccontextmanager
    async def serving(
        self, config: Config, routes: Callable[[], APIRouter], people: People
    ) -> AsyncIterator[tuple[int, Callable[[], str]]]:
        """Serve the page, and `routes` under /api. Yield the port, and a maker of sign-in links."""
        sign_ins, addresses, names = self._sign_ins, self._addresses, own_names(config)

        def application() -> FastAPI:
            app = _application(routes(), people)
            app.include_router(sign_in_routes(sign_ins, addresses))
            app.router.routes.append(Route(MCP_PATH, mcp, methods=["POST"]))
            return app

        app, tokens = _OnFirstRequest(application), PersonTokens(config.data_dir)
        guarded = Guard(app, self._token, sign_ins, tokens, people.called, names)
        await self._keep_open("http", (config.http.host, config.http.port), self._http(config))
        await self._keep_open("https", (config.https, names), self._https(config))
        async with (
            aclosing(McpEndpoint(lambda: addresses.here, guarded)) as mcp,
            self._doorway.leading_to(guarded),
        ):
            yield self._http_port, lambda: new_link(sign_ins, addresses).link

    async def _keep_open(
        self, name: str, settings: object, opening: AbstractAsyncContextManager[None]
    ) -> None:
        if name in self._ports:
            if self._ports[name][0] == settings:
                return
            await self._ports.pop(name)[1].aclose()
        await (port := AsyncExitStack()).enter_async_context(opening)
        self._ports[name] = settings, port

    @asynccontextmanager
    async def _http(self, config: Config) -> AsyncIterator[None]:
        with listening_socket("http", config.http.host, config.http.port) as listener:
            host, self._http_port = listener.getsockname()[:2]
            here = _url("http", "127.0.0.1" if host in EVERY_ADDRESS else host, self._http_port)
            self._addresses.here = here
            async with _serving(self._doorway, listener):
                await asyncio.to_thread(write_private, self._address_file, here.encode())
                try:
                    yield
                finally:
                    self._address_file.unlink(missing_ok=True)

    @asynccontextmanager
    async def _https(self, config: Config) -> AsyncIterator[None]:
        self._addresses.elsewhere = None
        if not (https := config.https):
            yield
            return
        with listening_socket("https", https.host, https.port) as listener:
            hosts = await asyncio.to_thread(reachable_addresses, https.host)
            names = {*hosts, *own_names(config)}
            tls = await asyncio.to_thread(tls_for, https, config.data_dir, names)
            known_as = [*config.http.names, *hosts][0]
            self._addresses.elsewhere = _url("https", known_as, listener.getsockname()[1])
            async with _serving(self._doorway, listener, tls):
                yield


def forget_old_routes() -> None:
    """FastAPI caches what kind of function each route is, and so would keep every hub for good."""
    for one in vars(fastapi.dependencies.models).values():
        getattr(one, "cache_clear", lambda: None)()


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
        detail = in_plain_words(error.errors())
    else:
        detail = str(error)
    return JSONResponse({"detail": detail}, status)
