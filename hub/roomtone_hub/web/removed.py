"""What was lately removed through the API, and the way to bring each thing back.

It is kept in memory alone, so a restart makes every removal final.
"""

import asyncio
import uuid
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from fastapi import APIRouter, HTTPException, Response

from roomtone_hub.web.openapi import refusals

UNDO_HEADER = "Roomtone-Undo"
KEPT_FOR_S = 3600
MOST_KEPT = 100
GONE = "That is back already, or was removed too long ago."

Restore = Callable[[], Awaitable[object]]


@dataclass(frozen=True)
class _Removal:
    what: str
    restore: Restore
    lapses_at: float


class Removed:
    def __init__(self) -> None:
        self._kept: dict[str, _Removal] = {}
        self._restoring = asyncio.Lock()
        self._clock = asyncio.get_running_loop().time

    def keep(self, response: Response, what: str, restore: Restore) -> None:
        """`restore` may raise an `HTTPException` that says why not, and can be tried again."""
        id = response.headers[UNDO_HEADER] = uuid.uuid4().hex
        self._kept[id] = _Removal(what, restore, self._clock() + KEPT_FOR_S)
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
            await self._kept[id].restore()
            self._kept.pop(id, None)

    async def purge(self, _: object) -> None:
        """For when memory forgets: any of them may hold those words, or be that person's."""
        self._kept.clear()

    def _drop_old(self) -> None:
        latest = list(self._kept.items())[-MOST_KEPT:]
        self._kept = {id: one for id, one in latest if one.lapses_at > self._clock()}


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
