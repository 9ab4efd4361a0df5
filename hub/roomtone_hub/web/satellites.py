"""Routes to list, pair and manage satellites."""

from dataclasses import dataclass, field
from typing import Annotated

from fastapi import APIRouter, HTTPException
from pydantic import Field

from roomtone_hub.app.hub import Hub
from roomtone_hub.config.fields import Name, Room, Section
from roomtone_hub.home.readings import Reading
from roomtone_hub.satellites.own.link import PairedLink
from roomtone_hub.satellites.own.pairing import INVITATION_LASTS_S
from roomtone_hub.satellites.roster import Approved
from roomtone_hub.web.openapi import refusals
from roomtone_hub.web.readings import in_order

_UNKNOWN = {404: "No satellite has that name."}


@dataclass
class Invited:
    invitation: str
    expires_in_s: int


class InviteRequest(Section):
    room: Room
    name: Name | None = None
    temporary: bool = False
    mqtt: bool = False


class SatelliteChange(Section):
    name: Name | None = None
    room: Room | None = None
    volume: Annotated[int, Field(strict=True, ge=0, le=100)] | None = None


@dataclass
class Listed:
    name: str
    room: str
    kind: str
    volume: int | None = None
    online: bool = False
    muted: bool = False
    fault: str | None = None
    away_because: str | None = None  # known only of those that the hub dials
    headroom: int | None = None  # percent of an ESP32's processor that its wake word leaves
    signal_dbm: int | None = None  # of its Wi-Fi
    firmware: str | None = None
    readings: list[Reading] = field(default_factory=list)


def satellite_routes(hub: Hub) -> APIRouter:
    routes = APIRouter()

    @routes.get("/satellites")
    async def satellites() -> list[Listed]:
        """List the satellites, connected or not."""
        return await listing(hub)

    @routes.post(
        "/invitations", status_code=201, responses=refusals({409: "The hub has no broker."})
    )
    async def invite(inviting: InviteRequest) -> Invited:
        """Make a pairing string for one new satellite."""
        make = hub.invite_by_broker if inviting.mqtt else hub.pairing.invite
        if not make:
            raise HTTPException(409, "Add the line [broker] to the hub's config, and restart it.")
        room = hub.house.room_called(inviting.room)
        invitation = await make(room, inviting.name, inviting.temporary)
        return Invited(str(invitation), INVITATION_LASTS_S)

    @routes.patch(
        "/satellites/{name:path}",
        status_code=204,
        responses=refusals(_UNKNOWN | {409: "Another satellite has the new name."}),
    )
    async def change(name: str, change: SatelliteChange) -> None:
        """Rename a satellite, move it or set its volume."""
        if hub.stock.named(name):
            if change.volume is not None:
                raise HTTPException(422, "A stock satellite has its room's volume. Set that.")
            await hub.stock.change(
                name, change.name, change.room and hub.house.room_called(change.room)
            )
            hub.readings.retire(name)
            return
        # The name first: it is the only part that can be refused, and then nothing has changed.
        if change.name:
            was, name = name, (await hub.pairing.rename(name, change.name)).name
            hub.readings.retire(was)
        if change.room:
            await hub.pairing.move(name, hub.house.room_called(change.room))
        if change.volume is not None:
            device = await hub.pairing.set_volume(name, change.volume)
            if change.volume:  # whoever sets a level expects to hear it
                await hub.switchboard.set_volume(device.room, None, muted=False)

    @routes.delete("/satellites/{name:path}", status_code=204, responses=refusals(_UNKNOWN))
    async def revoke(name: str) -> None:
        """Revoke a satellite, and cut its link."""
        await (hub.stock if hub.stock.named(name) else hub.pairing).revoke(name)
        hub.readings.retire(name)

    return routes


async def listing(hub: Hub) -> list[Listed]:
    everyone = [
        Listed(one.name, one.room, "temporary" if one.temporary else "paired", one.volume)
        for one in await hub.pairing.list()
    ]
    for stock in (*hub.config.satellite, *hub.stock.approved):
        name, kind = (
            (stock.name, "approved") if isinstance(stock, Approved) else (str(stock.uri), "stock")
        )
        everyone.append(
            Listed(name, stock.room, kind, away_because=hub.stock.troubles.get(stock.uri) or None)
        )
    links = {link.name: link for link in hub.switchboard.links()}
    readings: dict[str, list[Reading]] = {}
    for reading in in_order(hub.readings.latest()):
        readings.setdefault(reading.source, []).append(reading)
    for listed in everyone:
        listed.readings = readings.get(listed.name, [])
        if link := links.get(listed.name):
            listed.online, listed.muted, listed.fault = True, link.muted, link.fault
            listed.away_because = None
        if isinstance(link, PairedLink):
            listed.headroom, listed.firmware = link.headroom, link.firmware
            listed.signal_dbm = link.signal_dbm
    return sorted(everyone, key=lambda listed: (listed.room, listed.name))
