"""What was lately removed through the API, and the way to bring each thing back.

It is kept in memory alone, so a restart makes every removal final. A change of settings does not.
"""

import asyncio
import uuid
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from fastapi import APIRouter, HTTPException, Response

from roomtone_hub.web.openapi import refusals

UNDO_HEADER = "Roomtone-Undo"
KEPT_FOR_S = 3600
MOST_KEPT = 100
GONE = "That is back already, or was removed too long ago."

Restorer = TypeVar("Restorer", bound=Callable[..., Awaitable[object]])


@dataclass(frozen=True)
class Removal:
    """It holds no part of a hub, so the next one can take it over."""

    what: str
    restorer: str
    arguments: tuple[object, ...]
    lapses_at: float


class Removed:
    def __init__(self, kept: dict[str, Removal]) -> None:
        self._kept = kept
        self._restorers: dict[str, Callable[..., Awaitable[object]]] = {}
        self._restoring = asyncio.Lock()
        self._clock = asyncio.get_running_loop().time

    def restorer(self, restore: Restorer) -> Restorer:
        """It may raise an `HTTPException` that says why not, and can be tried again."""
        self._restorers[restore.__qualname__] = restore
        return restore

    def keep(self, response: Response, what: str, restore: partial[Any]) -> None:
        """`restore` is a `restorer`, with its arguments."""
        id = response.headers[UNDO_HEADER] = uuid.uuid4().hex
        lapses_at = self._clock() + KEPT_FOR_S
        self._kept[id] = Removal(what, restore.func.__qualname__, restore.args, lapses_at)
        self._drop_old()

    def now(self) -> list[dict[str, str]]:
        """The latest comes first."""
        self._drop_old()
        return [{"id": id, "what": one.what} for id, one in reversed(self._kept.items())]

    async def bring_back(self, id: str) -> None:
        async with self._restoring:
            self._drop_old()
            if id not in self._kept:
                raise HTTPException(404, GONE)
            await self._restorers[self._kept[id].restorer](*self._kept[id].arguments)
            self._kept.pop(id, None)

    async def purge(self, _: object) -> None:
        """For when memory forgets: any of them may hold those words, or be that person's."""
        self._kept.clear()

    def _drop_old(self) -> None:
        for at, (id, one) in enumerate(reversed(list(self._kept.items()))):
            if at >= MOST_KEPT or one.lapses_at <= self._clock():
                del self._kept[id]


def undo_routes(removed: Removed) -> APIRouter:
    routes = APIRouter()

    @routes.post(
        "/undo/{id}",
        status_code=204,
        responses=refusals({404: GONE, 409: "It cannot come back as things are now."}),
    )
    async def undo(id: str) -> None:
        """Bring back what a request removed. Its answer had the id in `Roomtone-Undo`."""
        await removed.bring_back(id)

    return routes
