"""A web site with a SearXNG search on loopback, and an LLM's script for researching it."""

import asyncio
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import parse_qs, urlsplit

from markdown_it import MarkdownIt

from benchmarks.scripted_llm import Line, Request, Say
from roomtone_hub.support.tasks import Tasks

ASPECTS = ("cost", "history", "upkeep", "safety")
RESULTS = ("gone", "first", "moved", "unread")  # of each search, in this order
READS = 3  # so the last result is found, but never fetched


@dataclass
class Answer:
    body: bytes = b""
    status: int = 200
    headers: dict[str, str] = field(default_factory=lambda: {"Content-Type": "text/html"})
    hangs: bool = False  # after the body, without ending it


def redirect(to: str) -> Answer:
    return Answer(status=302, headers={"Location": to})


@dataclass
class ScriptedWeb:
    """A search finds /WORDS/gone, /WORDS/first and so on, unless `results` are given."""

    paragraphs: int = 3
    pages: dict[str, Answer] = field(default_factory=dict)
    results: Sequence[str] | None = None
    log: list[tuple[str, int]] = field(default_factory=list)  # each request's path and status

    async def __aenter__(self) -> Self:
        self._tasks = Tasks()

        def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            self._tasks.start(self._serve(reader, writer))

        self._server = await asyncio.start_server(accept, "127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_: object) -> None:
        self._server.close()
        await self._tasks.aclose()

    @property
    def served(self) -> list[str]:
        return [self.url + path for path, status in self.log if status == 200 and path != "/search"]

    def unfetched(self, report: str) -> list[str]:
        """Those of a report's citations, links and addresses that this site never served."""
        return [one for one in citations_in(report) if one not in self.served]

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            with suppress(ConnectionError, asyncio.IncompleteReadError):
                target = urlsplit((await reader.readuntil(b"\r\n\r\n")).decode().split()[1])
                answer = self.pages.get(target.path) or self._made_up(target.path, target.query)
                self.log.append((target.path, answer.status))
                headers = (f"{name}: {value}" for name, value in answer.headers.items())
                head = [f"HTTP/1.1 {answer.status} X", "Connection: close", *headers, "\r\n"]
                writer.write("\r\n".join(head).encode() + answer.body)
                await (reader.read(1) if answer.hangs else writer.drain())
        finally:
            writer.close()

    def _made_up(self, path: str, query: str) -> Answer:
        if path == "/search":
            folder = "-".join(re.findall(r"[a-z0-9]+", parse_qs(query)["q"][0].lower()))
            paths = (
                [f"/{folder}/{one}" for one in RESULTS] if self.results is None else self.results
            )
            found = [{"url": self.url + one, "title": f"About {one}"} for one in paths]
            return Answer(json.dumps({"results": found}).encode())
        folder, _, name = path.rpartition("/")
        if name == "moved":
            return redirect(f"{folder}/second")
        if name not in ("first", "second", "unread"):
            return Answer(status=404)
        subject = folder.strip("/").replace("-", " ")
        paragraph = (
            f'<div><p>The <a href="/x">{name}</a> study of <b>{subject}</b>, part {{}}.</div>'
        )
        body = "".join(map(paragraph.format, range(self.paragraphs)))
        return Answer(f"<title>The {name} page</title><script>hidden()</script>{body}".encode())


@dataclass
class Script:
    """Every role does its job, and also cites pages that nobody fetched, in several ways."""

    site: str
    after_s: float = 0
    false_citations: int = 0

    def fill(self, request: Request) -> Line:
        if request.schema["title"] == "Plan":
            topic = _after("Topic: ", request)
            return self._say(json.dumps({"questions": [f"{topic} {one}?" for one in ASPECTS]}))
        if request.schema["title"] != "Action":
            return {"skill": "none"}
        action = request.schema["properties"]["action"]["enum"][0]
        action = "finish" if action == f"read {READS + 1}" else action
        return self._say(json.dumps({"action": action, "query": _after("Question: ", request)}))

    def talk(self, request: Request) -> Line:
        true = "".join(dict.fromkeys(re.findall(r"\[\d+\]", request.last)))
        folder = f"{self.site}/{_after('Question: ', request).strip('?').replace(' ', '-')}"
        false = [
            "Another agrees [99].",
            f"See [this survey]({folder}/unread).",
            f"So says {folder}/gone and <{self.site}/invented>.",
            f'![A chart]({self.site}/chart.png) <a href="{self.site}/tag">More</a>.',
            f"As [others][x] found.\n\n[x]: {self.site}/reference",
        ]
        self.false_citations += len(false)
        return self._say(f"Lighthouses are involved {true}. {' '.join(false)}")

    def _say(self, text: str) -> Say:
        return Say(text, self.after_s)


def citations_in(report: str) -> list[str]:
    """The addresses that a reader could follow. A number with no source stands for itself."""
    listed = dict(re.findall(r"^(\d+)\. \[.*\]\((\S+)\)$", report, re.MULTILINE))
    numbered = [listed.get(number, number) for number in re.findall(r"\[(\d+)\]", report)]
    shown = MarkdownIt().render(report)
    return numbered + re.findall(r'(?:https?://|www\.)[^\s"<>]*[^\s"<>.,)]', shown)


def _after(label: str, request: Request) -> str:
    return request.last.partition(label)[2].partition("\n")[0]
