import asyncio
import json
from contextlib import AsyncExitStack, asynccontextmanager

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from benchmarks.scripted_llm import HANG, Say, ScriptedLlm, event
from roomtone_hub.config.assistant import Model
from roomtone_hub.llm.llm import Llm, LlmFailed, stays_home
from roomtone_hub.llm.reasoning import WithoutReasoning
from tests.kit.rooms import clock

HELLO = [{"role": "user", "content": "Hello"}]
DONE = "data: [DONE]\n\n"

USELESS = {
    "hung": Say(after_s=HANG),
    "only keep-alives": Say(raw=[": ping\n\n", 4] * 100),
    "empty": Say(""),
    "blank": Say(" \n "),
    "only reasoning": Say(reasoning="Let me think."),
    "endless reasoning": Say(reasoning="hmm " * 500, word_s=1),
    "an unclosed thought": Say("<think>The user wants"),
    "malformed": Say(raw=["data: {oops\n\n"]),
    "wrong types": Say(raw=['data: {"choices": [{"delta": {"content": 7}}]}\n\n', DONE]),
    "a web page": Say(raw=["<html>Welcome</html>"], content_type="text/html"),
    "an error event": Say(raw=['data: {"error": {"message": "out of memory"}}\n\n']),
    **{f"HTTP {status}": Say(status=status) for status in (302, 400, 401, 404, 500, 503)},
}
WHOLE = json.dumps({"choices": [{"message": {"content": "Hi there."}, "finish_reason": "stop"}]})
QUIRKS = {
    "Ollama's reasoning": Say("Hi there.", reasoning="A greeting.", reasoning_field="reasoning"),
    "LM Studio's reasoning": Say("\n\nHi there.", reasoning="A greeting."),
    "inline thoughts": Say("<think>\nA greeting.\n</think>\n\nHi there."),
    "gpt-oss channels": Say("<|channel|>analysis<|message|>Hm<|channel|>final<|message|>Hi there."),
    "no streaming": Say(raw=[WHOLE], content_type="application/json"),
    "CRLF and comments": Say(
        raw=[": hello\r\n\r\n", event(content="Hi there.").replace("\n", "\r\n"), DONE]
    ),
    "no [DONE]": Say(
        raw=[event(content="Hi there."), 'data: {"choices": [{"finish_reason": "stop"}]}\n\n']
    ),
}


class City(BaseModel):
    name: str
    people: int


PARIS = {"name": "Paris", "people": 2}


@asynccontextmanager
async def chain(*servers, **settings):
    async with AsyncExitStack() as stack:
        for server in servers:
            await stack.enter_async_context(server)
        async with Llm.running([Model(**one.model(**settings)) for one in servers]) as llm:
            yield llm


async def said(llm):
    return "".join([piece async for piece in llm.stream("talker", HELLO)])


@pytest.mark.parametrize("quirk", QUIRKS)
async def test_only_the_answer_comes_through(quirk):
    async with chain(ScriptedLlm(QUIRKS[quirk])) as llm:
        assert await said(llm) == "Hi there."


@pytest.mark.parametrize("fault", USELESS)
async def test_a_useless_model_gives_way_to_the_next_and_is_reported(fault):
    async with chain(ScriptedLlm(USELESS[fault]), ScriptedLlm("Second.")) as llm:
        began = clock()
        assert await said(llm) == "Second."
        assert clock() - began < 11
        assert [check().ok for check in llm.checks()] == [False, True]


async def test_a_model_that_failed_is_last_in_line_for_a_minute():
    first = ScriptedLlm(USELESS["hung"])
    async with chain(first, ScriptedLlm("Second.")) as llm:
        await said(llm)
        first.talk = "First."
        assert await said(llm) == "Second."
        await asyncio.sleep(61)
        assert await said(llm) == "First."
        assert llm.checks()[0]().ok


@pytest.mark.parametrize("line", [Say("It is", ends=False), Say("It is", word_s=HANG)])
async def test_no_model_takes_over_half_a_reply(line):
    async with chain(ScriptedLlm(line), second := ScriptedLlm()) as llm:
        with pytest.raises(LlmFailed):
            await said(llm)
    assert not second.requests


async def test_thinking_is_turned_off_unless_the_server_refuses_that():
    strict = ScriptedLlm(lambda ask: Say(status=400) if "reasoning_effort" in ask.body else "Hi.")
    async with chain(strict, key=" secret\n") as llm:
        assert [await said(llm), await said(llm)] == ["Hi.", "Hi."]
    assert [one.body.get("reasoning_effort") for one in strict.requests] == ["none", None, None]
    assert strict.requests[0].headers["authorization"] == "Bearer secret"


async def test_warming_finds_a_template_that_opens_the_thought_itself():
    server = ScriptedLlm("They greet me. I should answer.</think>Hi.")
    async with chain(server, keep_warm=True, roles=["talker"]) as llm:
        warming = asyncio.create_task(llm.keep_warm(lambda: {"talker": "Be brief."}))
        await asyncio.sleep(600)
        warming.cancel()
        assert [one.body["messages"][0]["content"] for one in server.requests] == ["Be brief."] * 3
        assert await said(llm) == "Hi."


@pytest.mark.parametrize(
    "line", [Say("Hmm. Well.</think>Hi. Bye", word_s=1), Say("Hi. Bye", 0, 1, reasoning="Hmm.")]
)
async def test_a_model_named_as_a_thinker_is_distrusted_from_its_first_reply(line):
    async with chain(ScriptedLlm(line), name="deepseek-r1:8b") as llm:
        assert [piece async for piece in llm.stream("talker", HELLO)] == ["Hi.", " Bye"]


@given(st.lists(st.integers(0, 70), max_size=12))
def test_reasoning_is_removed_wherever_the_stream_is_split(cuts):
    text = "<think>a </b> b</think>Is 1 < 2? [THINK]c[/THINK]Yes [1].<think>never closed"
    edges, spoken = [0, *sorted(cuts), len(text)], WithoutReasoning()
    pieces = [spoken.feed(text[edges[at] : edges[at + 1]]) for at in range(len(edges) - 1)]
    assert "".join(pieces) + spoken.finish() == "Is 1 < 2? Yes [1]."


@pytest.mark.parametrize(
    "line",
    [
        PARIS,
        f"<think>{{maybe}}</think>Here:\n```json\n{json.dumps(PARIS)}\n```",
        Say(reasoning=json.dumps(PARIS)),
    ],
)
async def test_a_form_is_found_wherever_the_server_puts_it(line):
    async with chain(server := ScriptedLlm(fill=line)) as llm:
        assert await llm.fill("router", City, HELLO) == City(**PARIS)
    assert server.requests[0].body["response_format"]["type"] == "json_schema"


async def test_a_server_without_schemas_is_asked_in_words():
    async with chain(server := ScriptedLlm(PARIS, Say(status=400))) as llm:
        assert await llm.fill("router", City, HELLO) == City(**PARIS)
    assert '"people"' in server.requests[-1].prompt


async def test_a_wrong_form_is_corrected_once_and_then_passed_on():
    learns = ScriptedLlm(fill=lambda ask: PARIS if "people: Field required" in ask.last else {})
    async with chain(never := ScriptedLlm(fill="[1, 2"), learns) as llm:
        assert await llm.fill("router", City, HELLO) == City(**PARIS)
    assert (len(never.requests), len(learns.requests)) == (2, 2)


async def test_background_work_steps_aside_for_a_person_and_then_starts_again():
    server = ScriptedLlm(lambda ask: Say(ask.last, after_s=5))
    async with chain(server) as llm:
        chore = [{"role": "user", "content": "Chore"}]
        work = asyncio.create_task(llm.complete("researcher", chore, background=True))
        await asyncio.sleep(2)
        assert [await said(llm), await work] == ["Hello", "Chore"]
    dropped, person, again = server.requests
    assert dropped.was_cut
    assert dropped.closed_at <= person.opened_at + 0.1 < person.closed_at < again.opened_at


async def test_a_role_is_served_only_by_its_own_models():
    async with chain(ScriptedLlm(), roles=["writer"]) as llm:
        assert (llm.has("writer"), llm.has("talker")) == (True, False)
        with pytest.raises(LlmFailed, match="no model has the role talker"):
            await said(llm)


@pytest.mark.parametrize(
    ("host", "name", "expected"),
    [
        ("192.168.1.4", "qwen3", True),
        ("[::1]", "cloudy:7b", True),
        ("tower.local", "qwen3", True),
        ("api.example.com", "qwen3", False),
        ("127.0.0.1", "gpt-oss:120b-cloud", False),
        ("127.0.0.1", "GLM-4.6:Cloud", False),
    ],
)
def test_which_models_stay_at_home(host, name, expected):
    assert stays_home(Model(url=f"http://{host}:8080/v1", name=name)) is expected


async def test_a_cloud_model_is_not_kept_warm_and_is_shown_as_remote():
    async with chain(server := ScriptedLlm(), name="kimi:cloud", keep_warm=None) as llm:
        warming = asyncio.create_task(llm.keep_warm(dict))
        await asyncio.sleep(600)
        warming.cancel()
        assert "remote" in llm.checks()[0]().detail
    assert not server.requests
