"""Routes to change lists. Each names one item, so it cannot undo what speech added meanwhile."""

from typing import Annotated

from fastapi import APIRouter, HTTPException
from pydantic import AfterValidator, Field

from roomtone_hub.config.fields import Name, Section
from roomtone_hub.language.language import Language
from roomtone_hub.skills.lists.skill import MOST_ITEMS, MOST_LISTS, spoken_name
from roomtone_hub.skills.lists.store import Items, ListStore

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


def list_routes(store: ListStore, language: Language) -> APIRouter:
    routes = APIRouter(prefix="/lists")

    def find(name: str) -> Items:
        if name not in store.lists:
            raise HTTPException(404, f'There is no list called "{name}".')
        return store.lists[name]

    @routes.post("", status_code=201)
    async def start_list(new: NewList) -> dict[str, str]:
        """Start an empty list."""
        name = spoken_name(new.name, language)
        async with store.lock:
            if name in store.lists:
                raise HTTPException(409, f'There is a list called "{name}" already.')
            if len(store.lists) >= MOST_LISTS:
                raise HTTPException(409, f"There are {MOST_LISTS} lists. Delete one first.")
            await store.write(name, ())
        return {"name": name}

    @routes.patch("", status_code=204)
    async def change_item(change: ItemChange) -> None:
        """Add, remove or replace one item."""
        async with store.lock:
            await store.write(change.name, _changed(find(change.name), change))

    @routes.delete("", status_code=204)
    async def delete_list(name: str) -> None:
        """Delete a list with its items."""
        async with store.lock:
            find(name)
            await store.write(name, None)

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
