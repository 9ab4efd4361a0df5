"""`roomtone open`: sign a browser in to the hub's page."""

import os
import sys
import webbrowser
from datetime import datetime
from typing import Annotated

import typer

from roomtone.client import HubClient
from roomtone.errors import Failure
from roomtone.listing import print_table
from roomtone.options import ConfigFile
from roomtone_hub.config import Config, load_config

app = typer.Typer()


@app.command("open")
def open_page(
    config_file: ConfigFile = None,
    phone: Annotated[
        bool, typer.Option("--phone", help="Show a link and a QR code for another device.")
    ] = False,
    only_print: Annotated[bool, typer.Option("--print", help="Start no browser.")] = False,
    show: Annotated[bool, typer.Option("--list", help="List the signed-in browsers.")] = False,
    sign_out: Annotated[
        str | None, typer.Option(metavar="ID", help='End that sign-in, or "all" of them.')
    ] = None,
) -> None:
    """Open the hub's page with a new sign-in link, which works once."""
    config = load_config(config_file)
    with HubClient(config) as hub:
        if sign_out is not None:
            hub.end_sign_in(None if sign_out == "all" else sign_out)
            print("Signed out.")
        elif show:
            _list(hub, config)
        elif phone:
            _show_to_phone(hub.sign_in_link()["phone_link"])
        else:
            print(hub.sign_in_link()["link"])
            if not only_print and _has_a_screen():
                webbrowser.open(hub.sign_in_link()["link"])  # the printed one stays good


def _list(hub: HubClient, config: Config) -> None:
    rows = []
    for each in hub.sign_ins():
        since = datetime.fromisoformat(each["since"]).astimezone(config.zone)
        rows.append((each["id"], each["browser"], f"{since:%Y-%m-%d %H:%M}"))
    if rows:
        print_table(("ID", "Browser", "Since"), rows)
    else:
        print("No browser is signed in.")


def _show_to_phone(link: str | None) -> None:
    if not link:
        raise Failure(
            "A phone needs HTTPS. Turn on Phones under Settings on the hub's page, "
            "or add the line [https] to its config."
        )
    if sys.stdout.isatty():
        import segno

        segno.make(link).terminal(compact=True)
    print(link)


def _has_a_screen() -> bool:
    """Without one, `webbrowser` would start a text browser, which cannot sign in."""
    desktop = sys.platform == "darwin" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    return bool(desktop) and sys.stdout.isatty()
