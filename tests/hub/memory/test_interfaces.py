"""`roomtone memory`, and the routes behind it."""

import asyncio
import json
from functools import partial

import httpx
import pytest

from roomtone_hub.language.language import load_language
from roomtone_hub.store.tokens import PersonTokens
from roomtone_hub.training.examples import Examples
from tests.kit.memory_home import JOS_PHONE, SAMS_PHONE, home_in

pytestmark = pytest.mark.real_time


@pytest.fixture
def run(roomtone):
    return partial(asyncio.to_thread, roomtone, "memory")


def client_of(home, person):
    token = PersonTokens(home.hub.config.data_dir).add(person)
    return httpx.AsyncClient(
        base_url=f"http://127.0.0.1:{home.hub.http_port}/api",
        headers={"Authorization": f"Bearer {token}"},
        trust_env=False,
    )


async def test_the_owner_adds_lists_searches_edits_and_forgets(home, run):
    await run("add", "the gate code is 4821")
    assert "It replaces" in (await run("add", "the gate code is 7730")).out
    await run("add", "--person", "Sam", "I like [bold]tea[/bold]")
    assert "[bold]tea" in (await run("list")).out
    assert "tea" not in (await run("list", "--household")).out
    fact = json.loads((await run("search", "gate", "OR", '"', "--json")).out)
    await run("edit", str(fact["id"]), "the side door code is 7730")
    assert "Nothing matches" in (await run("search", "gate")).out
    assert "no memory 99" in (await run("forget", str(fact["id"]), "99")).failure
    assert (await run("forget", str(fact["id"]))).out == (
        "This also erases 2 earlier wordings.\n"
        "  the gate code is 4821\n  the gate code is 7730\nForgotten.\n"
    )
    assert (await run("forget", "--person", "sam", typed=b"n\n")).failure
    assert len(await home.facts()) == 1
    await run("forget", "--person", "sam", typed=b"y\n")
    assert not await home.facts()


async def test_a_replaced_fact_can_be_brought_back(home, run):
    await run("add", "the drill is in the shed")
    *_, command = (await run("add", "the drill is in the garage")).out.split("roomtone memory ")
    await run(*command.split())
    assert set(await home.facts()) == {"the drill is in the shed", "the drill is in the garage"}
    assert "no memory" in (await run(*command.split())).failure


async def test_an_imported_conversation_is_shown_before_it_goes(home, run):
    text = "the drill is in the potting shed"
    fact = (await home.memory.remember(text, "sam")).fact
    examples = Examples(home.memory._database, load_language())
    await examples.add("file", [[{"role": one, "content": text} for one in ("user", "assistant")]])
    async with client_of(home, "sam") as sam:
        refused = await sam.delete(f"/memory/{fact.id}")
    assert (refused.status_code, "1 imported conversation" in refused.text) == (409, True)
    assert "1 imported conversation" in (await run("forget", str(fact.id), typed=b"n\n")).out
    assert await home.facts()
    await run("forget", str(fact.id), "--yes")
    assert not await home.files_with("potting")


async def test_a_preview_quotes_only_the_callers_own_turns(home):
    await home.say("remember that the drill is in the shed")
    await home.say("where did I put the drill", JOS_PHONE)
    await home.say("what did I say about the drill", SAMS_PHONE)
    (fact,) = await home.memory.facts(None)
    async with client_of(home, "sam") as sam:
        shown = (await sam.post("/memory/forget/preview", json={"ids": [fact.id]})).json()
    assert shown["counts"] == {"turns": 3}
    assert [words.partition(" Someone")[0] for words in shown["turns"]] == [
        "what did I say about the drill"
    ]
    assert await home.facts()


async def test_exports_keep_words_as_text(home, run, tmp_path):
    await home.memory.remember("# Zoë <b>likes</b> [tea](x)\n- a lot", "jo")
    markdown = (await run("export")).out
    assert "## Jo\n\n- \\# Zoë \\<b\\>likes\\</b\\> \\[tea\\](x) - a lot (" in markdown
    await run("export", "-o", str(file := tmp_path / "memory.json"))
    assert json.loads(file.read_text())[0]["text"] == "# Zoë <b>likes</b> [tea](x) - a lot"
    assert file.stat().st_mode & 0o777 == 0o600


async def test_the_daily_log_obeys_forgetting(home, run):
    await home.say("turn on the lights")
    await home.say("remember that I keep bees")
    log = (await run("log")).out
    assert "kitchen:** turn on the lights\n  - Turned on" in log
    assert "- Household: I keep bees" in log
    assert "Nothing is kept" in (await run("log", "2020-02-02")).out
    await home.say("forget what I said about bees")
    assert "bees" not in (await run("log")).out


async def test_the_daily_log_has_no_words_if_transcripts_are_not_kept(tmp_path, run):
    async with home_in(tmp_path, "keep_transcripts_days = 0\n") as home:
        await home.say("turn on the lights")
        assert "kitchen:** *lights.on; the words are not kept*\n" in (await run("log")).out


async def test_a_persons_token_reaches_nobody_elses_facts(home):
    jos = (await home.memory.remember("my locker code is 1199", "jo")).fact.id
    await home.memory.remember("the locker room is cold", None)
    async with client_of(home, "sam") as sam:
        assert (await sam.post("/memory", json={"text": "I like tea"})).json()["person"] == "sam"
        for path in ("", "/search?q=locker", "/export", "/export?format=markdown"):
            text = (await sam.get(f"/memory{path}")).text
            assert "is cold" in text
            assert "1199" not in text
        answers = [
            await sam.get("/memory?person=jo"),
            await sam.get("/memory/log"),
            await sam.post("/memory", json={"text": "I like gin", "person": "Jo"}),
            await sam.patch(f"/memory/{jos}", json={"text": "changed"}),
            await sam.delete(f"/memory/{jos}"),
            await sam.delete(f"/memory/{10**30}"),
            await sam.post("/memory", json={"text": "x" * 501}),
            await sam.post("/memory", json={"text": " ... "}),
        ]
    assert [one.status_code for one in answers] == [403, 403, 403, 404, 404, 422, 422, 422]
    assert (await home.facts())["my locker code is 1199"] == "jo"
