"""A real hub process, the real command line, and a real model."""

import asyncio
import json
import sys

import pytest

from benchmarks.research import research_config
from benchmarks.scratch_house import scratch_house
from benchmarks.scripted_llm import HANG, Say, ScriptedLlm
from benchmarks.scripted_web import Answer, Script, citations_in
from tests.kit.llama import llama  # noqa: F401
from tests.kit.rooms import until

pytestmark = pytest.mark.real_time


async def test_a_hub_that_is_killed_halfway_goes_on_where_it_was(web):
    async def roomtone(*arguments):
        command = [sys.executable, "-m", "roomtone", "research", *arguments]
        process = await asyncio.create_subprocess_exec(
            *command, "--config", house.config, stdout=asyncio.subprocess.PIPE
        )
        return (await process.communicate())[0].decode()

    def is_halfway(request):
        return "Question: owls history" in request.last and "You read result 2" in request.last

    script = Script(web.url)
    llm = ScriptedLlm(script.talk, lambda r: Say(after_s=HANG) if is_halfway(r) else script.fill(r))
    async with llm, scratch_house({}, research_config(llm, web) + "\nquestions = 2") as house:
        await house.invitation("hall")
        job = (await roomtone("start", "owls")).strip()
        await until(lambda: any(map(is_halfway, llm.requests)), 60)
        await house.kill()
        assert len(web.served) == 3

        llm.fill = script.fill
        await house.start()
        state = house.config.with_name("data") / "research" / job / "job.json"
        await until(lambda: json.loads(state.read_text())["is_indexed"], 120)
        report = await roomtone("show", job)

    assert sorted(web.served) == sorted(set(citations_in(report)))
    assert len(web.served) == 4
    assert len(web.log) == len(set(web.log)) + 1  # two searches, and nothing else twice
    prompts = [request.prompt for request in llm.requests]
    assert len(prompts) == len(set(prompts)) + 1  # the one that was cut off


@pytest.mark.needs("llama-server")
async def test_a_tiny_model_gets_through_a_job(home, llama, monkeypatch):  # noqa: F811
    monkeypatch.setattr("roomtone_hub.research.crew.MOST_TOKENS", 60)
    home.web.results = ["/otters"]
    text = (
        b"<title>Sea otters</title><p>Sea otters eat urchins and crabs. They crack them on rocks."
    )
    home.web.pages["/otters"] = Answer(text)
    home.research["researcher"] = {"tool_steps": 2}
    await home.start(model=[llama | {"roles": ["researcher"]}])
    await home.say("Research what sea otters eat")
    job = await home.ended()
    assert (job.state, job.reason) == ("done", "")
    print(home.report(job))  # what it made of it, with -s
    assert set(citations_in(home.report(job))) == {f"{home.web.url}/otters"}
