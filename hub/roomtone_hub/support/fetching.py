"""Reading someone else's server, within limits. It leaves httpx unloaded until that is needed."""

import html
import re
import ssl
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import httpx

MOST_BYTES = 2 * 2**20
MOST_REDIRECTS = 4
HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; Roomtone)", "Accept-Encoding": "gzip"}

_MARKUP = re.compile(r"</?[a-zA-Z!][^<>]*>")


async def body_within_limit(response: "httpx.Response") -> bytes | None:
    """None, if it is too large."""
    from roomtone_hub.support.limited_replies import TooLarge, limit  # it imports httpx

    await limit(response, MOST_BYTES)
    try:
        return await response.aread()
    except TooLarge:
        return None


def plain(text: str, most_characters: int) -> str:
    """Someone else's words on one line, without markup or control characters."""
    words = html.unescape(_MARKUP.sub(" ", text[: 20 * most_characters])).split()
    line = "".join(filter(str.isprintable, " ".join(words)))
    line = re.sub(r" ([.,;:!?])(?= |$)", r"\1", line)
    return line if len(line) <= most_characters else line[:most_characters].rsplit(" ", 1)[0]


@cache
def tls_context(trust_env: bool = True) -> ssl.SSLContext:
    """Shared, as reading the authorities' certificates takes 20 ms."""
    import httpx

    return httpx.create_ssl_context(trust_env=trust_env)
