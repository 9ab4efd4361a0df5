"""Sign in to Spotify with the owner's own app (docs/guide/music.md)."""

import asyncio
import re
import shutil
import sys
from contextlib import aclosing
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import parse_qsl

import typer

from roomtone.errors import Failure
from roomtone.logs import printable
from roomtone.options import ConfigFile
from roomtone_hub.config import load_config
from roomtone_hub.config.music import SPOTIFY_LOGIN, SpotifySettings
from roomtone_hub.language.language import load_language
from roomtone_hub.support.tasks import Tasks

if TYPE_CHECKING:
    from roomtone_hub.connectors.spotify.account import OAuthFlow

app = typer.Typer()

CAVEATS = """\
Before you go on:
- Spotify's developer policy has restricted voice control of Spotify, and mixing its audio with
  other audio. Roomtone does both. Read https://developer.spotify.com/policy and decide.
- go-librespot, which plays the audio, is unofficial. Spotify may block it or your account.
- Neither it nor this sign-in has been run against the live service by this project.
- It needs Premium, and the sign-in lasts six months.
"""


@app.command()
def spotify(
    client_id: Annotated[
        str | None, typer.Argument(help="Your Spotify app's. Without it, the last one used.")
    ] = None,
    config_file: ConfigFile = None,
    forget: Annotated[bool, typer.Option("--forget", help="Sign out, speakers too.")] = False,
) -> None:
    """Sign in to Spotify, to play by name."""
    from roomtone_hub.connectors.spotify import account, librespot

    config = load_config(config_file)
    if forget:
        (config.data_dir / SPOTIFY_LOGIN).unlink(missing_ok=True)
        if (speakers := config.data_dir / "spotify").exists():
            shutil.rmtree(speakers)
        print("Forgotten. Restart the hub, and remove the app at spotify.com/account/apps.")
        return
    was_in_use = config.music.uses_spotify(config.data_dir)
    print(CAVEATS)
    if not client_id and (earlier := account.read_login(config.data_dir)):
        client_id = earlier.client_id
    if not client_id:
        print(
            "Make an app at https://developer.spotify.com/dashboard, for the Web API, with this"
            f" redirect URI:\n  {account.REDIRECT}\n"
        )
        client_id = _ask("Its client ID")
    if not re.fullmatch(r"[0-9a-fA-F]{32}", client_id := client_id.strip(" \"'")):
        raise Failure("A client ID is 32 letters and digits. Copy it from your app's settings.")
    sign_in = account.OAuthFlow(client_id.lower())
    print(
        f"Open this in a browser on any device, and agree:\n\n{sign_in.address}\n\n"
        "The browser then goes to a page at 127.0.0.1 that does not load. That is as it should be."
    )
    code = _code_in(_ask("Paste that page's whole address"), sign_in.state)
    asyncio.run(_finish(sign_in, code, config.data_dir))
    print("Signed in." if was_in_use else "Signed in. Restart the hub.")
    if not shutil.which(program := (config.music.spotify or SpotifySettings()).program):
        print(f"To play on satellites, the hub also needs {program}. {librespot.INSTALL}")
    print("Pick one of your rooms as the speaker in the Spotify app, once.")


def _ask(prompt: str) -> str:
    print(f"{prompt}: ", end="", flush=True)
    return sys.stdin.readline().strip()


def _code_in(pasted: str, state: str) -> str:
    query = dict(parse_qsl(pasted.strip(" \"'<>").partition("?")[2].partition("#")[0]))
    if "error" in query:
        raise Failure(f"Spotify did not sign you in ({printable(query['error'])}). Try again.")
    if "code" not in query:
        raise Failure("That address has no code. Try again, and paste the one after you agree.")
    if query.get("state") != state:
        raise Failure("That address is cut short, or from an earlier try. Try again.")
    return query["code"]


async def _finish(sign_in: "OAuthFlow", code: str, data_dir: Path) -> None:
    from roomtone_hub.connectors.spotify import account
    from roomtone_hub.connectors.spotify.web_api import WebApi
    from roomtone_hub.music.terms import Trouble

    now = partial(datetime.now, UTC)
    async with account.new_client() as client, aclosing(Tasks()) as tasks:
        try:
            account.write_login(data_dir, await sign_in.finish(client, code, now()))
        except Trouble as trouble:
            is_stale = trouble.key == "spotify_expired"
            why = (
                "That address is used or too old. Try again."
                if is_stale
                else trouble.said(load_language())
            )
            raise Failure(why) from None
        try:
            devices = await WebApi(client, account.Account(data_dir, client, now), tasks).devices()
        except Trouble as trouble:
            raise Failure(
                f"Signed in, but the first request failed. {trouble.said(load_language())}"
            ) from None
    print(f"\nSpeakers that Spotify sees: {', '.join(one.name for one in devices) or 'none yet'}.")
