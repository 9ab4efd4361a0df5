"""What the skills work with."""

import copy
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import TypeVar, cast

from roomtone_hub.actions.approval import Approvals
from roomtone_hub.actions.changes import RecentChanges
from roomtone_hub.actions.dialogue import Dialogue
from roomtone_hub.actions.hooks import Hooks
from roomtone_hub.actions.pin import Pin
from roomtone_hub.actions.registry import Registry
from roomtone_hub.actions.runner import StepRunner
from roomtone_hub.actions.skill import Skill, skill_id
from roomtone_hub.app.calendars import calendars_of
from roomtone_hub.app.mail import mailboxes_of
from roomtone_hub.assistant.personas import personas_of
from roomtone_hub.assistant.sessions import Sessions
from roomtone_hub.config import Config
from roomtone_hub.home.asker import Asker
from roomtone_hub.home.house import House
from roomtone_hub.home.languages import SpeakersIn, language_of
from roomtone_hub.home.readings import Readings
from roomtone_hub.home.speakers import Senders, Speakers
from roomtone_hub.language.language import Language
from roomtone_hub.memory.memory import Memory
from roomtone_hub.music.terms import NO_MUSIC, Controls
from roomtone_hub.plugins.mcp.running import running_servers
from roomtone_hub.plugins.mcp.server import ToolServer
from roomtone_hub.plugins.mcp.skill import ToolContext, ToolSkill
from roomtone_hub.schedule.timers import TimerService
from roomtone_hub.skills.clarify.skill import Clarify
from roomtone_hub.skills.custom.skill import Publish
from roomtone_hub.skills.delays.skill import Delays
from roomtone_hub.skills.lists.store import ListStore
from roomtone_hub.skills.routines.monitor import TriggerMonitor
from roomtone_hub.store.database import Database
from roomtone_hub.store.traces import Traces
from roomtone_hub.support.tasks import Tasks
from roomtone_hub.understanding.plan import CONFIRMATION, UNCLEAR, Step

Kind = TypeVar("Kind", bound=Skill)


@dataclass
class Services:
    """Until it is `running`, its stores are empty and only in memory, as a dry run needs."""

    config: Config
    language: Language
    house: House
    now: Callable[[], datetime]
    database: Database
    speakers: Speakers
    readings: Readings
    traces: Traces
    memory: Memory
    music: Controls = NO_MUSIC  # the jukebox's decoders are slow to import

    def __post_init__(self) -> None:
        config, database, now = self.config, self.database, self.now
        self.language_of = partial(language_of, config)
        self.tasks, self.pin = Tasks(), Pin(database, now)
        self.timers = TimerService(database, self.speakers, now, self.language_of)
        self.lists = ListStore(database)
        self.calendars = calendars_of(config, now)
        self.mailboxes = mailboxes_of(config)
        self.triggers = TriggerMonitor(database, self.house, self.readings, now)
        self.publishers: list[Publish] = []  # MQTT, once it is connected
        self.tool_servers = [ToolServer(name, one) for name, one in config.mcp.items()]
        self.tool_context = ToolContext(self.memory.person_of, self.tasks, [])
        self.personas = personas_of(config)
        keep_days, idle_minutes = config.keep_transcripts_days, config.assistant.session_minutes
        self.sessions = Sessions(database, keep_days, idle_minutes, self.memory.person_of, now)
        self.memory.on_forget.append(self.sessions.purge)
        self.memory.exchanges_taken_by = self.sessions.taken_by
        self.dialogue = Dialogue(self.timers.clock)
        self.senders = Senders(self.timers.clock)
        self.changes = RecentChanges(self.timers.clock)
        self.by_language, self._own_speakers = {self.language.code: self}, self.speakers
        self._add_words(Hooks(self.language))

    def in_language(self, language: Language) -> "Services":
        """The same stores, hooks and open approvals, for the skills of another language."""
        other = self.by_language[language.code] = copy.copy(self)
        other.language, other.memory = language, self.memory.in_language(language)
        other._add_words(self.registry.hooks.in_language(language))
        other.approvals.pending = self.approvals.pending
        return other

    def of(self, asker: Asker) -> "Services":
        return self.by_language.get(self.language_of(asker), self)

    def _add_words(self, hooks: Hooks) -> None:
        """What each language has of its own."""
        config, language, now = self.config, self.language, self.now
        if len(config.languages) > 1:
            self.speakers = cast(Speakers, SpeakersIn(self._own_speakers, language.code))
        self.registry = Registry(language, hooks)
        for server in self.tool_servers:  # before the plug-ins, whose hooks may name them
            tools = server.settings.tools
            self.registry.add(*(ToolSkill(language, server, x, self.tool_context) for x in tools))
        self._clarify = Clarify(language)
        self.approvals = Approvals(
            language, self.house, now, self._skill_if_any, config.approvals.rooms
        )
        self.runner = StepRunner(
            self._actor,
            self.approvals,
            self.registry.hooks,
            self.dialogue,
            self.changes,
            language,
            self.tasks,
        )

    def skill(self, kind: type[Kind]) -> Kind:
        found = self.registry[kind.id]
        assert isinstance(found, kind)
        return found

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Enter it once the skills are there, as something that is stored may be overdue."""
        async with AsyncExitStack() as stack:
            await stack.enter_async_context(running_servers(self.tool_servers))
            for close in (self.timers.aclose, self.sessions.flush, self.tasks.aclose):
                stack.push_async_callback(close)
            for services in self.by_language.values():
                services.approvals.start(self.pin)
            await self.sessions.load()
            self.tasks.start(self.sessions.keep_expiring())
            if self.personas:
                await self.personas.load(self.database)
            for skill in (skill for one in self.by_language.values() for skill in one.registry):
                await skill.load()
            await self.timers.start()
            await self.timers.agenda.start()
            yield

    def _skill_of(self, step: Step) -> Skill:
        if step.missing in (UNCLEAR, CONFIRMATION):
            return self._clarify
        return self.registry[skill_id(step)]

    def _skill_if_any(self, step: Step) -> Skill | None:
        return self._skill_of(step) if self.registry.for_step(step) else None

    def _actor(self, step: Step) -> Skill:
        delays = self.skill(Delays)
        return delays if delays.takes(step) else self._skill_of(step)
