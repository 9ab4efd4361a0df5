"""What a research job costs a voice turn, and whether its report cites only what was fetched.

A real hub with the real Whisper and Piper runs in another process. The same sentences are spoken
with no job (half before, half after), and while jobs run back to back. The LLM is scripted and
answers far sooner than a real one, so the hub fetches, parses and indexes all the time.
`reply_slowdown` is the larger of two ratios of medians: for house commands, and for questions that
go to that same LLM. The script cites unfetched pages in every text, and the reports are checked
against the site's own log.
"""

import asyncio
import sys
from collections.abc import Sequence
from contextlib import aclosing
from itertools import count, cycle, islice
from statistics import median
from typing import Annotated, Any, NoReturn

import typer

from benchmarks.report import report
from benchmarks.scratch_house import STARTS_WITHIN_S, ScratchHouse, scratch_house
from benchmarks.scripted_llm import NAME, ScriptedLlm
from benchmarks.scripted_web import Script, ScriptedWeb, citations_in
from benchmarks.stock_satellite import StockSatellite, seconds_to_say
from roomtone.client import HubClient, Json
from roomtone.errors import Failure
from roomtone_hub.config import load_config
from roomtone_hub.support.tasks import Tasks
from roomtone_sim.people import Person

app = typer.Typer(add_completion=False)

COMMAND, QUESTION = "Turn on the kitchen lights.", "What do pandas eat?"
ANSWER = "They live on bamboo."
STEP_S = 0.1
PARAGRAPHS = 2500  # about 230 kB a page
JOB_ENDS_WITHIN_S = 180

TARGETS = {"reply_slowdown": "<= 1.2", "unfetched_citations": "0"}


def research_config(llm: ScriptedLlm, web: ScriptedWeb) -> str:
    model = f'[[assistant.model]]\nurl = "{llm.url}"\nname = "{NAME}"\nkeep_warm = false'
    return f'{model}\n[search]\nurl = "{web.url}"\n[research]\nallow = ["127.0.0.1"]'


class Jobs:
    def __init__(self, house: ScratchHouse) -> None:
        self._hub, self._numbers = HubClient(load_config(house.config)), count(1)

    async def call(self, method: str, *path: str, body: Json | None = None) -> Any:
        return await asyncio.to_thread(self._hub.research, method, path, body)

    async def with_state(self, *states: str) -> list[Json]:
        return [job for job in await self.call("GET") if job["state"] in states]

    async def keep_busy(self) -> NoReturn:
        while True:
            if not await self.with_state("waiting"):
                await self.call("POST", body={"topic": f"subject {next(self._numbers)}"})
            else:
                await asyncio.sleep(1)

    async def wind_down(self) -> None:
        """Cancel the rest, once there is a report to check."""
        for _ in range(2 * JOB_ENDS_WITHIN_S):
            if await self.with_state("done", "failed"):
                break
            await asyncio.sleep(0.5)
        for job in await self.with_state("waiting", "running"):
            await self.call("POST", job["id"], "cancel")


@app.command()
def research(
    turns: Annotated[int, typer.Option(min=2, help="Of each sentence, with and without.")] = 8,
    data: Annotated[str | None, typer.Option(hidden=True)] = None,  # it needs no recordings
) -> None:
    """Time voice turns during research jobs, and check the reports' citations."""
    report("Research", asyncio.run(measure(turns)), TARGETS)


async def measure(turns: int) -> dict[str, Any]:
    room = StockSatellite("office")
    async with ScriptedLlm() as llm, ScriptedWeb(PARAGRAPHS) as web, room.listening("127.0.0.1", 0):
        script = Script(web.url, STEP_S)
        llm.fill = script.fill
        llm.talk = lambda request: script.talk(request) if "Topic: " in request.last else ANSWER
        async with scratch_house({room.room: room.port}, research_config(llm, web)) as house:
            try:
                await asyncio.wait_for(room.in_use.wait(), STARTS_WITHIN_S)
            except TimeoutError:
                await house.fail_if_it_stops()
            await house.settle()
            jobs = Jobs(house)
            idle = await _reply_times(room, turns // 2)
            async with aclosing(Tasks()) as tasks:
                tasks.start(jobs.keep_busy())
                await asyncio.sleep(1)
                busy = await _reply_times(room, turns, jobs)
            await jobs.wind_down()
            await asyncio.sleep(1)  # the last report is being embedded
            idle += await _reply_times(room, turns - turns // 2)
            done = await jobs.with_state("done")
            if not done or await jobs.with_state("failed"):
                raise Failure("A job failed, or none wrote a report.")
            reports = [(await jobs.call("GET", job["id"]))["report"] for job in done]
    return _slowdown(idle, busy) | {
        "unfetched_citations": sum(len(web.unfetched(one)) for one in reports),
        "citations": sum(len(citations_in(one)) for one in reports),
        "false_citations_offered": script.false_citations,
        "reports": len(reports),
        "pages_served": len(web.served),
    }


async def _reply_times(room: StockSatellite, turns: int, jobs: Jobs | None = None) -> list[float]:
    """Of a command and a question, by turns."""
    clock, times_ms = asyncio.get_running_loop().time, []
    clips = [await asyncio.to_thread(Person().saying, text) for text in (COMMAND, QUESTION)]
    for clip in islice(cycle(clips), 2 * turns):
        exchange = await room.say(clip, clock() + 0.2 + seconds_to_say(clip))
        if exchange.reply_ms is None:
            raise Failure(f"The hub did not answer {exchange.heard!r}.")
        if jobs and not await jobs.with_state("running", "waiting"):
            raise Failure("No job was under way during a turn.")
        during = "during a job" if jobs else "idle"
        print(f"{exchange.heard!r}, {during}: {exchange.reply_ms:.0f} ms", file=sys.stderr)
        times_ms.append(exchange.reply_ms)
    return times_ms


def _slowdown(idle_ms: Sequence[float], busy_ms: Sequence[float]) -> dict[str, Any]:
    figures = {
        kind: {
            "idle": round(median(idle_ms[at::2])),
            "during_a_job": round(median(busy_ms[at::2])),
            "during_a_job_max": round(max(busy_ms[at::2])),
        }
        for at, kind in enumerate(("command_ms", "question_ms"))
    }
    ratio = max(one["during_a_job"] / one["idle"] for one in figures.values())
    return {"reply_slowdown": round(ratio, 3), **figures}
