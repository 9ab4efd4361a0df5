import asyncio
from contextlib import aclosing

import pytest

from roomtone_hub.assistant import llm_discovery as finding
from roomtone_hub.assistant.words import assistant_wording
from roomtone_hub.config.assistant import Model
from roomtone_hub.language.language import load_language
from tests.kit.assistant_home import chat
from tests.kit.llama import llama  # noqa: F401

pytestmark = [pytest.mark.real_time, pytest.mark.needs("llama-server")]


async def test_it_is_found_and_fills_a_form_but_is_too_small_to_route(llama, usual_servers):  # noqa: F811
    usual_servers["llama.cpp"] = llama["url"]
    assert await finding.find_servers() == {llama["url"]: ["smollm2"]}
    assert (await finding.check(Model(**llama))).fills_forms
    assert not await finding.chooses_skills(Model(**llama), assistant_wording(load_language()))


async def test_it_answers_in_clauses_and_remembers_the_talk(home, llama):  # noqa: F811
    await home.start(model=[llama | {"roles": ["talker"]}])
    assert "Paris" in await home.say("What is the capital of France?", chat())

    async with aclosing(
        home.hub.responder.answer_typed("Write a long story about that city.", chat())
    ) as answer:
        assert (await anext(answer)).strip()
    await asyncio.sleep(0)
    assert await home.outcomes() == ["done", "interrupted"]
