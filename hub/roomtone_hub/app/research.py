"""Putting research together. What a job works with is imported when the first one runs."""

import asyncio
import importlib
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager
from datetime import datetime
from functools import partial

from roomtone_hub.actions.registry import Registry
from roomtone_hub.assistant.assistant import Assistant
from roomtone_hub.config import Config
from roomtone_hub.home.speakers import Speakers
from roomtone_hub.language.language import Language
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
    config: Config,
    skill: Researching,
    registry: Registry,
    assistant: Assistant,
    speakers: Speakers,
    quiet: Quiet,
    health: Health,
    now: Callable[[], datetime],
) -> AsyncIterator[JobQueue]:
    async with aclosing(JobStore(config.data_dir, skill.language)) as store:
        work = partial(_work, config, skill.language, assistant.llm, quiet, store)
        messenger = Messenger(speakers, skill.news_of, now)
        queue = JobQueue(store, assistant.memory, work, messenger, now, skill.lacks, skill.language)
        async with aclosing(queue):
            await queue.load()
            skill.queue = queue
            assistant.memory.belongings.append(queue)
            if not skill.lacks:
                offer_to_the_router(skill, registry)
            if store.damaged:
                health.append(queue.damage)
            yield queue


async def _work(
    config: Config, language: Language, llm: Llm, quiet: Quiet, store: JobStore, job: Job
) -> bool:
    await quiet()
    await asyncio.to_thread(importlib.import_module, "roomtone_hub.research.crew")
    from roomtone_hub.research.budget import Budget
    from roomtone_hub.research.crew import Crew
    from roomtone_hub.research.fetcher import Fetcher
    from roomtone_hub.research.tools import Tools

    assert config.search
    settings = config.research
    budget, searcher = (
        Budget(job, settings, store, quiet),
        SearchClient(config.search.url, Search(language, None).service),
    )
    tools = Tools(job, settings, budget, store, llm, searcher, Fetcher(settings.allow), language)
    return await Crew(tools).run()
