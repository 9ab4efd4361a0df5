"""How long forgetting one fact takes, with its preview, among many stored turns."""

import asyncio
import json
import sqlite3
import tempfile
import time
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.report import report
from roomtone_hub.config.memory import MemorySettings
from roomtone_hub.language.language import load_language
from roomtone_hub.memory.memory import Memory
from roomtone_hub.store.database import Database
from roomtone_hub.store.traces import Origin, Trace, Traces, stored_moment

app = typer.Typer()

FACT = "the kitchen key is under the blue pot"
TARGETS = {"forget_ms": "<= 1000", "forget_among_old_turns_ms": "<= 1000"}


@app.command()
def main(turns: Annotated[int, typer.Option(help="How many turns are stored.")] = 200_000) -> None:
    figures = {
        "turns": turns,
        "forget_ms": asyncio.run(_measure(turns, is_recorded=True)),
        "forget_among_old_turns_ms": asyncio.run(_measure(turns, is_recorded=False)),
    }
    report("Forgetting", figures, TARGETS)


async def _measure(turns: int, is_recorded: bool) -> int:
    """Turns that 0.2.0 stored have no record of what they were given."""
    now = partial(datetime.now, UTC)
    with tempfile.TemporaryDirectory() as folder:
        async with Database.open(Path(folder, "forgetting.db")) as database:
            await database.transaction(partial(_fill, turns=turns, is_recorded=is_recorded))
            await database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            traces = Traces(database, 30, now)
            memory = Memory(MemorySettings(), database, traces, None, now, load_language())
            ids = [(await memory.remember(FACT, None)).fact.id]
            traces.add_soon(Trace(now(), "kitchen", "voice", FACT), Origin(drew_on=ids))
            started = time.perf_counter()
            await memory.preview(ids, None)
            await memory.forget(ids, None)
            taken_ms = round(1000 * (time.perf_counter() - started))
            [(blanked,)] = await database.execute("SELECT count(*) FROM turns WHERE text = ''")
    if blanked != 1:
        raise SystemExit(f"{blanked} turns lost their words, and only one drew on the fact.")
    return taken_ms


def _fill(sqlite: sqlite3.Connection, turns: int, is_recorded: bool) -> None:
    """Each shares a word with the fact, and was given another."""
    at = stored_moment(datetime.now(UTC))
    sqlite.executemany(
        "INSERT INTO turns (started_at, room, source, text, route, reason, steps, reply, outcome,"
        " timings_ms, given) VALUES (?, 'kitchen', 'voice', ?, '', '', '[]', ?, 'done', '{}', ?)",
        (
            (
                at,
                f"what can I cook in this kitchen in {number} minutes",
                "An omelette is quick, and so is pasta with whatever is in the fridge.",
                json.dumps([2 + number % 500]) if is_recorded else None,
            )
            for number in range(turns)
        ),
    )


if __name__ == "__main__":
    app()
