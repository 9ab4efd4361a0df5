"""Keeping a hub running, and building it again whenever its settings change."""

import asyncio
import contextvars
import gc
import logging
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import aclosing, asynccontextmanager, suppress
from datetime import datetime
from functools import partial
from pathlib import Path

from roomtone_hub.actions.pin import Pin
from roomtone_hub.app.hub import Hub
from roomtone_hub.app.lasting import Lasting, lasting_parts
from roomtone_hub.app.responder import dry_services
from roomtone_hub.app.skills import all_skills
from roomtone_hub.app.startup import require_extras, running_hub
from roomtone_hub.channels.telegram.settings import SettingsFile
from roomtone_hub.config import Config
from roomtone_hub.home.connections import SERVICES, Connection
from roomtone_hub.home.house import House
from roomtone_hub.language.language import Language
from roomtone_hub.llm.connection import models_of, saved_model_file
from roomtone_hub.settings.refusals import Refused
from roomtone_hub.settings.settings import Settings
from roomtone_hub.speech.configured_engines import configured_engines
from roomtone_hub.speech.engines import Engines
from roomtone_hub.speech.loaded_models import LoadedModels
from roomtone_hub.store.database import StoreError
from roomtone_hub.support.errors import StartupError
from roomtone_hub.web.server import forget_old_routes
from roomtone_models.errors import ModelError
from roomtone_models.memory import release_freed_memory

log = logging.getLogger(__name__)

WAIT_FOR_TURNS_S = 10
LOOK_EVERY_S = 0.25
TIDY_UP_AFTER_S = 10  # by then the last request to the old hub has let go of it


class Supervisor:
    """Make one with `running`. `hub` is the present one."""

    hub: Hub
    settings: Settings
    _lasting: Lasting

    def __init__(self, engines: Engines | None, now: Callable[[], datetime] | None) -> None:
        self._engines, self._now = engines, now
        self._holder: asyncio.Task[None] | None = None
        self._stop = asyncio.Event()
        self._prepared = LoadedModels()
        self._failed: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    @classmethod
    @asynccontextmanager
    async def running(
        cls, file: Path, engines: Engines | None = None, now: Callable[[], datetime] | None = None
    ) -> AsyncIterator["Supervisor"]:
        """The file need not be there yet."""
        self = cls(engines, now)
        self.settings = settings = Settings(file, self)
        async with lasting_parts(settings.config) as self._lasting:
            self._lasting.settings = settings
            try:
                await self._start(settings.config)
                async with aclosing(settings.tasks):
                    settings.tasks.start(settings.keep_following())
                    yield self
            finally:
                await self._end()

    async def until(self, stop: asyncio.Event) -> None:
        """Raise the cause if, before then, not even the last good settings give a hub."""
        self._failed.add_done_callback(lambda _: stop.set())
        await stop.wait()
        if self._failed.done():
            self._failed.result()

    @property
    def pin(self) -> Pin:
        return self.hub.pin

    async def prepare(self, config: Config, replaced: Collection[Path]) -> None:
        self._prepared = models = LoadedModels(self._lasting.models)
        try:
            require_extras(config)
            await _read_other_files(config, self.hub.language, replaced)
            if not self._engines:
                async with configured_engines(config, lambda _: [], models):
                    models.drop_unused()
        except Exception as error:
            self._prepared = LoadedModels()
            raise Refused(_explained(error)) from None

    async def rebuild(
        self, config: Config, write: Callable[[], None], put_back: Callable[[], None]
    ) -> None:
        lasting, why = self._lasting, ""
        good, good_models = self.hub.config, lasting.models
        await self._let_turns_end()
        music = self.hub.music.left_off()
        try:
            await self._end()
            await asyncio.to_thread(write)
            lasting.models, self._prepared = self._prepared, LoadedModels()
            await self._start(config)
        except Exception as error:
            why = _explained(error)
        if why:
            lasting.models = good_models
            await self._go_back(good, put_back)
        self.settings.tasks.start(self._tidy_up())
        if not self._failed.done():
            self.hub.music.carry_on(music)
        if why:
            raise Refused(why)

    async def _go_back(self, good: Config, put_back: Callable[[], None]) -> None:
        try:
            await asyncio.to_thread(put_back)
        except (StartupError, OSError) as error:
            log.error("The settings that failed are still on the disk. %s", error)
        try:
            await self._start(good)
        except Exception as error:
            self._failed.set_exception(error)

    async def _tidy_up(self) -> None:
        """A hub is full of cycles, and some of its threads end only when their owners do."""
        await asyncio.sleep(TIDY_UP_AFTER_S)
        await self.hub.turns.arbiter.nobody_listening()
        forget_old_routes()
        gc.collect()
        await asyncio.to_thread(release_freed_memory)

    async def _let_turns_end(self) -> None:
        switchboard = self.hub.switchboard
        with suppress(TimeoutError):
            async with asyncio.timeout(WAIT_FOR_TURNS_S):
                for link in switchboard.links():
                    await switchboard.until_quiet(link)
        # One that has begun to sound is off the schedule, so the next hub would not ring it.
        while any(ring.heard.is_set() for ring in switchboard.rings()):  # noqa: ASYNC110
            await asyncio.sleep(LOOK_EVERY_S)

    async def _start(self, config: Config) -> None:
        """A hub is entered and left in one task of its own, as task groups require."""
        ready, self._stop = asyncio.get_running_loop().create_future(), asyncio.Event()

        async def hold(stop: asyncio.Event) -> None:
            try:
                async with running_hub(config, self._engines, self._now, self._lasting) as self.hub:
                    ready.set_result(None)
                    await stop.wait()
            except Exception as error:
                if ready.done() and stop.is_set():
                    log.exception("The hub did not stop cleanly")
                else:
                    (self._failed if ready.done() else ready).set_exception(error)

        # An empty context, or the hub would keep the request that asked for it.
        self._holder = asyncio.create_task(hold(self._stop), context=contextvars.Context())
        await asyncio.shield(ready)

    async def _end(self) -> None:
        self._stop.set()
        if self._holder:
            await asyncio.shield(self._holder)


async def _read_other_files(config: Config, language: Language, replaced: Collection[Path]) -> None:
    """One that was broken since the start would fail the last good settings too."""

    def read() -> House:
        for connection in (Connection(config.data_dir, service) for service in SERVICES):
            if connection.files[-1] not in replaced:
                connection.login()
        if saved_model_file(config) not in replaced:
            models_of(config)
        SettingsFile(config.data_dir).load()
        return House.from_config(config)

    house = await asyncio.to_thread(read)
    services = await dry_services(config, language, house, partial(datetime.now, config.zone))
    async with aclosing(services.timers):
        if config.custom_sentences and config.language == language.code:
            await asyncio.to_thread(all_skills, services)


def _explained(error: Exception) -> str:
    if isinstance(error, StartupError | StoreError | ModelError):
        return str(error)
    log.error("The hub cannot run with the new settings", exc_info=error)
    return f"The hub cannot run with that ({type(error).__name__}). Its log says where it failed."
