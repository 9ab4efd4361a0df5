"""`roomtone pin`: set the PIN that opens doors (docs/reference/permissions.md)."""

import typer

from roomtone.errors import Failure
from roomtone.options import ConfigFile, ask_secret
from roomtone_hub.actions.pin import store_pin
from roomtone_hub.config import load_config

app = typer.Typer()


@app.command()
def pin(config_file: ConfigFile = None) -> None:
    """Set the PIN that unlocking and opening doors needs. A running hub uses it at once."""
    config = load_config(config_file)
    try:
        store_pin(config.data_dir, ask_secret("New PIN", twice=True))
    except ValueError as error:
        raise Failure(f"{error} Nothing was changed.") from None
    print("The PIN is set.")
