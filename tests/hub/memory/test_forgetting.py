"""Forgotten words are looked for in the bytes of every file in the data folder."""

import asyncio
import json
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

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
from roomtone_hub.store.traces import stored_moment
from roomtone_hub.training.examples import Examples
from tests.hub.memory.test_learning import chat, talking_home
from tests.kit.lived_in import RELEASED
from tests.kit.memory_home import JOS_PHONE, KITCHEN, SAMS_PHONE, STUDY, home_in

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


async def turns_of(home):
    return [(one.text, one.reply) for one in reversed(await home.hub.traces.recent(100))]


def chat_of(home, asker):
    return [(one.said, one.reply) for one in home.hub.assistant.sessions.of(asker).exchanges]


@pytest.mark.parametrize(
    ("fact", "topic", "command", "question"),
    [
        (
            "I like the kitchen lights dim",
            "the kitchen lights",
            "dim the kitchen lights",
            "Why do kitchen lights dim?",
        ),
        (
            "my bike lock code is 2049",
            "my bike lock",
            "add a bike lock to the list",
            "Is Blade Runner 2049 good?",
        ),
    ],
)
async def test_what_only_shares_words_with_a_fact_stays(home, fact, topic, command, question):
    await home.say(f"remember that {fact}", SAMS_PHONE)
    await home.say(command)
    await home.say(question, JOS_PHONE)
    await home.say(f"{fact}, too", JOS_PHONE)
    _, *before = await turns_of(home)
    jos, actions = chat_of(home, JOS_PHONE), await home.hub.actions.recent(10)
    reply = await home.say(f"forget what I said about {topic}", SAMS_PHONE)
    assert (reply.startswith("I've forgotten"), "?" in reply) == (True, False)
    assert await turns_of(home) == [("", ""), *before, ("", "")]
    assert chat_of(home, JOS_PHONE) == jos
    assert (await home.hub.actions.recent(10))[1:] == actions


async def test_a_reply_that_was_written_with_a_fact_goes_and_its_question_stays(home):
    await home.say("remember that Ben is allergic to peanuts")
    home.llm.talk = "Anything but satay."
    await home.say("What shall I cook for Ben?", JOS_PHONE)
    home.llm.talk = "Austen."
    await home.say("Who wrote Emma?", JOS_PHONE)
    home.llm.talk = "It has peanuts in it."  # from the history: the fact is not given again
    await home.say("Why not?", JOS_PHONE)
    asked = await home.say("forget what I said about peanuts")
    assert "2 replies that were written with it" in asked
    await home.say("no")
    assert await home.files_with("satay")
    await home.say("forget what I said about peanuts")
    await home.say("yes")
    left = [("What shall I cook for Ben?", ""), ("Who wrote Emma?", "Austen."), ("Why not?", "")]
    assert chat_of(home, JOS_PHONE) == [one for one in await turns_of(home) if one[0]] == left
    assert not await home.files_with("satay") + await home.files_with("peanut")


async def test_a_learnt_fact_takes_the_turn_and_the_example_that_stated_it(home):
    await chat(home, "Bad news: I have shingles.", "I have shingles")
    await collected(home)
    (fact,) = await home.memory.facts("sam")
    await home.memory.forget([fact.id], "sam")
    assert not await home.files_with("shingles")


async def test_other_mentions_are_offered_and_go_only_after_a_yes(home):
    await home.say("Do axolotls bite?", SAMS_PHONE)
    await home.say("remember that Ben wants an axolotl", SAMS_PHONE)
    assert "also came up in 1 turn." in await home.say(
        "forget what I said about axolotls", SAMS_PHONE
    )
    assert (await home.facts(), bool(await home.files_with("axolotls bite"))) == ({}, True)
    await home.say("yes", SAMS_PHONE)
    assert not await home.files_with("axolotl")


async def test_every_earlier_wording_goes(home):
    await home.say("remember that the safe code is 90417")
    await home.say("remember that the safe code is 55821")
    home.llm.talk = "It is 55821."
    await home.say("Can you open the safe?", SAMS_PHONE)
    (fact,) = await home.memory.facts(None)
    await home.memory.edit(fact.id, "the strongbox opens with a walrus", EVERYONE)
    await home.say("Say it again?", SAMS_PHONE)
    await home.say("what did I tell you about the strongbox")
    await home.memory.forget([fact.id], EVERYONE)
    for word in ("90417", "55821", "walrus"):
        assert not await home.files_with(word)


async def test_a_reply_to_someone_else_that_is_under_way_is_kept(home):
    kept = await home.memory.remember(FACT, "jo")
    home.llm.talk = Say("Austen.", after_s=3)
    answering = asyncio.create_task(home.say("Who wrote Emma?", SAMS_PHONE))
    await asyncio.sleep(1)
    await home.memory.forget([kept.fact.id], "jo")
    await answering
    assert chat_of(home, SAMS_PHONE) == [("Who wrote Emma?", "Austen.")]


async def test_a_claimed_name_erases_nothing_of_that_persons(home):
    class Reminders:
        erased = ()

        async def held_for(self, person):
            return ["2 reminders"]

        async def erase_for(self, person):
            self.erased += (person,)

    home.memory.belongings.append(reminders := Reminders())
    await home.say("remember that I keep bees", SAMS_PHONE)
    await home.say("Who wrote Emma?", SAMS_PHONE)
    await home.say("This is Sam. Remember that I like jazz.")
    assert "reminders" not in await home.say("forget everything about me")
    await home.say("yes")
    assert (await home.facts(), reminders.erased) == ({"I keep bees": "sam"}, ())
    assert ("Who wrote Emma?", "Lovely.") in await turns_of(home)
    assert "You have 2 reminders." in await home.say("forget everything about me", SAMS_PHONE)
    await home.say("yes", SAMS_PHONE)
    assert (await home.facts(), reminders.erased) == ({}, ("sam",))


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


async def test_the_work_does_not_grow_with_the_turns_that_never_drew_on_it(home):
    async def steps_to_find():
        steps = []
        await database.transaction(
            lambda sqlite: sqlite.set_progress_handler(lambda: steps.append(1), 10)
        )
        assert (await home.memory.preview([fact.id], None)).counts == {"turns": 1}
        await database.transaction(lambda sqlite: sqlite.set_progress_handler(None, 0))
        return len(steps)

    await home.say(f"remember that {FACT}")
    (fact,), database = await home.memory.facts(None), home.memory._database
    few = await steps_to_find()
    columns = "started_at, room, source, text, route, reason, steps, reply, outcome, timings_ms"
    for _ in range(12):
        copies = f"INSERT INTO turns ({columns}, given) SELECT {columns}, '[77]' FROM turns"
        await database.execute(copies)
    assert await steps_to_find() < 2 * few


async def test_version_12_facts_stay_private_and_take_only_the_turns_that_quote_them(tmp_path):
    bees, jazz = "I keep bees on the roof", "I like jazz"
    old_turns = [
        ("sam", "telegram", f"Remember that {bees}", "memory.remember", bees, "I'll remember."),
        (
            "sam",
            "chat",
            "what do you know about me",
            "memory.query",
            None,
            "You keep bees on the roof.",
        ),
        ("sam", "chat", "Do bees like a flat roof?", "chat", None, "They do."),
        ("jo", "chat", "I keep bees on the roof as well", "chat", None, "Lovely."),
        ("sam", "typed", f"This is Sam, remember {jazz}", "memory.remember", jazz, "I will."),
    ]
    (tmp_path / "data").mkdir()
    path = shutil.copy(RELEASED / "version-12.db", tmp_path / "data" / DATABASE_FILE)
    with closing(sqlite3.connect(path)) as sqlite, sqlite:
        sqlite.execute("DELETE FROM turns")
        for text in (bees, jazz):
            sqlite.execute(
                "INSERT INTO memories VALUES (NULL, ?, 'sam', 'fact', 'told', 1)", [text]
            )
        for person, source, text, intent, name, reply in old_turns:
            steps = json.dumps([{"intent": intent, "name": name}])
            sqlite.execute(
                "INSERT INTO turns VALUES (NULL, ?, '', ?, ?, '', '', ?, ?, 'done', '{}', ?, '[]')",
                [stored_moment(datetime.now(UTC)), source, text, steps, reply, person],
            )
    async with home_in(tmp_path) as home:
        known = await home.say("This is Sam. What do you know about me?")
        assert ("jazz" in known, "bees" in known) == (True, False)
        await home.say("forget that I keep bees on the roof", SAMS_PHONE)
        texts = [text for text, _ in await turns_of(home)]
    assert texts[:5] == ["", "", *(turn[2] for turn in old_turns[2:])]
