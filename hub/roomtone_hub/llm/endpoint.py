"""One model on one OpenAI-compatible server, and that server's quirks.

This uses httpx and not the `openai` package, which takes a second and 25 MiB to import.
"""

import asyncio
import re
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing, suppress
from typing import Any, Literal

import httpx
from httpx_sse import EventSource
from pydantic import BaseModel, SecretStr, ValidationError

from roomtone_hub.config.assistant import Model
from roomtone_hub.llm.dialect import EFFORT, TEMPLATE, Dialect
from roomtone_hub.llm.reasoning import WithoutReasoning
from roomtone_hub.support.limited_replies import TooLarge, limited_client

Message = Mapping[str, Any]

MAX_CHARACTERS = 200_000  # of one reply, with its reasoning
CONNECT_WITHIN_S = 3
CUT_SHORT = " [\u2026]"  # ends a reply that ran into its limit
_ALWAYS_THINKS = re.compile(r"thinking|reason|qwq|\br1\b", re.IGNORECASE)
_REFUSALS = (400, 422)


class LlmFailed(Exception):
    """The message says why, and never holds the words of a request or a reply."""


class Unreachable(LlmFailed):
    """Nothing was sent."""


class _Refused(LlmFailed):
    """The server may take a plainer request."""


class _Unsupported(_Refused):
    def __init__(self, option: str) -> None:
        super().__init__("it refused an option of the request; see its server's log")
        self.option = option


class _Empty(LlmFailed):
    def __init__(self) -> None:
        super().__init__("its reply was empty, or only reasoning")


class _Complaint(BaseModel):
    param: str
    code: Literal["unsupported_parameter", "unsupported_value", "unknown_parameter"]


class _Refusal(BaseModel):
    error: _Complaint


class _Delta(BaseModel):
    content: str | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None


class _Choice(BaseModel):
    delta: _Delta | None = None
    message: _Delta | None = None  # from a server that does not stream
    finish_reason: str | None = None


class _Chunk(BaseModel):
    choices: list[_Choice] | None = None
    error: Any = None


def new_client() -> httpx.AsyncClient:
    """A proxy in the environment would take what is said at home out of the house."""
    return limited_client(trust_env=False, timeout=httpx.Timeout(None, connect=CONNECT_WITHIN_S))


def authorization(key: SecretStr | None) -> dict[str, str]:
    return {"Authorization": f"Bearer {key.get_secret_value()}"} if key else {}


class Endpoint:
    def __init__(self, model: Model, client: httpx.AsyncClient) -> None:
        self.model, self._client = model, client
        self._refuses: set[str] = set()
        self._dialect = Dialect(model.name)
        self._starts_thinking = bool(_ALWAYS_THINKS.search(model.name))

    def __str__(self) -> str:
        return f"{self.model.name} at {self.model.url}"

    async def stream(
        self, messages: Sequence[Message], options: Mapping[str, Any], within_s: float
    ) -> AsyncGenerator[str]:
        """As `once`, but with thinking off, and without whichever options the server refuses."""
        ladder = [self._refuses, self._refuses | {EFFORT, TEMPLATE}]
        if "response_format" in options:
            ladder += [refused | {"response_format"} for refused in ladder]
        ladder = [rung for at, rung in enumerate(ladder) if rung not in ladder[:at]]
        for refused in ladder:
            try:
                pieces = self._in_dialect(messages, options, refused, within_s)
                async with aclosing(pieces):
                    async for piece in pieces:
                        # One schema that is refused says nothing of the next.
                        self._refuses = refused - {"response_format"}
                        yield piece
                return
            except _Refused:
                if refused is ladder[-1]:
                    raise

    async def _in_dialect(
        self,
        messages: Sequence[Message],
        options: Mapping[str, Any],
        refused: set[str],
        within_s: float,
    ) -> AsyncGenerator[str]:
        """Ask again for as long as each failure teaches something."""

        def kept() -> dict[str, Any]:
            known = self._dialect.options(options)
            return {key: one for key, one in known.items() if key not in refused}

        while True:
            sent = kept()
            try:
                async with aclosing(self.once(messages, sent, within_s)) as pieces:
                    async for piece in pieces:
                        yield piece
                return
            except (_Unsupported, _Empty) as why:
                if isinstance(why, _Unsupported):
                    self._dialect.note_refusal(why.option, sent)
                elif "response_format" in sent and sent.get(EFFORT) == "none":
                    self._dialect.note_refusal(EFFORT, sent)  # gpt-oss, under another name
                if kept() == sent:
                    raise

    async def once(
        self, messages: Sequence[Message], options: Mapping[str, Any], within_s: float
    ) -> AsyncGenerator[str]:
        """Send one request, and yield what the model says: something, or else `LlmFailed`.

        Neither reasoning nor a keep-alive counts as an answer within the time.
        """
        body = {"model": self.model.name, "messages": list(messages), "stream": True, **options}
        has_spoken = False
        async with aclosing(self._said(body)) as pieces:
            while True:
                try:
                    async with asyncio.timeout(within_s):
                        piece = await anext(pieces, None)
                        while piece is not None and not (piece if has_spoken else piece.strip()):
                            piece = await anext(pieces, None)
                except TimeoutError:
                    raise LlmFailed(f"it said nothing for {within_s:g} s") from None
                if piece is None:
                    break
                yield piece if has_spoken else piece.lstrip()
                has_spoken = True
        if not has_spoken:
            raise _Empty

    async def _said(self, body: Mapping[str, Any]) -> AsyncGenerator[str]:
        spoken = WithoutReasoning(self._starts_thinking)
        thoughts, size, has_content, has_spoken, was_cut = "", 0, False, False, False
        async with aclosing(self._choices(body)) as choices:
            async for choice in choices:
                delta = choice.delta or choice.message or _Delta()
                content, thought = delta.content or "", delta.reasoning_content or delta.reasoning
                if thought and not thoughts and not has_content:  # the server keeps them apart
                    spoken, self._starts_thinking = WithoutReasoning(), False
                thoughts += thought or ""
                size += len(content)
                if size + len(thoughts) > MAX_CHARACTERS:
                    raise LlmFailed("its reply had no end")
                has_content = has_content or bool(content.strip())
                was_cut = was_cut or choice.finish_reason == "length"
                said = spoken.feed(content)
                self._starts_thinking |= spoken.opened_unseen
                has_spoken = has_spoken or bool(said.strip())
                yield said
        if was_cut and not has_spoken:  # it spent all its tokens on thought
            self._dialect.note_thinking()
        elif "response_format" in body and not has_content:
            yield thoughts  # LM Studio puts a thinking model's JSON there
        else:
            yield spoken.finish() + CUT_SHORT * (was_cut and "response_format" not in body)

    async def _choices(self, body: Mapping[str, Any]) -> AsyncGenerator[_Choice]:
        url, headers = f"{self.model.url}/chat/completions", authorization(self.model.key)
        try:
            async with self._client.stream("POST", url, json=body, headers=headers) as response:
                if response.status_code in _REFUSALS:
                    with suppress(ValidationError):
                        refusal = _Refusal.model_validate_json(await response.aread())
                        raise _Unsupported(refusal.error.param)
                check_status(response)
                if "text/event-stream" not in response.headers.get("content-type", ""):
                    for choice in _choices_in(await response.aread()):
                        yield choice
                    return
                is_whole = False
                async with aclosing(EventSource(response).aiter_sse()) as events:
                    async for event in events:
                        if event.data.strip() == "[DONE]":
                            return
                        for choice in _choices_in(event.data or "{}"):
                            is_whole = is_whole or bool(choice.finish_reason)
                            yield choice
                if not is_whole:
                    raise LlmFailed("its reply broke off")
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise Unreachable("it cannot be reached; check that its server is running") from error
        except TooLarge as error:
            raise LlmFailed("its reply had no end") from error
        except httpx.HTTPError as error:
            raise LlmFailed("its reply broke off") from error


def check_status(response: httpx.Response) -> None:
    status = response.status_code
    if status in (401, 403):
        raise LlmFailed("it refused the key; check `key`")
    if status == 404:
        raise LlmFailed("the server has no such model or route; check the name and `url`")
    if status == 429:
        raise LlmFailed("it is busy or over its quota (HTTP 429); wait, or check the account")
    if status != 200:
        kind = _Refused if status in _REFUSALS else LlmFailed
        raise kind(f"it answered with HTTP {status}; see its server's log")


def _choices_in(data: str | bytes) -> list[_Choice]:
    try:
        chunk = _Chunk.model_validate_json(data)
    except ValidationError:
        raise LlmFailed("its reply was malformed; check that `url` is an OpenAI API") from None
    if chunk.error:
        raise LlmFailed("it reported an error; see its server's log")
    return (chunk.choices or [])[:1]
