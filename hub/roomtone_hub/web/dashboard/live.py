"""The house as it is now, once or as it changes.

A tab asks for each update, and the hub looks at the house only while one is asking. So nothing is
queued for a tab that has stalled, and with no tab open nothing runs.
"""

import asyncio
from contextlib import suppress

from fastapi import APIRouter, Response, WebSocket, WebSocketDisconnect
from pydantic_core import to_json

from roomtone_hub.app.hub import Hub
from roomtone_hub.store.caretaker import OWN_PARTS
from roomtone_hub.store.traces import Trace
from roomtone_hub.web.approvals import waiting_approvals
from roomtone_hub.web.dashboard.rooms import rooms_now
from roomtone_hub.web.dashboard.schedule import appointments_now, timers_now
from roomtone_hub.web.satellites import Listed, listing

LOOK_EVERY_S = 0.25
ANSWER_WITHIN_S = 5  # even with no news, so that a tab can tell a quiet house from a dead link

Sections = dict[str, object]


class Overview:
    def __init__(self, hub: Hub) -> None:
        self._hub, self._turns = hub, 0
        hub.traces.listeners.append(self._count)

    async def sections(self) -> Sections:
        """Nothing in them changes with time alone, or every look would be news."""
        hub = self._hub
        satellites = await listing(hub)
        tabs = (one for one in hub.switchboard.links() if one.kind == "tab")
        satellites += [Listed(one.name, one.room, one.kind, online=True) for one in tabs]
        return {
            "timezone": hub.config.timezone,
            "rooms": rooms_now(hub, satellites),
            "satellites": [vars(one) | {"readings": None} for one in satellites],
            "connectors": [
                status._asdict()
                for status in hub.health.statuses()
                if not (status.ok and status.name in OWN_PARTS)
            ],
            "timers": timers_now(hub),
            "appointments": appointments_now(hub),
            "lists": hub.lists.lists,
            "approvals": [
                one.model_dump(exclude={"expires_in_s"}) for one in waiting_approvals(hub)
            ],
            "turns": self._turns,
            "memory": {"changes": hub.memory.changes, "forgettings": hub.memory.forgettings},
        }

    async def news(self, known: Sections) -> Sections:
        """Wait for sections that differ from those known. After a while, none will do."""
        for _ in range(round(ANSWER_WITHIN_S / LOOK_EVERY_S)):
            now = await self.sections()
            if changed := {name: one for name, one in now.items() if known.get(name) != one}:
                return changed
            await asyncio.sleep(LOOK_EVERY_S)
        return {}

    def as_json(self, sections: Sections) -> str:
        return to_json(sections | {"now": self._hub.now().timestamp()}).decode()

    def _count(self, _: Trace) -> None:
        self._turns += 1


def live_routes(hub: Hub) -> APIRouter:
    routes, overview = APIRouter(), Overview(hub)

    @routes.get("/house")
    async def house() -> Response:
        """Describe the house as it is now."""
        return Response(overview.as_json(await overview.sections()), media_type="application/json")

    @routes.websocket("/house/live")
    async def live(socket: WebSocket) -> None:
        await socket.accept()
        known: Sections = {}
        asked = await socket.receive()
        with suppress(WebSocketDisconnect):
            while asked["type"] == "websocket.receive":
                # Listening already, so that a closed tab or a stopping hub ends the wait.
                next_message = asyncio.create_task(socket.receive())
                news = asyncio.create_task(overview.news(known))
                try:
                    await asyncio.wait([next_message, news], return_when=asyncio.FIRST_COMPLETED)
                    if news.done() and not next_message.done():
                        await socket.send_text(overview.as_json(news.result()))
                        known |= news.result()
                    asked = await next_message
                finally:
                    next_message.cancel()
                    news.cancel()
                if asked["type"] == "websocket.receive":
                    await asyncio.sleep(LOOK_EVERY_S)

    return routes
