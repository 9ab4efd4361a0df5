"""What research needs of a web search."""

from typing import NamedTuple, Protocol
from urllib.parse import urlsplit

from roomtone_hub.support.fetching import plain


class SearchHit(NamedTuple):
    title: str
    url: str
    snippet: str

    @property
    def site(self) -> str:
        return plain(urlsplit(self.url).hostname or "", 80).removeprefix("www.")


class Searcher(Protocol):
    async def search(self, query: str, limit: int) -> list[SearchHit]:
        """Raises `SkillError`."""
