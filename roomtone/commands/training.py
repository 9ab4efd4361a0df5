"""`roomtone training`: pick conversations to fine-tune a model on. It needs no running hub."""

import asyncio
import json
import sys
from collections import Counter, deque
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from roomtone.errors import Failure
from roomtone.logs import printable
from roomtone.options import ConfigFile
from roomtone.output import OutputFile, write_output
from roomtone_hub.config import Config, load_config
from roomtone_hub.config.assistant import Model
from roomtone_hub.language.language import load_language
from roomtone_hub.llm.connection import models_of
from roomtone_hub.llm.llm import Llm, LlmFailed
from roomtone_hub.store.data_folder import DATABASE_FILE
from roomtone_hub.store.database import Database
from roomtone_hub.training.examples import Example, Examples
from roomtone_hub.training.importing import BadFile, read_conversations
from roomtone_hub.training.reviewer import advice_on, reviewers

app = typer.Typer(no_args_is_help=True, help="Pick conversations to fine-tune a model on.")

Result = TypeVar("Result")

MOST_FAILURES_IN_A_ROW = 3
CHOICES = {"a": "accept", "r": "reject", "s": "skip", "b": "back", "q": "quit"}


@app.command()
def collect(config_file: ConfigFile = None) -> None:
    """Score the hub's own conversations, and put them up for review."""
    _report(_with(load_config(config_file), lambda examples: examples.collect(datetime.now(UTC))))


@app.command("import")
def import_files(files: list[Path], config_file: ConfigFile = None) -> None:
    """Score the conversations in JSON or JSONL files, and put them up for review."""

    async def add_all(examples: Examples) -> Counter[str]:
        counts = [
            await examples.add(printable(file.name), read_conversations(file)) for file in files
        ]
        return sum(counts, Counter[str]())

    try:
        for file in files:  # once to check, so that a mistake imports nothing
            deque(read_conversations(file), maxlen=0)
    except BadFile as error:
        raise Failure(f"{printable(str(error))} Nothing was imported.") from None
    try:
        _report(_with(load_config(config_file), add_all))
    except BadFile as error:
        raise Failure(f"{printable(str(error))} It changed while being imported.") from None


@app.command()
def prereview(
    outside: Annotated[
        bool, typer.Option("--allow-outside", help="Also use models outside the home network.")
    ] = False,
    config_file: ConfigFile = None,
) -> None:
    """Have an LLM advise on each conversation that has no advice yet."""
    config = load_config(config_file)
    models = models_of(config)
    if not (chain := reviewers(models, outside)):
        if reviewers(models, outside_too=True):
            raise Failure(
                "Your models are outside the home network, so nothing was sent. "
                "Add a local one, or pass --allow-outside."
            )
        raise Failure("No LLM is set up. Run `roomtone connect llm`, or review without advice.")
    _with(config, lambda examples: _advise(examples, chain))


@app.command()
def review(
    again: Annotated[bool, typer.Option("--again", help="Show the decided ones too.")] = False,
    config_file: ConfigFile = None,
) -> None:
    """Accept or reject each conversation, best first. Each choice is saved at once."""
    config = load_config(config_file)
    waiting = _with(config, lambda examples: examples.for_review(again))
    at = 0
    while at < len(waiting):
        choice = _review(config, waiting[at], f"{at + 1} of {len(waiting)}")
        if choice == "q":
            break
        at = max(0, at - 1) if choice == "b" else at + 1
    status(config_file)


@app.command()
def status(config_file: ConfigFile = None) -> None:
    """Count the accepted, the rejected and those that wait."""

    async def count(examples: Examples) -> Counter[bool | None]:
        return Counter([one.accepted async for one in examples.each()])

    counts = _with(load_config(config_file), count)
    print(f"{counts[True]} accepted, {counts[False]} rejected, {counts[None]} waiting.")


@app.command()
def export(
    output: OutputFile = None,
    private: Annotated[
        bool, typer.Option("--private", help="Also those that drew on a person's private facts.")
    ] = False,
    config_file: ConfigFile = None,
) -> None:
    """Print the accepted conversations as JSONL, one {"messages": [...]} a line."""

    async def lines(examples: Examples) -> tuple[list[bytes], int]:
        withheld = set() if private else await examples.with_private_facts()
        kept, left_out = [], 0
        async for one in examples.each():
            if one.accepted and one.id in withheld:
                left_out += 1
            elif one.accepted:
                kept.append(f"{json.dumps({'messages': one.messages})}\n".encode())
        return kept, left_out

    accepted, left_out = _with(load_config(config_file), lines)
    why = f"Left out {left_out} with private facts, which a tuned model may repeat to anyone."
    note = f" {why} --private takes them too." * bool(left_out)
    if not accepted:
        raise Failure(note.strip() or "Nothing is accepted yet. Run `roomtone training review`.")
    write_output(output, b"".join(accepted))
    print(f"Exported {len(accepted)}.{note}", file=sys.stderr)


@app.command()
def clear(config_file: ConfigFile = None) -> None:
    """Delete every collected and imported conversation, with your choices."""
    config = load_config(config_file)
    typer.confirm("Delete all training data?", abort=True)
    _with(config, Examples.clear)


def _with(config: Config, work: Callable[[Examples], Awaitable[Result]]) -> Result:
    """The database is never held open while the owner reads."""
    path = config.data_dir / DATABASE_FILE
    if not path.exists():
        raise Failure(f"There is no database in {config.data_dir}. Run `roomtone serve` once.")

    async def run() -> Result:
        async with Database.open(path) as database:
            return await work(Examples(database, load_language()))

    return asyncio.run(run())


def _report(counts: Counter[str]) -> None:
    forgotten = f", {counts['forgotten']} left out as forgotten" * bool(counts["forgotten"])
    empty = f", {counts['empty']} left out with no question and answer" * bool(counts["empty"])
    print(f"{counts['new']} new, {counts['known']} already here{forgotten}{empty}.")


async def _advise(examples: Examples, chain: list[Model]) -> None:
    waiting = await examples.without_advice()
    failures = advised = 0
    async with Llm.running(chain) as llm:
        for number, example_id in enumerate(waiting, start=1):
            if not (example := await examples.get(example_id)):
                continue
            try:
                await examples.advise(
                    example, advice := await advice_on(example, llm, load_language())
                )
            except LlmFailed as why:
                failures += 1
                if failures == MOST_FAILURES_IN_A_ROW or (number == len(waiting) and not advised):
                    raise Failure(f"{why}. Run this again to go on from here.") from None
                print(f"{number} of {len(waiting)}: no advice")
            else:
                failures, advised = 0, advised + 1
                print(f"{number} of {len(waiting)}: {'keep' if advice.keep else 'drop'}")
    print(f"Advised on {advised}. Now run `roomtone training review`.")


def _review(config: Config, example_id: int, position: str) -> str:
    if not (example := _with(config, lambda examples: examples.get(example_id))):
        return "s"
    print(f"\n--- {position}, from {example.source} ---\n{_describe(example)}")
    choice = ""
    while choice not in CHOICES:
        print(
            ", ".join(f"[{name[0]}]{name[1:]}" for name in CHOICES.values()), end="? ", flush=True
        )
        typed = (sys.stdin.readline() or "q").strip().lower()
        choice = next((key for key, name in CHOICES.items() if typed in (key, name)), "")
    if choice in "ar":
        _with(config, lambda examples: examples.decide(example, choice == "a"))
    return choice


def _describe(example: Example) -> str:
    lines = [
        f"{message['role'] + ':' if number == 0 else '':<11}{line}"
        for message in example.messages
        for number, line in enumerate(message["content"].expandtabs().split("\n"))
    ]
    lines += ["", ", ".join(f"{k} {v:.2f}" for k, v in example.scores._asdict().items())]
    if example.person:
        lines.append(f"This was with {example.person.title()}, and may quote their own facts.")
    if advice := example.advice:
        lines.append(f"The LLM would {'keep' if advice.keep else 'drop'} it: {advice.reason}")
    if example.accepted is not None:
        lines.append(f"You {'accepted' if example.accepted else 'rejected'} it.")
    return "\n".join(map(printable, lines))
