"""The token. It is checked before routing, so no route or socket can be added without it."""

import secrets
from pathlib import Path

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from hub.errors import StartupError
from hub.store.private_files import lasting_secret
from hub.web.access import TOKEN_FILE

MIN_TOKEN_LENGTH = 32


def load_token(data_dir: Path) -> bytes:
    path = data_dir / TOKEN_FILE
    token = lasting_secret(path, lambda: secrets.token_urlsafe(32).encode()).strip()
    if len(token) < MIN_TOKEN_LENGTH:
        raise StartupError(f"{path} is too short to be a token. Delete it to get a new one.")
    return token


class RequireToken:
    def __init__(self, app: ASGIApp, token: bytes) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scheme, _, offered = Headers(scope=scope).get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and secrets.compare_digest(offered.encode(), self._token):
            await self._app(scope, receive, send)
            return
        refusal = JSONResponse(
            {"detail": f"Send the {TOKEN_FILE} from the hub's data folder as a Bearer token."},
            status_code=401,
            headers={"WWW-Authenticate": "Bearer", "Connection": "close"},
        )
        await refusal(scope, receive, send)
