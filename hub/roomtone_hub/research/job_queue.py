"""The research jobs, as the rest of the hub sees them. They run one at a time, oldest first."""

import asyncio
import logging
import re
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from roomtone_hub.home.asker import Asker
from roomtone_hub.language.language import Language
from roomtone_hub.memory.facts import Viewer
from roomtone_hub.research.job import Job, JobState, research_wording
from roomtone_hub.research.job_store import REPORT, JobStore, NotStored
from roomtone_hub.research.messenger import Messenger, can_be_told, is_told_when_it_writes
from roomtone_hub.store.database import StoreError
from roomtone_hub.support.health import Status
from roomtone_hub.support.tasks import Tasks

if TYPE_CHECKING:
    from roomtone_hub.memory.memory import Memory

log = logging.getLogger(__name__)

MOST_OPEN = 5
MOST_KEPT = 500
MOST_TOPIC_CHARACTERS = 300
WORTH_TELLING_FOR = timedelta(days=1)


class JobRefused(Exception):
    """The message says why, and can be spoken after "Sorry, "."""


class JobQueue:
    """`work` returns whether it wrote a report."""

    def __init__(
        self,
        store: JobStore,
        memory: "Memory",
        work: Callable[[Job], Awaitable[bool]],
        messenger: Messenger,
        now: Callable[[], datetime],
        lacks: str | None,
        language: Language,
    ) -> None:
        self._wording = research_wording(language)
        self._lacks = lacks  # what must be set up first
        self.store, self.messenger = store, messenger
        self._memory, self._work, self._now = memory, work, now
        self.person_of = memory.person_of
        self._jobs: dict[str, Job] = {}
        self._attending: dict[str, asyncio.Task[None]] = {}
        self._tasks, self._one_at_a_time, self._changing = Tasks(), asyncio.Lock(), asyncio.Lock()

    async def load(self) -> None:
        for job in await self.store.load():
            if job.is_open:
                job.state = JobState.WAITING
            self._take_on(job)

    async def aclose(self) -> None:
        await self._tasks.aclose()
        for job in self._jobs.values():
            if job.state is JobState.RUNNING:
                await self._save_if_possible(job)

    def damage(self) -> Status:
        damaged = ", ".join(map(str, self.store.damaged))
        cure = "Restore it or move its folder away, and restart the hub."
        return Status("research", False, f"{damaged} cannot be read. {cure}")

    def jobs(self, viewer: Viewer) -> list[Job]:
        """Return the newest first."""
        return [job for job in reversed(self._jobs.values()) if job.is_within_reach_of(viewer)]

    def version(self) -> int:
        """It differs whenever a job has moved on."""
        return hash(
            tuple((x.id, x.state, x.steps, x.percent, x.trouble) for x in self._jobs.values())
        )

    def is_behind_another(self, job: Job) -> bool:
        return next((one for one in self._jobs.values() if one.is_open), job) is not job

    async def start(self, topic: str, asker: Asker) -> Job:
        """Return once it is on disk. Raises `JobRefused` and `NotStored`."""
        self._check_set_up()
        topic = "".join(filter(str.isprintable, " ".join(topic.split())))
        if not any(map(str.isalnum, topic)) or len(topic) > MOST_TOPIC_CHARACTERS:
            raise JobRefused(self._wording.phrase("no_topic", most=MOST_TOPIC_CHARACTERS))
        return await asyncio.shield(self._tasks.start(self._start(topic, asker)))

    async def cancel(self, job: Job) -> None:
        """What it has gathered stays in its folder."""
        async with self._changing:
            if job.is_open:
                await self._stop(job)
                await self.store.save(job)

    async def discard(self, job: Job) -> Path | None:
        """Take it out of memory's index, move its folder to the trash, and return where that is."""
        async with self._changing:
            if job.id not in self._jobs:
                return None
            await self._stop(job)
            job.is_indexed, job.tell_until = False, None  # for when it is moved back
            await self._save_if_possible(job)
            await self._memory.remove_document(_source(job))
            trashed = await self.store.discard(job)
            del self._jobs[job.id]
            return trashed

    async def bring_back(self, job: Job, trashed: Path) -> None:
        """Undo `discard`. Raises `NotStored`."""
        async with self._changing:
            await self.store.bring_back(job, trashed)
            self._take_on(job)
            self._jobs = dict(sorted(self._jobs.items(), key=lambda pair: pair[1].asked_at))

    async def held_for(self, person: str) -> list[str]:
        """Those in the trash too."""
        jobs = [*self._jobs.values(), *await self.store.in_trash()]
        count = sum(job.person == person for job in jobs)
        return [self._wording.phrase("jobs", count=count)] if count else []

    async def erase_for(self, person: str) -> None:
        for job in [job for job in self._jobs.values() if job.person == person]:
            await self.discard(job)
        await self.store.erase_from_trash(person)

    async def take_news(self, asker: Asker) -> list[str]:
        """How the jobs ended that this chat asked for, each once."""
        jobs = [
            job
            for job in self.jobs(self.person_of(asker))
            if is_told_when_it_writes(job.asker)
            and job.asker.place == asker.place
            and self.messenger.is_news(job)
        ]
        for job in jobs:
            await self.note_told(job)
        return list(map(self.messenger.news_of, jobs))

    async def note_told(self, job: Job) -> None:
        if job.tell_until:
            job.tell_until = None
            await self._save_if_possible(job)

    def _check_set_up(self) -> None:
        if self._lacks:
            raise JobRefused(self._lacks)

    async def _start(self, topic: str, asker: Asker) -> Job:
        person = self.person_of(asker)
        async with self._changing:
            under_way = [job for job in self._jobs.values() if job.is_open]
            for job in under_way:
                if (job.topic.casefold(), job.person) == (topic.casefold(), person):
                    if can_be_told(asker) or is_told_when_it_writes(asker):  # as will be promised
                        job.asker = asker
                        await self.store.save(job)
                    return job
            if len(under_way) >= MOST_OPEN:
                raise JobRefused(self._wording.phrase("too_many_open", most=MOST_OPEN))
            if len(self._jobs) >= MOST_KEPT:
                raise JobRefused(self._wording.phrase("too_many_kept", most=MOST_KEPT))
            job = Job(topic=topic, person=person, asker=asker, asked_at=self._now())
            while not job.id or job.id in self._jobs:
                job.id = secrets.token_hex(4)
            await self.store.save(job)
            self._take_on(job)
            return job

    def _take_on(self, job: Job) -> None:
        self._jobs[job.id] = job
        if job.is_open or job.tell_until or (job.state is JobState.DONE and not job.is_indexed):
            self._attending[job.id] = self._tasks.start(self._attend_to(job))

    async def _stop(self, job: Job) -> None:
        if job.is_open:
            job.state = JobState.CANCELLED
        if task := self._attending.pop(job.id, None):
            task.cancel()
            await asyncio.wait([task])

    async def _attend_to(self, job: Job) -> None:
        if job.is_open:
            async with self._one_at_a_time:
                job.state = JobState.RUNNING
                job.state = JobState.DONE if await self._has_reported(job) else JobState.FAILED
            job.tell_until = self._now() + WORTH_TELLING_FOR
            await self._save_if_possible(job)
        if job.state is JobState.DONE and not job.is_indexed:
            await self._index(job)
        if not is_told_when_it_writes(job.asker):
            await self.messenger.tell(job)
            await self.note_told(job)

    async def _has_reported(self, job: Job) -> bool:
        try:
            self._check_set_up()  # it was, before a restart
            return await self._work(job)
        except (NotStored, JobRefused) as why:
            job.reason = str(why)
        except Exception:
            log.exception("Research job %s failed", job.id)
            job.reason = self._wording.phrase("fault")
        return False

    async def _index(self, job: Job) -> None:
        try:
            text = (await self.store.read(job, REPORT)).rpartition("\n## ")[0]  # less its sources
            await self._memory.index_document(_source(job), job.topic, as_words(text), job.person)
        except (StoreError, NotStored) as error:
            log.warning("Report %s is not searchable until a restart. %s", job.id, error)
            return
        job.is_indexed = True
        await self._save_if_possible(job)

    async def _save_if_possible(self, job: Job) -> None:
        with suppress(NotStored):  # it is in the log
            await self.store.save(job)


def as_words(markdown: str) -> str:
    """A report's text without its citations and escapes."""
    return re.sub(r"\\(.)| ?\[\d+\]", r"\1", markdown)


def _source(job: Job) -> str:
    return f"research {job.id}"
