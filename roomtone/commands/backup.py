"""`roomtone backup`: copy all that the hub knows into one file (docs/guide/upkeep.md)."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from roomtone.errors import Failure
from roomtone.options import ConfigFile
from roomtone.upkeep.backup import write_backup
from roomtone_hub.config import load_config
from roomtone_hub.support.paths import default_config_path

app = typer.Typer()


@app.command()
def backup(
    to: Annotated[
        Path, typer.Argument(help="A new .zip file, or a folder to put one in.")
    ] = Path(),
    config_file: ConfigFile = None,
) -> None:
    """Back up the settings, pairings, keys and history. The hub may be running."""
    config = load_config(config_file)
    is_folder = to.is_dir() or not to.suffix
    file = to / f"roomtone-{datetime.now():%Y-%m-%d-%H%M%S}.zip" if is_folder else to
    left_out, damage = write_backup(file, config, config_file or default_config_path())
    for path in left_out:
        print(f"The backup leaves out {path}. Copy that yourself.")
    print(f"Wrote {file}. It holds the hub's keys and what was said at home: keep it private.")
    if damage:
        raise Failure(
            f"The hub's database {damage} The backup holds what is sound, and can be restored. "
            "Keep your earlier ones too, and run `roomtone doctor`."
        )
