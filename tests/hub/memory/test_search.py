import asyncio
import json
import sqlite3
from contextlib import asynccontextmanager, closing
from datetime import UTC, datetime, timedelta

import apsw
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.recall import corpus, measure_recall
from roomtone_hub.config.memory import Embeddings, MemorySettings
from roomtone_hub.home.asker import Asker
from roomtone_hub.language.language import load_language
from roomtone_hub.memory import nearest
from roomtone_hub.memory.embedding import RemoteVectors
from roomtone_hub.memory.memory import Memory
from roomtone_hub.store.database import Database
from roomtone_hub.store.traces import Traces
from roomtone_hub.support.health import Health
from roomtone_models.e5 import E5
from roomtone_models.embeddings import MiniLM
from tests.kit.memory_home import BagOfWords, bag_of_words


@asynccontextmanager
async def memory_in(
    folder, embedder=BagOfWords, now=lambda: datetime.now(UTC), retriever=None, **settings
):
    async with Database.open(folder / "roomtone.db") as database:
        parts = database, Traces(database, 30, now), embedder, (health := Health()), now
        async with Memory.running(
            MemorySettings(**settings), *parts, load_language(), retriever
        ) as memory:
            memory.health = health
            yield memory


async def found(memory, query, limit=1):
    return [fact.text for fact in await memory.search(query, None, limit)]


class EmbeddingServer:
    size, is_broken, texts = 64, False, ()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_):
        self._server.close()

    async def _serve(self, reader, writer):
        with closing(writer):
            head = (await reader.readuntil(b"\r\n\r\n")).decode().lower()
            assert head.startswith("post /v1/embeddings ")
            length = int(head.partition("content-length: ")[2].split()[0])
            texts = json.loads(await reader.readexactly(length))["input"]
            self.texts = [*self.texts, *texts]
            data = [
                {"index": index, "embedding": (7 * bag_of_words(text, self.size)).tolist()}
                for index, text in enumerate(texts)
            ]
            body = "<html>" if self.is_broken else json.dumps({"data": data[::-1]})
            writer.write(f"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n{body}".encode())


async def test_meaning_and_words_each_find_what_the_other_cannot(tmp_path):
    async with memory_in(tmp_path) as memory:
        for fact in ("my car is red", "the café opens at nine", "my doctor is Lee"):
            await memory.remember(fact, None)
        assert await found(memory, "automobile") == ["my car is red"]
    async with memory_in(tmp_path, embedder=None) as memory:
        assert await found(memory, "automobile") == []
        assert await found(memory, "opening of the CAFE") == ["the café opens at nine"]


async def test_the_newer_of_two_equals_is_first_and_near_repeats_give_way(tmp_path):
    moment = datetime.now(UTC)
    async with memory_in(tmp_path, now=lambda: moment) as memory:
        await memory.remember("Anna grows beans", None)
        moment -= timedelta(days=400)
        await memory.remember("Anna grows leeks", None)
        await memory.remember("Anna paints boats", None)
        moment += timedelta(days=400)
        assert await found(memory, "Anna", 2) == ["Anna grows beans", "Anna paints boats"]


@settings(max_examples=15)
@given(
    st.lists(st.sampled_from([*"\"'*^:(){}-+\0\ud800", " NEAR ", " OR ", " NOT ", "text:", "é"]))
)
def test_a_query_is_only_ever_text(tmp_path_factory, parts):
    async def scenario():
        async with memory_in(tmp_path_factory.mktemp("query"), embedder=None) as memory:
            await memory.remember("I like tea", None)
            await memory.remember("I like jazz", None)
            assert await found(memory, f"{''.join(parts)} tea {''.join(parts)}", 5) == [
                "I like tea"
            ]

    asyncio.run(scenario())


async def test_a_change_of_embedder_indexes_everything_again(tmp_path):
    async with memory_in(tmp_path) as memory:
        await memory.remember("my car is red", None)
        await memory.remember("my doctor is Lee", None)
    async with EmbeddingServer() as server:
        settings = {"embeddings": {"url": server.url, "name": "toy"}}
        async with memory_in(tmp_path, **settings) as memory:
            await asyncio.sleep(5)
            assert sorted(server.texts) == ["my car is red", "my doctor is Lee"]
            assert await found(memory, "physician") == ["my doctor is Lee"]
            server.size = 96  # another model under the same name
            await found(memory, "automobile")
            await asyncio.sleep(5)
            assert await found(memory, "automobile") == ["my car is red"]


async def test_a_broken_endpoint_loses_nothing_and_is_reported(tmp_path):
    async with (
        EmbeddingServer() as server,
        memory_in(tmp_path, embeddings={"url": server.url, "name": "toy"}) as memory,
    ):
        server.is_broken = True
        await memory.remember("my car is red", None)
        assert await found(memory, "car") == ["my car is red"]
        assert "holds no embeddings" in memory.health.statuses()[0].detail
        server.is_broken = False
        await asyncio.sleep(70)
        assert await found(memory, "automobile") == ["my car is red"]
        assert memory.health.statuses()[0].ok


async def test_an_endpoint_is_slow_only_once_it_has_been_given_up_on():
    async with EmbeddingServer() as server:
        endpoint = RemoteVectors(Embeddings(url=server.url, name="toy"))
        request = asyncio.create_task(endpoint.embed(["my car is red"]))
        await asyncio.sleep(0)
        assert endpoint.status().ok
        request.cancel()
        await asyncio.wait([request])
        assert "too slow" in endpoint.status().detail
        await endpoint.aclose()


def test_sqlite_vec_and_numpy_agree():
    """apsw can load an extension even where this Python's own sqlite3 cannot."""
    vectors = np.random.default_rng(0).normal(size=(1500, 32)).astype(np.float32)
    with (
        closing(apsw.Connection(":memory:")) as able,
        closing(sqlite3.connect(":memory:")) as plain,
    ):
        assert nearest.load_sqlite_vec(able)
        for sqlite in (able, plain):
            sqlite.execute("CREATE TABLE v (id, vector)")
            sqlite.executemany(
                "INSERT INTO v VALUES (?, ?)", enumerate(map(nearest.packed, vectors))
            )
        best = nearest.by_sqlite_vec(able, "FROM v", {}, vectors[1234], 3)
        assert best[0] == 1234
        assert nearest.by_numpy(plain, "FROM v", {}, vectors[1234], 3) == best


def test_a_python_without_extensions_is_noticed():
    assert not nearest.load_sqlite_vec(object())


def test_the_deciding_questions_are_apart_from_the_development_ones():
    facts, deciding = corpus(5000, "deciding")
    assert len(set(facts)) == 5000
    assert len(deciding) >= 100
    assert not deciding.keys() & corpus(0, "development")[1].keys()


@pytest.mark.real_time
async def test_the_real_embedder_finds_reworded_facts_that_words_cannot():
    figures = await measure_recall(0, "development")
    assert figures["recall_at_5"] > figures["recall_at_5_text_only"]


@pytest.mark.real_time
async def test_the_retriever_makes_nothing_seem_closer(tmp_path):
    fact, question = "my dentist is Dr Okafor", "Who looks after my teeth?"
    embedder, retriever = MiniLM(), E5()
    asked = retriever.embed(question, is_query=True)
    answer, other = (retriever.embed(text, is_query=False) for text in (fact, "the shed is red"))
    assert asked @ answer > asked @ other + 0.05
    async with memory_in(tmp_path, embedder, retriever=retriever) as memory:
        await memory.remember(fact, None)
        (hit,) = await memory.index.search(question, None, 1)
        alone = embedder.embed(question) @ embedder.embed(fact)
        assert hit.likeness == pytest.approx(alone, abs=0.01)
        assert not await memory.recall.tell_about("my passport", Asker())


async def test_the_retriever_is_loaded_only_for_facts_and_its_damage_loses_none(
    tmp_path, monkeypatch, caplog
):
    monkeypatch.setenv("ROOMTONE_MODELS", str(tmp_path))
    (tmp_path / "intfloat--e5-small-v2").mkdir()
    async with memory_in(tmp_path, retriever=E5()) as memory:
        assert await found(memory, "car") == []
        await asyncio.sleep(5)
        assert not caplog.text
        await memory.remember("my car is red", None)
        assert await found(memory, "car") == ["my car is red"]
        await asyncio.sleep(5)
        assert "to fetch it again" in caplog.text
