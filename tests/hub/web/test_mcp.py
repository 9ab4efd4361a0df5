import asyncio
import sys
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from benchmarks.scripted_llm import HANG, Say
from tests.kit.rooms import until

pytestmark = pytest.mark.real_time


@asynccontextmanager
async def over_http(house, token=None, **options):
    async with (
        httpx2.AsyncClient(headers=house.headers(token), trust_env=False, timeout=60) as http,
        Client(streamable_http_client(f"{house.url}/mcp", http_client=http), **options) as client,
    ):
        yield client


async def result(client, tool, **arguments):
    called = await client.call_tool(tool, arguments)
    return called.content[0].text if called.is_error else called.structured_content


async def test_the_tools_give_what_the_token_gives_and_approve_nothing(house):
    async with over_http(house) as owner, over_http(house, house.tokens.add("sam")) as sam:
        assert (await result(sam, "ask", text="turn on the lights", room="study"))["reply"]
        assert house.is_on("Lamp")
        assert 'did you mean "study"' in await result(sam, "ask", text="hi", room="studdy")

        house.hub.readings.report("study", "desk", "temperature", 21.5)
        assert (await result(owner, "sensors", room="study"))["readings"][0]["value"] == 21.5
        (lamp,) = (await result(owner, "devices", room="study"))["devices"]
        assert (lamp["kind"], lamp["states"]) == ("light", {"on": True, "percent": 100})
        assert "person's token" in await result(sam, "devices")
        announced = await result(owner, "announce", text="Dinner", room="hall")
        assert announced == {"rooms": {"hall": "no_speaker"}}
        assert "person's token" in await result(sam, "sensors")
        assert "person's token" in await result(sam, "announce", text="Dinner")

        await result(sam, "remember", text="My bicycle is red")
        assert "red" in (await result(sam, "search_memory", query="bicycle"))["facts"][0]["text"]
        assert await result(owner, "search_memory", query="bicycle") == {"facts": []}
        for words in ("this is Sam", "what do you know about me"):
            assert "bicycle" not in (await result(owner, "ask", text=words))["reply"]
        assert "Only a person" in (await result(sam, "ask", text="forget that"))["reply"]
        await house.chat("add milk to the shopping list")
        for words in ("clear the shopping list", "yes"):
            await result(owner, "ask", text=words)
        assert "milk" in await house.chat("what is on the shopping list")
        await house.chat("set an alarm for 7 am", room="study")
        assert "Only a person" in (await result(owner, "ask", text="cancel all alarms"))["reply"]

        assert "dashboard" in (await result(owner, "ask", text="turn on the heater"))["reply"]
        await result(owner, "ask", text="yes")
        assert not house.is_on("Heater")

    async with over_http(house, mode="legacy") as older:
        assert len((await older.list_tools()).tools) == 6
    async with httpx2.AsyncClient(trust_env=False) as stranger:
        assert (await stranger.post(f"{house.url}/mcp", json={})).status_code == 401


async def test_a_desktop_client_outlives_the_hub(house):
    arguments = ["-m", "roomtone", "mcp", "--config", str(house.folder / "house.toml")]
    async with Client(StdioServerParameters(command=sys.executable, args=arguments)) as client:
        await house.stop()
        assert "roomtone serve" in await result(client, "ask", text="turn on the lamp")
        await house.start()
        assert (await result(client, "ask", text="turn on the lamp"))["outcome"] == "done"
        assert house.is_on("Lamp")


async def test_a_client_that_hangs_up_closes_the_llms_request(house, caplog):
    house.llm.talk = Say("Paris.", after_s=HANG)
    async with over_http(house) as agent:
        asking = asyncio.create_task(result(agent, "ask", text="what is the capital of France"))
        await until(lambda: house.llm.talks)
        asking.cancel()
        await until(lambda: house.llm.talks[0].closed_at)
    assert "said nothing" not in caplog.text  # the hub's own time limit would close it too


async def test_a_tool_gives_up_on_an_answer_that_never_comes(house, monkeypatch):
    monkeypatch.setattr("roomtone_hub.web.mcp_tools.ANSWER_WITHIN_S", 0.2)
    house.llm.talk = Say("Paris.", after_s=HANG)
    async with over_http(house) as agent:
        assert "not answering" in await result(agent, "ask", text="what is the capital of France")


async def test_no_tool_replaces_a_fact(house):
    await house.chat("remember that the gate code is 112")
    async with over_http(house) as agent:
        assert "would replace" in await result(agent, "remember", text="The gate code is now 350")
        await result(agent, "ask", text="remember that the gate code is now 350")
    assert [one["text"][-3:] for one in await house.get("/memory")] == ["112"]


async def test_a_person_is_one_person_in_any_spelling(house):
    await house.request("POST", "/memory", text="My bicycle is red", person="Zo\u00eb-Ann")
    token = house.tokens.add("zoe ann")
    assert "red" in await house.chat("what do you know about me", token)
    assert len(await house.get("/memory?person=ZOEANN", token)) == 1
