"""Routes to find stock satellites on the network, and to approve one."""

import asyncio

from fastapi import APIRouter, HTTPException

from roomtone_hub.app.hub import Hub
from roomtone_hub.satellites.roster import Approved
from roomtone_hub.satellites.search import FoundSatellite, search
from roomtone_hub.support.errors import StartupError


def stock_routes(hub: Hub) -> APIRouter:
    routes, one_search = APIRouter(), asyncio.Lock()

    @routes.get("/discovered")
    async def discovered() -> list[FoundSatellite]:
        """Search the network for stock satellites that the hub does not use."""
        if not hub.config.discovery:
            raise HTTPException(
                409, "The hub does not search, as its config has discovery = false."
            )
        async with one_search:
            try:
                return await search(hub.config.link.host, skipping=hub.stock.addresses())
            except OSError as error:
                raise HTTPException(503, f"Cannot search the network: {error}") from None

    @routes.post("/approved", status_code=201)
    async def approve(device: Approved) -> dict[str, str]:
        """Use a stock satellite from now on."""
        try:
            await hub.stock.approve(device)
        except StartupError as error:
            raise HTTPException(409, str(error)) from None
        return {"name": device.name}

    return routes
