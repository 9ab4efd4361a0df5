"""Routes to research jobs. A person's token reaches their own and the household's."""

import asyncio
import pathlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Annotated, TypeVar

from fastapi import APIRouter, HTTPException, Path, Request, Response
from pydantic import BaseModel, Field

from roomtone_hub.actions.hooks import Action, Hooks, Result
from roomtone_hub.config.fields import Section
from roomtone_hub.config.research import RoleName
from roomtone_hub.home.asker import CHAT, Asker
from roomtone_hub.memory.facts import Viewer
from roomtone_hub.research.job import Job, JobState
from roomtone_hub.research.job_queue import MOST_TOPIC_CHARACTERS, JobQueue, JobRefused
from roomtone_hub.research.job_store import REPORT, NotStored
from roomtone_hub.skills.research.skill import START, Researching
from roomtone_hub.web.markdown import Node, as_tree
from roomtone_hub.web.memory import Reaching
from roomtone_hub.web.removed import Removed
from roomtone_hub.web.turns import CheckRoom

# Stated and not enforced, so that a mistyped id gets the 404, which names the cure.
Id = Annotated[str, Path(json_schema_extra={"pattern": "^[0-9a-f]{8}$"})]


class NewJob(Section):
    topic: Annotated[str, Field(min_length=1, max_length=MOST_TOPIC_CHARACTERS)]
    room: str | None = None  # the one to tell


class JobInBrief(BaseModel):
    id: str
    topic: str
    person: str | None
    asked_at: datetime
    state: JobState
    reason: str
    trouble: str = Field(description="Why its last step failed. Only the owner is told.")
    role: RoleName
    percent: int
    steps: int
    seconds: float


class Cited(BaseModel):
    url: str
    title: str


class JobInFull(JobInBrief):
    questions: list[str]
    sources: list[Cited]
    report: str = ""
    tree: list[Node] = Field([], description="The report, less its title and its sources.")


Shown = TypeVar("Shown", bound=JobInBrief)


def research_routes(
    research: JobQueue, hooks: Hooks, removed: Removed, check_room: CheckRoom
) -> APIRouter:
    routes = APIRouter(prefix="/research")

    def reached(job_id: str, viewer: Viewer) -> Job:
        if job := next((one for one in research.jobs(viewer) if one.id == job_id), None):
            return job
        raise HTTPException(404, "There is no such job. `roomtone research list` shows the ids.")

    @routes.get("")
    async def jobs(request: Request, viewer: Reaching) -> list[JobInBrief]:
        """List the research jobs, newest first."""
        return [_as(JobInBrief, one, request) for one in research.jobs(viewer)]

    @routes.post("")
    async def start(request: Request, new: NewJob) -> JobInBrief:
        """Start a research job."""
        asker = Asker(new.room and check_room(new.room), CHAT, None, request.state.person)
        return _as(JobInBrief, await begun(new.topic, asker), request)

    @routes.post("/{job_id}/retry")
    async def retry(request: Request, viewer: Reaching, job_id: Id) -> JobInBrief:
        """Start a job afresh, for the same person. One that left no report goes to the trash."""
        old = reached(job_id, viewer)
        new = await begun(old.topic, replace(old.asker, person=old.person))
        if not old.is_open and old.state is not JobState.DONE:
            with _on_disk():
                await research.discard(old)
        return _as(JobInBrief, new, request)

    async def begun(topic: str, asker: Asker) -> Job:
        started: list[Job] = []

        async def work() -> Result:
            try:
                started.append(await research.start(topic, asker))
            except (JobRefused, NotStored) as why:
                return Result(_sentence(why), failed=True)
            return Result("Started.")

        action = Action(Researching.id, START, {"name": topic}, asker)
        result = await hooks.around(action, work)
        if not started:
            raise HTTPException(409, result.text)
        return started[0]

    @routes.get("/{job_id}")
    async def job(request: Request, viewer: Reaching, job_id: Id) -> JobInFull:
        """Give a job with its sources, and its report in Markdown once there is one."""
        job = reached(job_id, viewer)
        shown = _as(JobInFull, job, request)
        if job.state is JobState.DONE:
            with _on_disk():
                shown.report = await research.store.read(job, REPORT)
            body = shown.report.partition("\n")[2].rpartition("\n## ")[0]
            shown.tree = await asyncio.to_thread(as_tree, body)
        return shown

    @routes.post("/{job_id}/cancel", status_code=204)
    async def cancel(viewer: Reaching, job_id: Id) -> None:
        """Stop a job. One that has ended stays as it is."""
        with _on_disk():
            await research.cancel(reached(job_id, viewer))

    @removed.restorer
    async def put_back(job: Job, trashed: pathlib.Path | None) -> None:
        if not trashed or not await asyncio.to_thread(trashed.exists):
            raise HTTPException(409, "That research is no longer in the trash.")
        with _on_disk():
            await research.bring_back(job, trashed)

    @routes.delete("/{job_id}", status_code=204)
    async def delete(viewer: Reaching, job_id: Id, response: Response) -> None:
        """Take a job out of memory search, and move its folder to the trash."""
        job = reached(job_id, viewer)
        with _on_disk():
            trashed = await research.discard(job)

        # A person's topic must not outlive their asking to be forgotten.
        what = "A person's research" if job.person else f"The research on \u201c{job.topic}\u201d"
        removed.keep(response, what, partial(put_back, job, trashed))

    return routes


def _as(kind: type[Shown], job: Job, request: Request) -> Shown:
    shown = kind.model_validate(job, from_attributes=True)
    shown.trouble = "" if request.state.person else job.trouble  # it names the hub's servers
    return shown


def _sentence(why: Exception) -> str:
    return f"{str(why)[:1].upper()}{str(why)[1:]}."


@contextmanager
def _on_disk() -> Iterator[None]:
    try:
        yield
    except NotStored as why:
        raise HTTPException(503, _sentence(why)) from None
