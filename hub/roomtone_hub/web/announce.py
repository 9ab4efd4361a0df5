"""A route to say something aloud. The words are only spoken, and never taken as a command."""

import asyncio
from contextlib import suppress
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException
from pydantic import AfterValidator, BaseModel, Field

from roomtone_hub.config.fields import Room, Section
from roomtone_hub.home.house import House
from roomtone_hub.home.speakers import Silence
from roomtone_hub.satellites.switchboard import Switchboard
from roomtone_hub.skills.announce.skill import MOST_WAITING
from roomtone_hub.web.asking import MAX_TEXT_LENGTH
from roomtone_hub.web.openapi import refusals
from roomtone_hub.web.turns import known_room

GIVE_UP_AFTER_S = 120

Result = Literal["heard", "not_heard"] | Silence


def _speakable(text: str) -> str:
    if words := "".join(filter(str.isprintable, " ".join(text.split()))):
        return words
    raise ValueError("has no words")


class AnnounceRequest(Section):
    text: Annotated[str, Field(max_length=MAX_TEXT_LENGTH), AfterValidator(_speakable)]
    room: Room | None = Field(None, description="Without one, every room.")


class Announced(BaseModel):
    rooms: dict[str, Result]


def announce_routes(house: House, switchboard: Switchboard) -> APIRouter:
    routes, places = APIRouter(), asyncio.Semaphore(MOST_WAITING)

    @routes.post("/announce", responses=refusals({429: f"{MOST_WAITING} are waiting already."}))
    async def announce(announcing: AnnounceRequest) -> Announced:
        """Say something aloud, and answer once each room has heard it or has not.

        A room that is named hears it in quiet hours too.
        """
        connected = (link.room for link in switchboard.links())
        named = announcing.room and known_room(house, switchboard, announcing.room)
        rooms = [named] if named else sorted({*house.rooms, *connected})
        if places.locked():
            raise HTTPException(429, f"{MOST_WAITING} announcements are waiting. Try again later.")
        async with places:
            saying = (_say(switchboard, room, announcing.text, bool(named)) for room in rooms)
            return Announced(rooms=dict(zip(rooms, await asyncio.gather(*saying), strict=True)))

    return routes


async def _say(switchboard: Switchboard, room: str, text: str, in_quiet_hours: bool) -> Result:
    why = switchboard.silence(room)
    if why and not (why is Silence.QUIET_HOURS and in_quiet_hours):
        return why
    with suppress(TimeoutError):
        async with asyncio.timeout(GIVE_UP_AFTER_S):
            if await switchboard.announce(room, text, in_quiet_hours=in_quiet_hours):
                return "heard"
    return "not_heard"
