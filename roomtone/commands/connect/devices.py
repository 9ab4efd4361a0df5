"""Give the hub a Hue bridge or a Home Assistant (docs/guide/devices.md)."""

import asyncio
from collections.abc import Coroutine, Sequence
from typing import Annotated, Any, TypeVar
from urllib.parse import urlsplit

import typer

from roomtone.errors import Failure
from roomtone.listing import print_table
from roomtone.logs import printable
from roomtone.options import ConfigFile, ask_secret
from roomtone_hub.config import load_config
from roomtone_hub.connectors.services import Away, omissions
from roomtone_hub.home.connections import HOME_ASSISTANT, HUE, Connection, Login
from roomtone_hub.home.devices import Device

app = typer.Typer()

Result = TypeVar("Result")
Forget = Annotated[bool, typer.Option("--forget", help="Remove the connection and its devices.")]


@app.command()
def hue(
    address: Annotated[str | None, typer.Argument(help="Without it, search the network.")] = None,
    config_file: ConfigFile = None,
    forget: Forget = False,
) -> None:
    """Pair with a Philips Hue bridge, by pressing its button."""
    config = load_config(config_file)
    connection = Connection(config.data_dir, HUE)
    if forget:
        return _forget(connection)
    from roomtone_hub.connectors.hue import pairing as hue_pairing
    from roomtone_hub.connectors.hue.connector import list_bridge

    found = [_origin(address, "https").partition("://")[2]] if address else []
    if not found and config.discovery:
        found = _run(hue_pairing.find_bridges())
    if len(found) != 1:
        what = f"There are bridges at {', '.join(found)}" if found else "No bridge was found"
        raise Failure(f"{what}. Give an address, like `roomtone connect hue 192.168.1.20`.")
    fingerprint = _run(hue_pairing.fingerprint_at(found[0]))
    print(f"Press the round button on the bridge at {found[0]}.", flush=True)
    login = _run(hue_pairing.pair(found[0], fingerprint))
    return _keep(connection, login, _run(list_bridge(login)))


@app.command()
def home_assistant(
    url: Annotated[str | None, typer.Argument(help="Such as http://192.168.1.30:8123.")] = None,
    config_file: ConfigFile = None,
    forget: Forget = False,
) -> None:
    """Use the entities that a Home Assistant exposes to Assist."""
    connection = Connection(load_config(config_file).data_dir, HOME_ASSISTANT)
    if forget:
        return _forget(connection)
    if not url:
        raise Failure("Give its address, like `roomtone connect home-assistant 192.168.1.30:8123`.")
    from roomtone_hub.connectors.home_assistant.connector import list_home_assistant

    address = _origin(url, "http")
    login = Login(address=address, secret=ask_secret("An administrator's long-lived access token"))
    devices, rooms, left_out = _run(list_home_assistant(login))
    connection.save_rooms(rooms)
    return _keep(connection, login, devices, omissions(left_out))


def _origin(written: str, usual_scheme: str) -> str:
    """People paste what their browser shows, with a page's path on the end."""
    text = written.strip()
    try:
        url = urlsplit(text if "://" in text else f"{usual_scheme}://{text}")
        if url.scheme in ("http", "https") and url.hostname and url.port != 0 and not url.username:
            return f"{url.scheme}://{url.netloc}"
    except ValueError:
        pass
    raise Failure("That is not an address. Write it like 192.168.1.20 or http://192.168.1.30:8123.")


def _run(work: Coroutine[Any, Any, Result]) -> Result:
    try:
        return asyncio.run(work)
    except Away as why:
        raise Failure(f"Could not connect: {why}") from None
    except TimeoutError:
        raise Failure("Could not connect: it stopped answering. Try again.") from None


def _keep(
    connection: Connection, login: Login, devices: list[Device], remarks: Sequence[str] = ()
) -> None:
    connection.save_login(login)
    connection.save_devices(devices)
    rows = sorted((device.room.lower(), device.name, str(device.kind)) for device in devices)
    if rows:
        print_table(("Room", "Name", "Kind"), rows)
    for remark in remarks:
        print(printable(remark))
    print(f"Connected, with {len(rows)} devices and scenes. Restart the hub to use them.")


def _forget(connection: Connection) -> None:
    connection.forget()
    print("Forgotten. Restart the hub, and revoke Roomtone's key in the service's own settings.")
