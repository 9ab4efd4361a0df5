"""Routes to see which skills there are, and what they have done."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel

from roomtone_hub.actions.registry import Registry
from roomtone_hub.config.fields import Room
from roomtone_hub.memory.action_log import ActionLog, LoggedAction

MAX_ACTIONS = 1000


class SkillInfo(BaseModel):
    id: str
    description: str
    examples: list[str]
    off: str | None
    needs_approval: bool
    plugin: bool


def skill_routes(registry: Registry, action_log: ActionLog) -> APIRouter:
    routes = APIRouter()

    @routes.get("/skills")
    async def skills() -> list[SkillInfo]:
        """The skills that the router can choose. One that is off says how to set it up."""
        return [
            SkillInfo(
                id=one.id,
                description=one.description,
                examples=[*one.examples],
                off=one.off,
                needs_approval=one.needs_approval(),
                plugin=one.is_plugin,
            )
            for one in registry.routable().values()
        ]

    @routes.get("/actions")
    async def actions(
        limit: Annotated[int, Query(ge=1, le=MAX_ACTIONS)] = 20, room: Room | None = None
    ) -> list[LoggedAction]:
        """What was done, by whom, where and with what result, newest first."""
        return await action_log.recent(limit, room)

    return routes
