"""The route that pages through turns."""

from typing import Annotated

from fastapi import APIRouter, Query

from roomtone_hub.config.fields import Room
from roomtone_hub.store.traces import Traces, TurnOutcome

MAX_PAGE = 200
MAX_WORDS_LENGTH = 200


def search_routes(traces: Traces) -> APIRouter:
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
        found, older = await traces.search(words, room, outcome, before, limit)
        return {"turns": [vars(one) | {"id": id_} for id_, one in found.items()], "before": older}

    return routes
