"""`roomtone restore`: put a backup in place, here or on another machine (docs/guide/upkeep.md)."""

from pathlib import Path
from typing import Annotated

import typer

from roomtone.options import ConfigFile
from roomtone.upkeep import restore as restoring
from roomtone_hub.support.paths import default_config_path

app = typer.Typer()


@app.command()
def restore(
    backup: Annotated[Path, typer.Argument(help="A backup, or one of the hub's snapshots.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="Set aside the data and settings that are here.")
    ] = False,
    keep_config: Annotated[
        bool, typer.Option("--keep-config", help="Restore only the data folder.")
    ] = False,
    config_file: ConfigFile = None,
) -> None:
    """Restore a backup, with the hub stopped. Satellites need no new pairing."""
    config_file = config_file or default_config_path()
    aside, damage = restoring.restore(backup, config_file, replace, keep_config)
    if damage:
        print(f"The backup's database {damage} What is sound has been restored.")
    if aside:
        print(f"What was here is now in {aside}. Delete it once you are sure.")
    print("Restored. Stop the old hub if it still runs, then start this one.")
