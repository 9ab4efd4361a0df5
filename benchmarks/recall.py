"""How well memory finds one fact among thousands, from a question in other words.

`python -m benchmarks assistant` includes it. The facts and questions are model-labelled.
"""

import asyncio
import random
import re
import tempfile
import time
import tomllib
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated, Any

import typer

from benchmarks.report import percentile, report
from roomtone_hub.language.language import load_language
from roomtone_hub.memory.embedding import Paired
from roomtone_hub.memory.search import MEANING_WEIGHT, Index
from roomtone_hub.memory.store import MemoryStore
from roomtone_hub.memory.words import memory_words
from roomtone_hub.store.database import Database
from roomtone_models.e5 import E5
from roomtone_models.embeddings import MiniLM

app = typer.Typer()

DATA = Path(__file__).with_name("recall_data")
FACTS = 5000
TARGETS = {"recall_at_5": ">= 0.90", "search_ms_p95": "<= 30"}
WAYS = {
    "recall_at_5": MEANING_WEIGHT,
    "recall_at_5_vector_only": 1.0,
    "recall_at_5_text_only": 0.0,
}


@app.command()
def main(
    facts: Annotated[int, typer.Option(help="How many facts to search among.")] = FACTS,
    questions: Annotated[str, typer.Option(help="deciding or development.")] = "deciding",
) -> None:
    report("Recall", asyncio.run(measure_recall(facts, questions)), TARGETS)


async def measure_recall(size: int = FACTS, questions: str = "deciding") -> dict[str, Any]:
    """A search is timed whole, with the embedding of its question."""
    facts, answers = corpus(size, questions)
    today, ages = datetime.now(UTC), random.Random(1)
    with tempfile.TemporaryDirectory() as folder:
        async with Database.open(Path(folder, "recall.db")) as database:
            await database.execute("PRAGMA synchronous = OFF")  # only the filling writes
            past = MemoryStore(
                database,
                memory_words(load_language()),
                lambda: today - timedelta(days=ages.uniform(0, 730)),
            )
            for fact in facts:
                await past.add(fact, None, "told", [])
            store = MemoryStore(database, memory_words(load_language()), lambda: today)
            index = Index(store, Paired(MiniLM(), E5()), lambda: today)
            await index.catch_up()
            figures: dict[str, Any] = {"facts": len(facts), "questions": len(answers)}
            for name, weight in WAYS.items():
                figures[name], times_ms = await _search_all(index, answers, weight)
                figures.setdefault("search_ms_p95", percentile(times_ms, 95))
    return figures


def corpus(size: int, questions: str) -> tuple[list[str], dict[str, str]]:
    """Return the facts, and for each question the one that answers it."""
    chance, asked = random.Random(0), _read(questions)
    generated = _generated(_read("facts"), chance)
    answers = {
        question: generated[subject, about] for subject, about, question in asked["generated"]
    }
    answers |= {question: fact for question, fact, *_ in asked["written"]}
    written = [fact for _, *some in asked["written"] for fact in some]
    needed = dict.fromkeys([*answers.values(), *written])
    others = [fact for fact in generated.values() if fact not in needed]
    facts = [*needed, *chance.sample(others, max(0, min(size - len(needed), len(others))))]
    chance.shuffle(facts)
    return facts, answers


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((DATA / f"{name}.toml").read_text(encoding="utf-8"))


def _generated(data: Mapping[str, Any], chance: random.Random) -> dict[tuple[str, str], str]:
    def one_of(choices: str) -> str:
        return chance.choice(choices.split("|"))

    return {
        (subject, about): re.sub(
            r"{(\w+)}",
            lambda slot: one_of(data["values"][slot[1]]),
            one_of(wordings).replace("{it}", subject),
        )
        for group in data["groups"].values()
        for subject in group["subjects"].split("|")
        for about, wordings in group["attributes"].items()
    }


async def _search_all(
    index: Index, answers: Mapping[str, str], weight: float
) -> tuple[float, list[float]]:
    found, times_ms = 0, []
    for question, answer in answers.items():
        started = time.perf_counter()
        hits = await index.search(question, None, 5, meaning_weight=weight)
        times_ms.append(1000 * (time.perf_counter() - started))
        found += answer in [hit.fact.text for hit in hits]
    return round(found / len(answers), 3), times_ms
