"""How soon a question about the past is answered, with a year of readings from 20 rooms.

The time runs from the transcript to the text of the reply. The readings are random numbers.
"""

import asyncio
import random
import sqlite3
import tempfile
import time
from datetime import datetime
from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo

import numpy as np
import typer

from benchmarks.report import report
from roomtone.errors import Failure
from roomtone_hub.app.responder import running_responder
from roomtone_hub.app.services import Services
from roomtone_hub.config import Config
from roomtone_hub.home.history import DAY_S, KEPT_FOR_S
from roomtone_hub.home.house import House
from roomtone_hub.home.readings import QUANTITIES, Readings
from roomtone_hub.language.language import load_language
from roomtone_hub.memory.memory import Memory
from roomtone_hub.satellites.loudness import Loudness
from roomtone_hub.satellites.own.gate import Gate
from roomtone_hub.satellites.switchboard import Switchboard
from roomtone_hub.store.database import Database
from roomtone_hub.store.traces import Traces
from roomtone_hub.support.health import Health
from roomtone_hub.turn.responder import Responder
from roomtone_models.vad import SileroVad

app = typer.Typer(add_completion=False)

_NOW = datetime(2027, 12, 30, 15, 5, tzinfo=ZoneInfo("Europe/London"))
_ROOMS = [f"{kind} {n}" for kind in ("bedroom", "office", "hall", "store") for n in range(1, 6)]
_QUESTIONS = (
    "how cold did {room} get {period}",
    "what was the average humidity in {room} {period}",
    "was anyone in {room} {period}",
    "which room was the warmest {period}",
)
_PERIODS = ("last night", "yesterday", "this week", "last month", "this year", "in the last year")
_ROUNDS = 5


@app.command(help=__doc__)
def history(data: Annotated[Path | None, typer.Option(help="Not used.")] = None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        figures = asyncio.run(_measure(Path(folder) / "history.db"))
    report("A year of readings from 20 rooms", figures, {"answer_ms_p95": "<= 50"})


async def _measure(path: Path) -> dict[str, float]:
    async with Database.open(path) as database:
        rows = await database.transaction(_fill)
    house, config = House(_ROOMS), Config(timezone="Europe/London", data_dir=path.parent)
    async with Database.open(path) as database:
        readings = Readings(database, _now)
        pairing = (await Gate.load(config, database, house)).pairing
        speakers = Switchboard(SileroVad, readings, Loudness(database, pairing, None, _now))
        traces = Traces(database, 0, _now)
        memory = Memory(config.memory, database, traces, None, _now, load_language())
        services = Services(
            config, load_language(), house, _now, database, speakers, readings, traces, memory
        )
        async with running_responder(services, Health()) as responder:
            times_ms = [await _answer_ms(responder, text) for text in _questions()]
    return {
        "rows": rows,
        "questions": len(times_ms),
        "answer_ms_p50": round(float(np.percentile(times_ms, 50)), 1),
        "answer_ms_p95": round(float(np.percentile(times_ms, 95)), 1),
        "answer_ms_max": round(max(times_ms), 1),
    }


def _now() -> datetime:
    return _NOW


def _questions() -> list[str]:
    rooms = random.Random(1)
    asked = [(question, period) for question in _QUESTIONS for period in _PERIODS] * _ROUNDS
    return [question.format(room=rooms.choice(_ROOMS), period=period) for question, period in asked]


async def _answer_ms(responder: Responder, text: str) -> float:
    began = time.perf_counter()
    reply = await responder.runner.run(await asyncio.to_thread(responder.plan, text, _ROOMS[0]))
    elapsed_s = time.perf_counter() - began
    if not any(mark in reply.text for mark in ("°", "%", "for about")):
        raise Failure(f'"{text}" got no figure: {reply.text}')
    return 1000 * elapsed_s


def _fill(sqlite: sqlite3.Connection) -> int:
    """Every span that a hub would still hold after running for a year."""
    sources = range(len(_ROOMS))
    sqlite.executemany(
        "INSERT INTO reading_sources VALUES (?, ?, ?)", zip(sources, _ROOMS, _ROOMS, strict=True)
    )
    now, some = int(_NOW.timestamp()), random.Random(1).random
    rows = (
        (quantity, length_s, start, source, some(), 1 + some(), 1 - some() / 9, length_s)
        for quantity in sorted(QUANTITIES)
        for length_s, kept_s in sorted(KEPT_FOR_S.items())
        for start in range(int(now - min(kept_s, 365 * DAY_S)) // DAY_S * DAY_S, now, length_s)
        for source in sources
    )
    return sqlite.executemany("INSERT INTO readings VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows).rowcount
