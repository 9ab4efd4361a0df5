"""Options that several subcommands share."""

import os
import sys
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import platformdirs
import typer

from roomtone.errors import Failure

ConfigFile = Annotated[
    Path | None,
    typer.Option("--config", metavar="FILE", help="The hub's config file, if not the usual one."),
]
SettingsPath = Annotated[
    Path | None,
    typer.Option("--settings", metavar="FILE", help="The satellite's settings, if elsewhere."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
ByBroker = Annotated[bool, typer.Option("--mqtt", help="Link it through the MQTT broker.")]
HubUrl = Annotated[
    str | None,
    typer.Option(envvar="ROOMTONE_URL", help="Another machine's hub. It needs ROOMTONE_TOKEN."),
]


def usual_satellite_settings() -> Path:
    return platformdirs.user_config_path("roomtone") / "satellite.toml"


def own_token() -> bytes | None:
    """From the environment, as an argument would show in the list of processes."""
    token = os.environ.get("ROOMTONE_TOKEN", "").strip()
    if not (token.isascii() and token.isprintable()):
        raise Failure("ROOMTONE_TOKEN is not a token. Copy it again.")
    return token.encode() or None


def checked_url(written: str) -> str:
    try:
        url = urlsplit(written.strip())
        if url.scheme in ("http", "https") and url.hostname and url.port != 0 and not url.username:
            return f"{url.scheme}://{url.netloc}{url.path.rstrip('/')}"
    except ValueError:
        pass
    raise Failure("That is not a URL. Write it like https://192.168.1.10:8723.")


def person_named(name: str) -> str:
    from roomtone_hub.config.fields import room_name  # slow to import, and few commands need it

    try:
        return room_name(name)
    except ValueError as error:
        raise Failure(f"That is no person's name: {error}.") from None


def ask_secret(prompt: str, twice: bool = False) -> str:
    """A secret is typed unseen or piped in. As an argument, the shell's history would keep it."""
    if sys.stdin.isatty():
        return str(typer.prompt(prompt, hide_input=True, confirmation_prompt=twice)).strip()
    return sys.stdin.buffer.readline().decode("utf-8-sig", "replace").strip()
