"""Routes to what is remembered. A person's token reaches their own facts and the household's."""

import asyncio
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date, datetime, time, tzinfo
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, HTTPException, Path, Query, Request, Response
from pydantic import Field

from roomtone_hub.actions.permission import ActionKind, allows
from roomtone_hub.config.fields import Section
from roomtone_hub.config.memory import Person
from roomtone_hub.memory import markdown
from roomtone_hub.memory.facts import (
    EVERYONE,
    MOST_CHARACTERS,
    Fact,
    Kind,
    NoSuchFact,
    NotKept,
    Viewer,
)
from roomtone_hub.memory.memory import Memory
from roomtone_hub.store.traces import Traces
from roomtone_hub.web.forgetting import Forgetting

MOST_FOUND = 100
MOST_FORGOTTEN_AT_ONCE = 1000
LARGEST_INTEGER = 2**63 - 1  # in SQLite
HOUSEHOLD = "household"  # as the page and the command line show it, and so nobody's name
MARKDOWN = "text/markdown"
_IN_MARKDOWN = {"content": {MARKDOWN: {"schema": {"type": "string"}}}}

Json = dict[str, object]
Id = Annotated[int, Path(ge=1, le=LARGEST_INTEGER)]


class FactEdit(Section):
    text: str
    private: bool | None = Field(None, description="If false, saying the person's name opens it.")


class NewFact(Section):
    text: str
    person: Person | None = None
    household: bool = False


class ForgetRequest(Section):
    ids: Annotated[
        list[Annotated[int, Field(strict=True, ge=1, le=LARGEST_INTEGER)]],
        Field(min_length=1, max_length=MOST_FORGOTTEN_AT_ONCE),
    ]
    confirm: bool = Field(False, description="Take all that the preview lists.")


async def _viewer(
    request: Request, person: Person | None = None, household: bool = False
) -> Viewer:
    own: str | None = request.state.person
    person = person and request.app.state.people.called(person)
    if own and person not in (None, own, HOUSEHOLD):
        raise HTTPException(403, "This token reaches only its own person's memory.")
    return None if household or person == HOUSEHOLD else own or person or EVERYONE


Reaching = Annotated[Viewer, Depends(_viewer)]


def memory_routes(
    memory: Memory, soon: Forgetting, traces: Traces, now: Callable[[], datetime], zone: tzinfo
) -> APIRouter:
    routes = APIRouter(prefix="/memory")

    @routes.get("", response_model=list[Json])
    async def facts(
        viewer: Reaching,
        kind: Kind = "fact",
        limit: Annotated[int | None, Query(ge=1, le=LARGEST_INTEGER)] = None,
        offset: Annotated[int, Query(ge=0, le=LARGEST_INTEGER)] = 0,
    ) -> Response:
        """List the facts, newest first."""
        found = await memory.facts(viewer, kind, limit or -1, offset)
        return await _as_json(
            [one for one in found if one.id not in soon.hidden], await memory.replaced(viewer)
        )

    @routes.get("/search")
    async def search(
        viewer: Reaching,
        q: Annotated[str, Query(max_length=MOST_CHARACTERS)],
        limit: Annotated[int, Query(ge=1, le=MOST_FOUND)] = 5,
        related: Annotated[bool, Query(description="Leave out those that are not close.")] = False,
    ) -> list[Json]:
        """Search facts and documents, by meaning and by words."""
        replaced = await memory.replaced(viewer)
        found = await (memory.related if related else memory.search)(q, viewer, limit)
        return [_shown(one, replaced) for one in found if one.id not in soon.hidden]

    @routes.post("")
    async def remember(request: Request, new: NewFact) -> Json:
        """Keep a fact. The answer also has those that it replaced."""
        owner = await _viewer(request, new.person, new.household)
        person = owner if isinstance(owner, str) else None
        may_replace = allows(request.state.asker, ActionKind.REPLACE)
        with _refusing():
            kept = await memory.remember(new.text, person, may_replace)
        return _shown(kept.fact, {kept.fact.id: kept.replaced})

    @routes.patch("/{fact_id}")
    async def edit(viewer: Reaching, fact_id: Id, change: FactEdit) -> Json:
        """Reword a fact."""
        with _refusing():
            return (await memory.edit(fact_id, change.text, viewer, change.private)).as_json()

    @routes.post("/{fact_id}/restore")
    async def restore(viewer: Reaching, fact_id: Id) -> Json:
        """Bring back a fact that was replaced. The one that replaced it stays too."""
        with _refusing():
            return (await memory.restore(fact_id, viewer)).as_json()

    @routes.delete("/{fact_id}", status_code=204)
    async def forget(viewer: Reaching, fact_id: Id, confirm: bool = False) -> None:
        """Forget a fact for good, with whatever drew on it."""
        await forget_several(viewer, ForgetRequest(ids=[fact_id], confirm=confirm))

    @routes.post("/forget/soon/{fact_id}", status_code=204)
    async def forget_soon(viewer: Reaching, fact_id: Id) -> None:
        """Forget a fact with all that its preview lists, unless that is called off within 10 s."""
        with _refusing():
            await memory.preview([fact_id], viewer)
        soon.begin(fact_id, viewer)

    @routes.delete("/forget/soon/{fact_id}", status_code=204)
    async def keep_after_all(viewer: Reaching, fact_id: Id) -> None:
        """Call that off."""
        if not soon.call_off(fact_id, viewer):
            raise HTTPException(404, "It is too late: that has been forgotten for good.")

    @routes.post("/forget", status_code=204)
    async def forget_several(viewer: Reaching, forgetting: ForgetRequest) -> None:
        """Forget all of these facts, or none if an id is wrong."""
        with _refusing():
            if not forgetting.confirm:
                found = await memory.preview(forgetting.ids, viewer)
                if found.goes_further:
                    also = ", ".join(found.phrases())
                    raise HTTPException(409, f"That would also erase {also}. Send confirm=true.")
            await memory.forget(forgetting.ids, viewer)

    @routes.post("/forget/preview")
    async def preview(viewer: Reaching, forgetting: ForgetRequest) -> Json:
        """Show what forgetting these facts would take, and change nothing."""
        with _refusing():
            found = await memory.preview(forgetting.ids, viewer)
        return {
            "facts": [one.as_json() for one in found.facts],
            "earlier": [one.text for one in found.earlier],
            "turns": found.turns,
            "counts": found.counts,
            "also": found.phrases(),
        }

    @routes.get("/export", responses={200: _IN_MARKDOWN})
    async def export(viewer: Reaching, format: Literal["json", "markdown"] = "json") -> Response:
        """Export the facts."""
        kept = await memory.facts(viewer)
        if format == "markdown":
            return Response(await asyncio.to_thread(markdown.profile, kept), media_type=MARKDOWN)
        return await _as_json(kept[::-1], await memory.replaced(viewer))

    @routes.get("/log", response_class=Response, responses={200: _IN_MARKDOWN})
    async def log(
        request: Request,
        day: Annotated[date | None, Query(ge=date(2000, 1, 1), le=date(9000, 1, 1))] = None,
    ) -> Response:
        """Read one day's turns and new facts, as Markdown. Only the owner may."""
        if request.state.person:
            raise HTTPException(403, "The log has everyone's words, so it needs the owner's token.")
        day = day or now().date()
        start, end = (datetime.combine(day, at, zone) for at in (time.min, time.max))
        turns = await traces.between(start, end)
        kept = await memory.kept_between(start, end)
        text = await asyncio.to_thread(markdown.daily_log, day, turns, kept)
        return Response(text, media_type=MARKDOWN)

    return routes


def _shown(fact: Fact, replaced: Mapping[int, Sequence[Fact]]) -> Json:
    return fact.as_json() | {"replaced": [one.as_json() for one in replaced.get(fact.id, ())]}


async def _as_json(facts: Sequence[Fact], replaced: Mapping[int, Sequence[Fact]]) -> Response:
    """Thousands would hold up the event loop."""
    text = await asyncio.to_thread(
        lambda: json.dumps([_shown(one, replaced) for one in facts], indent=2)
    )
    return Response(text + "\n", media_type="application/json")


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except (NoSuchFact, NotKept) as error:
        raise HTTPException(404 if isinstance(error, NoSuchFact) else 422, str(error)) from None
