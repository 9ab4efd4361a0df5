"""Fetching from a service that the owner set up, within limits of size and time."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from contextlib import aclosing
from typing import TYPE_CHECKING, TypeVar

from roomtone_hub.actions.skill import SkillError
from roomtone_hub.language.language import Language
from roomtone_hub.support.fetching import (
    HEADERS,
    MOST_REDIRECTS,
    body_within_limit,
    tls_context,
)
from roomtone_hub.support.health import Status

if TYPE_CHECKING:
    import httpx

log = logging.getLogger(__name__)

Value = TypeVar("Value")

FETCH_WITHIN_S = 5
MOST_CACHED = 64


class Unavailable(SkillError):
    """A service gave no usable answer."""

    def __init__(self, reply: str, trouble: str, status: int | None) -> None:
        super().__init__(reply)
        self.trouble, self.status = trouble, status


class Service:
    """One outside service. It is asked only when someone asks, and never polled."""

    def __init__(self, name: str, spoken: str, cure: str, language: Language) -> None:
        self._wording = language.wording_of(__file__)
        self._name, self._spoken, self._cure = name, spoken, cure
        self._cached: dict[object, tuple[float, object]] = {}  # with when each goes stale
        self._trouble: str | None = None

    def status(self) -> Status:
        if self._trouble:
            return Status(self._name, False, f"When last asked it {self._trouble}. {self._cure}")
        return Status(self._name, True, "Set up.")

    async def get(
        self, url: str, query: Mapping[str, str], read: Callable[[bytes], Value], fresh_s: float
    ) -> Value:
        """`read` runs on a thread, and raises `ValueError` for a body that makes no sense."""
        key, clock = (url, *query.items()), asyncio.get_running_loop().time
        stale_at, cached = self._cached.get(key, (0, None))
        if clock() < stale_at:
            return cached  # type: ignore[return-value]
        try:
            value = await self._read(url, query, read)
        except Unavailable as error:
            if error.trouble != self._trouble:
                log.warning("%s %s. %s", self._name, error.trouble, self._cure)
            self._trouble = error.trouble
            raise
        self._trouble = None
        fresh = [one for one in self._cached.items() if clock() < one[1][0]]
        self._cached = dict([*fresh[1 - MOST_CACHED :], (key, (clock() + fresh_s, value))])
        return value

    async def _read(
        self, url: str, query: Mapping[str, str], read: Callable[[bytes], Value]
    ) -> Value:
        tls = await asyncio.to_thread(tls_context)
        import httpx  # which that thread has loaded

        try:
            async with (
                asyncio.timeout(FETCH_WITHIN_S),
                httpx.AsyncClient(headers=HEADERS, verify=tls, trust_env=False) as client,
            ):
                address = httpx.URL(url).copy_merge_params(query) if query else url
                body = await self._follow(client, client.build_request("GET", address))
            return await asyncio.to_thread(read, body)
        except (TimeoutError, httpx.TimeoutException):
            raise self._unavailable("late") from None
        except (ValueError, httpx.DecodingError):
            raise self._unavailable("garbled") from None
        except (httpx.HTTPError, httpx.InvalidURL):
            raise self._unavailable("away") from None

    async def _follow(self, client: "httpx.AsyncClient", request: "httpx.Request") -> bytes:
        for _ in range(MOST_REDIRECTS + 1):
            async with aclosing(await client.send(request, stream=True)) as response:
                if response.is_success:
                    if (body := await body_within_limit(response)) is None:
                        raise self._unavailable("too_much")
                    return body
                if not (onward := response.next_request):
                    status = response.status_code
                    raise self._unavailable("error", status)
                # Many a relay in a home is switched by a plain GET, and has no valid certificate.
                if onward.url.scheme != "https" and onward.url.netloc != request.url.netloc:
                    break
                request = onward
        raise self._unavailable("led_away")

    def _unavailable(self, key: str, status: int | None = None) -> Unavailable:
        trouble = self._wording.phrase(key, status=status)
        reply = self._wording.say("unavailable", service=self._spoken, trouble=trouble)
        return Unavailable(reply, trouble, status)


def as_sentence(text: str) -> str:
    return text if text.endswith((".", "!", "?")) else f"{text}."
