"""Sign in to Spotify with the owner's own app (docs/guide/music.md)."""

import asyncio
import sys
from contextlib import aclosing
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from roomtone.errors import Failure
from roomtone.options import ConfigFile
from roomtone.saving import checking, save
from roomtone_hub.config import load_config
from roomtone_hub.language.language import load_language
from roomtone_hub.support.tasks import Tasks

app = typer.Typer()


@app.command()
def spotify(
    client_id: Annotated[
        str | None, typer.Argument(help="Your Spotify app's. Without it, the last one used.")
    ] = None,
    config_file: ConfigFile = None,
    forget: Annotated[bool, typer.Option("--forget", help="Sign out, speakers too.")] = False,
) -> None:
    """Sign in to Spotify, to play by name."""
    from roomtone_hub.connectors.spotify import account
    from roomtone_hub.settings.connecting import spotify as connecting

    config = load_config(config_file)
    if forget:
        save(connecting.forgetting(config))
        return
    print("Before you go on:", *connecting.CAVEATS, sep="\n- ", end="\n\n")
    if not client_id and (earlier := account.read_login(config.data_dir)):
        client_id = earlier.client_id
    if not client_id:
        print(connecting.how_to_make_an_app(), end="\n\n")
        client_id = _ask("Its client ID")
    sign_in = connecting.begin_sign_in(client_id)
    print(
        f"Open this in a browser on any device, and agree:\n\n{sign_in.address}\n\n"
        "The browser then goes to a page at 127.0.0.1 that does not load. That is as it should be."
    )
    pasted = _ask("Paste that page's whole address")
    save(checking(connecting.finish_sign_in(config, sign_in, pasted, load_language())))
    asyncio.run(_list_speakers(config.data_dir))


def _ask(prompt: str) -> str:
    print(f"{prompt}: ", end="", flush=True)
    return sys.stdin.readline().strip()


async def _list_speakers(data_dir: Path) -> None:
    from roomtone_hub.connectors.spotify import account
    from roomtone_hub.connectors.spotify.web_api import WebApi
    from roomtone_hub.music.terms import Trouble

    now = partial(datetime.now, UTC)
    async with account.new_client() as client, aclosing(Tasks()) as tasks:
        try:
            devices = await WebApi(client, account.Account(data_dir, client, now), tasks).devices()
        except Trouble as trouble:
            raise Failure(
                f"Signed in, but the first request failed. {trouble.said(load_language())}"
            ) from None
    print(f"\nSpeakers that Spotify sees: {', '.join(one.name for one in devices) or 'none yet'}.")
