"""Spotify, by way of the owner's own app (docs/guide/music.md)."""

import re
import shutil
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl

from roomtone_hub.config import Config
from roomtone_hub.config.music import SPOTIFY_LOGIN, SpotifySettings
from roomtone_hub.language.language import Language
from roomtone_hub.music.terms import Trouble
from roomtone_hub.settings.change import Change
from roomtone_hub.settings.refusals import Refused

if TYPE_CHECKING:  # a hub without Spotify never loads these
    from roomtone_hub.connectors.spotify.account import OAuthFlow

CAVEATS = (
    "Spotify's developer policy has restricted voice control of Spotify, and mixing its audio with "
    "other audio. Roomtone does both. Read https://developer.spotify.com/policy and decide.",
    "go-librespot, which plays the audio, is unofficial. Spotify may block it or your account.",
    "Neither it nor this sign-in has been run against the live service by this project.",
    "It needs Premium, and the sign-in lasts six months.",
)


def how_to_make_an_app() -> str:
    from roomtone_hub.connectors.spotify.account import REDIRECT

    return (
        "Make an app at https://developer.spotify.com/dashboard, for the Web API, with this"
        f" redirect URI:\n  {REDIRECT}"
    )


def begin_sign_in(client_id: str) -> "OAuthFlow":
    from roomtone_hub.connectors.spotify.account import OAuthFlow

    if not re.fullmatch(r"[0-9a-fA-F]{32}", client_id := client_id.strip(" \"'")):
        raise Refused("A client ID is 32 letters and digits. Copy it from your app's settings.")
    return OAuthFlow(client_id.lower())


async def finish_sign_in(
    config: Config, sign_in: "OAuthFlow", pasted: str, language: Language
) -> Change:
    """`pasted` is the address that Spotify sent the browser to."""
    from roomtone_hub.connectors.spotify import account, librespot

    code = _code_in(pasted, sign_in.state)
    async with account.new_client() as client:
        try:
            login = await sign_in.finish(client, code, datetime.now(UTC))
        except Trouble as trouble:
            if trouble.key == "spotify_expired":
                raise Refused("That address is used or too old. Try again.") from None
            raise Refused(trouble.said(language)) from None
    notes = ["Pick one of your rooms as the speaker in the Spotify app, once."]
    if not shutil.which(program := (config.music.spotify or SpotifySettings()).program):
        notes.insert(0, f"To play on satellites, the hub also needs {program}. {librespot.INSTALL}")
    write = partial(account.write_login, config.data_dir, login)
    return Change("Signed in to Spotify", (), [config.data_dir / SPOTIFY_LOGIN], write, notes)


def forgetting(config: Config) -> Change:
    """The speakers are signed out too, and must each be picked in the app again."""
    file, speakers = config.data_dir / SPOTIFY_LOGIN, config.data_dir / "spotify"

    def write() -> None:
        file.unlink(missing_ok=True)
        if speakers.exists():
            shutil.rmtree(speakers)

    note = "Remove the app at spotify.com/account/apps too."
    return Change("Signed out of Spotify", (), [file], write, [note])


def _code_in(pasted: str, state: str) -> str:
    query = dict(parse_qsl(pasted.strip(" \"'<>").partition("?")[2].partition("#")[0]))
    if "error" in query:
        why = "".join(filter(str.isprintable, query["error"]))
        raise Refused(f"Spotify did not sign you in ({why}). Try again.")
    if "code" not in query:
        raise Refused("That address has no code. Try again, and paste the one after you agree.")
    if query.get("state") != state:
        raise Refused("That address is cut short, or from an earlier try. Try again.")
    return query["code"]
