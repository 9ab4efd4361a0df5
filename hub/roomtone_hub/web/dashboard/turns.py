"""The route that pages through turns."""

import re
from collections.abc import Callable, Iterator
from typing import Annotated

from fastapi import APIRouter, Query

from roomtone_hub.config.fields import Room
from roomtone_hub.language.numbers import Numbers
from roomtone_hub.store.traces import Traces, TurnOutcome
from roomtone_hub.support.words import folded

MAX_PAGE = 200
MAX_WORDS_LENGTH = 200

_APOSTROPHES = re.compile("['`\u2018\u2019\u02bc]")


def search_routes(traces: Traces, numbers: Numbers) -> APIRouter:
    routes = APIRouter()

    @routes.get("/turns/search")
    async def search(
        words: Annotated[str, Query(max_length=MAX_WORDS_LENGTH)] = "",
        room: Room | None = None,
        outcome: TurnOutcome | None = None,
        before: Annotated[int | None, Query(ge=1, le=2**62)] = None,
        limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 30,
    ) -> dict[str, object]:
        """Find turns, newest first. Pass the answer's `before` to go on."""
        found, older = await traces.search(having(words, numbers), room, outcome, before, limit)
        return {"turns": [vars(one) | {"id": id_} for id_, one in found.items()], "before": older}

    return routes


def having(words: str, numbers: Numbers) -> Callable[[str], bool]:
    """Whether a text has them all, whatever its case, accents, apostrophes or way with numbers."""
    wanted = [re.compile(one) for one in _patterns(_plain(words).split(), numbers)]

    def fits(text: str) -> bool:
        text = _plain(text)
        return all(one.search(text) for one in wanted)

    return fits


def _plain(text: str) -> str:
    return _APOSTROPHES.sub("", folded(text)).replace("-", " ")


def _patterns(words: list[str], numbers: Numbers) -> Iterator[str]:
    at = 0
    while at < len(words):
        value, end = numbers.longest_at(words, at) or (None, at + 1)
        if words[at].isdecimal():
            value = int(words[at])
        forms = [str(value), *(one for one, its in numbers.values.items() if its == value)]
        others = (rf"\b{re.escape(one)}\b" for one in forms if value is not None)
        yield "|".join([re.escape(" ".join(words[at:end])), *others])
        at = end
