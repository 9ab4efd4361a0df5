"""Routes to find stock satellites on the network, and to approve one."""

import asyncio

from fastapi import APIRouter, HTTPException

from roomtone_hub.config import Config
from roomtone_hub.satellites.roster import Approved, SatelliteRoster
from roomtone_hub.satellites.search import FoundSatellite, search
from roomtone_hub.support.errors import StartupError


def discovery_routes(config: Config, roster: SatelliteRoster) -> APIRouter:
    routes, one_search = APIRouter(), asyncio.Lock()

    @routes.get("/discovered")
    async def discovered() -> list[FoundSatellite]:
        """Search the network for stock satellites that the hub does not use."""
        if not config.discovery:
            raise HTTPException(
                409, "The hub does not search, as its config has discovery = false."
            )
        async with one_search:
            try:
                return await search(config.link.host, skipping=roster.addresses())
            except OSError as error:
                raise HTTPException(503, f"Cannot search the network: {error}") from None

    @routes.post("/approved", status_code=201)
    async def approve(device: Approved) -> dict[str, str]:
        """Use a stock satellite from now on."""
        try:
            await roster.approve(device)
        except StartupError as error:
            raise HTTPException(409, str(error)) from None
        return {"name": device.name}

    return routes
