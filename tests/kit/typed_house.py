import asyncio
import contextlib
import json
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from websockets.asyncio.client import connect

from benchmarks.scripted_llm import ScriptedLlm
from roomtone_hub.actions.pin import store_pin
from roomtone_hub.app.startup import running_hub
from roomtone_hub.store.tokens import PersonTokens
from roomtone_hub.web.access import TOKEN_FILE
from tests.kit import tones
from tests.kit.loopback import loopback_config

PIN = "4821"
PNG = b"\x89PNG\r\n\x1a\n"
STARTS_AT = datetime(2030, 6, 1, 15, 5, tzinfo=UTC)
DEVICES = [
    {"name": "Front Door", "room": "hall", "kind": "lock", "may_open": True},
    {"name": "Heater", "room": "hall", "kind": "switch", "confirm": True},
]


def calendar():
    """Return a `now` that follows this loop's clock, for any thread to call."""
    loop = asyncio.get_running_loop()
    return lambda: STARTS_AT + timedelta(seconds=loop.time())


class House:
    """A whole hub with toy engines and a scripted LLM. It can be restarted."""

    def __init__(self, folder):
        self.folder, self.data_dir, self.settings = folder, folder / "data", {}
        self.llm, self.engines = ScriptedLlm("Paris."), tones.engines()
        self.tokens = PersonTokens(self.data_dir)
        self._running, self._lasting = contextlib.AsyncExitStack(), contextlib.AsyncExitStack()
        store_pin(self.data_dir, PIN)
        (folder / "house.toml").write_text('data_dir = "data"\ntimezone = "UTC"')

    async def __aenter__(self):
        await self._lasting.enter_async_context(self.llm)
        self._http = httpx.AsyncClient(trust_env=False, verify=False, timeout=None)
        await self._lasting.enter_async_context(self._http)
        await self.start()
        return self

    async def __aexit__(self, *_):
        await self.stop()
        await self._lasting.aclose()

    async def start(self):
        config = loopback_config(
            self.data_dir,
            virtual_light=[{"name": "Lamp", "room": "study"}],
            virtual_device=DEVICES,
            assistant={"model": [self.llm.model(roles=["router", "talker", "vision"])]},
            memory={"learn": False},
            **self.settings,
        )
        hub = running_hub(config, self.engines, calendar())
        self.hub = await self._running.enter_async_context(hub)
        self.url = f"http://127.0.0.1:{self.hub.http_port}"
        self.owner = (self.data_dir / TOKEN_FILE).read_text()

    async def stop(self):
        await self._running.aclose()

    def is_on(self, name):
        return self.hub.house.state_of(name).on

    def headers(self, token=None):
        return {"Authorization": f"Bearer {token or self.owner}"}

    async def request(self, method, path, token=None, **body):
        url, headers = f"{self.url}/api{path}", self.headers(token)
        return await self._http.request(method, url, headers=headers, json=body or None)

    async def get(self, path, token=None):
        return (await self.request("GET", path, token)).json()

    async def chat(self, text, token=None, **more):
        return (await self.request("POST", "/chat", token, text=text, **more)).json()["reply"]

    def stream(self, text):
        body = {"text": text, "stream": True}
        return self._http.stream("POST", f"{self.url}/api/chat", headers=self.headers(), json=body)

    def socket(self, token=None, **options):
        url = f"ws{self.url.removeprefix('http')}/api/chat/socket"
        return connect(url, additional_headers=self.headers(token), proxy=None, **options)

    def stored(self):
        return b"".join(path.read_bytes() for path in self.data_dir.rglob("*") if path.is_file())


async def say(socket, text, **more):
    await socket.send(json.dumps({"type": "say", "text": text, **more}))


async def until_the_end(socket):
    events = [json.loads(await socket.recv())]
    while events[-1]["type"] == "piece":
        events.append(json.loads(await socket.recv()))
    return events


@pytest.fixture
def house(tmp_path):
    tones.forget_words()
    return House(tmp_path)
