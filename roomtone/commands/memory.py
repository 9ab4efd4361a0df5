"""`roomtone memory`: see and change what the hub remembers."""

import json
import sys
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import httpx
import typer

from roomtone.client import HubClient, Json
from roomtone.errors import Failure
from roomtone.hub_folder import hub_folder
from roomtone.listing import print_table
from roomtone.logs import printable
from roomtone.options import AsJson, ConfigFile
from roomtone.output import OutputFile, write_output

app = typer.Typer(no_args_is_help=True, help="See and change what the hub remembers.")

Person = Annotated[str | None, typer.Option(help="Only what this person can reach.")]
Household = Annotated[bool, typer.Option("--household", help="Only the household's.")]


class Format(StrEnum):
    MARKDOWN = "markdown"
    JSON = "json"


@app.command("list")
def list_facts(
    person: Person = None,
    household: Household = False,
    documents: Annotated[bool, typer.Option("--documents", help="Passages, not facts.")] = False,
    as_json: AsJson = False,
    config_file: ConfigFile = None,
) -> None:
    """List the facts, newest first."""
    kind = "document" if documents else "fact"
    found = _call(config_file, "GET", "", kind=kind, person=person, household=household)
    _show(found.json(), as_json, 'Nothing is remembered. Say "remember that ...".')


@app.command()
def search(
    words: list[str],
    limit: Annotated[int, typer.Option("--limit", "-n", help="How many to show.")] = 5,
    person: Person = None,
    household: Household = False,
    as_json: AsJson = False,
    config_file: ConfigFile = None,
) -> None:
    """Search facts and research reports, by meaning and by words."""
    query = {"q": " ".join(words), "limit": limit, "person": person, "household": household}
    _show(_call(config_file, "GET", "/search", None, **query).json(), as_json, "Nothing matches.")


@app.command()
def add(
    words: list[str],
    person: Annotated[str | None, typer.Option(help="Whose it is, if not the household's.")] = None,
    config_file: ConfigFile = None,
) -> None:
    """Keep a fact."""
    fact = _call(config_file, "POST", "", {"text": " ".join(words), "person": person}).json()
    _show([fact])
    if fact["replaced"]:
        print("It replaces:")
        _show(fact["replaced"])
        print(f"To bring that back: roomtone memory restore {fact['replaced'][0]['id']}")


@app.command()
def restore(
    fact_id: Annotated[int, typer.Argument(metavar="ID")], config_file: ConfigFile = None
) -> None:
    """Bring back a fact that was replaced."""
    _show([_call(config_file, "POST", f"/{fact_id}/restore").json()])


@app.command()
def edit(
    fact_id: Annotated[int, typer.Argument(metavar="ID")],
    words: list[str],
    config_file: ConfigFile = None,
) -> None:
    """Reword a fact."""
    _show([_call(config_file, "PATCH", f"/{fact_id}", {"text": " ".join(words)}).json()])


@app.command()
def forget(
    ids: Annotated[list[int] | None, typer.Argument(metavar="[ID]...")] = None,
    person: Annotated[str | None, typer.Option(help="Forget all of this person's facts.")] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    config_file: ConfigFile = None,
) -> None:
    """Forget facts for good, with whatever drew on them."""
    if bool(ids) == bool(person):
        raise Failure("Give the ids from `roomtone memory list`, or else --person NAME.")
    if not ids:
        reached = _call(config_file, "GET", "", person=person).json()
        if not (own := [fact for fact in reached if fact["person"]]):
            raise Failure("That person has no facts. `roomtone memory list` shows whose there are.")
        _show(own)
        ids = [fact["id"] for fact in own]
    batches = [ids[at : at + 1000] for at in range(0, len(ids), 1000)]  # as many as a request takes
    previews = [
        _call(config_file, "POST", "/forget/preview", {"ids": one}).json() for one in batches
    ]
    if also := [phrase for preview in previews for phrase in preview["also"]]:
        print(f"This also erases {', '.join(also)}.")
        for words in (
            one for preview in previews for one in (*preview["earlier"], *preview["turns"])
        ):
            print(f"  {printable(words)}")
    # A script cannot answer, and needs --yes only for what never drew on the facts.
    goes_further = any("imported" in preview["counts"] for preview in previews)
    if not yes and (person or goes_further or (also and sys.stdin.isatty())):
        typer.confirm("Forget all of these?", abort=True)
    for batch in batches:
        _call(config_file, "POST", "/forget", {"ids": batch, "confirm": True})
    print("Forgotten.")


@app.command()
def export(
    form: Annotated[Format | None, typer.Option("--format", help="By default, Markdown.")] = None,
    output: OutputFile = None,
    person: Person = None,
    household: Household = False,
    config_file: ConfigFile = None,
) -> None:
    """Print the facts as Markdown or JSON."""
    form = form or (Format.JSON if output and output.suffix == ".json" else Format.MARKDOWN)
    exported = _call(config_file, "GET", "/export", format=form, person=person, household=household)
    write_output(output, exported.content)


@app.command()
def log(
    day: Annotated[datetime | None, typer.Argument(formats=["%Y-%m-%d"])] = None,
    config_file: ConfigFile = None,
) -> None:
    """Print a day's turns and new facts as Markdown; by default today's."""
    sys.stdout.buffer.write(_call(config_file, "GET", "/log", day=day and day.date()).content)


def _call(
    config_file: Path | None, method: str, path: str, body: Json | None = None, **query: object
) -> httpx.Response:
    with HubClient(hub_folder(config_file)) as hub:
        given = {name: str(value) for name, value in query.items() if value is not None}
        return hub.memory(method, path, body, given)


def _show(facts: list[Json], as_json: bool = False, if_none: str = "") -> None:
    if as_json:
        for fact in facts:
            print(json.dumps(fact))
    elif facts:
        print_table(("Id", "Whose", "Date", "From", "Text"), map(_row, facts))
    else:
        print(if_none)


def _row(fact: Json) -> tuple[str, ...]:
    whose = fact["person"].title() if fact["person"] else "household"
    return str(fact["id"]), whose, fact["updated_at"][:10], fact["source"], fact["text"]
