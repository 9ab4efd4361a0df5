"""Routes to research jobs. A person's token reaches their own and the household's."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, HTTPException, Path, Request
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
from roomtone_hub.web.memory import Reaching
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


def research_routes(research: JobQueue, hooks: Hooks, check_room: CheckRoom) -> APIRouter:
    routes = APIRouter(prefix="/research")

    def reached(job_id: str, viewer: Viewer) -> Job:
        if job := next((one for one in research.jobs(viewer) if one.id == job_id), None):
            return job
        raise HTTPException(404, "There is no such job. `roomtone research list` shows the ids.")

    @routes.get("")
    async def jobs(viewer: Reaching) -> list[JobInBrief]:
        """List the research jobs, newest first."""
        return list(map(_in_brief, research.jobs(viewer)))

    @routes.post("")
    async def start(request: Request, new: NewJob) -> JobInBrief:
        """Start a research job."""
        asker = Asker(new.room and check_room(new.room), CHAT, None, request.state.person)
        started: list[Job] = []

        async def work() -> Result:
            try:
                started.append(await research.start(new.topic, asker))
            except (JobRefused, NotStored) as why:
                return Result(_sentence(why), failed=True)
            return Result("Started.")

        action = Action(Researching.id, START, {"name": new.topic}, asker)
        result = await hooks.around(action, work)
        if not started:
            raise HTTPException(409, result.text)
        return _in_brief(started[0])

    @routes.get("/{job_id}")
    async def job(viewer: Reaching, job_id: Id) -> JobInFull:
        """Give a job with its sources, and its report in Markdown once there is one."""
        job = reached(job_id, viewer)
        shown = JobInFull.model_validate(job, from_attributes=True)
        if job.state is JobState.DONE:
            with _on_disk():
                shown.report = await research.store.read(job, REPORT)
        return shown

    @routes.post("/{job_id}/cancel", status_code=204)
    async def cancel(viewer: Reaching, job_id: Id) -> None:
        """Stop a job. One that has ended stays as it is."""
        with _on_disk():
            await research.cancel(reached(job_id, viewer))

    @routes.delete("/{job_id}", status_code=204)
    async def delete(viewer: Reaching, job_id: Id) -> None:
        """Take a job out of memory search, and move its folder to the trash."""
        with _on_disk():
            await research.discard(reached(job_id, viewer))

    return routes


def _in_brief(job: Job) -> JobInBrief:
    return JobInBrief.model_validate(job, from_attributes=True)


def _sentence(why: Exception) -> str:
    return f"{str(why)[:1].upper()}{str(why)[1:]}."


@contextmanager
def _on_disk() -> Iterator[None]:
    try:
        yield
    except NotStored as why:
        raise HTTPException(503, _sentence(why)) from None
