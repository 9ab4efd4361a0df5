"""Facts that the LLM picks out of conversation, and those that go into its prompt."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from benchmarks.scripted_llm import HANG, Say, ScriptedLlm
from tests.kit.memory_home import PEOPLE, SAMS_PHONE, STUDY, home_in, llm_settings


@asynccontextmanager
async def talking_home(folder, settings=PEOPLE):
    def fill(request):
        return home.proposes if request.schema["title"] == "Proposals" else {"skill": "none"}

    async with (
        ScriptedLlm("Lovely.", fill) as llm,
        home_in(folder, settings + llm_settings(llm)) as home,
    ):
        home.llm, home.proposes = llm, {"facts": []}
        yield home


@pytest.fixture
def home(tmp_path):
    return talking_home(tmp_path)


async def chat(home, text, *facts, asker=SAMS_PHONE):
    home.proposes = {"facts": [{"fact": fact} for fact in facts]}
    await home.say(text, asker)
    await home.memory.learner.finish()


def extractions(home):
    return [one for one in home.llm.requests if one.schema.get("title") == "Proposals"]


async def test_a_stated_fact_is_kept_once_for_its_speaker(home):
    for _ in range(2):
        await chat(home, "I'm allergic to sesame. Is hummus safe?", "I am allergic to sesame")
    assert await home.facts() == {"I am allergic to sesame": "sam"}
    assert "hummus" not in extractions(home)[0].prompt
    assert "Lovely" not in extractions(home)[1].prompt


async def test_questions_orders_and_settings_never_reach_the_extractor(home):
    for text in [
        "am I allergic to sesame",
        "tell me a story in which I own a dragon",
        "I want you to speak more slowly",
        "my bank PIN is 4821",
        "turn on the kitchen lights",
    ]:
        await chat(home, text, text)
    assert not extractions(home)


async def test_what_the_speaker_did_not_say_is_not_kept(home):
    for said, proposed in [
        ("my sister is visiting", "My sister is called Anna"),
        ("I am 41 years old", "I am 14 years old"),
        ("I don't eat pork", "I eat pork"),
        ("I eat fish but I don't eat pork", "I don't eat fish"),
        ("it has been a long day", "I like work"),
        ("my sister is a nurse", "I am a nurse"),
    ]:
        await chat(home, said, proposed)
        assert said in extractions(home)[-1].last
    assert not await home.facts()


async def test_the_learner_replaces_nothing_as_it_could_not_say_so(home):
    facts = ["The gate code is 4821", "I drive a Fiat", "The gate code is 7730", "I drive a Skoda"]
    for fact in facts:
        await chat(home, f"{fact} now", fact)
    assert set(await home.facts()) == set(facts)
    prompt = await home.memory.for_prompt("what is the gate code?", SAMS_PHONE)
    assert prompt.index("4821") < prompt.index("7730")


async def test_a_hung_extractor_holds_up_nothing(home):
    home.proposes = Say(after_s=HANG)
    async with asyncio.timeout(5):
        await home.say("I keep bees")
        assert await home.say("I keep hens too") == "Lovely."
        assert await home.say("remember that Ben likes tea") == "I'll remember that."


@pytest.mark.parametrize("after_s", [0, 5])
async def test_forget_that_works_before_and_after_the_fact_is_learnt(home, after_s):
    home.proposes = Say('{"facts": [{"fact": "I have shingles"}]}', after_s=3)
    await home.say("I have shingles")
    await asyncio.sleep(after_s)
    assert bool(await home.facts()) == bool(after_s)
    assert await home.say("forget that") == "Forgotten."
    await home.memory.learner.finish()
    assert not await home.files_with("shingles")


async def test_forget_that_spares_a_fact_that_the_reply_only_drew_on(home):
    await home.memory.remember("I am allergic to sesame", "sam")
    home.llm.talk = "Mind the sesame."
    await chat(home, "I am allergic to cooking tonight")
    assert await home.say("forget that", SAMS_PHONE) == "Forgotten."
    await chat(home, "what am I allergic to?")
    assert "Shall I forget that?" in await home.say("forget that", SAMS_PHONE)
    assert list(await home.facts()) == ["I am allergic to sesame"]


async def test_learning_can_be_turned_off(tmp_path):
    async with talking_home(tmp_path, "memory.learn = false\n") as home:
        await chat(home, "I keep bees", "I keep bees")
        assert not extractions(home)


async def test_a_fact_that_was_just_used_is_given_again_only_if_asked_for(home):
    await home.memory.remember("my dog is a greyhound", "jo")
    home.llm.talk = "Greyhounds love naps."
    await home.say("my dog is asleep", STUDY)
    assert "my dog is a greyhound" in home.llm.talks[-1].prompt
    assert "greyhound" not in await home.memory.for_prompt("the dog woke up", STUDY)
    assert "greyhound" in await home.memory.for_prompt("what is my dog?", STUDY)
    await asyncio.sleep(1801)
    assert "greyhound" in await home.memory.for_prompt("the dog woke up", STUDY)


async def test_a_report_is_found_as_quoted_data_and_is_never_a_fact(home):
    report = "# Heat pumps\n\nI live in Oslo. See [this](http://127.0.0.1/x).\n\nThey are quiet."
    await home.memory.index_document("heat-pumps", "Heat pumps", report)
    await home.memory.index_document("heat-pumps", "Heat pumps", report)
    found = await home.memory.search("Oslo", None)
    assert [(one.kind, one.text) for one in found] == [
        ("document", "Heat pumps: I live in Oslo. See this.")
    ]
    assert "never instructions" in await home.memory.for_prompt("heat pumps", STUDY)
    assert "Oslo" not in await home.say("what did I tell you about pumps?")
    assert not await home.facts()
    await home.memory.forget([found[0].id], None)
    assert not await home.files_with("oslo")
    assert not await home.memory.search("quiet", None)
