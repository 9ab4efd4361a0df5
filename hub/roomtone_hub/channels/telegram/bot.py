"""Telegram's Bot API, over plain HTTP.

The token is part of every URL. An httpx client logs URLs and puts them in its errors, so this
uses only the transport beneath one.
"""

import asyncio
import json
from collections.abc import Iterator
from contextlib import aclosing
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import quote

import httpx

from roomtone_hub.channels.telegram.updates import File, Update, read_update
from roomtone_hub.support.limited_replies import TooLarge, limit

ANSWER_WITHIN_S = 30
MAX_MESSAGE_UNITS = 4096  # of UTF-16
MAX_ANSWER_BYTES = 8 * 1024 * 1024
_NO_SENSE = "Telegram's answer made no sense"


class TelegramError(Exception):
    """The message is the cause, with the cure, and never has the token."""

    def __init__(self, cause: str, status: int = 0, retry_after_s: float = 0) -> None:
        super().__init__(cause)
        self.status, self.retry_after_s = status, retry_after_s

    @property
    def is_final(self) -> bool:
        """Whether this very request is refused, as when someone has blocked the bot."""
        return self.status in (400, 403, 413)


class Bot:
    """Making one reads the certificates from disk. Its calls raise `TelegramError`."""

    def __init__(self, server: str, token: str) -> None:
        self._server, self._token = server, token
        self._transport = httpx.AsyncHTTPTransport()

    async def aclose(self) -> None:
        await self._transport.aclose()

    async def call(self, method: str, **fields: object) -> Any:
        return (await self._call(method, fields))[0]

    async def updates(self, offset: int | None, wait_s: int) -> tuple[list[Update], float | None]:
        """Return those from `offset` on, which confirms all before it, and Telegram's own time."""
        kinds = ["message", "callback_query"]
        fields = {"offset": offset, "timeout": wait_s, "allowed_updates": kinds}
        result, headers = await self._call("getUpdates", fields, wait_s)
        try:
            now = parsedate_to_datetime(headers["date"]).timestamp() if "date" in headers else None
            return [read_update(raw) for raw in result], now
        except (TypeError, KeyError, ValueError):
            raise TelegramError(_NO_SENSE) from None

    async def download(self, file: File, most_bytes: int) -> bytes:
        if file.file_size > most_bytes:
            raise _too_large(most_bytes)
        match await self.call("getFile", file_id=file.file_id):
            case {"file_path": str(written)}:
                path = quote(written, errors="replace")
            case _:
                raise TelegramError(_NO_SENSE)
        request = httpx.Request("GET", f"{self._server}/file/bot{self._token}/{path}")
        response, content = await self._fetch(request, most_bytes, ANSWER_WITHIN_S)
        if not response.is_success:
            raise TelegramError(f"Telegram answered {response.status_code}", response.status_code)
        return content

    async def _call(
        self, method: str, fields: dict[str, Any], wait_s: int = 0
    ) -> tuple[Any, httpx.Headers]:
        request = httpx.Request(
            "POST",
            f"{self._server}/bot{self._token}/{method}",
            content=json.dumps({key: value for key, value in fields.items() if value is not None}),
            headers={"Content-Type": "application/json"},
        )
        response, content = await self._fetch(request, MAX_ANSWER_BYTES, ANSWER_WITHIN_S + wait_s)
        try:
            answer = json.loads(content)
            if answer["ok"]:
                return answer["result"], response.headers
            retry_after_s = int(answer.get("parameters", {}).get("retry_after", 0))
            said = str(answer.get("description", "")).replace(self._token, "…")
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
            raise TelegramError(f"Telegram is not answering ({response.status_code})") from None
        raise TelegramError(_cause(response.status_code, said), response.status_code, retry_after_s)

    async def _fetch(
        self, request: httpx.Request, most_bytes: int, within_s: float
    ) -> tuple[httpx.Response, bytes]:
        try:
            async with asyncio.timeout(within_s):
                response = await self._transport.handle_async_request(request)
                async with aclosing(response):
                    await limit(response, most_bytes)
                    content = await response.aread()
        except TooLarge:
            raise _too_large(most_bytes) from None
        except (httpx.HTTPError, TimeoutError) as error:
            cause = f"Telegram cannot be reached ({type(error).__name__}); check the internet link"
            raise TelegramError(cause) from None
        return response, content


def _too_large(most_bytes: int) -> TelegramError:
    return TelegramError(f"it is over {most_bytes // 2**20} MiB", 413)


def _cause(status: int, said: str) -> str:
    if status in (401, 404):
        return "Telegram refused the bot's token; run `roomtone connect telegram --new-token`"
    if status == 409:
        return "Another program or a webhook takes this bot's messages; stop it, or use a new bot"
    return f"Telegram answered {status}: {said}"


def in_messages(text: str) -> Iterator[str]:
    """Split at the last paragraph, line, sentence or word that leaves a message half full."""
    while text := text.strip():
        units = text[:MAX_MESSAGE_UNITS].encode("utf-16-le", "replace")[: 2 * MAX_MESSAGE_UNITS]
        head = units.decode("utf-16-le", "ignore")  # without half of a surrogate pair
        if len(head) < len(text):
            ends = (head.rfind(gap) + len(gap) for gap in ("\n\n", "\n", ". ", " "))
            head = head[: next((end for end in ends if end > len(head) // 2), len(head))]
        yield head.rstrip()
        text = text[len(head) :]
