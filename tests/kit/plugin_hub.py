"""A hub with plug-ins, and a loopback stand-in for the services that skills ask."""

import asyncio
import json
import re
from contextlib import asynccontextmanager
from textwrap import dedent
from urllib.parse import parse_qsl, urlsplit

from roomtone_hub.actions.skill import step_for
from roomtone_hub.support.tasks import Tasks
from roomtone_hub.understanding.plan import Completeness, Plan
from tests.kit.paths import ROOT
from tests.kit.quiet_hub import EMPTY_HOUSE, quiet_hub

REFERENCE = ROOT / "docs/reference"
HOUSE = EMPTY_HOUSE + """
virtual_light = [{ name = "Ceiling", room = "kitchen" }, { name = "Lamp", room = "nursery" }]
"""  # fmt: skip
IMPORTS = "import asyncio, sys, time\nfrom pydantic import *\nfrom roomtone import *\n"
HANG = object()


def documented(class_name):
    examples = re.findall(r"```python\n(.*?)```", (REFERENCE / "plugins.md").read_text(), re.DOTALL)
    [example] = [one for one in examples if f"class {class_name}(" in one]
    return example


def skill(id, body="return 'Fine.'", more="", is_async=False):
    return f"""{IMPORTS}
class Tested(Skill):
    id = {id!r}
    description = "Try {id}."
    examples = ["try the {id} skill"]
    {more}
    {"async " * is_async}def run(self, arguments, asker):
        {body}
"""


def install(folder, **files):
    (plugins := folder / "data" / "plugins").mkdir(parents=True, exist_ok=True)
    for name, code in files.items():
        (plugins / f"{name}.py").write_text(dedent(code))
    return plugins


def hub_with(folder, settings="", **files):
    install(folder, **files)
    return quiet_hub(folder, HOUSE + settings)


async def say(hub, text, room="kitchen"):
    return (await hub.responder.ask(text, room)).reply


async def take(hub, id, arguments, asker):
    """As if the router had chosen the skill, and filled in its arguments."""
    steps = (step_for(hub.skills[id], arguments),)
    plan = Plan("", asker.room or "", steps, Completeness.CLOSED, "grammar", "")
    return await hub.responder.runner.run(plan.asked_by(asker))


def troubles(hub):
    return {
        one.name: one.detail
        for one in hub.health.statuses()
        if "plug-in" in one.name and not one.ok
    }


class Site:
    """A page is bytes, JSON, (status, headers, body), HANG, or a function of the query."""

    def __init__(self, **pages):
        self.pages, self.asked = pages, []

    @asynccontextmanager
    async def running(self):
        tasks = Tasks()
        server = await asyncio.start_server(
            lambda *s: tasks.start(self._serve(*s)) and None, "127.0.0.1", 0
        )
        self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        try:
            yield self
        finally:
            server.close()
            await tasks.aclose()

    async def _serve(self, reader, writer):
        try:
            target = urlsplit((await reader.readuntil(b"\r\n\r\n")).split()[1].decode())
            name, query = target.path.rsplit("/", 1)[1], dict(parse_qsl(target.query))
            self.asked.append((name, query))
            page = self.pages.get(name, (404, "", b""))
            page = page(query) if callable(page) else page
            if page is HANG:
                await asyncio.Event().wait()
            status, headers, body = page if isinstance(page, tuple) else (200, "", page)
            body = body if isinstance(body, bytes) else json.dumps(body).encode()
            writer.write(
                f"HTTP/1.1 {status} X\r\n{headers}Content-Length: {len(body)}\r\n\r\n".encode()
            )
            writer.write(body)
        finally:
            writer.close()
