"""Facts that the page has been told to forget, for the few seconds in which that can be undone.

A hub that stops erases them at once.
"""

import asyncio
import logging
from contextlib import suppress

from roomtone_hub.memory.facts import NoSuchFact, Viewer
from roomtone_hub.memory.memory import Memory
from roomtone_hub.store.database import StoreError
from roomtone_hub.support.tasks import Tasks

log = logging.getLogger(__name__)

UNDO_WITHIN_S = 10  # longer than the page shows its Undo button


class Forgetting:
    def __init__(self, memory: Memory) -> None:
        self._memory, self._tasks = memory, Tasks()
        self._waiting: dict[int, tuple[Viewer, asyncio.TimerHandle]] = {}
        self.hidden: set[int] = set()  # from lists, until they are gone or kept

    def begin(self, fact_id: int, viewer: Viewer) -> None:
        if fact_id not in self.hidden:
            lapse = asyncio.get_running_loop().call_later(UNDO_WITHIN_S, self._lapse, fact_id)
            self._waiting[fact_id] = viewer, lapse
            self._hide(fact_id, True)

    def call_off(self, fact_id: int, viewer: Viewer) -> bool:
        """Only for whoever began it."""
        if fact_id not in self._waiting or self._waiting[fact_id][0] != viewer:
            return False
        self._waiting.pop(fact_id)[1].cancel()
        self._hide(fact_id, False)
        return True

    async def aclose(self) -> None:
        for fact_id in list(self._waiting):
            self._lapse(fact_id)
        await self._tasks.finish()

    def _lapse(self, fact_id: int) -> None:
        viewer, lapse = self._waiting.pop(fact_id)
        lapse.cancel()
        self._tasks.start(self._erase(fact_id, viewer))

    async def _erase(self, fact_id: int, viewer: Viewer) -> None:
        try:
            with suppress(NoSuchFact):  # it was forgotten another way
                await self._memory.forget([fact_id], viewer)
        except StoreError as error:
            log.error("A fact could not be forgotten, and is listed again. %s", error)
        finally:
            self._hide(fact_id, False)

    def _hide(self, fact_id: int, is_hidden: bool) -> None:
        (self.hidden.add if is_hidden else self.hidden.discard)(fact_id)
        self._memory.versions["changes"] += 1
