"""`roomtone service`: start the hub, a satellite or the broker at boot (docs/guide/upkeep.md)."""

import os
import sys
from enum import StrEnum
from typing import Annotated

import typer

from roomtone.errors import Failure
from roomtone.options import ConfigFile
from roomtone.upkeep.service import service_manager
from roomtone_hub.config import load_config
from roomtone_hub.store.private_files import write_private
from roomtone_hub.support.extras import require_extra

app = typer.Typer(no_args_is_help=True)


class Part(StrEnum):
    HUB = "hub"
    SATELLITE = "satellite"
    BROKER = "broker"


Which = Annotated[Part, typer.Argument(help="What to run.")]

_SUBCOMMANDS = {Part.HUB: ["serve"], Part.SATELLITE: ["satellite"], Part.BROKER: ["mqtt", "broker"]}
_NEEDS = {
    Part.HUB: ("hub", "ctranslate2"),
    Part.SATELLITE: ("satellite", "sounddevice"),
    Part.BROKER: ("mqtt", "aiomqtt"),
}
# With these, a service finds the same files and programs as the shell that installed it.
_INHERITED = ("PATH", "ROOMTONE_MODELS", "XDG_CONFIG_HOME", "XDG_DATA_HOME")


@app.command()
def install(
    part: Which = Part.HUB,
    only_print: Annotated[bool, typer.Option("--print", help="Show it; change nothing.")] = False,
    config_file: ConfigFile = None,
) -> None:
    """Write a systemd unit or a launchd agent for this user, and start it."""
    command = [sys.executable, "-P", "-m", "roomtone", *_SUBCOMMANDS[part]]
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    if part is Part.SATELLITE:
        if config_file:
            raise Failure("A satellite has no config file. Leave out --config.")
        environment["OPENBLAS_NUM_THREADS"] = "1"  # threads would only spin on sums this small
    else:
        config = load_config(config_file)  # a mistake shows here, and not in a log
        if part is Part.BROKER and not config.broker:
            raise Failure("The config file has no [broker] section. Add that line to its end.")
        command += ["--config", str(config_file.absolute())] if config_file else []
    manager = service_manager(part)
    definition = manager.definition(command, environment)
    if only_print:
        return print(definition, end="")
    require_extra(f"The {part}", *_NEEDS[part])  # or it would fail every 3 s, out of sight
    write_private(manager.file, definition.encode())
    print(f"Wrote {manager.file}")
    manager.start()
    return print(f"Started. {manager.advice}")


@app.command()
def uninstall(part: Which = Part.HUB) -> None:
    """Stop the service and remove it. Data and settings stay."""
    manager = service_manager(part)
    if not manager.file.exists():
        raise Failure(f"The {part} is not installed as a service: there is no {manager.file}.")
    manager.stop()
    manager.file.unlink(missing_ok=True)
    print("Stopped and removed. Data and settings are untouched.")
