"""An agent that is a tool on an MCP server, over streamable HTTP."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import partial
from importlib import import_module
from typing import Any

from roomtone_hub.assistant.external.request import AgentRequest, Ask
from roomtone_hub.config.assistant import Agent
from roomtone_hub.llm.endpoint import MAX_CHARACTERS, LlmFailed, Unreachable, authorization
from roomtone_hub.support.extras import require_extra


@asynccontextmanager
async def mcp_agent(settings: Agent) -> AsyncIterator[Ask]:
    require_extra("An MCP agent", "mcp", "mcp")
    await asyncio.to_thread(import_module, "mcp.client.streamable_http")
    import httpx2

    new_client = partial(
        httpx2.AsyncClient, headers=authorization(settings.key), trust_env=False, timeout=None
    )
    async with await asyncio.to_thread(new_client) as http:
        yield partial(_ask, settings, http)


async def _ask(settings: Agent, http: Any, request: AgentRequest) -> AsyncGenerator[str]:
    """Each request has a connection of its own, so the agent may restart at any time."""
    from mcp import Client
    from mcp.client.streamable_http import streamable_http_client

    result, is_sent = None, False
    fault = "it cannot be reached; check `url` and `key`"
    try:
        async with (
            asyncio.timeout(settings.timeout_seconds),
            Client(streamable_http_client(str(settings.url), http_client=http)) as client,
        ):
            tools = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}
            fault = f'it has no tool "{settings.tool}"; set `tool` to one of {", ".join(tools)}'
            schema = tools[settings.tool]
            fault = "its tool has no argument for the text; set `argument`"
            arguments = _arguments(schema, settings.argument, request)
            fault, is_sent = "its tool failed or took too long; see its server's log", True
            result = await client.call_tool(settings.tool, arguments)
    except Exception:  # the library raises groups of many kinds; how far it got says more
        if result is None:
            raise (LlmFailed if is_sent else Unreachable)(fault) from None
    if result.is_error:
        raise LlmFailed(fault)
    yield "\n".join(part.text for part in result.content if part.type == "text")[:MAX_CHARACTERS]


def _arguments(
    schema: Mapping[str, Any], name: str | None, request: AgentRequest
) -> dict[str, str]:
    takes = schema.get("properties", {})
    context = {"room": request.room, "session": request.session}
    in_order = (key for key in [*schema.get("required", ()), *takes] if key not in context)
    texts = [key for key in in_order if takes[key].get("type") == "string"]
    known = {key: value for key, value in context.items() if key in takes and value}
    return {name or texts[0]: request.text, **known}
