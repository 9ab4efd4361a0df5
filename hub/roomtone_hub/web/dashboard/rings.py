"""Timers, alarms and reminders that are ringing now, or would be if there were a speaker."""

from collections.abc import Callable

from fastapi import APIRouter

from roomtone_hub.satellites.switchboard import Switchboard


def rings_now(switchboard: Switchboard) -> list[dict[str, object]]:
    return [
        {
            "id": ring.id,
            "text": ring.line.text,
            "room": ring.for_room,
            "sounds_in": where if switchboard.volume(where) else None,
        }
        for ring, where in switchboard.rings().items()
    ]


def ring_routes(switchboard: Switchboard, hush: Callable[[str], None]) -> APIRouter:
    routes = APIRouter()

    @routes.post("/rings/{id}/stop", status_code=204)
    async def stop_ring(id: str) -> None:
        """Stop a ring on every speaker. One that has ended stays as it is."""
        for ring in [one for one in switchboard.rings() if one.id == id]:
            ring.line.noticed = True  # on the page, even if it has made no sound
            hush(ring.for_room or "")

    return routes
