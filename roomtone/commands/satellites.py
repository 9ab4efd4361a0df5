"""`roomtone satellites`: list, pair and manage the hub's satellites (docs/guide/satellites.md)."""

import json
from pathlib import Path
from typing import Annotated

import typer

from roomtone.client import HubClient, Json
from roomtone.firmware.updating import update_boards
from roomtone.hub_folder import hub_folder
from roomtone.listing import describe_reading, print_table
from roomtone.options import AsJson, ByBroker, ConfigFile

app = typer.Typer()

Name = Annotated[str, typer.Argument(help="The satellite's name, as listed.")]


def _hub(context: typer.Context, config_file: Path | None) -> HubClient:
    """--config may come before the verb or after it."""
    return HubClient(hub_folder(config_file or context.obj))


@app.callback(invoke_without_command=True)
def satellites(
    context: typer.Context, config_file: ConfigFile = None, as_json: AsJson = False
) -> None:
    """List the hub's satellites, or manage the paired ones."""
    context.obj = config_file
    if context.invoked_subcommand:
        return
    with _hub(context, config_file) as hub:
        listing = hub.satellites()
    if as_json:
        for satellite in listing:
            print(json.dumps(satellite))
    elif listing:
        headings = ("Name", "Room", "Kind", "State", "Volume", "Readings", "Fault")
        print_table(headings, map(_row, listing))
    else:
        print("No satellites yet. Add one with `roomtone satellites pair --room ROOM`.")


@app.command()
def pair(
    context: typer.Context,
    room: Annotated[str, typer.Option(help="The room that the satellite will be in.")],
    name: Annotated[str | None, typer.Option(help="Its name; by default, the room's.")] = None,
    mqtt: ByBroker = False,
    config_file: ConfigFile = None,
) -> None:
    """Print the string that pairs one satellite."""
    with _hub(context, config_file) as hub:
        invitation = hub.invite(room, name, mqtt=mqtt)
    typer.echo("Give this to `roomtone satellite --pair`. It works once, within an hour.", err=True)
    print(invitation)


@app.command()
def rename(
    context: typer.Context, name: Name, new_name: str, config_file: ConfigFile = None
) -> None:
    """Give a satellite another name."""
    with _hub(context, config_file) as hub:
        hub.change_satellite(name, {"name": new_name})
    print(f"Renamed {name} to {new_name}.")


@app.command()
def move(context: typer.Context, name: Name, room: str, config_file: ConfigFile = None) -> None:
    """Put a satellite in another room."""
    with _hub(context, config_file) as hub:
        hub.change_satellite(name, {"room": room})
    print(f"Moved {name} to the {room}.")


@app.command()
def volume(
    context: typer.Context,
    name: Name,
    percent: Annotated[int, typer.Argument(min=0, max=100)],
    config_file: ConfigFile = None,
) -> None:
    """Set a satellite's volume."""
    with _hub(context, config_file) as hub:
        hub.change_satellite(name, {"volume": percent})
    print(f"Set the volume of {name} to {percent}%.")


@app.command()
def revoke(context: typer.Context, name: Name, config_file: ConfigFile = None) -> None:
    """Cut a satellite off, until it is paired again."""
    with _hub(context, config_file) as hub:
        hub.revoke(name)
    print(f"Revoked {name}.")


@app.command()
def update(
    context: typer.Context,
    name: Annotated[str | None, typer.Argument(help="By default, every ESP32.")] = None,
    config_file: ConfigFile = None,
) -> None:
    """Send this Roomtone's firmware to ESP32 satellites, over the network."""
    with _hub(context, config_file) as hub:
        update_boards(hub, name)


def _row(satellite: Json) -> tuple[str, ...]:
    state = "muted" if satellite["muted"] else "online" if satellite["online"] else "offline"
    if satellite["headroom"] is not None:
        state += f", {satellite['headroom']}% headroom"
    loudness = "" if satellite["volume"] is None else f"{satellite['volume']}%"
    readings = ", ".join(
        (f"{each['quantity']} " if each["unit"] == "cm" else "") + describe_reading(each)
        for each in satellite["readings"]
    )
    names = (satellite["name"], satellite["room"], satellite["kind"])
    return (*names, state, loudness, readings, satellite["fault"] or "")
