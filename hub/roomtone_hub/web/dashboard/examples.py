"""The route behind "What can I say?"."""

import asyncio
from collections.abc import Callable

from fastapi import APIRouter
from pydantic import BaseModel, Field

from roomtone_hub.config.fields import Room
from roomtone_hub.web.turns import CheckRoom


class Topic(BaseModel):
    skill: str
    title: str
    examples: list[str]


class Examples(BaseModel):
    language: str
    topics: list[Topic]
    not_set_up: list[str] = Field(description='What the hub could do, such as "play music".')
    has_assistant: bool


def example_routes(examples_for: Callable[[str], Examples], check_room: CheckRoom) -> APIRouter:
    routes = APIRouter()

    @routes.get("/examples")
    async def examples(room: Room) -> Examples:
        """List things to say in a room, with this house's names and in that room's language."""
        return await asyncio.to_thread(examples_for, check_room(room))

    return routes
