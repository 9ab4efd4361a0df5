"""Keeping a list in step with one of Home Assistant's to-do lists.

Each step is saved before the next, so a round may stop anywhere. What is taken off here is ticked
off there, and never deleted.
"""

import asyncio
import logging
from contextlib import suppress
from typing import NoReturn

from roomtone_hub.connectors.home_assistant.rest import features_of, request
from roomtone_hub.connectors.services import REFUSED_RETRY_S, Away, LoginRefused
from roomtone_hub.home.connections import Login
from roomtone_hub.skills.lists.merge import Entry
from roomtone_hub.skills.lists.store import ListStore
from roomtone_hub.store.database import StoreError
from roomtone_hub.support.health import Status

log = logging.getLogger(__name__)

LOOK_EVERY_S = 10
CAN_ADD_AND_UPDATE = 1 | 4


class TodoList:
    """Its methods raise `Away`."""

    def __init__(self, login: Login | None, entity: str) -> None:
        self._login, self.entity = login, entity

    async def entries(self) -> list[Entry]:
        if ~await features_of(self._login, self.entity) & CAN_ADD_AND_UPDATE:
            raise Away(f"Home Assistant cannot add to {self.entity} and tick items off it.")
        body = {"entity_id": self.entity, "status": "needs_action"}
        answer = await request(self._login, "services/todo/get_items", body, return_response="")
        items = answer["service_response"][self.entity]["items"]
        return [Entry(one.get("uid") or one["summary"], one["summary"]) for one in items]

    async def add(self, item: str) -> None:
        await request(
            self._login, "services/todo/add_item", {"entity_id": self.entity, "item": item}
        )

    async def tick_off(self, uid: str) -> None:
        body = {"entity_id": self.entity, "item": uid, "status": "completed"}
        await request(self._login, "services/todo/update_item", body)


class ListSync:
    def __init__(self, store: ListStore, name: str, twin: TodoList) -> None:
        self._store, self._name, self._twin = store, name, twin
        self._trouble: str | None = "It has not been compared yet."

    def status(self) -> Status:
        detail = self._trouble or f"In step with {self._twin.entity}."
        return Status(f"list {self._name}", not self._trouble, detail)

    async def sync(self) -> bool:
        """One round. Return whether it changed the twin."""
        store, name, twin = self._store, self._name, self._twin
        merged = await store.merge(name, twin.entity, await twin.entries())
        removed = [one.uid for one in merged.agreed if one.was_removed]
        for uid in removed:
            await twin.tick_off(uid)
            await store.note_ticked_off(name, twin.entity, uid)
        for item in merged.to_send:
            await twin.add(item)
            await store.note_sent(name, twin.entity, item)
        return bool(removed or merged.to_send)

    async def keep(self) -> NoReturn:
        changed = asyncio.Event()
        self._store.listeners.append(changed.set)
        while True:
            changed.clear()
            try:
                if await self.sync():
                    await self.sync()  # to learn the ids of what was sent
                self._trouble = None
                self._store.out_of_step -= {self._name}
            except (Away, StoreError, LookupError, TypeError) as error:
                trouble = str(error) if isinstance(error, Away | StoreError) else repr(error)
                if trouble != self._trouble:
                    log.warning("The %s list is out of step: %s", self._name, trouble)
                self._trouble = trouble
                self._store.out_of_step |= {self._name}
                if isinstance(error, LoginRefused):
                    await asyncio.sleep(REFUSED_RETRY_S)
            with suppress(TimeoutError):
                await asyncio.wait_for(changed.wait(), LOOK_EVERY_S)
