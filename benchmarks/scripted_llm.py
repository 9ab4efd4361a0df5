"""An OpenAI-compatible server on loopback that says what it is told to, as slowly as it is told.

    async with ScriptedLlm("Paris.") as llm:
        config = Config(assistant={"model": [llm.model()]})

It works on virtual time too.
"""

import asyncio
import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self

from roomtone_hub.support.tasks import Tasks

NAME = "scripted"
HANG = 1e9  # seconds


@dataclass
class Request:
    body: dict[str, Any]
    headers: dict[str, str]
    opened_at: float
    first_word_at: float | None = None
    closed_at: float | None = None
    was_cut: bool = False  # the client hung up before the end

    @property
    def prompt(self) -> str:
        return "\n".join(str(message["content"]) for message in self.body["messages"])

    @property
    def last(self) -> str:
        """The last message, without the notes that the hub puts before it for a talker."""
        return str(self.body["messages"][-1]["content"]).split("</notes>\n\n", 1)[-1]

    @property
    def schema(self) -> dict[str, Any]:
        """The one that is to be filled; its "title" is the name of its class."""
        return dict(self.body.get("response_format", {}).get("json_schema", {}).get("schema", {}))


@dataclass
class Say:
    text: str = ""
    after_s: float = 0
    word_s: float = 0
    reasoning: str = ""
    reasoning_field: str = "reasoning_content"
    status: int = 200
    content_type: str = "text/event-stream"
    raw: Sequence[str | float] | None = None  # in place of all events: text, and pauses
    ends: bool = True


Line = Say | str | dict[str, Any]  # a dictionary is said as JSON


def event(**delta: str | None) -> str:
    return f"data: {json.dumps({'choices': [{'index': 0, 'delta': delta}]})}\n\n"


@dataclass
class ScriptedLlm:
    """`talk` answers requests for free text, and `fill` those with a schema."""

    talk: Line | Callable[[Request], Line] = "OK."
    fill: Line | Callable[[Request], Line] = field(default_factory=lambda: {"skill": "none"})
    names: Sequence[str] = (NAME,)
    requests: list[Request] = field(default_factory=list)
    port: int = 0

    async def __aenter__(self) -> Self:
        self._tasks = Tasks()

        def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            self._tasks.start(self._serve(reader, writer))

        self._server = await asyncio.start_server(accept, "127.0.0.1", self.port)
        self.port = self._server.sockets[0].getsockname()[1]
        return self

    async def __aexit__(self, *_: object) -> None:
        self._server.close()
        await self._tasks.aclose()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}/v1"

    @property
    def talks(self) -> list[Request]:
        return [request for request in self.requests if not request.schema]

    def model(self, **settings: object) -> dict[str, Any]:
        """Its entry for `[[assistant.model]]`."""
        return {"url": self.url, "name": NAME, "keep_warm": False, **settings}

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            with suppress(ConnectionError, asyncio.IncompleteReadError):
                start, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
                pairs = (line.split(": ", 1) for line in lines)
                headers = {name.lower(): value for name, value in pairs}
                if start.startswith("GET /v1/models "):
                    listed = json.dumps({"data": [{"id": name} for name in self.names]})
                    writer.write(_head(200, "application/json") + listed.encode())
                elif start.startswith("POST /v1/chat/completions "):
                    body = json.loads(await reader.readexactly(int(headers["content-length"])))
                    await self._answer(Request(body, headers, _clock()), reader, writer)
                else:
                    writer.write(_head(404, "text/plain"))
        finally:
            writer.close()

    async def _answer(
        self, request: Request, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self.requests.append(request)
        script = self.fill if request.schema else self.talk
        line = script(request) if callable(script) else script
        if not isinstance(line, Say):
            line = Say(line if isinstance(line, str) else json.dumps(line))
        writer.write(_head(line.status, line.content_type))
        try:
            request.was_cut = True
            for part in _parts(line) if line.raw is None else line.raw:
                if isinstance(part, str):
                    request.first_word_at = request.first_word_at or _clock()
                    writer.write(part.encode())
                elif part:
                    with suppress(TimeoutError):
                        async with asyncio.timeout(part):
                            await reader.read(1)
                            return
            request.was_cut = False
        finally:
            request.closed_at = _clock()


def _parts(line: Say) -> list[str | float]:
    parts: list[str | float] = [line.after_s, event(role="assistant", content=None)]
    for name, text in ((line.reasoning_field, line.reasoning), ("content", line.text)):
        for word in re.findall(r"\s*\S+|\s+", text):
            parts += [event(**{name: word}), line.word_s]
    return parts + ['data: {"choices": [], "usage": {}}\n\n', "data: [DONE]\n\n"] * line.ends


def _head(status: int, content_type: str) -> bytes:
    lines = [f"HTTP/1.1 {status} X", f"Content-Type: {content_type}", "Connection: close"]
    return "\r\n".join([*lines, "\r\n"]).encode()


def _clock() -> float:
    return asyncio.get_running_loop().time()
