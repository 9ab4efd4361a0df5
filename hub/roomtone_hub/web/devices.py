"""The route that lists the devices. They are changed in words, through `/ask`."""

from fastapi import APIRouter

from roomtone_hub.config.fields import Room
from roomtone_hub.home.device_view import DeviceView
from roomtone_hub.home.house import House
from roomtone_hub.web.turns import CheckRoom


def device_routes(house: House, check_room: CheckRoom) -> APIRouter:
    routes = APIRouter()

    @routes.get("/devices")
    async def devices(room: Room | None = None) -> list[DeviceView]:
        """Give each device's kind, commands and states."""
        known = room and check_room(room)
        return [DeviceView.of(one, house) for one in house.devices if known in (None, one.room)]

    return routes
