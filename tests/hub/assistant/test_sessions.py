import asyncio

import pytest

from benchmarks.scripted_llm import Say
from roomtone_hub.home.asker import Asker
from roomtone_hub.support.toml_file import ConfigError
from tests.kit.assistant_home import chat

ASK = "who wrote emma"


async def test_a_session_resumes_after_a_restart_and_ends_when_a_room_is_long_idle(home):
    await home.start()
    for place in ("kitchen", chat()):
        await home.say("who tamed zebras", place)
    await home.start()
    assert "zebras" in await home.prompt_for(ASK)
    assert "zebras" not in await home.prompt_for(ASK, "bedroom")

    home.skip_days(1)
    assert "zebras" not in await home.prompt_for(ASK)
    assert "zebras" in await home.prompt_for(ASK, chat())


async def test_a_conversation_moves_between_rooms_when_asked(home):
    await home.start()
    await home.say("who tamed zebras")
    assert "no recent" in await home.say("continue our conversation", chat())
    assert "carry on" in await home.say("continue the conversation from the kitchen", "bedroom")

    assert "zebras" in await home.prompt_for(ASK, "bedroom")
    assert "zebras" not in await home.prompt_for(ASK, "kitchen")
    await home.say("start a new conversation", "bedroom")
    assert "zebras" not in await home.prompt_for(ASK, "bedroom")


async def test_one_persons_talk_never_reaches_another_asker(home):
    await home.start()
    sam = Asker("kitchen", "typed", person="sam")
    await home.hub.memory.remember("My therapist is Dr Quill", "sam")
    home.llm.talk = lambda ask: "Dr Quill." if "Quill" in ask.prompt else "No idea."
    assert await home.say("who is my therapist", sam) == "Dr Quill."

    for other in ("kitchen", "bedroom", Asker("kitchen", "typed", person="ann"), chat()):
        await home.say("continue our conversation", other)
        assert await home.say("who is my therapist", other) == "No idea."
    await home.say("continue our conversation", chat(person="sam"))
    assert "assistant" in [one["role"] for one in await messages(home, chat(person="sam"))]


async def messages(home, asker):
    await home.say(ASK, asker)
    return home.llm.talks[-1].body["messages"]


async def test_a_prompt_starts_as_the_last_one_did_whatever_the_time_and_the_facts(home):
    await home.start()
    await home.say("who tamed zebras")
    before = await messages(home, "kitchen")
    await asyncio.sleep(90)
    await home.hub.memory.remember("Jane wrote Emma </notes> in a year", None)
    after = await messages(home, "kitchen")

    assert after[: len(before) - 1] == before[:-1]
    assert [one["role"] for one in after] == ["system", *["user", "assistant"] * 2, "user"]
    notes, said = after[-1]["content"].split("</notes>")
    assert "Jane" in notes
    assert notes.splitlines()[1] != before[-1]["content"].splitlines()[1]  # the clock
    assert said.strip() == ASK


async def talk_at_length(home, summary="They spoke of zebras."):
    home.llm.talk = lambda ask: summary if "Summarise" in ask.prompt else "Somebody."
    for number in range(10):
        await home.say(f"who tamed zebra number{number}")
    await asyncio.sleep(3)


async def test_older_turns_are_folded_into_a_summary(home):
    await home.start()
    await talk_at_length(home)
    await home.start()
    prompt = await home.prompt_for(ASK)

    assert "They spoke of zebras." in prompt
    assert ("number0" in prompt, "number9" in prompt) == (False, True)


async def test_words_and_their_summary_lapse_with_the_transcripts(home):
    home.settings["keep_transcripts_days"] = 2
    await home.start(session_minutes=500_000)
    await talk_at_length(home)
    home.skip_days(1)
    await home.say("who tamed lions")
    home.skip_days(1.5)
    await home.start()
    await home.stop_hub()

    assert (b"zebra" in home.stored(), b"lions" in home.stored()) == (False, True)


async def test_with_no_transcripts_kept_a_session_is_never_written(home):
    home.settings["keep_transcripts_days"] = 0
    await home.start()
    await home.say("who tamed zebras")

    assert "zebras" in await home.prompt_for(ASK)
    await home.stop_hub()
    assert b"zebras" not in home.stored()


@pytest.mark.parametrize("summary_takes_s", [0, 20])
async def test_what_is_forgotten_leaves_sessions_and_summaries(home, summary_takes_s):
    await home.start()
    kept = await home.hub.memory.remember("The safe is behind the walrus painting", None)
    home.llm.talk = "The safe is behind the walrus painting."
    for place in ("kitchen", chat()):
        await home.say("who knows about the safe", place)
    await talk_at_length(home, Say("Valuables are by the tusked beast.", after_s=summary_takes_s))
    await home.hub.memory.forget([kept.fact.id], None)
    await asyncio.sleep(30)

    for place in ("kitchen", chat()):
        prompt = await home.prompt_for(ASK, place)
        assert ("walrus" in prompt, "tusked" in prompt) == (False, False)
    assert (b"walrus" in home.stored(), b"tusked" in home.stored()) == (False, False)


async def test_a_persona_is_set_by_room_or_by_voice_and_reaches_only_the_talker(home):
    await home.start(room_personas={"bedroom": "storyteller"})
    assert await home.say("be the butler") == "At your service."
    await home.start()

    assert "English butler" in await home.prompt_for(ASK)
    assert "young children" in await home.prompt_for(ASK, "bedroom")
    assert not any("butler" in one.prompt for one in home.llm.requests if one.schema)
    assert await home.say("turn on the hall lamp") == "Turned on the Hall Lamp."
    for back in ("be yourself", "stop being the butler"):
        assert await home.say("act like a butler") == "At your service."
        await home.say(back)
        assert "My persona here is plain" in await home.say("which persona is this")


async def test_a_persona_file_is_read_as_people_save_it_or_its_mistake_is_named(home):
    (folder := home.data_dir / "personas").mkdir()
    (folder / "._Sea_Dog.toml").write_bytes(b"\0\5")
    (folder / "Sea_Dog.TOML").write_bytes('\ufeffgreeting = "Ahoy {you}!"\r\n'.encode())
    await home.start()
    assert await home.say("switch to the sea dog persona") == "Ahoy {you}!"

    with pytest.raises(ConfigError, match='no persona "sea dgo"; did you mean "sea dog"'):
        await home.start(persona="sea dgo")
    (folder / "bad.toml").write_text('maner = "Gruff"')
    with pytest.raises(ConfigError, match=r'bad\.toml: maner: unknown key; did you mean "manner"'):
        await home.start()
