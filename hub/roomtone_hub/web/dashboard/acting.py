"""A form names the very timer or item that it changes, which no step can. Hooks still see it."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from fastapi import HTTPException

from roomtone_hub.actions.hooks import Hooks, Result
from roomtone_hub.actions.runner import action_of
from roomtone_hub.home.asker import DASHBOARD, Asker
from roomtone_hub.understanding.plan import Step


async def between_hooks(
    hooks: Hooks, change: Callable[[], Awaitable[object]], step: Step, room: str | None = None
) -> None:
    """Make the change that the step describes, unless a guard refuses. It is logged either way."""

    async def work() -> Result:
        await change()
        return Result("")

    action = action_of(replace(step, asker=Asker(room, DASHBOARD)), room or "")
    if (result := await hooks.around(action, work)).failed:
        raise HTTPException(409, result.text)
