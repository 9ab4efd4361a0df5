"""Signing in with PKCE, and keeping an access token fresh. No token is ever logged."""

import asyncio
import base64
import hashlib
import logging
import math
import secrets
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path
from urllib.parse import urlencode

import httpx
from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from roomtone_hub.config.music import SPOTIFY_LOGIN
from roomtone_hub.music.terms import Trouble
from roomtone_hub.store.private_files import lasting_secret, write_private
from roomtone_hub.support.errors import StartupError
from roomtone_hub.support.limited_replies import limited_client

log = logging.getLogger(__name__)

ACCOUNTS = "https://accounts.spotify.com"
REDIRECT = "http://127.0.0.1:8724/spotify"  # Spotify takes plain HTTP only to this address
SCOPES = (
    "user-read-playback-state user-modify-playback-state user-library-read"
    " playlist-read-private playlist-read-collaborative user-read-currently-playing"
)
LASTS = timedelta(days=181)  # the shortest six months; refreshing does not extend them
WARN_DAYS = 7
WAIT_S = 5
SPARE_S = 60


class SpotifyLogin(BaseModel):
    client_id: str
    refresh_token: str = Field(repr=False)  # nothing, once Spotify has refused it
    signed_in_at: AwareDatetime


class OAuthTokens(BaseModel):
    access_token: str = Field(repr=False, pattern=r"^[!-~]+$")
    refresh_token: str | None = Field(None, repr=False)
    expires_in: float = 3600


def new_client() -> httpx.AsyncClient:
    return limited_client(timeout=WAIT_S)


def read_login(data_dir: Path) -> SpotifyLogin | None:
    if not (file := data_dir / SPOTIFY_LOGIN).exists():
        return None
    try:
        return SpotifyLogin.model_validate_json(lasting_secret(file, bytes))
    except ValidationError:
        return None


def write_login(data_dir: Path, login: SpotifyLogin) -> None:
    write_private(data_dir / SPOTIFY_LOGIN, login.model_dump_json().encode())


class OAuthFlow:
    """One attempt. The code that the browser brings back is useless without its verifier."""

    def __init__(self, client_id: str) -> None:
        self._client_id, self._verifier = client_id, secrets.token_urlsafe(64)
        self.state = secrets.token_urlsafe(16)

    @property
    def address(self) -> str:
        digest = hashlib.sha256(self._verifier.encode()).digest()
        query = {
            "client_id": self._client_id,
            "response_type": "code",
            "redirect_uri": REDIRECT,
            "scope": SCOPES,
            "state": self.state,
            "code_challenge_method": "S256",
            "code_challenge": base64.urlsafe_b64encode(digest).rstrip(b"=").decode(),
        }
        return f"{ACCOUNTS}/authorize?{urlencode(query)}"

    async def finish(self, client: httpx.AsyncClient, code: str, now: datetime) -> SpotifyLogin:
        tokens = await _ask_for_tokens(
            client,
            grant_type="authorization_code",
            client_id=self._client_id,
            code=code,
            redirect_uri=REDIRECT,
            code_verifier=self._verifier,
        )
        if not tokens.refresh_token:
            raise Trouble("spotify_garbled")
        return SpotifyLogin(
            client_id=self._client_id, refresh_token=tokens.refresh_token, signed_in_at=now
        )


async def _ask_for_tokens(client: httpx.AsyncClient, **form: str) -> OAuthTokens:
    try:
        response = await client.post(f"{ACCOUNTS}/api/token", data=form)
    except httpx.HTTPError:
        raise Trouble("spotify_away") from None
    if response.status_code in (400, 401) and "invalid_grant" in response.text:
        raise Trouble("spotify_expired")
    if response.status_code in (400, 401) and "invalid_client" in response.text:
        raise Trouble("spotify_wrong_app")
    if not response.is_success:
        raise Trouble("spotify_away")
    try:
        return OAuthTokens.model_validate_json(response.content)
    except ValidationError:
        raise Trouble("spotify_garbled") from None


class Account:
    """It follows the login file, so signing in again needs no restart."""

    def __init__(
        self, data_dir: Path, client: httpx.AsyncClient, now: Callable[[], datetime]
    ) -> None:
        self._data_dir, self._client, self._now = data_dir, client, now
        self.login: SpotifyLogin | None = None
        self._on_disk: SpotifyLogin | None = None
        self._token, self._good_until = "", -math.inf
        self._lock = asyncio.Lock()  # a refresh token may be good for one use only

    def obstacle(self) -> Trouble | None:
        if not self.login:
            return Trouble("spotify_not_connected")
        return None if self.login.refresh_token else Trouble("spotify_expired")

    def warning(self) -> Trouble | None:
        if not self.login or not self.login.refresh_token:
            return None
        days = (self.login.signed_in_at + LASTS - self._now()) / timedelta(days=1)
        count = max(1, math.ceil(days))
        return Trouble("spotify_expiring", count=count) if days <= WARN_DAYS else None

    async def reload(self) -> None:
        async with self._lock:
            await self._reload()

    async def token(self, refused: str = "") -> str:
        """`refused` is one that Spotify has just turned down."""
        async with self._lock:
            clock = asyncio.get_running_loop().time
            if self._token == refused or clock() >= self._good_until:
                await self._reload()
                if trouble := self.obstacle():
                    raise trouble
                tokens = await self._refresh()
                self._token = tokens.access_token
                self._good_until = clock() + tokens.expires_in - SPARE_S
            return self._token

    async def _refresh(self) -> OAuthTokens:
        assert self.login
        login = self.login
        try:
            tokens = await _ask_for_tokens(
                self._client,
                grant_type="refresh_token",
                client_id=login.client_id,
                refresh_token=login.refresh_token,
            )
        except Trouble as trouble:
            if trouble.key == "spotify_expired":
                await self._replace_token(login, "")
            raise
        if tokens.refresh_token and tokens.refresh_token != login.refresh_token:
            await self._replace_token(login, tokens.refresh_token)
        return tokens

    async def _replace_token(self, login: SpotifyLogin, token: str) -> None:
        await self._reload()
        if self.login != login:  # somebody signed in meanwhile, or out
            return
        self.login = login.model_copy(update={"refresh_token": token})
        try:
            await asyncio.to_thread(write_login, self._data_dir, self.login)
            self._on_disk = self.login
        except StartupError as error:
            log.error("Spotify may need signing in again after a restart. %s", error)

    async def _reload(self) -> None:
        try:
            login = await asyncio.to_thread(read_login, self._data_dir)
        except StartupError as error:
            log.debug("%s", error)
            return
        if login != self._on_disk:
            self.login = self._on_disk = login
            self._token, self._good_until = "", -math.inf
