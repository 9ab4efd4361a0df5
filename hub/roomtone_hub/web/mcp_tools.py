"""The MCP server's tools (docs/reference/api.md#mcp).

Each is a call to the API with the client's own token, so none can give more than the API would.
"""

import asyncio
import json
import ssl
from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated, Any

import httpx
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from roomtone_hub.home.asker import MCP
from roomtone_hub.store.tokens import PREFIX
from roomtone_hub.web.access import CHANNEL_HEADER

ANSWER_WITHIN_S = 300
READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
ADDS = ToolAnnotations(destructive_hint=False, open_world_hint=False)

Json = dict[str, Any]
Locate = Callable[[Context], tuple[str, str]]  # the API's address, and an Authorization header
InRoom = Annotated[str | None, Field(description='The name of a room, such as "kitchen".')]


def mcp_server(locate: Locate, transport: httpx.AsyncBaseTransport | None = None) -> MCPServer:
    """Without a `transport`, each call opens a connection."""
    server = MCPServer(
        "roomtone",
        version=version("roomtone"),
        instructions="A home's voice assistant: its lights, devices, timers, sensors and memory.",
        log_level="WARNING",
    )

    async def call(context: Context, method: str, path: str, **fields: object) -> Any:
        given = {name: value for name, value in fields.items() if value is not None}
        return await _request(transport, *locate(context), method, path, given)

    @server.tool()
    async def ask(text: str, context: Context, room: InRoom = None, session: str = "main") -> Json:
        """Give the house a command or a question in plain English, such as "dim the hall lights".

        What needs approval waits for a person, on the dashboard or in Telegram. You cannot give it.
        """
        fields = {"text": text, "room": room, "session": session, "channel": MCP}
        answer = await call(context, "POST", "/chat", **fields)
        return {key: answer[key] for key in ("reply", "outcome")}

    @server.tool(annotations=ADDS)
    async def announce(text: str, context: Context, room: InRoom = None) -> Json:
        """Say something aloud in one room, or in all, and learn where it was heard."""
        return dict(await call(context, "POST", "/announce", text=text, room=room))

    @server.tool(annotations=READS)
    async def devices(context: Context, room: InRoom = None) -> Json:
        """Each device's kind, commands and states, in one room or in all. `ask` changes them."""
        return {"devices": await call(context, "GET", "/devices", room=room)}

    @server.tool(annotations=READS)
    async def sensors(context: Context, room: InRoom = None) -> Json:
        """Each sensor's latest reading, in one room or in all."""
        return {"readings": await call(context, "GET", "/readings", room=room)}

    @server.tool(annotations=READS)
    async def search_memory(query: str, context: Context, limit: int = 5) -> Json:
        """Find what the household has told the assistant, the most relevant first."""
        # The owner's token would reach everyone's, which an agent has no call to read.
        shared = not locate(context)[1].partition(" ")[2].startswith(PREFIX)
        found = await call(context, "GET", "/memory/search", q=query, limit=limit, household=shared)
        return {"facts": found}

    @server.tool(annotations=ADDS)
    async def remember(text: str, context: Context) -> Json:
        """Keep one fact in the assistant's long-term memory. It cannot replace another."""
        return dict(await call(context, "POST", "/memory", text=text))

    return server


async def _request(
    transport: httpx.AsyncBaseTransport | None,
    address: str,
    authorization: str,
    method: str,
    path: str,
    fields: Json,
) -> Any:
    # Certificates take long to load, and plain HTTP needs none.
    verify = ssl.create_default_context() if address.startswith("https:") else False
    client = httpx.AsyncClient(trust_env=False, verify=verify, timeout=None, transport=transport)
    try:
        # httpx applies its own time limit only to connections.
        async with client as http, asyncio.timeout(ANSWER_WITHIN_S):
            response = await http.request(
                method,
                f"{address}/api{path}",
                params=fields if method == "GET" else None,
                content=None if method == "GET" else json.dumps(fields),
                headers={
                    "Authorization": authorization,
                    "Content-Type": "application/json",
                    CHANNEL_HEADER: MCP,
                },
            )
    except (httpx.TransportError, TimeoutError):
        raise ToolError("The hub is not answering. Start it with `roomtone serve`.") from None
    if response.is_success:
        return response.json()
    is_json = response.headers.get("content-type") == "application/json"
    raise ToolError(response.json()["detail"] if is_json else response.reason_phrase)
