"""The guide's examples, against the MCP project's own time and git servers."""

import asyncio
import re
import socket
import subprocess
import sys
import tomllib
from contextlib import asynccontextmanager
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
import uvicorn
from mcp import Client
from mcp_server_time.server import create_server
from starlette.responses import Response

from roomtone_hub.plugins.mcp import session, skill
from tests.hub.plugins.mcp.conftest import EVERYONES
from tests.kit.assistant_home import chat
from tests.kit.paths import ROOT
from tests.kit.plugin_hub import take
from tests.kit.rooms import until

pytestmark = pytest.mark.real_time
GUIDE = (ROOT / "docs/guide/tools.md").read_text().replace("/opt/mcp", sys.prefix)
ASK = "which day have they got in Tokyo"


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(skill, "ANSWER_WITHIN_S", 30)


def guides_settings(folder):
    (folder / "en").mkdir()
    (folder / "en" / "day.yaml").write_text(re.search("```yaml\n(.*?)```", GUIDE, re.DOTALL)[1])
    text = "".join(re.findall("```toml\n(.*?)```", GUIDE, re.DOTALL)[1:])
    settings = tomllib.loads(text.replace("/srv/notes", str(folder / "notes")))
    intents = {"DayThere": {"skill": "time/get_current_time"}}
    return settings | {"custom_sentences": folder, "custom_intents": intents}


async def knows_the_day(home):
    days = [f"{datetime.now(ZoneInfo('Asia/Tokyo')):%A}"]
    reply = await home.say(ASK)
    days.append(f"{datetime.now(ZoneInfo('Asia/Tokyo')):%A}")
    return any(day in reply for day in days)


async def test_the_time_server_over_stdio_with_no_llm(home):
    settings = guides_settings(home.folder)
    del settings["mcp"]["git"]
    await home.serve(**settings)
    assert await knows_the_day(home)
    reply = await take(home.hub, "time/get_current_time", {"timezone": "Atlantis"}, chat())
    assert reply.failed
    assert "The time server says:" in reply.text


@asynccontextmanager
async def over_http(listener):
    app = create_server("UTC").streamable_http_app()

    async def guarded(scope, receive, send):
        is_let_in = (b"authorization", b"Bearer sesame") in scope.get("headers", ())
        inner = app if is_let_in or scope["type"] == "lifespan" else Response(status_code=401)
        await inner(scope, receive, send)

    config = uvicorn.Config(guarded, log_config=None, timeout_graceful_shutdown=0.05)
    server = uvicorn.Server(config)
    serving = asyncio.create_task(server.serve([listener.dup()]))
    await until(lambda: server.started)
    try:
        yield
    finally:
        server.should_exit = True
        await serving


@pytest.mark.parametrize("mode", ["auto", "legacy"])  # only the older revision has sessions
async def test_the_time_server_over_http_through_a_restart_and_a_death(home, monkeypatch, mode):
    monkeypatch.setattr(session, "Client", lambda *one, **more: Client(*one, **more, mode=mode))
    settings = guides_settings(home.folder)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        tools = {"get_current_time": EVERYONES | {"reply": "It's {day_of_week}."}}
        settings["mcp"] = {
            "time": {"url": url, "key": "sesame", "tools": tools},
            "locked": {"url": url, "key": "wrong"},
        }
        async with over_http(listener):
            await home.serve(**settings)
            assert await knows_the_day(home)
            assert "Check its `key`" in home.servers()[1].detail
        async with over_http(listener):
            assert await knows_the_day(home)
        listener.shutdown(socket.SHUT_RDWR)
        assert await home.say(ASK) == "Sorry, I can't reach the time server."
        assert not home.servers()[0].ok


@pytest.mark.needs("bwrap", "git")
async def test_the_git_server_in_a_sandbox_reaches_only_its_own_folder(home):
    for name in ("notes", "private"):
        await asyncio.to_thread(
            subprocess.run, ["git", "init", "-q", home.folder / name], check=True
        )
        (home.folder / name / f"{name}.txt").write_text("words")
    git = guides_settings(home.folder)["mcp"]["git"]
    git["command"][-1:-1] = ["--ro-bind", sys.base_prefix, sys.base_prefix]  # it may not be in /usr
    git["tools"]["git_add"] = {"safe": True}

    async def add(name):
        arguments = {"repo_path": str(home.folder / name), "files": [f"{name}.txt"]}
        await take(home.hub, "git/git_add", arguments, chat())
        return (home.folder / name / ".git" / "index").exists()

    await home.serve(mcp={"git": git})
    assert "notes.txt" in await home.say("what has changed in my notes")
    assert await add("notes")
    assert not await add("private")
