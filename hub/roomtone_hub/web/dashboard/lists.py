"""Routes to change lists. Each names one item, so it cannot undo what speech added meanwhile."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, HTTPException, Response
from pydantic import AfterValidator, Field

from roomtone_hub.actions.hooks import Hooks
from roomtone_hub.config.fields import Name, Section
from roomtone_hub.language.language import Language
from roomtone_hub.skills.lists.skill import MOST_ITEMS, MOST_LISTS, step_to_write, written_name
from roomtone_hub.skills.lists.store import Items, ListStore
from roomtone_hub.support.words import name_key
from roomtone_hub.understanding.plan import UNDO, Step
from roomtone_hub.web.dashboard.acting import between_hooks
from roomtone_hub.web.removed import Removed

MAX_LINE_LENGTH = 1000

Line = Annotated[
    str,
    Field(min_length=1, max_length=MAX_LINE_LENGTH),
    AfterValidator(lambda text: " ".join(text.split())),
]


class NewList(Section):
    name: Name


class ItemChange(Section):
    name: str  # the list's
    remove: str | None = None
    add: Line | None = None  # in the place of the one removed, or else at the end


def list_routes(store: ListStore, language: Language, removed: Removed, hooks: Hooks) -> APIRouter:
    routes = APIRouter(prefix="/lists")

    async def write(name: str, items: Items | None, step: Step) -> None:
        await between_hooks(hooks, partial(store.write, name, items), step)

    def find(name: str) -> Items:
        if name not in store.lists:
            raise HTTPException(404, f'There is no list called "{name}".')
        return store.lists[name]

    @removed.restorer
    async def put_back(name: str, was: Items, gone: Items) -> None:
        async with store.lock:
            items = _with_restored(store.lists.get(name, ()), was, gone)
            if len(items) > MOST_ITEMS or len({*store.lists, name}) > MOST_LISTS:
                raise HTTPException(409, "There is no room for it now. Remove something first.")
            await write(name, items, Step(UNDO, name=name))

    @routes.post("", status_code=201)
    async def start_list(new: NewList) -> dict[str, str]:
        """Start an empty list."""
        name = written_name(new.name, language)
        async with store.lock:
            if same := [one for one in store.lists if name_key(one) == name_key(name)]:
                raise HTTPException(409, f'There is a list called "{same[0]}" already.')
            if len(store.lists) >= MOST_LISTS:
                raise HTTPException(409, f"There are {MOST_LISTS} lists. Delete one first.")
            await write(name, (), step_to_write(name, adds=True))
        return {"name": name}

    @routes.patch("", status_code=204)
    async def change_item(change: ItemChange, response: Response) -> None:
        """Add, remove or replace one item."""
        async with store.lock:
            was = find(change.name)
            step = step_to_write(change.name, adds=change.add is not None)
            await write(change.name, _changed(was, change), step)
        if change.remove is not None and change.add is None:
            restore = partial(put_back, change.name, was, (change.remove,))
            removed.keep(response, f"“{change.remove}”, from {change.name}", restore)

    @routes.delete("", status_code=204)
    async def delete_list(name: str, response: Response) -> None:
        """Delete a list with its items."""
        async with store.lock:
            was = find(name)
            await write(name, None, step_to_write(name, adds=False))
        removed.keep(response, f"The list “{name}”", partial(put_back, name, was, was))

    return routes


def _changed(items: Items, change: ItemChange) -> Items:
    if change.remove is not None and change.remove not in items:
        raise HTTPException(404, f'"{change.remove}" is no longer on that list.')
    at = len(items) if change.remove is None else items.index(change.remove)
    before, after = items[:at], items[at + 1 :]
    if change.add is None:
        return before + after
    if change.add.casefold() in map(str.casefold, before + after):
        raise HTTPException(409, f'"{change.add}" is on that list already.')
    if len(before + after) >= MOST_ITEMS:
        raise HTTPException(409, f"That list has {MOST_ITEMS} items. Remove one first.")
    return (*before, change.add, *after)


def _with_restored(items: Items, was: Items, gone: Items) -> Items:
    """Each goes back behind the nearest item that came before it, unless it was added again."""
    restored = list(items)
    for item in gone:
        if item.casefold() not in map(str.casefold, restored):
            earlier = (one for one in reversed(was[: was.index(item)]) if one in restored)
            restored.insert(next((restored.index(one) + 1 for one in earlier), 0), item)
    return tuple(restored)
