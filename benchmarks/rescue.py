"""What an LLM adds to the grammar and the examples, what it gets wrong, and how long it takes.

The requests in rescue.toml are planned and not carried out. The model is SmolLM2-1.7B-Instruct on
a llama.cpp that this starts, or the one at --url. Its first request reads the fixed start of the
prompt, and is timed apart.
"""

import asyncio
import time
import tomllib
from collections import Counter
from collections.abc import AsyncIterator, Iterable
from contextlib import ExitStack, asynccontextmanager
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import psutil
import typer

from benchmarks.report import percentile, report
from roomtone_hub.app.responder import build_responder, dry_services
from roomtone_hub.config import Config
from roomtone_hub.config.assistant import AssistantSettings, Model
from roomtone_hub.home.asker import Asker
from roomtone_hub.home.devices import Change, Device, Kind
from roomtone_hub.home.house import House
from roomtone_hub.language.embedder import Embedder
from roomtone_hub.language.language import load_language
from roomtone_hub.llm.llm import Llm
from roomtone_hub.turn.responder import Responder
from roomtone_hub.understanding.confirmation import STEPS, is_to_be_confirmed
from roomtone_hub.understanding.device_steps import argument_of
from roomtone_hub.understanding.plan import Plan, Step, is_query
from roomtone_models.embeddings import MiniLM
from tests.kit import llama

CASES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
ASKER = Asker("kitchen", "typed")
VERDICTS = ("right", "asked rightly", "asked wrongly", "missed", "wrong")

app = typer.Typer(add_completion=False)


@app.command(help=__doc__)
def rescue(
    url: Annotated[str | None, typer.Option(help="A server of your own.")] = None,
    name: Annotated[str, typer.Option(help="Its model.")] = "",
    threads: Annotated[int, typer.Option(help="For llama.cpp.")] = 2,
    data: Annotated[Path | None, typer.Option(hidden=True)] = None,
) -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        entry, server = {"url": url, "name": name, "timeout_seconds": 120}, None
        if not url:
            entry, pid = stack.enter_context(llama.serving(llama.SMALL, folder / "log", threads))
            server = psutil.Process(pid)
        figures = asyncio.run(_measure(folder, entry))
        figures["server_cpu_s"] = server and round(sum(server.cpu_times()[:2]))
    report("An LLM's rescue", figures, {"with_llm.wrong": f"<= {figures['without_llm']['wrong']}"})


@asynccontextmanager
async def planning_with(
    folder: Path, entry: dict[str, Any], embedder: Embedder | None = None
) -> AsyncIterator[Responder]:
    config = Config(
        data_dir=folder, timezone="UTC", assistant=AssistantSettings(model=[Model(**entry)])
    )
    house = House((), [Device(x["name"], x["room"], Kind(x["kind"])) for x in CASES["devices"]])
    for device, listed in zip(house.devices, CASES["devices"], strict=True):
        house.report(device, Change(listed.get("on", False)).applied_to(house.state(device)))
    services = await dry_services(config, load_language(), house, lambda: datetime.now(UTC))
    async with Llm.running(config.assistant.model) as llm:
        yield build_responder(services, embedder, llm)


def in_brief(steps: Iterable[Step]) -> list[str]:
    def amount(step: Step) -> list[str]:
        value = argument_of(step)
        return [] if value is None else [value if isinstance(value, str) else f"{value:g}"]

    return [" ".join([step.intent, *step.targets, *amount(step)]) for step in steps]


def _verdict(plan: Plan, want: list[str], responder: Responder) -> tuple[str, list[str]]:
    if is_to_be_confirmed(plan):
        meant = in_brief(dict(plan.steps[0].slots)[STEPS])
        return "asked rightly" if sorted(meant) == sorted(want) else "asked wrongly", meant
    steps = plan.steps if plan.is_whole and not responder.is_risky(plan) else ()
    if sorted(got := in_brief(steps)) == sorted(want):
        return "right", got
    if all(is_query(step.intent) for step in steps):
        return "missed" if want else "right", got
    return "wrong", got


async def _measure(folder: Path, entry: dict[str, Any]) -> dict[str, Any]:
    without, with_llm, times_ms = Counter[str](), Counter[str](), list[float]()
    async with planning_with(folder, entry, MiniLM()) as responder:
        rescuer = responder.assistant.brain and responder.assistant.brain.rescue
        assert rescuer
        for case in CASES["requests"]:
            plan, want = responder.plan(case["text"], ASKER), case.get("want", [])
            without[_verdict(plan, want, responder)[0]] += 1
            if plan.is_missed and rescuer.wants(plan.text, ASKER):
                start = time.perf_counter()
                plan = await responder.second_try(plan, ASKER)
                times_ms.append(1000 * (time.perf_counter() - start))
            verdict, got = _verdict(plan, want, responder)
            with_llm[verdict] += 1
            print(f"{verdict:14} {plan.route:10} {case['text']} {got}", flush=True)
    first, *rest = times_ms
    return {
        "requests": len(CASES["requests"]),
        "without_llm": {name.replace(" ", "_"): without[name] for name in VERDICTS},
        "with_llm": {name.replace(" ", "_"): with_llm[name] for name in VERDICTS},
        "sent_to_llm": len(times_ms),
        "first_ms": round(first),
        "p50_ms": percentile(rest, 50),
        "p95_ms": percentile(rest, 95),
    }
