import asyncio
import json
import tracemalloc
from datetime import timedelta
from functools import partial

import pytest

from roomtone_hub.config.assistant import Model
from roomtone_hub.home.asker import Asker
from roomtone_hub.language.language import load_language
from roomtone_hub.store.data_folder import DATABASE_FILE
from roomtone_hub.store.database import Database
from roomtone_hub.training import json_values
from roomtone_hub.training.examples import Examples
from roomtone_hub.training.importing import BadFile, read_conversations
from roomtone_hub.training.reviewer import reviewers
from roomtone_hub.training.scores import Scorer
from tests.hub.memory.test_learning import chat, talking_home
from tests.kit.memory_home import JOS_PHONE, SAMS_PHONE


def talk(*texts):
    return [{"role": ("user", "assistant")[at % 2], "content": one} for at, one in enumerate(texts)]


def jsonl(*conversations):
    return "".join(json.dumps({"messages": one}) + "\n" for one in conversations)


TEA = talk("Why is tea bitter, Zoë?", "Tannins.")
BREAD = talk(
    "How does yeast make bread dough rise?", "It ferments sugar, and gluten traps the gas."
)
KEY = talk("The spare key is under the zanzibar flowerpot.", "Noted.")
CHATGPT = {
    "current_node": "c",
    "mapping": {
        "root": {"message": None, "parent": None},
        **{
            key: {
                "parent": parent,
                "message": {
                    "author": {"role": role},
                    "content": {"content_type": "text", "parts": [text]},
                },
            }
            for key, parent, role, text in [
                ("a", "root", "user", TEA[0]["content"]),
                ("c", "a", "assistant", "Tannins."),
                ("b", "a", "assistant", "An answer that was retried."),
            ]
        },
    },
}
IN_PARTS = [
    {"role": "assistant", "content": "Hello!"},
    {"role": "user", "content": [{"type": "text", "text": TEA[0]["content"]}, {"type": "image"}]},
    {"role": "assistant", "content": None, "tool_calls": []},
    {"role": "tool", "content": "fetched"},
    {"role": "assistant", "content": "<think>Hm.</think>Tannins."},
    {"role": "user", "content": "Thanks"},
]


@pytest.fixture
def home(tmp_path):
    return talking_home(tmp_path)


@pytest.fixture
def run(roomtone):
    return partial(asyncio.to_thread, roomtone, "training")


@pytest.fixture
def file(tmp_path):
    return tmp_path / "chats.jsonl"


@pytest.mark.parametrize(
    "content",
    [
        jsonl(TEA).encode(),
        ("\r\n" + jsonl(TEA)).encode("utf-16"),
        json.dumps([{"messages": TEA}], indent=2, ensure_ascii=False).encode("utf-8-sig"),
        "\n".join(map(json.dumps, TEA)).encode(),
        json.dumps([CHATGPT]).encode(),
        json.dumps(IN_PARTS).encode(),
        json.dumps(
            {
                "conversations": [
                    {"from": "human", "value": TEA[0]["content"]},
                    {"from": "gpt", "value": "Tannins."},
                ]
            }
        ).encode(),
    ],
)
def test_each_shape_of_file_gives_the_same_conversation(file, content):
    file.write_bytes(content)
    assert [*read_conversations(file)] == [TEA]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (jsonl(TEA) + '{"messages": [', "line 2, column 15: this is not JSON"),
        (jsonl(TEA) + '\n{"prompt": "x"}', 'line 3: a conversation needs a list of "messages"'),
        ('[{"role": "Sam", "content": "x"}]', "a role is 'Sam'"),
        ("[" * 100_000, "too deep"),
        ("", "no conversation"),
    ],
    ids=range(5),
)
def test_a_bad_file_is_refused_with_the_place(file, content, message):
    file.write_text(content)
    with pytest.raises(BadFile, match=message):
        list(read_conversations(file))


@pytest.mark.parametrize(
    "written",
    [
        lambda many: jsonl(*many),
        lambda many: json.dumps(many, ensure_ascii=False),
        lambda many: json.dumps([{"messages": one} for one in many], indent=1),
        lambda many: json.dumps({"by": {"a": [1]}, "conversations": many, "version": 2}),
    ],
)
def test_a_file_is_never_all_in_memory(file, monkeypatch, written):
    monkeypatch.setattr(json_values, "MOST_CHARACTERS", 4000)
    many = [
        talk(f"Why is tea {number} bitter? 🍵", "Tannins. " * (number % 90) + "Yes.")
        for number in range(2000)
    ]
    file.write_text(written(many))
    tracemalloc.start()
    try:
        for read, wanted in zip(read_conversations(file), many, strict=True):
            assert read == wanted
        assert tracemalloc.get_traced_memory()[1] < file.stat().st_size / 2
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            json.dumps([TEA] * 200)[:-1] + " oops]" + " " * 9000,
            "line 1, column {}: this is not JSON",
        ),
        (jsonl(TEA, talk("Why?", "So. " * 9000), TEA), "line 2: one conversation is over 4,000"),
    ],
    ids=range(2),
)
def test_a_fault_deep_in_a_large_file_is_placed(file, monkeypatch, content, message):
    monkeypatch.setattr(json_values, "MOST_CHARACTERS", 4000)
    file.write_text(content)
    with pytest.raises(BadFile, match=message.format(content.find("oops") + 1)):
        list(read_conversations(file))


def test_scores_favour_substance_the_unseen_and_the_lasting():
    scorer = Scorer(load_language())
    first, again = scorer.score(BREAD), scorer.score(BREAD)
    assert (first.novelty, again.novelty) == (1, 0)
    assert scorer.score(talk("hi", "Hello.")).importance < first.importance
    assert scorer.score(talk(BREAD[0]["content"], "Sorry, I don't know.")).importance == 0
    assert scorer.score(talk("When is my train today?", "At 7:30.")).generality < first.generality


@pytest.mark.real_time
async def test_import_advice_review_in_two_sittings_and_export(home, run, file):
    home.llm.fill = lambda request: {"keep": "yeast" in request.last, "reason": "\x1b[2JSo."}
    file.write_text(jsonl(TEA, BREAD))
    assert (await run("import", str(file))).out == "2 new, 0 already here.\n"
    file.write_text(jsonl(TEA, BREAD, talk("Hello?")))
    assert "0 new, 2 already here, 1 left out" in (await run("import", str(file))).out
    assert "Advised on 2" in (await run("prereview")).out
    assert "Nothing is accepted" in (await run("export")).failure
    first = (await run("review", typed=b"what?\nr\nb\na\n")).out
    assert "The LLM would keep it: \\x1b[2JSo." in first
    assert first.endswith("1 accepted, 0 rejected, 1 waiting.\n")
    second = (await run("review", typed=b"r\n")).out
    assert "Tannins" in second
    assert "yeast" not in second
    assert (await run("export")).out == jsonl(BREAD)
    await run("clear", typed=b"y\n")
    assert not await home.files_with("tannins")


@pytest.mark.real_time
async def test_what_is_forgotten_is_not_exported_and_cannot_be_imported(home, run, file):
    file.write_text(jsonl(TEA, KEY))
    await run("import", str(file))
    await run("review", typed=b"a\na\n")
    await home.say("remember that the spare key is under the zanzibar flowerpot")
    assert "1 imported conversation" in await home.say("forget that")
    await home.say("yes")
    file.write_text(jsonl(KEY, talk("Hi. Our spare key is under a Zanzibar flowerpot", "OK.")))
    assert "0 new, 0 already here, 2 left out" in (await run("import", str(file))).out
    assert (await run("export")).out == jsonl(TEA)
    assert not await home.files_with("zanzibar")


@pytest.mark.real_time
async def test_a_private_fact_is_exported_only_on_request(home, run):
    await home.memory.remember("my therapist is Dr Quill", "sam")
    await chat(home, "I have shingles", "I have shingles")
    home.proposes = {"facts": []}
    await home.say("who is my therapist", SAMS_PHONE)
    await home.say("why is tea bitter", JOS_PHONE)
    await home.hub.traces.flush()
    await run("collect")
    await run("review", typed=b"a\na\na\n")
    assert (await run("export")).out == jsonl(talk("why is tea bitter", "Lovely."))
    assert len((await run("export", "--private")).out.splitlines()) == 3


async def test_only_talk_is_collected_and_only_when_asked(home):
    for text in ("why is tea bitter", "turn on the lights", "and why is coffee"):
        await home.say(text)
    for session in "12":
        await home.say(f"tell me about chat {session}", Asker(None, "chat", session))
    await home.hub.traces.flush()
    async with Database.open(home.hub.config.data_dir / DATABASE_FILE) as database:
        examples, now = Examples(database, load_language()), home.hub.now()
        assert not await examples.without_advice()
        assert await examples.collect(now) == {"new": 2}  # the room's talk may go on
        await examples.collect(now + timedelta(hours=1))
        collected = [one.messages async for one in examples.each()]
    assert len(collected) == 3
    assert talk("why is tea bitter", "Lovely.", "and why is coffee", "Lovely.") in collected


def test_no_model_outside_the_home_reviews_unless_the_owner_says_so():
    models = [
        Model(url="https://llm.example.com/v1", name="far", roles=["reviewer"]),
        Model(url="http://127.0.0.1:11434", name="big:cloud"),
        Model(url="http://127.0.0.1:11434", name="near"),
    ]
    assert [one.name for one in reviewers(models, outside_too=False)] == ["near"]
    assert [one.name for one in reviewers(models, outside_too=True)] == ["far"]
