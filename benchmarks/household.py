"""A family's everyday requests, typed to a real responder in front of a fake Home Assistant.

DIR holds household.jsonl, with a request to a line (`domain`, `room`, `before`, `text`,
`expected`), and household_house.jsonl, with the areas and the entities. Each conversation starts
afresh, on a Saturday at 10 in the morning. There is no LLM and no music.

`expected` is prose, so only refusals can be counted here. Right and wrong come from a file of
verdicts, which is kept outside the repository and is model-labelled. A verdict holds for one
outcome of one request, so it lapses when the reply, the steps or the service calls change.
"""

import asyncio
import functools
import hashlib
import json
import logging
from collections import Counter
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import hassil
import typer

from benchmarks.report import report
from roomtone_hub.actions.pin import PIN_FILE, store_pin
from roomtone_hub.app.responder import running_responder
from roomtone_hub.app.services import Services
from roomtone_hub.config import Config
from roomtone_hub.connectors.services import following_services
from roomtone_hub.home.connections import HOME_ASSISTANT, Connection
from roomtone_hub.home.house import House
from roomtone_hub.home.readings import Readings
from roomtone_hub.language.language import load_language
from roomtone_hub.memory.memory import Memory
from roomtone_hub.store.database import Database
from roomtone_hub.store.traces import Traces, TurnOutcome
from roomtone_hub.support.health import Health
from roomtone_hub.turn.responder import Responder
from roomtone_hub.understanding.plan import UNCLEAR
from roomtone_models.embeddings import MiniLM
from tests.kit.everyday_home import Home
from tests.kit.fake_home_assistant import FakeHomeAssistant

Row = dict[str, Any]

NOW = datetime.fromisoformat("2027-01-02T10:00:00+00:00")
PIN, ASKS_FIRST = "4821", "Freezer"  # as the requests take for granted
VERDICTS = ("right", "refused", "wrong")
TARGETS = {"right": ">= 0.92", "wrong": "0"}

app = typer.Typer(add_completion=False)


@app.command(help=__doc__)
def household(
    data: Annotated[Path, typer.Option(help="The folder of the two files.")],
    domain: Annotated[list[str] | None, typer.Option(help="Only these domains.")] = None,
    containing: Annotated[str, typer.Option(help="Only requests with these words.")] = "",
    verdicts: Annotated[
        Path | None, typer.Option(help='Lines of "ID right", "ID refused" or "ID wrong".')
    ] = None,
    show_all: Annotated[bool, typer.Option("--all", help="Print the right rows too.")] = False,
) -> None:
    logging.disable(logging.WARNING)
    hassil.parse_sentence = functools.cache(hassil.parse_sentence)  # for each fresh responder
    rows = [
        row
        for row in _read(data / "household.jsonl")
        if row["domain"] in (domain or [row["domain"]]) and containing in row["text"]
    ]
    lines = verdicts.read_text("utf-8").splitlines() if verdicts else []
    judged = {words[0]: words[1] for words in map(str.split, lines) if words[1:]}
    tally = Counter[str]()

    async def run() -> None:
        async for row, outcome, is_refusal in _outcomes(
            rows, _read(data / "household_house.jsonl")
        ):
            case = json.dumps([row["room"], row["before"], row["text"], outcome])
            key = hashlib.sha256(case.encode()).hexdigest()[:6]
            verdict = judged.get(key, "refused" if is_refusal else "unjudged")
            tally[verdict] += 1
            if show_all or verdict != "right":
                said = " > ".join([*row["before"], row["text"]])
                print(f"{key} {verdict} [{row['room']}] {said} (wanted: {row['expected']})")
                print("   ", *outcome, flush=True)

    asyncio.run(run())
    shares = {name: tally[name] / max(len(rows), 1) for name in (*VERDICTS, "unjudged")}
    report("Household", {"rows": len(rows), **shares}, TARGETS)


async def _outcomes(
    rows: Sequence[Row], things: Sequence[Row]
) -> AsyncIterator[tuple[Row, list[str], bool]]:
    """Each row with its reply, its steps and its service calls, and whether it was refused."""
    embedder = MiniLM()
    for conversation in _conversations(rows):
        async with _fresh_house(things, embedder) as (responder, calls):
            for text in conversation[0]["before"]:
                await responder.ask(text, conversation[0]["room"])
            for row in conversation:
                calls.clear()
                trace = await responder.ask(row["text"], row["room"])
                outcome = [repr(trace.reply), json.dumps(trace.steps), str(sorted(calls, key=str))]
                is_lost = trace.outcome is TurnOutcome.NOT_UNDERSTOOD or any(
                    step.get("missing") in ("targets", UNCLEAR) for step in trace.steps
                )
                yield row, outcome, is_lost and not calls


def _conversations(rows: Sequence[Row]) -> Iterator[list[Row]]:
    """A row that carries on from the one before it needs no fresh start."""
    talk: list[Row] = []
    for row in rows:
        last = talk[-1] if talk else None
        if last and (row["room"], row["before"]) != (last["room"], [*last["before"], last["text"]]):
            yield talk
            talk = []
        talk.append(row)
    if talk:
        yield talk


@asynccontextmanager
async def _fresh_house(
    things: Sequence[Row], embedder: MiniLM
) -> AsyncIterator[tuple[Responder, list[object]]]:
    async with AsyncExitStack() as stack:
        enter, folder = stack.enter_async_context, Path(stack.enter_context(TemporaryDirectory()))
        server = await enter(_home_assistant(things))
        Connection(folder, HOME_ASSISTANT).save_login(server.login)
        (folder / PIN_FILE).write_bytes(_hashed_pin())
        names = [one["attributes"]["friendly_name"] for one in things if "entity_id" in one]
        devices = [
            {"name": name, "may_open": True, "confirm": name == ASKS_FIRST} for name in names
        ]
        settings = {"data_dir": folder, "timezone": "Europe/London", "device": devices}
        config, language, health = Config.model_validate(settings), load_language(), Health()
        rooms = [one["name"] for one in things if "entity_id" not in one]
        house = House(rooms, settings=config.device)

        def now() -> datetime:
            return NOW.astimezone(config.zone)

        database = await enter(Database.open(folder / "hub.db", now))
        readings = await enter(Readings.running(database, now))
        await enter(following_services(config, house, readings, health))
        speakers, traces = Home(folder, house), Traces(database, 0, now)
        speakers.readings = readings
        memory = Memory(config.memory, database, traces, None, now, language)
        stack.push_async_callback(traces.flush)
        services = Services(
            config, language, house, now, database, speakers, readings, traces, memory
        )
        responder = await enter(running_responder(services, health, embedder))
        async with asyncio.timeout(30):
            while HOME_ASSISTANT not in house.connectors:  # noqa: ASYNC110
                await asyncio.sleep(0.005)
        yield responder, server.calls


@functools.cache
def _hashed_pin() -> bytes:
    """Hashing is slow on purpose."""
    with TemporaryDirectory() as folder:
        store_pin(Path(folder), PIN)
        return Path(folder, PIN_FILE).read_bytes()


def _home_assistant(things: Sequence[Row]) -> Any:
    server = FakeHomeAssistant()
    server.unit, server.delay_s, server.entities, server.exposed = "°C", 0, {}, set()
    areas = [one for one in things if "entity_id" not in one]
    server.areas = [{**one, "area_id": one["name"], "floor_id": one["floor"]} for one in areas]
    floors = {one["floor"] for one in areas} - {None}
    server.floors = [{"floor_id": name, "name": name} for name in floors]
    for one in (one for one in things if "entity_id" in one):
        key = one["entity_id"]
        server.add(key, one["state"])
        server.entities[key]["attributes"] = dict(one["attributes"])
        server.entries[key] |= {"area_id": one["area"], "aliases": one["aliases"]}
    return server


def _read(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]
