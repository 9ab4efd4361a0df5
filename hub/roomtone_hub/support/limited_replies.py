"""A limit on the size of an HTTP reply, which holds for what a compressed one unpacks to.

httpx has none, and unpacks each chunk whole, however large it turns out.
"""

import zlib
from collections.abc import AsyncIterator
from typing import Any

import httpx

from roomtone_hub.support.fetching import tls_context

MOST_BYTES = 16 * 2**20
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS


class TooLarge(httpx.DecodingError):
    """Whoever handles httpx's errors handles this one."""


def limited_client(**options: Any) -> httpx.AsyncClient:
    tls = tls_context(options.get("trust_env", True))
    client = httpx.AsyncClient(verify=tls, event_hooks={"response": [limit]}, **options)
    client.headers["Accept-Encoding"] = "gzip"
    return client


async def limit(response: httpx.Response, most_bytes: int = MOST_BYTES) -> None:
    """Make any later reading of its body stop with `TooLarge`."""
    assert isinstance(response.stream, httpx.AsyncByteStream)
    is_packed = response.headers.pop("Content-Encoding", "").lower() in ("gzip", "deflate")
    response.stream = _LimitedStream(response.stream, most_bytes, is_packed)


class _LimitedStream(httpx.AsyncByteStream):
    def __init__(self, stream: httpx.AsyncByteStream, most_bytes: int, is_packed: bool) -> None:
        self._stream, self._most_bytes = stream, most_bytes
        self._unpacker = zlib.decompressobj(_GZIP_OR_ZLIB) if is_packed else None

    async def __aiter__(self) -> AsyncIterator[bytes]:
        left = self._most_bytes
        async for chunk in self._stream:
            try:
                piece = self._unpacker.decompress(chunk, left + 1) if self._unpacker else chunk
            except zlib.error as error:
                raise httpx.DecodingError(str(error)) from None
            left -= max(len(piece), len(chunk))  # packed bytes may unpack to nothing
            if left < 0:
                raise TooLarge(f"it is over {self._most_bytes} bytes")
            yield piece

    async def aclose(self) -> None:
        await self._stream.aclose()
