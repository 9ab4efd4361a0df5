"""`roomtone sensors`: the rooms' readings, now and in the past (docs/reference/satellites.md)."""

import json
import sys
from typing import Annotated

import typer

from roomtone.client import HubClient, Json
from roomtone.hub_folder import hub_folder
from roomtone.listing import describe_reading, print_table
from roomtone.options import AsJson, ConfigFile

app = typer.Typer()

OnlyRoom = Annotated[str | None, typer.Option(help="Only this room.")]
Moment = Annotated[
    str | None, typer.Option(metavar="TIME", help="Such as 2027-03-14 or 2027-03-14T18:30.")
]


@app.callback(invoke_without_command=True)
def sensors(
    context: typer.Context,
    room: OnlyRoom = None,
    config_file: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Show each sensor's latest reading."""
    context.obj = (room, config_file)  # they may come before the verb or after it
    if context.invoked_subcommand:
        return
    with HubClient(hub_folder(config_file)) as hub:
        readings = hub.readings(room)
    if as_json:
        for reading in readings:
            print(json.dumps(reading))
    elif readings:
        print_table(("Room", "Satellite", "Quantity", "Reading", "Age"), map(_row, readings))
    else:
        print("No readings yet. A satellite with sensors reports within a minute of connecting.")


@app.command()
def export(
    context: typer.Context,
    room: OnlyRoom = None,
    since: Moment = None,
    until: Moment = None,
    config_file: ConfigFile = None,
) -> None:
    """Print the history as CSV, oldest first."""
    earlier_room, earlier_config_file = context.obj
    with HubClient(hub_folder(config_file or earlier_config_file)) as hub:
        sys.stdout.buffer.writelines(hub.readings_as_csv(room or earlier_room, since, until))


def _row(reading: Json) -> tuple[str, ...]:
    age_s = reading["age_s"]
    age = f"{age_s:.0f} s" if age_s < 120 else f"{age_s / 60:.0f} min"
    return reading["room"], reading["source"], reading["quantity"], describe_reading(reading), age
