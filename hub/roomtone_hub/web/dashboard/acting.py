"""A form names the very timer or item that it changes, which no step can. Hooks still see it."""

from collections.abc import Awaitable, Callable

from fastapi import HTTPException

from roomtone_hub.actions.hooks import Action, Hooks, Result
from roomtone_hub.home.asker import DASHBOARD, Asker
from roomtone_hub.understanding.plan import family_of


async def between_hooks(
    hooks: Hooks,
    change: Callable[[], Awaitable[object]],
    intent: str,
    room: str | None = None,
    **arguments: object,
) -> None:
    """Make the change unless a guard refuses. The action log listens at a hook too."""

    async def work() -> Result:
        await change()
        return Result("")

    given = {name: value for name, value in arguments.items() if value is not None}
    action = Action(family_of(intent), intent, given, Asker(room, DASHBOARD))
    if (result := await hooks.around(action, work)).failed:
        raise HTTPException(409, result.text)
