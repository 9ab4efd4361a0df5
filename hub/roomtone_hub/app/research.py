"""Putting research together. What a job works with is imported when the first one runs."""

import asyncio
import importlib
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager
from functools import partial

from roomtone_hub.app.services import Services
from roomtone_hub.home.languages import InLanguage
from roomtone_hub.home.speakers import Speakers
from roomtone_hub.llm.llm import Llm
from roomtone_hub.research.job import Job
from roomtone_hub.research.job_queue import JobQueue
from roomtone_hub.research.job_store import JobStore
from roomtone_hub.research.messenger import Messenger
from roomtone_hub.skills.research.routed import offer_to_the_router
from roomtone_hub.skills.research.skill import Researching
from roomtone_hub.skills.search.skill import Search, SearchClient
from roomtone_hub.support.health import Health

Quiet = Callable[[], Awaitable[None]]  # it returns once no room is listening


@asynccontextmanager
async def running_research(
    services: Services, llm: Llm, speakers: Speakers, quiet: Quiet, health: Health
) -> AsyncIterator[JobQueue]:
    config, language, now = services.config, services.language, services.now
    lacks = services.skill(Researching).lacks

    def news_of(job: Job) -> str:
        theirs = services.of(job.asker)
        return InLanguage.of(theirs.skill(Researching).news_of(job), theirs.language.code)

    async with aclosing(JobStore(config.data_dir, language)) as store:
        work = partial(_work, services, llm, quiet, store)
        messenger = Messenger(speakers, news_of, now)
        queue = JobQueue(store, services.memory, work, messenger, now, lacks, language)
        async with aclosing(queue):
            await queue.load()
            for one in services.by_language.values():
                skill = one.skill(Researching)
                skill.queue = queue
                one.memory.belongings.append(queue)
                if not lacks:
                    offer_to_the_router(skill, one.registry)
            if store.damaged:
                health.append(queue.damage)
            yield queue


async def _work(services: Services, llm: Llm, quiet: Quiet, store: JobStore, job: Job) -> bool:
    await quiet()
    await asyncio.to_thread(importlib.import_module, "roomtone_hub.research.crew")
    from roomtone_hub.research.budget import Budget
    from roomtone_hub.research.crew import Crew
    from roomtone_hub.research.fetcher import Fetcher
    from roomtone_hub.research.tools import Tools

    search, settings, language = services.config.search, services.config.research, services.language
    budget, fetcher = Budget(job, settings, store, quiet), Fetcher(settings.allow)
    searcher = SearchClient(search.url, Search(language, None).service) if search else None
    skills, run = services.registry, services.runner.run
    tools = Tools(job, settings, budget, store, llm, searcher, fetcher, language, skills, run)
    return await Crew(tools).run()
