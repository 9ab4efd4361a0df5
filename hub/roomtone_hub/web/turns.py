"""Routes to type a command, and to look back at turns."""

from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query
from pydantic import AfterValidator, Field

from roomtone_hub.config.fields import Room, Section
from roomtone_hub.home.house import House
from roomtone_hub.satellites.switchboard import Switchboard
from roomtone_hub.store.traces import Trace, Traces
from roomtone_hub.turn.responder import Responder
from roomtone_hub.web.asking import MAX_TEXT_LENGTH, checked_room, checked_text

MAX_TURNS = 1000


class AskRequest(Section):
    text: Annotated[
        str, AfterValidator(checked_text), Field(json_schema_extra={"maxLength": MAX_TEXT_LENGTH})
    ]
    room: Room


CheckRoom = Callable[[str], str]  # `known_room`, for one house


def known_room(house: House, switchboard: Switchboard, room: str) -> str:
    rooms = set(house.rooms)
    if rooms:  # a temporary satellite's room counts only while it is connected
        rooms.update(link.room for link in switchboard.links())
    try:
        return checked_room(room, rooms)
    except ValueError as error:
        raise HTTPException(422, str(error)) from None


def turn_routes(responder: Responder, traces: Traces, check_room: CheckRoom) -> APIRouter:
    routes = APIRouter()

    @routes.post("/ask", responses={200: {"model": Trace}})
    async def ask(asking: AskRequest) -> dict[str, object]:
        """Take a command as if it had been said in a room, and answer in writing."""
        return vars(await responder.ask(asking.text, check_room(asking.room)))

    @routes.get("/turns", responses={200: {"model": list[Trace]}})
    async def turns(
        limit: Annotated[int, Query(ge=1, le=MAX_TURNS)] = 20, room: Room | None = None
    ) -> list[dict[str, object]]:
        """List the turns, newest first."""
        return [vars(trace) for trace in await traces.recent(limit, room)]

    return routes
