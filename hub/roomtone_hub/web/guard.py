"""Who may come in. This runs before routing, so no route or socket can be added without it."""

import asyncio
import secrets
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from roomtone_hub.actions.permission import ActionKind, allows
from roomtone_hub.home.asker import CHAT, MCP, Asker
from roomtone_hub.store.private_files import lasting_secret
from roomtone_hub.store.tokens import PersonTokens
from roomtone_hub.support.errors import StartupError
from roomtone_hub.web.access import CHANNEL_HEADER, TOKEN_FILE
from roomtone_hub.web.origins import why_foreign
from roomtone_hub.web.pages import SIGN_IN_PATH, is_page, sign_in_page
from roomtone_hub.web.sign_ins import SignIn, SignIns

MIN_TOKEN_LENGTH = 32
PERSONAL_PATHS = (
    "/api/chat",
    "/api/memory",
    "/api/research",
    "/api/openapi.json",
    "/api/docs",
    "/mcp",
)
ROUTE_KINDS = (  # a method or any, the start of a path, and its kind; the first that fits
    ("POST", "/api/memory/forget", ActionKind.ERASE),
    ("DELETE", "/api/memory", ActionKind.ERASE),
    ("PATCH", "/api/memory", ActionKind.REPLACE),
    ("POST", "/api/memory", ActionKind.REMEMBER),
    (None, "/api/announce", ActionKind.ANNOUNCE),
    (None, "/api/approvals", ActionKind.APPROVE),
    ("GET", "/api/devices", ActionKind.ASK),
    *((None, path, ActionKind.ASK) for path in ("/api/readings", *PERSONAL_PATHS)),
)
KEY_HEADER = "Roomtone-Key"
SIGNED_OUT = 4401  # a WebSocket's closing code

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' data: blob:; connect-src 'self'; manifest-src 'self'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Permissions-Policy": "microphone=(self), camera=(), geolocation=()",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


def load_token(data_dir: Path) -> bytes:
    path = data_dir / TOKEN_FILE
    token = lasting_secret(path, lambda: secrets.token_urlsafe(32).encode()).strip()
    if len(token) < MIN_TOKEN_LENGTH:
        raise StartupError(f"{path} is too short to be a token. Delete it to get a new one.")
    return token


def cookie_name(request: HTTPConnection) -> str:
    """Two hubs on one host share a browser's cookies."""
    return f"roomtone-{request.scope['server'][1]}"


class Guard:
    """Sets `request.state.asker`, `.person` (None for the owner) and `.sign_in` (if no token)."""

    def __init__(
        self,
        app: ASGIApp,
        token: bytes,
        sign_ins: SignIns,
        people: PersonTokens,
        spelling_of: Callable[[str], str],
        names: Collection[str],
    ) -> None:
        self._app, self._token, self._sign_ins = app, token, sign_ins
        self._people, self._spelling_of, self._names = people, spelling_of, names

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = HTTPConnection(scope)
        request.state.person = request.state.sign_in = None
        send = partial(_send_with_headers, send)
        if refusal := await self._refusal(request):
            if scope["type"] == "websocket":
                await send({"type": "websocket.close"})  # the handshake gets a 403
            else:
                await refusal(scope, receive, send)
        elif scope["type"] == "websocket" and request.state.sign_in:
            async with self._sign_ins.until_ended(request.state.sign_in) as ended:
                await self._app(scope, receive, send)
            if ended.expired():
                with suppress(OSError, RuntimeError):  # it is closed already
                    await send({"type": "websocket.close", "code": SIGNED_OUT})
        else:
            await self._app(scope, receive, send)

    async def _refusal(self, request: HTTPConnection) -> Response | None:
        has_token = await self._has_token(request)
        holder = Asker(None, CHAT, person=request.state.person)
        if not is_personal(request["path"]) and not allows(holder, ActionKind.MANAGE):
            return _refuse(request, 403, f"A person's token is for {', '.join(PERSONAL_PATHS)}.")
        is_an_agent = request.headers.get(CHANNEL_HEADER) == MCP
        request.state.asker = replace(holder, channel=MCP) if is_an_agent else holder
        if not allows(request.state.asker, _kind_of(request)):
            return _refuse(request, 403, "Only a person can ask for that.")
        if has_token and "origin" not in request.headers:
            return None  # a program, which may know the hub by any name
        if reason := why_foreign(request, self._names):
            return _refuse(request, 403, reason)
        if has_token or (request.get("method"), request["path"]) == ("POST", SIGN_IN_PATH):
            return None  # that route takes a link's code instead
        request.state.sign_in = self._sign_in_of(request)
        if request.state.sign_in:
            return None
        detail = f"Send the {TOKEN_FILE} from the hub's data folder as a Bearer token."
        return _refuse(request, 401, f"{detail} In a browser, sign in with `roomtone open`.")

    async def _has_token(self, request: HTTPConnection) -> bool:
        scheme, _, offered = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return False
        if secrets.compare_digest(offered.encode(), self._token):
            return True
        person = await asyncio.to_thread(self._people.person_of, offered)
        request.state.person = person and self._spelling_of(person)
        return person is not None

    def _sign_in_of(self, request: HTTPConnection) -> SignIn | None:
        sign_in = self._sign_ins.with_cookie(request.cookies.get(cookie_name(request), ""))
        if not sign_in or is_page(request):
            return sign_in
        if request["type"] == "websocket":  # a page cannot give a socket headers
            key = request.query_params.get("key", "")
        else:
            key = request.headers.get(KEY_HEADER, "")
        return sign_in if self._sign_ins.has_key(sign_in, key) else None


def is_personal(path: str) -> bool:
    return any(_is_under(path, allowed) for allowed in PERSONAL_PATHS)


def _kind_of(request: HTTPConnection) -> ActionKind:
    for method, start, kind in ROUTE_KINDS:
        if method in (None, request.get("method")) and _is_under(request["path"], start):
            return kind
    return ActionKind.MANAGE


def _is_under(path: str, start: str) -> bool:
    return f"{path}/".startswith(f"{start}/")


def _refuse(request: HTTPConnection, status: int, detail: str) -> Response:
    if "text/html" in request.headers.get("accept", ""):
        refusal = sign_in_page(status, problem=detail if status == 403 else "")
    else:
        refusal = JSONResponse({"detail": detail}, status)
    refusal.headers["Connection"] = "close"
    if status == 401:
        refusal.headers["WWW-Authenticate"] = "Bearer"
    return refusal


async def _send_with_headers(send: Send, message: Message) -> None:
    if message["type"] == "http.response.start":
        message.setdefault("headers", [])
        headers = MutableHeaders(scope=message)
        for name, value in HEADERS.items():
            headers.setdefault(name, value)
    await send(message)
