"""Servers that take a request their own way. Each behaves as its source or its reference says."""

import base64
import io
import json

import av
import pytest

from benchmarks.scripted_llm import Say, ScriptedLlm, event
from roomtone_hub.assistant.pictures import CannotSee, describe
from roomtone_hub.assistant.words import assistant_wording
from roomtone_hub.language.language import load_language
from roomtone_hub.llm.llm import LlmFailed
from tests.hub.llm.test_endpoints import DONE, HELLO, PARIS, City, chain, said

CUT = 'data: {"choices": [{"delta": {}, "finish_reason": "length"}]}\n\n'


def answer(ask):
    return json.dumps(PARIS) if ask.schema else "Hi."


def refusal(param=None, code=None):
    body = json.dumps({"error": {"message": "No.", "param": param, "code": code}})
    return Say(status=400, content_type="application/json", raw=[body])


def openai(efforts):
    """A reasoning model, whose unseen thoughts count against the limit."""

    def script(ask):
        if "chat_template_kwargs" in ask.body:
            return refusal("chat_template_kwargs", "unknown_parameter")
        if "max_tokens" in ask.body:
            return refusal("max_tokens", "unsupported_parameter")
        if "reasoning_effort" in ask.body and ask.body["reasoning_effort"] not in efforts:
            code = "unsupported_value" if efforts else "unsupported_parameter"
            return refusal("reasoning_effort", code)
        if ask.body.get("temperature", 1) != 1:
            return refusal("temperature", "unsupported_value")
        return answer(ask) if ask.body["max_completion_tokens"] > 1500 else Say(raw=[CUT, DONE])

    return ScriptedLlm(script, script)


def ollama(thought_tokens, is_gpt_oss=False):
    """A model that thinks whatever it is told."""

    def script(ask):
        if "data:image/gif" in ask.prompt:
            return refusal()
        if is_gpt_oss and ask.schema and ask.body.get("reasoning_effort") == "none":
            return Say("")
        if ask.body["max_tokens"] <= thought_tokens:
            return Say(raw=[event(reasoning="Let me see"), CUT, DONE])
        return Say(answer(ask), reasoning="Let me see.", reasoning_field="reasoning")

    return ScriptedLlm(script, script)


def picture(kind, pixels):
    with av.open(file := io.BytesIO(), "w", format=kind) as container:
        stream = container.add_stream(kind)
        stream.width, stream.height, stream.pix_fmt = 12, 8, pixels
        container.mux([*stream.encode(av.VideoFrame(12, 8, pixels)), *stream.encode()])
    return file.getvalue()


@pytest.mark.parametrize("efforts", [("none", "low"), ("minimal", "low"), ()])
async def test_openais_reasoning_models_are_learnt_once(efforts):
    async with chain(server := openai(efforts)) as llm:
        assert await llm.fill("router", City, HELLO) == City(**PARIS)
        server.requests.clear()
        assert await said(llm) == "Hi."
        assert await llm.fill("router", City, HELLO) == City(**PARIS)
    assert len(server.requests) == 2


@pytest.mark.parametrize(("name", "requests"), [("gpt-oss:20b", 2), ("my-butler", 3)])
async def test_gpt_oss_fills_in_forms_on_ollama(name, requests):
    async with chain(server := ollama(100, is_gpt_oss=True), name=name) as llm:
        for _ in range(2):
            assert await llm.fill("router", City, HELLO) == City(**PARIS)
    assert len(server.requests) == requests


async def test_a_model_that_never_stops_thinking_is_given_room_only_once():
    async with chain(server := ollama(10**6)) as llm:
        with pytest.raises(LlmFailed, match="only reasoning"):
            await said(llm)
    assert len(server.requests) == 2


@pytest.mark.parametrize(("kind", "pixels"), [("gif", "rgb8"), ("webp", "yuv420p")])
async def test_a_thinking_vision_model_describes_any_kind_of_picture(kind, pixels):
    async with chain(server := ollama(900), roles=["vision"]) as llm:
        assert (
            await describe(llm, picture(kind, pixels), "", assistant_wording(load_language()))
            == "Hi."
        )
        with pytest.raises(CannotSee):
            await describe(llm, picture(kind, pixels)[:14], "", assistant_wording(load_language()))
    url = server.requests[-1].body["messages"][0]["content"][1]["image_url"]["url"]
    with av.open(io.BytesIO(base64.b64decode(url.removeprefix("data:image/png;base64,")))) as sent:
        frame = next(sent.decode(video=0))
        assert (sent.format.name, frame.width, frame.height) == ("png_pipe", 12, 8)
