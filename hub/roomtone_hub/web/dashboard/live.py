"""The house as it is now, once or as it changes.

A tab asks for each update, and the hub looks at the house only while one is asking. So nothing is
queued for a tab that has stalled, and with no tab open nothing runs.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from fastapi import APIRouter, Response, WebSocket, WebSocketDisconnect
from pydantic_core import to_json

from roomtone_hub.actions.approval import Approvals
from roomtone_hub.memory.memory import Memory
from roomtone_hub.settings.settings import CONFIG_FILE
from roomtone_hub.skills.lists.store import ListStore
from roomtone_hub.store.traces import Trace
from roomtone_hub.store.upkeep import OWN_PARTS
from roomtone_hub.support.health import Health
from roomtone_hub.web.approvals import waiting_approvals
from roomtone_hub.web.dashboard.rings import rings_now
from roomtone_hub.web.dashboard.rooms import RoomViews
from roomtone_hub.web.dashboard.schedule import ScheduleView
from roomtone_hub.web.removed import Removed
from roomtone_hub.web.satellites import SatelliteInfo, SatelliteList
from roomtone_hub.web.voices import voices_now

LOOK_EVERY_S = 0.25
ANSWER_WITHIN_S = 5  # even with no news, so that a tab can tell a quiet house from a dead link

Sections = dict[str, object]


@dataclass
class Overview:
    timezone: str
    now: Callable[[], datetime]
    satellites: SatelliteList
    rooms: RoomViews
    schedule: ScheduleView
    health: Health
    lists: ListStore
    approvals: Approvals
    memory: Memory
    removed: Removed
    turns: int = 0
    # By section. Each differs whenever a view that fetches for itself should do so again.
    versions: dict[str, Callable[[], object]] = field(default_factory=dict)

    async def sections(self) -> Sections:
        """Nothing in them changes with time alone, or every look would be news."""
        satellites = await self.satellites.now()
        tabs = (one for one in self.satellites.switchboard.links() if one.kind == "tab")
        satellites += [SatelliteInfo(one.name, one.room, one.kind, online=True) for one in tabs]
        return {
            "timezone": self.timezone,
            "rooms": self.rooms.now(satellites),
            "devices": self.rooms.devices(),
            "music": self.rooms.queues.all_now(),
            "satellites": [vars(one) | {"readings": None} for one in satellites],
            "connectors": [
                status._asdict()
                for status in self.health.statuses()
                if not (status.ok and status.name in (*OWN_PARTS, CONFIG_FILE))
            ],
            "timers": self.schedule.timers_now(),
            "appointments": self.schedule.appointments_now(),
            "rings": rings_now(self.satellites.switchboard),
            "lists": self.lists.lists,
            "approvals": [
                one.model_dump(exclude={"expires_in_s"})
                for one in waiting_approvals(self.approvals)
            ],
            "voices": [one.model_dump() for one in voices_now(self.memory.voiceprints)],
            "removed": self.removed.now(),
            "turns": self.turns,
            "memory": dict(self.memory.versions),
            **{name: version() for name, version in self.versions.items()},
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
        return to_json(sections | {"now": self.now().timestamp()}).decode()

    def count_turn(self, _: Trace) -> None:
        self.turns += 1


def _trimmed(news: Sections, known: Sections) -> Sections:
    """Of the devices, only the rooms that changed: some meter in a large house always has."""
    now, before = news.get("devices"), known.get("devices")
    if not (isinstance(now, dict) and isinstance(before, dict)):
        return news
    return news | {"devices": {room: now[room] for room in now if now[room] != before.get(room)}}


def live_routes(overview: Overview) -> APIRouter:
    routes = APIRouter()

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
                        await socket.send_text(overview.as_json(_trimmed(news.result(), known)))
                        known |= news.result()
                    asked = await next_message
                finally:
                    next_message.cancel()
                    news.cancel()
                if asked["type"] == "websocket.receive":
                    await asyncio.sleep(LOOK_EVERY_S)

    return routes
