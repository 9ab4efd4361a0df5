"""Putting research together. What a job works with is imported when the first one runs."""

import asyncio
import importlib
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager
from datetime import datetime
from functools import partial

from hub.assistant.assistant import Assistant
from hub.assistant.llm import Llm
from hub.assistant.research.desk import Desk
from hub.assistant.research.job import Job
from hub.assistant.research.messenger import Messenger
from hub.assistant.research.shelf import Shelf
from hub.assistant.skills.search import SearchClient
from hub.config import Config
from hub.health import Health
from hub.skills.research import Researching
from hub.skills.research_routed import offer_to_the_router
from hub.skills.speakers import Speakers

Quiet = Callable[[], Awaitable[None]]  # it returns once no room is listening


@asynccontextmanager
async def running_research(
    config: Config,
    skill: Researching,
    assistant: Assistant,
    speakers: Speakers,
    quiet: Quiet,
    health: Health,
    now: Callable[[], datetime],
) -> AsyncIterator[Desk]:
    async with aclosing(Shelf(config.data_dir)) as shelf:
        work = partial(_work, config, assistant.llm, quiet, shelf)
        messenger = Messenger(speakers, skill.news_of, now)
        desk = Desk(shelf, assistant.memory, work, messenger, now, skill.lacks)
        async with aclosing(desk):
            await desk.load()
            skill.desk = desk
            assistant.memory.belongings.append(desk)
            if not skill.lacks:
                offer_to_the_router(skill, assistant.responder.registry)
            if shelf.damaged:
                health.append(desk.damage)
            yield desk


async def _work(config: Config, llm: Llm, quiet: Quiet, shelf: Shelf, job: Job) -> bool:
    await quiet()
    await asyncio.to_thread(importlib.import_module, "hub.assistant.research.crew")
    from hub.assistant.research.budget import Budget
    from hub.assistant.research.crew import Crew
    from hub.assistant.research.fetcher import Fetcher
    from hub.assistant.research.tools import Tools

    assert config.search
    settings = config.research
    budget, searcher = Budget(job, settings, shelf, quiet), SearchClient(config.search.url)
    tools = Tools(job, settings, budget, shelf, llm, searcher, Fetcher(settings.allow))
    return await Crew(tools).run()
