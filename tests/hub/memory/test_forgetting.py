"""Forgotten words are looked for in the bytes of every file in the data folder."""

import asyncio
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from benchmarks.scripted_llm import Say
from roomtone_hub.home.asker import Asker
from roomtone_hub.language.language import load_language
from roomtone_hub.memory import erasing, memory
from roomtone_hub.memory.facts import EVERYONE, NoSuchFact
from roomtone_hub.memory.words import memory_words
from roomtone_hub.store.data_folder import DATABASE_FILE
from roomtone_hub.store.database import Database, StoreError
from roomtone_hub.store.snapshots import SNAPSHOTS
from roomtone_hub.training.examples import Examples
from tests.hub.memory.test_learning import talking_home
from tests.kit.memory_home import KITCHEN, SAMS_PHONE, STUDY, home_in

WORDS = memory_words(load_language())
FACT = "the spare key is under the zanzibar flowerpot"


@pytest.fixture
def home(tmp_path):
    return talking_home(tmp_path)


async def test_nothing_is_left_anywhere(home):
    folder = home.hub.config.data_dir
    for number in range(60):  # enough for the indexes to have several pages
        await home.memory.remember(f"box {number} holds {'odds and ends ' * 9}", None)
    await home.say(f"remember that {FACT}")
    await home.say("where did I put the spare key")
    home.llm.talk = "Try beneath that Zanzibar pot."  # this is also the summary
    for _ in range(12):
        await home.say("I can't find the key", SAMS_PHONE)
    home.llm.talk = "Paris."
    await home.say("what is the capital of France", Asker("hall", "typed"))
    await asyncio.sleep(30)
    await home.hub.traces.flush()
    async with Database.open(folder / DATABASE_FILE) as database:
        await Examples(database, load_language()).collect(home.hub.now() + timedelta(hours=1))
        assert len(await Examples(database, load_language()).without_advice()) == 2
    (folder / SNAPSHOTS).mkdir(exist_ok=True)
    (folder / SNAPSHOTS / "before-10.db").write_text(FACT)
    assert len(await home.files_with("zanzibar")) >= 2

    assert "other people's" in await home.say("forget what I said about the zanzibar flowerpot")
    assert FACT in await home.facts()
    assert await home.say("yes") == "Forgotten."

    for word in ("zanzibar", "anziba", "flowerpot", "spare key"):
        assert not await home.files_with(word)
    assert await home.files_with("capital of france")
    assert len(await home.facts()) == 60
    await home.say("tell me more", SAMS_PHONE)
    assert "zanzibar" not in home.llm.talks[-1].prompt.lower()


async def test_a_reply_that_is_under_way_is_not_kept(home):
    kept = await home.memory.remember(FACT, None)
    home.llm.talk = Say("It's under the zanzibar flowerpot.", after_s=3)
    answering = asyncio.create_task(home.say("I have lost my key", SAMS_PHONE))
    await asyncio.sleep(1)
    await home.memory.forget([kept.fact.id], None)
    assert "zanzibar" in await answering
    await asyncio.sleep(1)
    assert not await home.files_with("zanzibar")


async def test_a_turn_that_reads_it_out_while_it_is_being_forgotten_is_not_kept(home):
    async def ask(forgotten):
        assert "zanzibar" in await home.say("where did I put the spare key")

    kept = await home.memory.remember(FACT, None)
    home.memory.on_forget.append(ask)
    await home.memory.forget([kept.fact.id], None)
    assert not await home.files_with("zanzibar")


async def test_a_snapshot_that_is_taken_while_it_is_being_forgotten_goes(home, monkeypatch):
    def snapshot_first(sqlite, **what):
        (home.hub.config.data_dir / SNAPSHOTS).mkdir(exist_ok=True)
        (home.hub.config.data_dir / SNAPSHOTS / "day-1.db").write_bytes(sqlite.serialize())
        erasing.erase(sqlite, **what)

    monkeypatch.setattr(memory, "erase", snapshot_first)
    kept = await home.memory.remember(FACT, None)
    await home.memory.forget([kept.fact.id], None)
    assert not await home.files_with("zanzibar")


async def collected(home, *imported):
    await home.hub.traces.flush()
    async with Database.open(home.hub.config.data_dir / DATABASE_FILE) as database:
        examples = Examples(database, load_language())
        await examples.collect(home.hub.now() + timedelta(hours=1))
        reply = {"role": "assistant", "content": "I see."}
        await examples.add("file", [[{"role": "user", "content": one}, reply] for one in imported])
        return {one.messages[0]["content"] async for one in examples.each()}


async def test_a_reply_that_drew_on_the_fact_goes_even_if_it_has_one_word_of_it(home):
    kept = await home.memory.remember("I drive a rusty old green French car called Zanzibar", "sam")
    home.llm.talk = "Zanzibar."
    await home.say("What is my car called?", SAMS_PHONE)
    home.llm.talk = "Paris."
    await home.say("What is the capital of France?", SAMS_PHONE)
    assert len(await collected(home)) == 2
    await home.memory.forget([kept.fact.id], EVERYONE)
    assert not await home.files_with("zanzibar")
    assert await collected(home) == {"What is the capital of France?"}


@pytest.mark.parametrize("asker", [SAMS_PHONE, KITCHEN])
async def test_what_never_became_a_fact_is_forgotten_too_but_only_the_speakers(home, asker):
    await home.say("Is zanzibar fever catching?", asker)
    await home.say("Who wrote Emma?", asker)
    await home.say("Where is Zanzibar?", STUDY)
    await collected(home, "Zanzibar has cloves.")
    assert "haven't been told" in await home.say("Forget what I said about owls", asker)
    assert "Shall I" in await home.say("Forget what I said about zanzibar", asker)
    assert await home.say("yes", asker) == "Forgotten."
    assert not await home.files_with("fever")
    assert await collected(home) == {
        "Who wrote Emma?",
        "Where is Zanzibar?",
        "Zanzibar has cloves.",
    }


@pytest.mark.parametrize(
    "request_",
    ["Forget everything about me", "Forget me", "Delete all my data"],
)
async def test_forgetting_a_person_takes_their_conversations_and_nobody_elses(home, request_):
    await home.say("Is zanzibar fever catching?", SAMS_PHONE)
    await home.say("This is Sam")
    await home.say("What cures zanzibar fever?")
    await home.say("I'm a guest")
    await home.say("Who wrote Emma?")
    await home.say("Who wrote Kim?", STUDY)
    assert len(await collected(home)) == 4
    assert "Shall I" in await home.say(request_, SAMS_PHONE)
    assert await home.say("yes", SAMS_PHONE) == "Forgotten."
    assert not await home.files_with("zanzibar")
    assert await collected(home) == {"Who wrote Emma?", "Who wrote Kim?"}
    await home.say("And when?", STUDY)
    assert "Kim" in home.llm.talks[-1].prompt


@pytest.mark.parametrize(
    "request_",
    [
        "Remove the spare key from your memory",
        "Erase the fact that the key is under the flowerpot",
        "Stop remembering the spare key",
        "Delete that from memory",
    ],
)
async def test_other_ways_to_ask(home, request_):
    await home.say(f"remember that {FACT}")
    await home.say(request_)
    assert not await home.files_with("zanzibar")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("the gate code is 4821", "the gate code is 7730", "undo that"),
        ("the bins go out on Tuesday", "the bins go out on Friday", "yes"),
    ],
)
async def test_a_late_answer_brings_nothing_forgotten_back(home, old, new, words):
    await home.say(f"remember that {old}")
    await home.say(f"remember that {new}", STUDY if words == "yes" else KITCHEN)
    await home.memory.forget([one.id for one in await home.memory.facts(EVERYONE)], EVERYONE)
    await home.say(words, STUDY if words == "yes" else KITCHEN)
    assert not await home.facts()


def test_digests_are_of_the_words_that_earlier_releases_stored():
    words = WORDS.digested_words("My neighbors' batteries were baking in 2 glasses")
    assert words == ["neighbour", "batteri", "bak", "#", "glass"]


@pytest.mark.parametrize(
    ("said", "topic"),
    [("Is baking hard?", "bakes"), ("Do batteries leak?", "battery"), ("Why fly?", "flies")],
)
async def test_talk_is_forgotten_by_any_form_of_its_topic(home, said, topic):
    await home.say(said, SAMS_PHONE)
    await home.say(f"Forget what I said about {topic}", SAMS_PHONE)
    assert await home.say("yes", SAMS_PHONE) == "Forgotten."
    assert not await home.files_with(said)


def test_a_code_cannot_be_guessed_from_the_digest_that_stays():
    assert WORDS.digested_words("the gate code is 4821") == WORDS.digested_words(
        "the gate code is 7730"
    )


async def test_one_wrong_id_forgets_nothing(home):
    ours = await home.memory.remember(FACT, None)
    jos = await home.memory.remember("I like tea", "Jo")
    with pytest.raises(NoSuchFact):
        await home.memory.forget([ours.fact.id, jos.fact.id], "sam")
    assert len(await home.facts()) == 2


async def test_after_a_failure_the_fact_is_still_there_to_forget(home):
    async def full_disk(forgotten):
        raise StoreError("full")

    kept = await home.memory.remember(FACT, None)
    home.memory.on_forget.append(full_disk)
    with pytest.raises(StoreError):
        await home.memory.forget([kept.fact.id], EVERYONE)
    assert FACT in await home.facts()


async def test_a_large_file_is_rewritten_later_even_after_a_restart(tmp_path, monkeypatch):
    def is_due():
        with closing(sqlite3.connect(home.hub.config.data_dir / DATABASE_FILE)) as sqlite:
            return bool(sqlite.execute("SELECT * FROM rewrite_due").fetchall())

    monkeypatch.setattr(erasing, "REWRITTEN_AT_ONCE_BYTES", 0)
    async with home_in(tmp_path) as home:
        await home.say(f"remember that {FACT}")
        await home.say("forget that")
        assert not await home.files_with("zanzibar")
    assert is_due()
    async with home_in(tmp_path) as home:
        await asyncio.sleep(memory.REWRITE_AFTER_S + 1)
    assert not is_due()
