"""`roomtone research`: start research jobs, follow them, and read their reports."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from roomtone.client import HubClient, Json
from roomtone.errors import Failure
from roomtone.hub_folder import hub_folder
from roomtone.listing import print_table
from roomtone.options import AsJson, ConfigFile

app = typer.Typer(no_args_is_help=True, help="Start research jobs, and read their reports.")

Id = Annotated[str, typer.Argument(metavar="ID", help="From `roomtone research list`.")]


@app.command()
def start(
    topic: list[str],
    room: Annotated[str | None, typer.Option(help="The room to tell when it is done.")] = None,
    config_file: ConfigFile = None,
) -> None:
    """Start a job, and print its id."""
    print(_call(config_file, "POST", body={"topic": " ".join(topic), "room": room})["id"])


@app.command("list")
def list_jobs(as_json: AsJson = False, config_file: ConfigFile = None) -> None:
    """List the jobs, newest first."""
    jobs = _call(config_file, "GET")
    if as_json:
        for job in jobs:
            print(json.dumps(job))
    elif jobs:
        print_table(("Id", "Whose", "Date", "State", "Topic"), map(_row, jobs))
    else:
        print('There is no research. Say "research ...", or run `roomtone research start`.')


@app.command()
def show(job_id: Id, config_file: ConfigFile = None) -> None:
    """Print a report as Markdown."""
    job = _call(config_file, "GET", job_id)
    if not job["report"]:
        raise Failure(f"That job has no report. Its state: {_state(job)}.")
    sys.stdout.buffer.write(job["report"].encode())


@app.command()
def cancel(job_id: Id, config_file: ConfigFile = None) -> None:
    """Stop a job."""
    _call(config_file, "POST", job_id, "cancel")
    print(f"Its state: {_state(_call(config_file, 'GET', job_id))}.")


@app.command()
def delete(job_id: Id, config_file: ConfigFile = None) -> None:
    """Take a job out of memory search, and move its folder to the trash."""
    _call(config_file, "DELETE", job_id)
    print("Moved to `trash` in the data folder.")


def _call(config_file: Path | None, method: str, *path: str, body: Json | None = None) -> Any:
    with HubClient(hub_folder(config_file)) as hub:
        return hub.research(method, path, body)


def _state(job: Json) -> str:
    if job["state"] == "running":
        return f"running, {job['percent']}%"
    return f"{job['state']}: {job['reason']}" if job["reason"] else str(job["state"])


def _row(job: Json) -> tuple[str, ...]:
    whose = job["person"].title() if job["person"] else "household"
    return job["id"], whose, job["asked_at"][:10], _state(job), job["topic"]
