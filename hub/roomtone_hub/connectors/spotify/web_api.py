"""The requests that Roomtone makes of Spotify's Web API, and what each refusal means."""

import asyncio
import math
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from datetime import timedelta
from typing import Annotated, Any, Generic, TypeVar
from urllib.parse import quote

import httpx
from pydantic import BaseModel, BeforeValidator, ValidationError

from roomtone_hub.connectors.spotify.account import Account
from roomtone_hub.music.terms import Heading, Progress, Trouble, tidy
from roomtone_hub.support.tasks import Tasks

API = "https://api.spotify.com/v1"
MOST_RESULTS = 10  # of a search; more is refused
PAGE = 50
MOST_PAGES = 4
USUAL_WAIT_S = 30
SHORT_WAIT_S = 1  # is sat out, not spoken of
ANSWER_WITHIN_S = 2.5  # a command that somebody is waiting on
MOST_SKIPS = 10  # each is a request

Model = TypeVar("Model", bound=BaseModel)
Text = Annotated[str, BeforeValidator(tidy)]


class Item(BaseModel):
    """A track, an album, an artist or a playlist."""

    name: Text = ""
    uri: str = ""
    artists: list["Item"] = []
    album: "Item | None" = None
    duration_ms: int = 0

    @property
    def artist(self) -> str:
        return self.artists[0].name if self.artists else ""

    def heading(self) -> Heading:
        return Heading(self.name, self.artist, self.album.name if self.album else "")


class Saved(BaseModel):
    track: Item | None = None


class ResultPage(BaseModel, Generic[Model]):
    items: list[Model | None] = []  # what this app may not see comes as null
    total: int = 0


class SpotifyDevice(BaseModel):
    id: str | None = None
    name: Text = ""
    is_restricted: bool = False
    volume_percent: int | None = None


class Playback(BaseModel):
    device: SpotifyDevice = SpotifyDevice()
    is_playing: bool = False
    shuffle_state: bool = False
    repeat_state: str = "off"
    item: Item | None = None
    progress_ms: int | None = None


class Queue(BaseModel):
    currently_playing: Item | None = None
    queue: list[Item | None] = []


class _User(BaseModel):
    id: str


class _Devices(BaseModel):
    devices: list[SpotifyDevice]


class _Results(BaseModel):
    tracks: ResultPage[Item] = ResultPage()
    albums: ResultPage[Item] = ResultPage()
    artists: ResultPage[Item] = ResultPage()
    playlists: ResultPage[Item] = ResultPage()


class WebApi:
    """Every call raises `Trouble`, with the reason to be spoken."""

    def __init__(self, client: httpx.AsyncClient, account: Account, tasks: Tasks) -> None:
        self._client, self._account, self._tasks = client, account, tasks
        self._clock = asyncio.get_running_loop().time
        self._held_until, self._is_out_of_quota = -math.inf, False

    async def search(self, words: str, types: Sequence[str]) -> dict[str, list[Item]]:
        query = words.replace(":", " ")  # a colon would make a filter of the word before it
        found = await self._get(
            _Results, "/search", q=query, type=",".join(types), limit=MOST_RESULTS
        )
        return {kind: [one for one in getattr(found, f"{kind}s").items if one] for kind in types}

    async def playlists(self) -> list[Item]:
        return await self._pages(ResultPage[Item], "/me/playlists")

    async def liked(self) -> list[Item]:
        return [
            one.track for one in await self._pages(ResultPage[Saved], "/me/tracks") if one.track
        ]

    async def liked_context(self) -> str:
        """The apps' name for the liked songs. The Web API takes it, but does not document it."""
        return f"spotify:user:{quote((await self._get(_User, '/me')).id)}:collection"

    async def devices(self) -> list[SpotifyDevice]:
        return (await self._get(_Devices, "/me/player/devices")).devices

    async def playback(self) -> Playback:
        return await self._get(Playback, "/me/player")

    async def queue(self) -> Queue:
        return await self._get(Queue, "/me/player/queue")

    async def transfer(self, device: str) -> None:
        await self._send("PUT", "/me/player", {}, {"device_ids": [device], "play": True})

    async def command(self, name: str, device: str, body: object = None, **query: Any) -> None:
        """Any success will do: it should be a bare 204, but some come with a body of text."""
        method = "POST" if name in ("next", "previous", "queue") else "PUT"
        await self._send(method, f"/me/player/{name}", {"device_id": device, **query}, body)

    async def _pages(self, shape: type[ResultPage[Model]], path: str) -> list[Model]:
        first = await self._get(shape, path, limit=PAGE, offset=0)
        offsets = range(PAGE, min(first.total, MOST_PAGES * PAGE), PAGE)
        more = await asyncio.gather(
            *(self._get(shape, path, limit=PAGE, offset=n) for n in offsets)
        )
        return [item for page in (first, *more) for item in page.items if item]

    async def _get(self, shape: type[Model], path: str, **query: Any) -> Model:
        response = await self._send("GET", path, query)
        try:
            return shape.model_validate_json("{}" if response.status_code == 204 else response.text)
        except ValidationError:
            raise Trouble("spotify_garbled") from None

    async def _send(
        self, method: str, path: str, query: Mapping[str, Any], body: object = None
    ) -> httpx.Response:
        token = ""
        for _ in range(2):
            if (wait_s := self._held_until - self._clock()) > SHORT_WAIT_S:
                raise self._held()
            await asyncio.sleep(wait_s)
            token = await self._token(refused=token)
            headers = {"Authorization": f"Bearer {token}"}
            try:
                response = await self._client.request(
                    method, API + path, params=query, json=body, headers=headers
                )
            except httpx.HTTPError:
                raise Trouble("spotify_away") from None
            if response.is_success:
                return response
            if response.status_code == 429:
                self._hold(response)
                token = ""
            elif response.status_code != 401:
                break
        raise self._held() if response.status_code == 429 else _refusal(response)

    async def _token(self, refused: str) -> str:
        """A refresh outlives a request that is called off, or its new token would be lost."""

        async def fetch() -> str | Trouble:
            try:
                return await self._account.token(refused)
            except Trouble as trouble:
                return trouble

        if isinstance(token := await asyncio.shield(self._tasks.start(fetch())), Trouble):
            raise token
        return token

    def _hold(self, response: httpx.Response) -> None:
        asked = response.headers.get("Retry-After", "")
        wait_s = int(asked) if asked.isdecimal() and len(asked) < 7 else USUAL_WAIT_S
        self._held_until = self._clock() + wait_s
        self._is_out_of_quota = "QUOTA_EXCEEDED" in response.text

    def _held(self) -> Trouble:
        seconds = max(1, math.ceil(self._held_until - self._clock()))
        wait = timedelta(seconds=seconds if seconds < 60 else 60 * math.ceil(seconds / 60))
        return Trouble("spotify_quota" if self._is_out_of_quota else "spotify_busy", wait=wait)


@asynccontextmanager
async def in_time() -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(ANSWER_WITHIN_S):
            yield
    except TimeoutError:
        raise Trouble("spotify_away") from None


def skips(by: int) -> range:
    if abs(by) > MOST_SKIPS:
        raise Trouble("spotify_too_far", count=MOST_SKIPS)
    return range(abs(by))


def position_ms(progress: Progress, seconds: float, is_relative: bool) -> int:
    """Spotify takes no place before the start, and one beyond the end starts the next track."""
    to_s = max(0, seconds + (progress.position_s if is_relative else 0))
    if progress.length_s and to_s >= progress.length_s:
        raise Trouble("past_the_end", length=timedelta(seconds=round(progress.length_s)))
    return round(1000 * to_s)


def _refusal(response: httpx.Response) -> Trouble:
    """By its words, as a refusal is not always JSON."""
    status, said = response.status_code, response.text.lower()
    if status == 403 and "premium" in said:
        return Trouble("spotify_premium")
    if status == 403 and "registered" in said:
        return Trouble("spotify_not_listed")
    if status in (401, 403) and ("scope" in said or "permissions missing" in said):
        return Trouble("spotify_old_sign_in")
    if status == 404 and "device" in said:
        return Trouble("spotify_no_device")
    if status == 401:
        return Trouble("spotify_expired")
    return Trouble("spotify_away" if status >= 500 else "spotify_refused")
