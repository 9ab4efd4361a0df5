import asyncio
import re
import socket
import sys
from contextlib import aclosing, asynccontextmanager

import psutil
import pytest
import uvicorn
from mcp.server.mcpserver import MCPServer

from benchmarks.scripted_llm import HANG, Say
from roomtone_hub.support.errors import StartupError
from tests.kit.assistant_home import chat
from tests.kit.paths import ROOT
from tests.kit.rooms import until

DOCS = ROOT / "docs/reference/assistant.md"
ECHO = """
import os, sys, time
print(sys.argv[-1], input(), f"{os.getpid()}.", flush=True)
if "slow" in sys.argv[-1]:
    time.sleep(60)
"""


async def openclaw(home, line="On it.", **settings):
    gateway = await home.another_llm(line)
    agent = {"kind": "openclaw", "url": gateway.url, "key": "token", **settings}
    home.settings["assistant"]["agent"] = agent
    return gateway


async def test_an_agent_gets_the_final_words_once_with_its_session_and_nothing_of_ours(home):
    gateway = await openclaw(home)
    kitchen = await home.with_voice(persona="butler")
    await home.hub.memory.remember("Our soup spoons are silver", None)
    await kitchen.say("who invented soup", 0.45, "spoons")

    assert await kitchen.heard() == "on it"
    (request,) = gateway.requests
    assert (request.last, request.body["user"]) == (
        "who invented soup spoons",
        "roomtone:room:kitchen",
    )
    assert (request.body["model"], request.headers["authorization"]) == (
        "openclaw/default",
        "Bearer token",
    )
    assert [word in request.prompt for word in ("kitchen", "butler", "silver")] == [1, 0, 0]
    assert home.llm.requests == []


@pytest.mark.parametrize("line", [Say(status=400), Say(status=500), Say(after_s=HANG), Say("")])
async def test_there_is_no_retry_and_no_fallback(home, line):
    gateway = await openclaw(home, line)
    await home.start()

    assert "may have acted" in await home.say("book a table")
    assert (len(gateway.requests), home.llm.requests) == (1, [])
    assert not next(one for one in home.hub.health.statuses() if "agent" in one.name).ok


async def test_the_owner_chooses_which_skills_stay_local(home):
    gateway = await openclaw(home, local=["lights"])
    await home.start()
    theirs = ["set a timer for five minutes", "remember that i like tea", "be the butler"]
    for text in ("turn on the hall lamp", "stop", *theirs):
        await home.say(text)

    assert home.lit() == {"hall"}
    assert [one.last for one in gateway.requests] == theirs
    assert await home.hub.memory.facts(None) == []

    await openclaw(home, local=["light"])
    with pytest.raises(StartupError, match='did you mean "lights"'):
        await home.start()


async def adapter(home, source):
    (file := home.data_dir / "adapter.py").write_text(source)
    await home.start(agent={"kind": "adapter", "file": file, "timeout_seconds": 30})


@pytest.mark.real_time
async def test_the_adapter_in_the_docs_streams_and_is_cancelled(home):
    (example,) = re.findall(r"```python\n(.*?)```", DOCS.read_text(), re.DOTALL)
    assert len(example.splitlines()) <= 20
    await adapter(home, f"{example}\nCOMMAND = {[sys.executable, '-c', ECHO]!r}")
    assert (await home.say("hello")).startswith("roomtone:room:kitchen [kitchen] hello")

    async with aclosing(home.hub.responder.answer_typed("hello", chat("slow"))) as answer:
        said = ""
        while not said.endswith("."):
            said += await anext(answer)
    await until(lambda: not psutil.pid_exists(int(said.split()[-1][:-1])))


@pytest.mark.parametrize(
    ("body", "reply"),
    [
        ("return request.text.upper()", "HELLO THERE"),
        ("yield 'One. '; yield 'Two.'", "One. Two."),
        ("raise SystemExit", "may have acted"),
        ("return 7", "may have acted"),
        ("pass", "may have acted"),
    ],
)
async def test_any_kind_of_function_is_an_adapter_and_none_takes_the_hub_down(home, body, reply):
    await adapter(home, f"def answer(request): {body}")
    assert reply in await home.say("hello there")
    assert await home.say("turn on the hall lamp") == "Turned on the Hall Lamp."


async def test_an_adapter_that_does_not_load_is_named(home):
    with pytest.raises(StartupError, match=r"adapter\.py: it has no function `answer"):
        await adapter(home, "def reply(request): ...")


@asynccontextmanager
async def serving(agent):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(agent.streamable_http_app(), log_level="critical"))
        running = asyncio.create_task(server.serve([listener]))
        await until(lambda: server.started)
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        finally:
            server.should_exit = True
            await running


@pytest.mark.real_time
async def test_a_tool_on_a_real_mcp_server_is_an_agent(home):
    agent, calls = MCPServer("agent"), []

    @agent.tool()
    async def ask(room: str, prompt: str) -> str:
        calls.append((room, prompt))
        if "break" in prompt:
            raise RuntimeError
        return "Booked."

    async with serving(agent) as url:
        await home.start(agent={"kind": "mcp", "url": url})
        assert await home.say("book a table") == "Booked."
        assert "may have acted" in await home.say("break a leg")
    assert await home.say("book a table") == "Sorry, I can't reach your assistant."
    assert calls == [("kitchen", "book a table"), ("kitchen", "break a leg")]
