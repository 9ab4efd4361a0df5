"""The episodes of the podcasts that the owner lists.

A feed is fetched only when it is asked for, and its last copy is kept for when it is slow or down.
"""

import asyncio
import calendar
import hashlib
import html
import io
import json
import logging
import re
from collections.abc import Callable
from datetime import datetime
from typing import Any, NamedTuple

import httpx

from roomtone_hub.config.fields import is_web_address
from roomtone_hub.music.terms import Trouble, tidy
from roomtone_hub.store.database import Database, StoreError
from roomtone_hub.support.fetching import HEADERS, MOST_REDIRECTS, tls_context
from roomtone_hub.support.limited_replies import limit
from roomtone_hub.support.tasks import Tasks

log = logging.getLogger(__name__)

FRESH_S = 900
WAIT_S = 2.0  # for a feed, before the reply says that it is slow
WAIT_WITH_A_COPY_S = 1.0
GIVE_UP_AFTER_S = 60
LARGEST_BYTES = 64 * 2**20  # a daily show's feed has every episode that it ever had
MOST_EPISODES = 100

_ITEM = re.compile(rb"<(?:item|entry)[\s>]")


class Episode(NamedTuple):
    id: str
    title: str
    url: str
    published: float  # Unix time
    number: int
    length_s: float


class Feed(NamedTuple):
    fetched_at: float
    episodes: list[Episode]  # the oldest first


class Podcasts:
    def __init__(self, database: Database, tasks: Tasks, now: Callable[[], datetime]) -> None:
        self._database, self._tasks, self._now = database, tasks, now
        self._feeds: dict[str, Feed] = {}  # by address
        self._fetching: dict[str, asyncio.Task[str | None]] = {}

    async def copy_of(self, url: str) -> list[Episode]:
        """The episodes as they were last seen, if they ever were."""
        if url not in self._feeds:
            query = "SELECT fetched_at, episodes FROM podcast_feeds WHERE feed = ?"
            rows = await self._database.execute(query, (_key(url),))
            stored = [Feed(at, [*map(Episode._make, json.loads(text))]) for at, text in rows]
            self._feeds.setdefault(url, stored[0] if stored else Feed(0, []))
        return self._feeds[url].episodes

    async def episodes(self, name: str, url: str) -> tuple[list[Episode], bool]:
        """They come with whether they may be out of date. Raises `Trouble`."""
        copy = await self.copy_of(url)
        if copy and 0 <= self._now().timestamp() - self._feeds[url].fetched_at < FRESH_S:
            return copy, False
        if not (fetching := self._fetching.get(url)) or fetching.done():
            fetching = self._fetching[url] = self._tasks.start(self._fetch(name, url))
        await asyncio.wait([fetching], timeout=WAIT_WITH_A_COPY_S if copy else WAIT_S)
        fault = fetching.result() if fetching.done() else "slow_feed"
        if fault and not copy:
            raise Trouble(fault, name=name)
        return self._feeds[url].episodes, bool(fault)

    async def _fetch(self, name: str, url: str) -> str | None:
        """Return the key of the reason, if it fails."""
        try:
            async with asyncio.timeout(GIVE_UP_AFTER_S):
                content = await download_feed(url)
        except (httpx.HTTPError, httpx.InvalidURL, TimeoutError) as error:
            # Not its message: a private feed's address holds a key.
            log.warning("Cannot fetch the podcast %s: %s", name, type(error).__name__)
            is_refused = isinstance(error, httpx.HTTPStatusError) and error.response.is_client_error
            return "refused_feed" if is_refused else "dead_feed"
        if not (episodes := await asyncio.to_thread(episodes_in, content)):
            return "empty_feed"
        feed = self._feeds[url] = Feed(self._now().timestamp(), episodes)
        try:
            row = _key(url), feed.fetched_at, json.dumps(episodes)
            await self._database.execute("REPLACE INTO podcast_feeds VALUES (?, ?, ?)", row)
        except StoreError as error:
            log.error("The podcast %s will be fetched again after a restart. %s", name, error)
        return None


async def download_feed(url: str) -> bytes:
    async def within_limit(response: httpx.Response) -> None:
        await limit(response, LARGEST_BYTES)

    async with httpx.AsyncClient(
        verify=await asyncio.to_thread(tls_context),
        headers=HEADERS,
        timeout=None,
        follow_redirects=True,
        max_redirects=2 * MOST_REDIRECTS,
        event_hooks={"response": [within_limit]},
    ) as client:
        return (await client.get(url)).raise_for_status().content


def episodes_in(content: bytes) -> list[Episode]:
    """The newest of them, the oldest first."""
    import feedparser

    # feedparser takes seconds over thousands of items, and the newest are at one end or the other.
    starts = [item.start() for item in _ITEM.finditer(content)]
    if len(starts) > 2 * MOST_EPISODES:
        content = content[: starts[MOST_EPISODES]] + content[starts[-MOST_EPISODES] :]
    feed = feedparser.parse(io.BytesIO(content), sanitize_html=False, resolve_relative_uris=False)
    episodes = filter(None, map(_episode, reversed(feed.entries)))
    return sorted(episodes, key=lambda one: one.published)[-MOST_EPISODES:]


def _episode(entry: Any) -> Episode | None:
    media = (
        str(one.get("href", "")).strip()
        for one in entry.get("enclosures", ())
        if not one.get("type", "").startswith(("image", "text"))
    )
    if not (url := next(filter(is_web_address, media), None)):
        return None
    published = entry.get("published_parsed") or dict(entry).get("updated_parsed")
    number = re.fullmatch(r"\d{1,6}", entry.get("itunes_episode") or "")
    clock = re.findall(r"\d{1,6}", (entry.get("itunes_duration") or "").partition(".")[0])[-3:]
    return Episode(
        _key(entry.get("id") or url.partition("?")[0]),
        tidy(html.unescape(entry.get("title", ""))),  # many escape it twice, or inside CDATA
        url,
        calendar.timegm(published) if published else 0,
        int(number[0]) if number else 0,
        sum(int(part) * 60**power for power, part in enumerate(reversed(clock))),
    )


def _key(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]
