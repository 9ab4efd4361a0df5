"""The API's OpenAPI schema: FastAPI's own, with what the guard and the error handlers add."""

import asyncio
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from fastapi.responses import HTMLResponse, JSONResponse

from roomtone_hub.web.guard import is_personal
from roomtone_hub.web.openapi_page import render_page
from roomtone_hub.web.pages import DOCS_PATH

Json = dict[str, Any]

ABOUT = """\
Send a token with every request, as `Authorization: Bearer TOKEN`. The owner's is the file \
`api-token` in the hub's data folder. `roomtone token add NAME` makes one for a person.

OpenAPI cannot describe the chat WebSocket at `/api/chat/socket`. Send it the body of \
`POST /api/chat` with `"type": "say"` in place of `stream`, or `{"type": "cancel"}`. It answers \
with the events of a streamed chat, and with `{"type": "cancelled"}`. MCP is served at `/mcp`."""

_PROBLEM = {
    "type": "object",
    "required": ["detail"],
    "properties": {"detail": {"type": "string", "description": "The cause, and the cure."}},
}
_TOKENS = {"owner": "The owner's token.", "person": "A person's token."}
_ALWAYS: dict[int | str, str] = {
    401: "The token is missing or wrong.",
    403: "The token may not use this route, or the request came from another site's page.",
    "4XX": "Another refusal.",
    503: "The database or a service cannot be used.",
}
_WITH_A_BODY: dict[int | str, str] = {
    400: "The body cannot be read.",
    413: "The body is too large.",
}


def refusals(causes: Mapping[Any, str]) -> dict[int | str, Json]:
    """Return a route's `responses` for its errors, from the cause of each status."""
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {code: {"description": why, "content": dict(content)} for code, why in causes.items()}


def add_openapi(app: FastAPI) -> None:
    @cache
    def schema() -> Json:
        return _schema_of(app)

    @app.get("/api/openapi.json", response_model=Json)
    async def openapi() -> JSONResponse:
        """Give this schema."""
        return JSONResponse(await asyncio.to_thread(schema))

    @app.get(DOCS_PATH, response_class=HTMLResponse)
    async def docs() -> HTMLResponse:
        """Give this schema as a page."""
        return HTMLResponse(await asyncio.to_thread(lambda: render_page(schema())))


def _schema_of(app: FastAPI) -> Json:
    schema = get_openapi(
        title="Roomtone API", version=version("roomtone"), description=ABOUT, routes=app.routes
    )
    schema["paths"] = {
        path: {method: _completed(path, operation) for method, operation in methods.items()}
        for path, methods in sorted(schema["paths"].items())
        if path.startswith("/api/")
    }
    models = schema["components"]["schemas"]
    del models["HTTPValidationError"], models["ValidationError"]  # ours have a plain `detail`
    models["Problem"] = _PROBLEM
    schema["components"]["securitySchemes"] = {
        name: {"type": "http", "scheme": "bearer", "description": about}
        for name, about in _TOKENS.items()
    }
    return schema


def _completed(path: str, operation: Json) -> Json:
    causes, own = dict(_ALWAYS), operation["responses"]
    if own.pop("422", None):
        causes[422] = "A field or a parameter is wrong or unknown."
    if "requestBody" in operation:
        causes |= _WITH_A_BODY
    responses = {str(code): response for code, response in refusals(causes).items()} | own
    if "413" in responses:
        responses["413"]["content"]["text/plain"] = {"schema": {"type": "string"}}
    return operation | {
        "tags": [path.split("/")[2].partition(".")[0]],
        "security": [{"owner": []}, {"person": []}] if is_personal(path) else [{"owner": []}],
        "responses": dict(sorted(responses.items())),
    }
