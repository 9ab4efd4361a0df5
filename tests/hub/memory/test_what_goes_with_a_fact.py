"""What drew on a forgotten fact goes with it, and what only shares its words stays."""

import asyncio
import json
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest

from benchmarks.scripted_llm import Say
from roomtone_hub.memory.facts import EVERYONE
from roomtone_hub.store.data_folder import DATABASE_FILE
from roomtone_hub.store.traces import stored_moment
from tests.hub.memory.test_forgetting import FACT, collected
from tests.hub.memory.test_learning import chat, talking_home
from tests.kit.lived_in import RELEASED
from tests.kit.memory_home import JOS_PHONE, SAMS_PHONE, home_in


@pytest.fixture
def home(tmp_path):
    return talking_home(tmp_path)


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
