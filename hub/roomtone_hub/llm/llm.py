"""Language models by role. Each role has a chain, in which one model stands in for another."""

import asyncio
import ipaddress
import json
import logging
from collections import defaultdict
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import aclosing, asynccontextmanager, suppress
from functools import partial
from typing import Any, NamedTuple, NoReturn, TypeVar
from urllib.parse import urlsplit

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from roomtone_hub.config.assistant import ROUTER, TALKER, VISION, Model
from roomtone_hub.llm.endpoint import Endpoint, LlmFailed, Message, Unreachable, new_client
from roomtone_hub.llm.priority import LlmPriority
from roomtone_hub.support.health import Status

__all__ = ["REMOTE", "Llm", "LlmFailed", "Message", "Unreachable", "is_cloud_model", "stays_home"]

log = logging.getLogger(__name__)

Result = TypeVar("Result")
Form = TypeVar("Form", bound=BaseModel)

MAX_TOKENS = 1024
TRIES_TO_FILL = 2
LAST_IN_LINE_FOR_S = 60  # after a failure, so that not every turn waits for a model that hangs
PATIENCE = 12  # times the model's timeout, where the prompt is long and the model may have to load
WARM_EVERY_S = 240  # Ollama unloads a model after five minutes
REMOTE = "It is remote: questions and memories that go to it leave your home."
_HOME_SUFFIXES = (".local", ".lan", ".internal", ".home.arpa")
_ANY_ROLE = ""


class _Unfit(LlmFailed):
    """The model is no good at one job, and may be at its others."""


class _Failure(NamedTuple):
    why: str
    at: float


class Llm:
    """Every call gives something, or raises `LlmFailed` once the whole chain has failed."""

    def __init__(self, endpoints: Sequence[Endpoint] = ()) -> None:
        self._endpoints = endpoints
        self._servers: dict[str, LlmPriority] = defaultdict(LlmPriority)
        self._failures: dict[tuple[Endpoint, str], _Failure] = {}  # with the role that it spoils

    @classmethod
    @asynccontextmanager
    async def running(cls, models: Sequence[Model]) -> AsyncIterator["Llm"]:
        if not models:
            yield cls()
            return
        async with await asyncio.to_thread(new_client) as client:
            yield cls([Endpoint(model, client) for model in models])

    def has(self, role: str) -> bool:
        return any(role in one.model.roles for one in self._endpoints)

    def checks(self) -> list[Callable[[], Status]]:
        return [partial(self._status, endpoint) for endpoint in self._endpoints]

    async def stream(self, role: str, messages: Sequence[Message]) -> AsyncGenerator[str]:
        """For a person who waits. Once a model has begun, no other takes over from it."""
        failure = _no_model(role)
        for endpoint in self._chain(role):
            has_begun, within_s = False, endpoint.model.timeout_seconds
            pieces = endpoint.stream(messages, {"max_tokens": MAX_TOKENS}, within_s)
            try:
                with self._server(endpoint).taken():
                    async with aclosing(pieces):
                        async for piece in pieces:
                            has_begun = True
                            self._succeeded(endpoint, role)
                            yield piece
                return
            except LlmFailed as why:
                failure = self._failed(endpoint, role, why)
                if has_begun:
                    break
        raise failure

    async def complete(
        self,
        role: str,
        messages: Sequence[Message],
        *,
        background: bool = False,
        max_tokens: int = MAX_TOKENS,
    ) -> str:
        """The whole reply. In the `background`, it gives way to anyone who waits."""
        options = {"max_tokens": max_tokens}
        return await self._by_chain(
            role, lambda endpoint: self._whole(endpoint, role, messages, options, background)
        )

    async def fill(
        self,
        role: str,
        schema: type[Form],
        messages: Sequence[Message],
        *,
        background: bool = False,
        max_tokens: int = MAX_TOKENS,
    ) -> Form:
        """A valid instance of the schema. A model that gets it wrong is told why, once."""

        async def checked(values: dict[str, Any]) -> Form:
            return schema.model_validate_json(json.dumps(values))

        described = schema.model_json_schema()
        return await self.fill_in(
            role, described, checked, messages, background=background, max_tokens=max_tokens
        )

    async def fill_in(
        self,
        role: str,
        schema: Mapping[str, Any],
        checked: Callable[[dict[str, Any]], Awaitable[Result]],
        messages: Sequence[Message],
        *,
        background: bool = False,
        max_tokens: int = MAX_TOKENS,
        shows_schema: bool = True,
    ) -> Result:
        """As `fill`, for a JSON schema and a check that raises `ValueError`.

        A schema that differs each time would spoil a server's cache of the prompt, so messages
        that show the form by example can leave it out.
        """
        form = {"name": "form", "strict": True, "schema": schema}
        options = {
            "max_tokens": max_tokens,
            "temperature": 0,
            "response_format": {"type": "json_schema", "json_schema": form},
        }

        async def by(endpoint: Endpoint) -> Result:
            talk = _asking_for(schema, messages) if shows_schema else [*messages]
            for _ in range(TRIES_TO_FILL):
                reply = await self._whole(endpoint, role, talk, options, background)
                try:
                    return await checked(_object_in(reply))
                except ValueError as error:
                    talk += [{"role": "assistant", "content": reply}, _correction(error)]
            raise _Unfit("its JSON did not fit the schema; try a larger model")

        return await self._by_chain(role, by)

    def gave_up_on(self, role: str, why: str) -> None:
        """For a caller that stops waiting before the timeout, so that the next model gets a go."""
        for endpoint in self._chain(role)[:1]:
            self._failed(endpoint, role, _Unfit(why))

    async def keep_warm(self, prompts: Callable[[], Mapping[str, str]]) -> NoReturn:
        """Keep the first model of each role loaded, and its system prompt in the server's cache.

        This also shows a model's faults and quirks before a person meets them.
        """
        while True:
            for role in (TALKER, ROUTER):
                first = next((one for one in self._endpoints if role in one.model.roles), None)
                if first and _wants_warming(first.model):
                    await self._warm(first, role, prompts().get(role, ""))
            await asyncio.sleep(WARM_EVERY_S)

    async def _warm(self, endpoint: Endpoint, role: str, prompt: str) -> None:
        messages = [{"role": "system", "content": prompt}, {"role": "user", "content": "Say OK."}]
        try:
            await self._whole(endpoint, role, messages, {"max_tokens": MAX_TOKENS // 2}, True)
            self._succeeded(endpoint, _ANY_ROLE)
        except LlmFailed as why:
            self._failed(endpoint, role, why)

    async def _by_chain(self, role: str, ask: Callable[[Endpoint], Awaitable[Result]]) -> Result:
        failure = _no_model(role)
        for endpoint in self._chain(role):
            try:
                result = await ask(endpoint)
            except LlmFailed as why:
                failure = self._failed(endpoint, role, why)
            else:
                self._succeeded(endpoint, role)
                return result
        raise failure

    async def _whole(
        self,
        endpoint: Endpoint,
        role: str,
        messages: Sequence[Message],
        options: Mapping[str, Any],
        background: bool,
    ) -> str:
        patience = PATIENCE if background or role == VISION else 1
        within_s = endpoint.model.timeout_seconds * patience

        async def gather() -> str:
            async with aclosing(endpoint.stream(messages, options, within_s)) as pieces:
                return "".join([piece async for piece in pieces]).strip()

        if background:
            return await self._server(endpoint).behind(gather)
        with self._server(endpoint).taken():
            return await gather()

    def _server(self, endpoint: Endpoint) -> LlmPriority:
        return self._servers[urlsplit(endpoint.model.url).netloc]

    def _chain(self, role: str) -> list[Endpoint]:
        since = asyncio.get_running_loop().time() - LAST_IN_LINE_FOR_S

        def has_just_failed(endpoint: Endpoint) -> bool:
            failures = (self._failures.get((endpoint, job)) for job in (_ANY_ROLE, role))
            return any(failure and failure.at > since for failure in failures)

        chain = (one for one in self._endpoints if role in one.model.roles)
        return sorted(chain, key=has_just_failed)

    def _failed(self, endpoint: Endpoint, role: str, error: LlmFailed) -> LlmFailed:
        key = (endpoint, role if isinstance(error, _Unfit) else _ANY_ROLE)
        why = f"failed as the {role}: {error}" if key[1] else f"failed: {error}"
        if key not in self._failures or self._failures[key].why != why:
            log.warning("%s %s", endpoint, why)
        self._failures[key] = _Failure(why, asyncio.get_running_loop().time())
        return LlmFailed(f"{endpoint} {why}")

    def _succeeded(self, endpoint: Endpoint, role: str) -> None:
        mended = [self._failures.pop((endpoint, job), None) for job in (_ANY_ROLE, role)]
        if any(mended):
            log.warning("%s answers again", endpoint)

    def _status(self, endpoint: Endpoint) -> Status:
        jobs = (_ANY_ROLE, *endpoint.model.roles)
        failure = next(filter(None, (self._failures.get((endpoint, job)) for job in jobs)), None)
        detail = failure.why if failure else f"is the {', '.join(endpoint.model.roles)}"
        where = "" if stays_home(endpoint.model) else f" {REMOTE}"
        return Status(f"LLM {endpoint.model.name}", not failure, f"{endpoint} {detail}.{where}")


def is_cloud_model(name: str) -> bool:
    """A local Ollama passes a model such as "gpt-oss:120b-cloud" on to its own servers."""
    return name.lower().removesuffix(":latest").endswith(("-cloud", ":cloud"))


def stays_home(model: Model) -> bool:
    """Whether what it is sent stays on the home network."""
    if is_cloud_model(model.name):
        return False
    host = urlsplit(model.url).hostname or ""
    with suppress(ValueError):
        return not ipaddress.ip_address(host).is_global
    return "." not in host or host.endswith(_HOME_SUFFIXES)


def _wants_warming(model: Model) -> bool:
    """A service on the internet is always warm, and charges for each request."""
    return stays_home(model) if model.keep_warm is None else model.keep_warm


def _no_model(role: str) -> LlmFailed:
    return LlmFailed(f"no model has the role {role}; add it to a model's `roles`")


def _asking_for(schema: Mapping[str, Any], messages: Sequence[Message]) -> list[Message]:
    """A server enforces a schema without showing it to the model, if it does at all."""
    order = f"Reply with only a JSON object that fits this schema: {json.dumps(schema)}"
    if messages and messages[0]["role"] == "system":
        return [
            {"role": "system", "content": f"{messages[0]['content']}\n\n{order}"},
            *messages[1:],
        ]
    return [{"role": "system", "content": order}, *messages]


def _correction(error: ValueError) -> Message:
    faults = str(error)
    if isinstance(error, ValidationError):
        faults = "; ".join(f"{'.'.join(map(str, at['loc']))}: {at['msg']}" for at in error.errors())
    return {"role": "user", "content": f"That is not valid ({faults}). Give only the right JSON."}


def _object_in(reply: str) -> dict[str, Any]:
    """Models put fences and remarks around it."""
    values: dict[str, Any] = from_json(reply[max(0, reply.find("{")) : reply.rfind("}") + 1])
    if not isinstance(values, dict):
        raise ValueError("it is not a JSON object")
    return values
