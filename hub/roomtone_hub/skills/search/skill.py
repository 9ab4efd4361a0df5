"""Web search, through a SearXNG instance that the owner names."""

from collections.abc import Iterator, Mapping
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, ValidationError

from roomtone_hub.actions.skill import SkillError
from roomtone_hub.config import skills as settings
from roomtone_hub.home.asker import Asker
from roomtone_hub.language.free_text import read_the_rest
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Found, MatchAttempt, Reader
from roomtone_hub.research.search import SearchHit
from roomtone_hub.skills.shared.fetching import Service, as_sentence
from roomtone_hub.skills.shared.online import OnlineSkill
from roomtone_hub.skills.shared.readers import few_words_reader
from roomtone_hub.support.fetching import plain

FRESH_S = 600
MOST_HITS = 20
HITS_FOR_AN_ANSWER = 5
MOST_URL_CHARACTERS = 1000


class _Result(BaseModel):
    url: Annotated[
        str, Field(pattern=r"^https?://[^\s/\[\]]+(/\S*)?$", max_length=MOST_URL_CHARACTERS)
    ]
    title: str
    content: str | None = None


class _Page(BaseModel):
    results: list[object]
    unresponsive_engines: list[object] = []


class SearchClient:
    def __init__(self, url: str, service: Service) -> None:
        base = url.rstrip("/")
        self._url = base if urlsplit(base).path.endswith("/search") else f"{base}/search"
        self._service = service

    async def search(self, query: str, limit: int = HITS_FOR_AN_ANSWER) -> list[SearchHit]:
        """Raises `SkillError`."""
        # To SearXNG, a word that starts with one of these picks an engine or leaves for its site.
        words = " ".join(word.lstrip("!:<") for word in query.split())
        hits = await self._service.get(self._url, {"q": words, "format": "json"}, _hits, FRESH_S)
        return hits[:limit]


def _hits(body: bytes) -> list[SearchHit]:
    page, hits = _Page.model_validate_json(body), []
    if page.unresponsive_engines and not page.results:
        raise ValueError("no engine answered")
    for result in page.results[:MOST_HITS]:
        try:
            one = _Result.model_validate(result)
            urlsplit(one.url)
        except (ValidationError, ValueError):
            continue  # each engine shapes its results in its own way
        hits.append(SearchHit(plain(one.title, 150), one.url, plain(one.content or "", 350)))
    return hits


class Query(BaseModel):
    query: Annotated[str, Field(min_length=1, max_length=500, description="Words to search for")]


class Search(OnlineSkill):
    id = "search"
    schema = Query
    verbatim = False

    def __init__(self, language: Language, config: settings.SearchSettings | None) -> None:
        super().__init__(language, config is not None)
        self._client = config and SearchClient(config.url, self.service)

    def readers(self) -> Mapping[str, Reader]:
        return {
            "rest": read_the_rest,
            "public": self._read_public,
            "few": few_words_reader(self.language),
        }

    async def run(self, arguments: Query, asker: Asker) -> str:
        assert self._client
        if not (hits := await self._client.search(arguments.query)):
            raise SkillError(self.wording.say("nothing"))
        return "\n\n".join(
            self.wording.say("hit", site=hit.site, text=as_sentence(hit.snippet or hit.title))
            for hit in sorted(hits, key=lambda hit: not hit.snippet)
        )

    def _read_public(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """Only words with nothing private in them go to the web without its being asked for."""
        if set(self.wording.data["private"].split()).isdisjoint(reading.words[at:]):
            yield from read_the_rest(reading, at)
