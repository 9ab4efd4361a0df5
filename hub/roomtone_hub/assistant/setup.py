"""Putting the assistant together: first what planning needs, and then the rest."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from datetime import datetime
from typing import NoReturn

from roomtone_hub.app.responder import Responder
from roomtone_hub.assistant.assistant import Assistant
from roomtone_hub.assistant.brain import Brain
from roomtone_hub.assistant.external.agent import ExternalAgent
from roomtone_hub.assistant.sessions import Sessions
from roomtone_hub.assistant.summaries import Summaries
from roomtone_hub.config import Config
from roomtone_hub.llm.llm import Llm
from roomtone_hub.memory.memory import Memory
from roomtone_hub.store.database import Database
from roomtone_hub.store.traces import FORGET_EVERY_S
from roomtone_hub.support.health import Health
from roomtone_hub.support.tasks import Tasks


@asynccontextmanager
async def running_assistant(
    config: Config,
    database: Database,
    responder: Responder,
    memory: Memory,
    health: Health,
    now: Callable[[], datetime],
) -> AsyncIterator[Assistant]:
    settings, handover = config.assistant, responder.handover
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        llm = await enter(Llm.running(handover.models))
        health.extend(llm.checks())
        keep_days = config.keep_transcripts_days
        sessions = Sessions(database, keep_days, settings.session_minutes, memory.person_of, now)
        stack.push_async_callback(sessions.flush)
        await sessions.load()
        outside = await enter(ExternalAgent.running(settings.agent)) if settings.agent else None
        tasks = await enter(aclosing(Tasks()))
        tasks.start(_keep_expiring(sessions))
        brain = None
        if outside:
            health.append(outside.status)
        elif skill := handover.skill:
            skill.sessions, memory.llm = sessions, llm
            await skill.personas.load(database)
            brain = Brain(llm, responder.registry, responder, memory, skill.personas, tasks, now)
            tasks.start(llm.keep_warm(brain.standing_orders))
        summaries = Summaries(llm, sessions, tasks)
        assistant = Assistant(llm, sessions, responder, memory, summaries, brain, outside)
        memory.on_forget.append(sessions.purge)
        memory.exchanges_taken_by = sessions.taken_by
        yield assistant


async def _keep_expiring(sessions: Sessions) -> NoReturn:
    while True:
        await asyncio.sleep(FORGET_EVERY_S)
        sessions.expire()
