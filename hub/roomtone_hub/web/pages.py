"""The web page's files, and the page for someone who is not signed in."""

import base64
import hashlib
import html
import mimetypes
from pathlib import Path

from fastapi import FastAPI
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

SIGN_IN_PATH = "/sign-in"
DOCS_PATH = "/api/docs"
STATIC_PATH = "/static"

_HERE = Path(__file__).parent
_PAGE = (_HERE / "sign_in.html").read_text(encoding="utf-8")


def add_pages(app: FastAPI) -> None:
    mimetypes.add_type("text/javascript", ".js")  # some systems say otherwise
    files = _Files(directory=_HERE / "static")
    app.mount(STATIC_PATH, files)

    @app.get("/", include_in_schema=False)
    async def index(request: Request) -> Response:
        return await files.get_response("index.html", request.scope)

    @app.get(SIGN_IN_PATH, include_in_schema=False)
    async def signing_in() -> Response:
        return sign_in_page(200)


def is_page(request: HTTPConnection) -> bool:
    """These files are the same in every house, so the cookie alone may fetch them."""
    path: str = request["path"]
    is_ours = path in ("/", SIGN_IN_PATH, DOCS_PATH) or path.startswith(f"{STATIC_PATH}/")
    return is_ours and request.get("method") in ("GET", "HEAD")


def sign_in_page(status: int, problem: str = "") -> Response:
    """It is whole in itself, as every other file needs a sign-in."""
    policy = (
        f"default-src 'none'; script-src {_hash_of('script')}; style-src {_hash_of('style')}; "
        "img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    )
    page = _PAGE.replace("{problem}", html.escape(problem))
    return HTMLResponse(page, status, {"Content-Security-Policy": policy})


def _hash_of(tag: str) -> str:
    content = _PAGE.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]
    return f"'sha256-{base64.b64encode(hashlib.sha256(content.encode()).digest()).decode()}'"


class _Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "no-cache"  # so that an upgrade shows at once
        if path == "worker.js":
            response.headers["Service-Worker-Allowed"] = "/"
        return response
