"""Home Assistant's areas and floors, as our rooms."""

from pydantic import BaseModel

from roomtone_hub.connectors.fields import Text
from roomtone_hub.connectors.home_assistant.socket import Socket
from roomtone_hub.home.house import room_name
from roomtone_hub.home.layout import Floor, Room


class _Entry(BaseModel):
    name: Text
    aliases: list[Text] = []  # a set, so they come in any order
    floor_id: Text | None = None
    level: int | None = None


async def load_areas(socket: Socket) -> dict[str, Room]:
    """By the area's id."""
    floors: dict[str | None, Floor] = {}
    for floor in map(_Entry.model_validate, await socket.call("config/floor_registry/list")):
        floors[floor.floor_id] = Floor(floor.name, tuple(sorted(floor.aliases)), floor.level)
    areas = await socket.call("config/area_registry/list")
    return {
        one["area_id"]: Room(
            room_name(area.name), floors.get(area.floor_id), tuple(sorted(area.aliases))
        )
        for one in areas
        for area in [_Entry.model_validate(one)]
    }
