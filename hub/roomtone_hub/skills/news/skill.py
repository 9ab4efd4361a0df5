"""Headlines from the RSS and Atom feeds that the owner lists."""

import asyncio
import io
from collections.abc import Mapping
from itertools import zip_longest
from typing import Annotated, NamedTuple

from pydantic import BaseModel, Field

from roomtone_hub.actions.skill import SkillError
from roomtone_hub.config import skills as settings
from roomtone_hub.home.asker import Asker
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Reader
from roomtone_hub.skills.shared.fetching import Unavailable, as_sentence
from roomtone_hub.skills.shared.online import OnlineSkill
from roomtone_hub.skills.shared.readers import few_words_reader, written_name_reader
from roomtone_hub.support.fetching import plain
from roomtone_hub.support.words import split_words

FRESH_S = 600
MOST_STORIES = 100  # of one feed


class Story(NamedTuple):
    title: str
    summary: str


class Topic(BaseModel):
    topic: Annotated[
        str | None, Field(max_length=200, description="A subject or a feed's name, if one was said")
    ] = None


class News(OnlineSkill):
    id = "news"
    schema = Topic

    def __init__(self, language: Language, config: settings.NewsSettings | None) -> None:
        super().__init__(language, config is not None)
        self._feeds, self._count = (config.feeds, config.headlines) if config else ({}, 0)
        self._small_words = frozenset(self.wording.data["small_words"].split())

    def readers(self) -> Mapping[str, Reader]:
        return {"few": few_words_reader(self.language), "name": written_name_reader(self.language)}

    async def run(self, arguments: Topic, asker: Asker) -> str:
        wanted, say = self._stems(arguments.topic or ""), self.wording.say
        named = [name for name in self._feeds if wanted and wanted <= self._stems(name)]
        feeds, missed = await self._read(named or [*self._feeds])
        in_turn = [story for rank in zip_longest(*feeds.values()) for story in rank if story]
        if wanted and not named:
            in_turn = await asyncio.to_thread(self._about, wanted, in_turn)
        titles = list(dict.fromkeys(as_sentence(story.title) for story in in_turn))[: self._count]
        listed = self.language.listed
        if titles:
            sentences = [say("headlines", feeds=listed([*feeds])), *titles]
        else:
            sentences = [say("nothing_about" if wanted else "nothing", topic=arguments.topic)]
        return " ".join(sentences + ([say("missed", feeds=listed(missed))] if missed else []))

    async def _read(self, names: list[str]) -> tuple[dict[str, list[Story]], list[str]]:
        """The stories by feed, and the feeds that gave none. One that works is enough."""

        async def read(name: str) -> list[Story] | Unavailable:
            try:
                return await self.service.get(self._feeds[name], {}, _stories, FRESH_S)
            except Unavailable as error:
                return error

        results = dict(zip(names, await asyncio.gather(*map(read, names)), strict=True))
        feeds = {name: one for name, one in results.items() if isinstance(one, list)}
        if not feeds:
            raise SkillError(str(results[names[0]]))
        return feeds, [name for name in names if name not in feeds]

    def _about(self, wanted: set[str], stories: list[Story]) -> list[Story]:
        return [story for story in stories if wanted <= self._stems(" ".join(story))]

    def _stems(self, text: str) -> set[str]:
        return set(map(self.language.stem, set(split_words(text)) - self._small_words))


def _stories(body: bytes) -> list[Story]:
    """In the feed's own order, which puts the main story first."""
    import feedparser

    # Given plain bytes, feedparser would first try them as the name of a file.
    feed = feedparser.parse(io.BytesIO(body), sanitize_html=False, resolve_relative_uris=False)
    if not feed.get("version"):
        raise ValueError("not a feed")
    stories = (
        Story(plain(entry.get("title", ""), 200), plain(entry.get("summary", ""), 300))
        for entry in feed.entries[:MOST_STORIES]
    )
    return [story for story in stories if story.title]
