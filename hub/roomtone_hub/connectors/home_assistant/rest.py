"""Home Assistant's REST API, for what is asked now and then."""

import asyncio
from typing import Any

import httpx

from roomtone_hub.connectors.services import CONNECT_WITHIN_S, Away, LoginRefused
from roomtone_hub.home.connections import Login
from roomtone_hub.support.fetching import tls_context
from roomtone_hub.support.limited_replies import limited_client

CURE = "Connect it under Settings, or run `roomtone connect home-assistant`."


async def request(login: Login | None, path: str, body: object = None, **query: str) -> Any:
    """With a body it is a POST. Raises `Away`."""
    if not login:
        raise LoginRefused(f"Home Assistant is not connected. {CURE}")
    method, headers = "POST" if body else "GET", {"Authorization": f"Bearer {login.secret}"}
    await asyncio.to_thread(tls_context, False)
    try:
        async with limited_client(trust_env=False, timeout=CONNECT_WITHIN_S) as http:
            url = f"{login.address}/api/{path}"
            answer = await http.request(method, url, params=query, json=body, headers=headers)
        if answer.status_code == httpx.codes.UNAUTHORIZED:
            raise LoginRefused(f"Home Assistant does not accept the token. {CURE}")
        if answer.status_code == httpx.codes.NOT_FOUND:
            raise Away(
                f"Home Assistant has no {path.rpartition('/')[2]} (HTTP 404). Check the name there."
            )
        if not answer.is_success:
            raise Away(f"Home Assistant answered {path} with HTTP {answer.status_code}.")
        return await asyncio.to_thread(answer.json)
    except (httpx.HTTPError, ValueError):
        raise Away(f"No Home Assistant answers at {login.address}.") from None


async def features_of(login: Login | None, entity: str) -> int:
    """Raises `Away` if it is not ready, as it would then be listed as empty."""
    state = await request(login, f"states/{entity}")
    if state["state"] in ("unavailable", "unknown"):
        raise Away(f"{entity} is {state['state']} in Home Assistant.")
    return int(state["attributes"].get("supported_features", 0))
