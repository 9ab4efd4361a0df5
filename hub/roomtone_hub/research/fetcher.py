"""Fetching a stranger's page, which must never be a way into the home's network.

Each hop's name is resolved once, and the connection goes to an address that was checked.
"""

import asyncio
import json
import socket
import subprocess
import sys
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from pathlib import Path
from typing import NamedTuple

import httpx
import ifaddr

from roomtone_hub.support.fetching import (
    HEADERS,
    MOST_REDIRECTS,
    body_within_limit,
    plain,
    tls_context,
)

Address = IPv4Address | IPv6Address
Network = IPv4Network | IPv6Network

FETCH_WITHIN_S = 20
CONNECT_WITHIN_S = 5
PARSE_WITHIN_S = 60  # on a busy machine; the parser has a much shorter limit of CPU time
MOST_URL_CHARACTERS = 2000
KINDS = {"text/html": "html", "application/xhtml+xml": "html", "text/plain": "text"}

_PARSER = Path(__file__).with_name("page_text.py")
_UNICAST, _NAT64 = IPv6Network("2000::/3"), IPv6Network("64:ff9b::/96")


class NotFetched(Exception):
    """The message says why, and holds nothing that the site sent."""


class Page(NamedTuple):
    url: str
    title: str
    text: str


def is_public(address: Address) -> bool:
    if isinstance(address, IPv4Address):
        return address.is_global and not address.is_multicast
    if address in _NAT64:
        return is_public(IPv4Address(address.packed[-4:]))
    is_tunnel = address.sixtofour or address.teredo
    return address in _UNICAST and address.is_global and not is_tunnel


def own_networks() -> list[Network]:
    """Under IPv6, the devices of a home have public addresses."""
    ips = (ip for adapter in ifaddr.get_adapters() for ip in adapter.ips)
    return [
        ip_network((ip.ip if isinstance(ip.ip, str) else ip.ip[0], ip.network_prefix), strict=False)
        for ip in ips
    ]


async def _resolve(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [str(place[0]) for *_, place in found]


def _transport() -> httpx.AsyncBaseTransport:
    """With no client around it, there are no cookies, logins or proxies."""
    return httpx.AsyncHTTPTransport(verify=tls_context())


@dataclass
class Fetcher:
    allowed: Sequence[Network] = ()
    resolve: Callable[[str], Awaitable[list[str]]] = _resolve
    new_transport: Callable[[], httpx.AsyncBaseTransport] = _transport
    at_home: Callable[[], list[Network]] = own_networks

    async def fetch(self, address: str) -> Page:
        """Raises `NotFetched`."""
        try:
            async with asyncio.timeout(FETCH_WITHIN_S):
                url, response, body = await self._follow(httpx.URL(address))
        except (TimeoutError, httpx.TimeoutException):
            raise NotFetched("it did not answer in time") from None
        except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError):
            raise NotFetched("it could not be reached or read") from None
        encoding = response.encoding or "utf-8"
        title, text = await asyncio.to_thread(_parse, body, KINDS[_kind(response)], encoding)
        if not text:
            raise NotFetched("it has no text")
        return Page(str(url.copy_with(fragment=None)), plain(title, 150), text)

    async def _follow(self, url: httpx.URL) -> tuple[httpx.URL, httpx.Response, bytes]:
        for _ in range(MOST_REDIRECTS + 1):
            addresses = await self._checked_addresses(url)
            # A connection is pooled by its address, so one that was kept could serve another name.
            async with (
                await asyncio.to_thread(self.new_transport) as transport,
                aclosing(await _get(transport, url, addresses)) as response,
            ):
                if not response.has_redirect_location:
                    return url, response, await _body(response)
                url = url.join(response.headers["Location"])
        raise NotFetched("it redirects too often")

    async def _checked_addresses(self, url: httpx.URL) -> list[Address]:
        is_plain = url.host and not url.userinfo and len(str(url)) <= MOST_URL_CHARACTERS
        if url.scheme not in ("http", "https") or not is_plain or not 0 < (url.port or 1) < 2**16:
            raise NotFetched("it is not a plain web address")
        addresses = [ip_address(one) for one in await self.resolve(url.raw_host.decode())]
        home = await asyncio.to_thread(self.at_home)
        for address in addresses:
            is_private = not is_public(address) or any(address in one for one in home)
            if is_private and not any(address in one for one in self.allowed):
                raise NotFetched("its address is private")
        return addresses


async def _get(
    transport: httpx.AsyncBaseTransport, url: httpx.URL, addresses: Sequence[Address]
) -> httpx.Response:
    headers = {**HEADERS, "Host": url.netloc.decode(), "Accept": ", ".join(KINDS)}
    # The certificate is checked against the name, as if that had been dialled.
    extensions = {"sni_hostname": url.raw_host.decode(), "timeout": {"connect": CONNECT_WITHIN_S}}
    for address in addresses:
        pinned = url.copy_with(host=str(address))
        with suppress(httpx.ConnectError, httpx.ConnectTimeout):
            request = httpx.Request("GET", pinned, headers=headers, extensions=extensions)
            return await transport.handle_async_request(request)
    raise NotFetched("it could not be reached")


async def _body(response: httpx.Response) -> bytes:
    if not response.is_success:
        raise NotFetched(f"it answered with error {response.status_code}")
    if _kind(response) not in KINDS:
        raise NotFetched("it is not a page of text")
    if (body := await body_within_limit(response)) is None:
        raise NotFetched("it is too large")
    return body


def _kind(response: httpx.Response) -> str:
    return str(response.headers.get("Content-Type", "")).partition(";")[0].strip().lower()


def _parse(body: bytes, kind: str, encoding: str) -> list[str]:
    command = [sys.executable, "-I", "-S", str(_PARSER), kind, encoding]
    try:
        done = subprocess.run(
            command, input=body, capture_output=True, timeout=PARSE_WITHIN_S, check=True
        )
    except (subprocess.SubprocessError, OSError, ValueError):
        raise NotFetched("its text could not be read") from None
    return list(json.loads(done.stdout))
