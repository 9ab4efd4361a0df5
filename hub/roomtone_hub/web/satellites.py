"""Routes to list, pair and manage satellites."""

from dataclasses import dataclass, field
from functools import partial
from typing import Annotated

from fastapi import APIRouter, HTTPException, Response
from pydantic import Field

from roomtone_hub.config.fields import Name, Room, Section
from roomtone_hub.home.house import House
from roomtone_hub.home.readings import Reading, Readings
from roomtone_hub.satellites.own.link import PairedLink
from roomtone_hub.satellites.own.pairing import INVITATION_LASTS_S, Invite, Pairing
from roomtone_hub.satellites.roster import Approved, SatelliteRoster
from roomtone_hub.satellites.switchboard import Switchboard
from roomtone_hub.web.openapi import refusals
from roomtone_hub.web.readings import in_order
from roomtone_hub.web.removed import Removed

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
class SatelliteInfo:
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


@dataclass
class SatelliteList:
    """Every satellite that the hub knows, connected or not."""

    pairing: Pairing
    roster: SatelliteRoster
    switchboard: Switchboard
    readings: Readings

    async def now(self) -> list[SatelliteInfo]:
        everyone = [
            SatelliteInfo(
                one.name, one.room, "temporary" if one.temporary else "paired", one.volume
            )
            for one in await self.pairing.list()
        ]
        for one in self.roster.listed():
            name, kind = (
                (one.name, "approved") if isinstance(one, Approved) else (str(one.uri), "stock")
            )
            everyone.append(
                SatelliteInfo(
                    name, one.room, kind, away_because=self.roster.troubles.get(one.uri) or None
                )
            )
        links = {link.name: link for link in self.switchboard.links()}
        readings: dict[str, list[Reading]] = {}
        for reading in in_order(self.readings.latest()):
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


def satellite_routes(
    listing: SatelliteList, house: House, invite_by_broker: Invite | None, removed: Removed
) -> APIRouter:
    routes, pairing, roster, readings = (
        APIRouter(),
        listing.pairing,
        listing.roster,
        listing.readings,
    )

    @routes.get("/satellites")
    async def satellites() -> list[SatelliteInfo]:
        """List the satellites, connected or not."""
        return await listing.now()

    @routes.post(
        "/invitations", status_code=201, responses=refusals({409: "The hub has no broker."})
    )
    async def invite(inviting: InviteRequest) -> Invited:
        """Make a pairing string for one new satellite."""
        make = invite_by_broker if inviting.mqtt else pairing.invite
        if not make:
            raise HTTPException(409, "Add the line [broker] to the hub's config.")
        room = house.room_called(inviting.room)
        invitation = await make(room, inviting.name, inviting.temporary)
        return Invited(str(invitation), INVITATION_LASTS_S)

    @routes.patch(
        "/satellites/{name:path}",
        status_code=204,
        responses=refusals(_UNKNOWN | {409: "Another satellite has the new name."}),
    )
    async def change(name: str, change: SatelliteChange) -> None:
        """Rename a satellite, move it or set its volume."""
        if roster.named(name):
            if change.volume is not None:
                raise HTTPException(422, "A stock satellite has its room's volume. Set that.")
            await roster.change(name, change.name, change.room and house.room_called(change.room))
            readings.retire(name)
            return
        # The name first: it is the only part that can be refused, and then nothing has changed.
        if change.name:
            was, name = name, (await pairing.rename(name, change.name)).name
            readings.retire(was)
        if change.room:
            await pairing.move(name, house.room_called(change.room))
        if change.volume is not None:
            device = await pairing.set_volume(name, change.volume)
            if change.volume:  # whoever sets a level expects to hear it
                await listing.switchboard.set_volume(device.room, None, muted=False)

    removed.restorer(roster.approve)

    @routes.delete("/satellites/{name:path}", status_code=204, responses=refusals(_UNKNOWN))
    async def revoke(name: str, response: Response) -> None:
        """Revoke a satellite, and cut its link. A paired one's key is void for good."""
        approved = roster.named(name)
        await (roster if approved else pairing).revoke(name)
        if approved:
            what = f"The satellite {approved.name}"
            removed.keep(response, what, partial(roster.approve, approved))
        readings.retire(name)

    return routes
