"""Putting a responder together, in the same way for a hub and for a dry run."""

import asyncio
import inspect
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import datetime
from functools import partial
from itertools import chain, repeat
from pathlib import Path
from typing import TYPE_CHECKING, cast

from roomtone_hub.app.intents.house import Home
from roomtone_hub.app.intents.stage import PackageSentences
from roomtone_hub.app.services import Services
from roomtone_hub.app.skills import all_skills
from roomtone_hub.app.stages import stages
from roomtone_hub.assistant.assistant import Assistant
from roomtone_hub.assistant.brain import Brain
from roomtone_hub.assistant.handover import Handover
from roomtone_hub.assistant.rescue.rescue import Rescue
from roomtone_hub.assistant.summaries import Summaries
from roomtone_hub.config import Config
from roomtone_hub.connectors.home_assistant.agent import HomeAssistantAgent
from roomtone_hub.home.asker import Asker
from roomtone_hub.home.house import House
from roomtone_hub.home.readings import Readings
from roomtone_hub.home.speakers import SilentSpeakers, Speakers
from roomtone_hub.language.embedder import Embedder
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Either
from roomtone_hub.llm.connection import models_of
from roomtone_hub.llm.llm import Llm
from roomtone_hub.memory.memory import Memory
from roomtone_hub.skills.delays.skill import Delays
from roomtone_hub.store.database import Database
from roomtone_hub.store.traces import Traces
from roomtone_hub.support.health import Health
from roomtone_hub.turn.responder import Fallback, Responder
from roomtone_hub.understanding.exact import ExactMatch
from roomtone_hub.understanding.sound_search import SoundSearch
from roomtone_models.phonemes import phonemes

if TYPE_CHECKING:
    from roomtone_hub.assistant.external.agent import ExternalAgent


def build_responder(
    services: Services,
    embedder: Embedder | None = None,
    llm: Llm | None = None,
    agent: "ExternalAgent | None" = None,
) -> Responder:
    """It can plan and foresee, and nothing is started. With no embedder, nothing is guessed."""
    config, language, house = services.config, services.language, services.house
    skills = all_skills(services)
    services.registry.add(*skills)
    handover = Handover(
        house,
        services.registry,
        config.assistant.agent,
        has_brain=bool(services.personas),
        language=language,
    )
    grammar = ExactMatch(language, skills)
    music, readings, lists = services.music, services.readings, services.lists
    home = Home(house, services.registry, music, readings, lists, config.units, services.now)
    package = PackageSentences(language, home, services.skill(Delays))
    sound_search = SoundSearch(
        language,
        grammar.sentence if language.is_complete else Either([grammar.sentence, package.sentence]),
        house,
        lambda: {reader: names for one in skills for reader, names in one.names().items()},
        phonemes,
    )
    assistant = _assistant(services, handover, llm or Llm(), agent)
    fallbacks: list[Fallback] = [x.plan for x in skills if isinstance(x, HomeAssistantAgent)]
    if assistant.brain and assistant.brain.rescue:
        fallbacks.append(assistant.brain.rescue.plan)
    return Responder(
        stages(services, handover, grammar, package, embedder),
        services.dialogue,
        services.approvals,
        services.runner,
        assistant,
        sound_search,
        skills,
        services.traces,
        language,
        services.now,
        services.language_of,
        fallbacks,
    )


def _assistant(
    services: Services, handover: Handover, llm: Llm, agent: "ExternalAgent | None"
) -> Assistant:
    sessions, memory, tasks = services.sessions, services.memory, services.tasks
    skills, language, brain = services.registry, services.language, None
    if personas := services.personas:
        memory.llm = llm
        rescue = None
        if language.has_words_for(inspect.getfile(Rescue)):
            describe = services.approvals.described
            rescue = Rescue(llm, services.house, services.readings, language, describe)
        brain = Brain(llm, skills, memory, personas, tasks, services.now, language, rescue)
    summaries = Summaries(llm, sessions, tasks, language)
    return Assistant(llm, skills, sessions, memory, handover, summaries, brain, agent, language)


@asynccontextmanager
async def running_responder(
    services: Services, health: Health, *embedders: Embedder | None
) -> AsyncIterator[Responder]:
    """That of the house's language, with those of the others in it. Each has an embedder."""
    async with AsyncExitStack() as stack:
        enter, agent = stack.enter_async_context, None
        llm = await enter(Llm.running(models_of(services.config)))
        if settings := services.config.assistant.agent:
            from roomtone_hub.assistant.external.agent import ExternalAgent

            agent = await enter(ExternalAgent.running(settings, services.language))
        each = list(
            zip(services.by_language.values(), chain(embedders, repeat(None)), strict=False)
        )

        def built() -> list[Responder]:
            return [build_responder(one, embedder, llm, agent) for one, embedder in each]

        def load_embedders() -> None:
            """One may load only when it is first used, and no turn is to wait for that."""
            for one, embedder in each:
                if embedder and one.language.is_complete:  # the others never guess
                    embedder.embed("a")

        (responder, *others), _ = await asyncio.gather(
            asyncio.to_thread(built), asyncio.to_thread(load_embedders)
        )
        for other in others:
            responder.add(other)
        health.extend(check for skill in services.registry for check in skill.health_checks())
        health.extend([*llm.checks(), *([agent.status] if agent else [])])
        health.extend(server.status for server in services.tool_servers)
        services.tool_context.tell.append(partial(_tell, services, responder))
        await enter(services.running())
        if brain := responder.assistant.brain:
            services.tasks.start(llm.keep_warm(brain.standing_orders))
        yield responder


def _tell(services: Services, responder: Responder, asker: Asker, news: str) -> None:
    """After the turn, in the room or the chat where they asked."""
    if asker.room and asker.session is None:
        services.tasks.start(services.of(asker).speakers.announce(asker.room, news))
    for listener in responder.after_verdict:
        listener(asker, news)


async def dry_services(
    config: Config, language: Language, house: House, now: Callable[[], datetime]
) -> Services:
    """For a dry run. The database is never opened, so nothing can be written."""
    database = Database(Path(":memory:"), now)
    readings, traces = Readings(database, now), Traces(database, 0, now)
    speakers = cast(Speakers, SilentSpeakers())  # it has only what foreseeing asks
    memory = Memory(config.memory, database, traces, None, now, language)
    return Services(config, language, house, now, database, speakers, readings, traces, memory)
