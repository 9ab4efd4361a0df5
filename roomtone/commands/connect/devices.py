"""Give the hub a Hue bridge or a Home Assistant (docs/guide/devices.md)."""

from typing import Annotated

import typer

from roomtone.errors import Failure
from roomtone.listing import print_table
from roomtone.options import ConfigFile, ask_secret
from roomtone.saving import checking, save
from roomtone_hub.config import load_config
from roomtone_hub.home.connections import HOME_ASSISTANT, HUE, Login
from roomtone_hub.home.devices import Device
from roomtone_hub.settings.change import Change
from roomtone_hub.settings.connecting.devices import (
    find_bridge,
    forgetting,
    home_assistant_at,
    pair_bridge,
    sign_in_to_home_assistant,
)

app = typer.Typer()

Forget = Annotated[bool, typer.Option("--forget", help="Remove the connection and its devices.")]


@app.command()
def hue(
    address: Annotated[str | None, typer.Argument(help="Without it, search the network.")] = None,
    config_file: ConfigFile = None,
    forget: Forget = False,
) -> None:
    """Pair with a Philips Hue bridge, by pressing its button."""
    config = load_config(config_file)
    if forget:
        return save(forgetting(config.data_dir, HUE))
    bridge = checking(find_bridge(config, address, "`roomtone connect hue 192.168.1.20`"))
    print(f"Press the round button on the bridge at {bridge[0]}.", flush=True)
    return _keep(*checking(pair_bridge(config.data_dir, *bridge)))


@app.command()
def home_assistant(
    url: Annotated[str | None, typer.Argument(help="Such as http://192.168.1.30:8123.")] = None,
    config_file: ConfigFile = None,
    forget: Forget = False,
) -> None:
    """Use the entities that a Home Assistant exposes to Assist."""
    data_dir = load_config(config_file).data_dir
    if forget:
        return save(forgetting(data_dir, HOME_ASSISTANT))
    if not url:
        raise Failure("Give its address, like `roomtone connect home-assistant 192.168.1.30:8123`.")
    address = home_assistant_at(url)
    login = Login(address=address, secret=ask_secret("An administrator's long-lived access token"))
    return _keep(*checking(sign_in_to_home_assistant(data_dir, login)))


def _keep(change: Change, devices: list[Device]) -> None:
    if rows := sorted((one.room.lower(), one.name, str(one.kind)) for one in devices):
        print_table(("Room", "Name", "Kind"), rows)
    save(change)
