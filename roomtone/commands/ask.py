"""`roomtone ask`: type to the hub, or see what it would make of a sentence."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from datetime import datetime, tzinfo
from typing import Annotated

import typer

from roomtone.client import HubClient, Json
from roomtone.errors import BadLine, Failure
from roomtone.hub_folder import hub_folder
from roomtone.loading import for_good
from roomtone.logs import printable
from roomtone.options import AsJson, ConfigFile
from roomtone_hub.web.asking import checked_text

app = typer.Typer()

Answerer = Callable[[str], Json]


@app.command()
def ask(
    room: Annotated[str, typer.Option(help="The room that you are speaking in.")],
    text: Annotated[
        list[str] | None, typer.Argument(help="Without it, read a sentence a line.")
    ] = None,
    config_file: ConfigFile = None,
    as_json: AsJson = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Need no hub, change nothing, take each line alone.")
    ] = False,
    audio: Annotated[
        bool, typer.Option("--audio", help="TEXT, or each line, is the path of a recording.")
    ] = False,
    now: Annotated[
        str | None, typer.Option(metavar="LOCAL_ISO", help="The time, for a dry run.")
    ] = None,
) -> None:
    """Type a command to the running hub, and print its reply."""
    if now and not dry_run:
        raise Failure("--now works only with --dry-run: a running hub keeps its own time.")
    sentences = [" ".join(text)] if text else _lines()
    with ExitStack() as stack:
        hub = None if dry_run else stack.enter_context(HubClient(hub_folder(config_file)))
        if hub and not audio:
            _answer_each(sentences, lambda sentence: hub.ask(sentence, room), as_json)
            return
        with for_good():
            from roomtone.dry_run import DryRun  # only this needs the hub's libraries
            from roomtone_hub.config import load_config

            config = load_config(config_file)
            dry = DryRun(config, room, _local_time(now, config.zone))
        plan = stack.enter_context(dry.hearing()) if audio else dry.plan

        def answer(line: str) -> Json:
            planned = plan(line)
            if hub and dry.is_settled(planned):
                return hub.ask(planned.text, room)
            return dry.answer(planned)

        _answer_each(sentences, answer, as_json)


def _lines() -> Iterator[str]:
    for line in sys.stdin.buffer:
        yield from line.decode("utf-8-sig", "replace").rstrip("\r\n").split("\r")


def _answer_each(sentences: Iterable[str], answer: Answerer, as_json: bool) -> None:
    """Print one line for each, whatever it holds, so that a script can pair them up."""
    refusals = []
    for number, sentence in enumerate(sentences, start=1):
        result: Json = {"text": sentence, "reply": "", "steps": []}
        try:
            if _checked(sentence).strip():
                answered = answer(sentence)
                result.update({key: answered[key] for key in result})
        except BadLine as error:
            result["error"] = str(error)
            refusals.append(f"Line {number}: {error}")
        print(json.dumps(result) if as_json else printable(result["reply"]), flush=True)
    if refusals:
        raise Failure("\n".join(refusals))


def _checked(sentence: str) -> str:
    try:
        checked_text(sentence)
    except ValueError as error:
        raise BadLine(error) from None
    return sentence


def _local_time(written: str | None, zone: tzinfo) -> datetime:
    try:
        time = datetime.fromisoformat(written) if written else datetime.now(zone)
        return time.astimezone(zone) if time.tzinfo else time.replace(tzinfo=zone)
    except (ValueError, OverflowError):
        raise Failure(f"--now {written!r} is not a time. Write it like 2027-03-14T18:30.") from None
