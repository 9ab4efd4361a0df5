"""What the sources share: requests, and expanding repeats, each within limits."""

import asyncio
import json
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from datetime import tzinfo
from functools import partial
from typing import Any

import httpx

from roomtone_hub.skills.calendar.events import CalendarError, Event, Listing, Window
from roomtone_hub.support.fetching import HEADERS, MOST_REDIRECTS, tls_context
from roomtone_hub.support.limited_replies import TooLarge, limit

MOST_BYTES = 32 * 2**20
TOO_LARGE = f"It is over {MOST_BYTES >> 20} MiB."
FETCH_WITHIN_S = 60
EXPAND_WITHIN_S = 180
_EXPANDER = f"{__package__}.ical"


@asynccontextmanager
async def client(**options: Any) -> AsyncIterator[httpx.AsyncClient]:
    """Its errors become `CalendarError`s, which do not repeat the address as httpx's do."""
    try:
        async with (
            asyncio.timeout(FETCH_WITHIN_S),
            httpx.AsyncClient(
                verify=await asyncio.to_thread(tls_context),
                event_hooks={"response": [partial(limit, most_bytes=MOST_BYTES)]},
                headers=HEADERS,
                timeout=None,
                max_redirects=MOST_REDIRECTS,
                **options,
            ) as http,
        ):
            yield http
    except TooLarge:
        raise CalendarError("too_large", TOO_LARGE) from None
    except (httpx.HTTPError, httpx.InvalidURL, TimeoutError) as error:
        cure = "Check its address, its certificate and the network."
        raise CalendarError("away", f"It gave no answer ({type(error).__name__}). {cure}") from None


def checked(response: httpx.Response, login_cure: str) -> httpx.Response:
    status = response.status_code
    if response.is_success:
        return response
    if status == httpx.codes.UNAUTHORIZED:
        raise CalendarError("login", f"It refused the login. {login_cure}")
    why = "away" if response.is_server_error else "refused"
    raise CalendarError(why, f"It answered with HTTP {status}. Check its address.")


async def expanded(documents: Sequence[tuple[str, str]], window: Window, zone: tzinfo) -> Listing:
    """In another process: a thread would slow every turn, and no endless rule could be stopped."""
    request = await asyncio.to_thread(json.dumps, [documents, window, str(zone)], default=str)
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-W", "ignore", "-m", _EXPANDER, stdin=pipe, stdout=pipe
    )
    try:
        output, _ = await asyncio.wait_for(process.communicate(request.encode()), EXPAND_WITHIN_S)
    except TimeoutError:
        raise CalendarError("too_large", "Its repeats take too long to work out.") from None
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()
    if process.returncode:
        raise CalendarError("unreadable", "Its reader crashed. The log may say why.")
    return await asyncio.to_thread(_listing, output)


def _listing(output: bytes) -> Listing:
    result = json.loads(output)
    if "error" in result:
        raise CalendarError(*result["error"])
    return Listing([Event(*one) for one in result["events"]], left_out=result["left_out"])
