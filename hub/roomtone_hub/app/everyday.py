"""The skills for a home's rooms, lists and habits, put together with what each of them needs."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from datetime import datetime
from typing import TYPE_CHECKING

from roomtone_hub.app.built_in import built_in_skills
from roomtone_hub.config import Config
from roomtone_hub.home.house import House
from roomtone_hub.home.readings import Readings
from roomtone_hub.home.speakers import Speakers
from roomtone_hub.language.language import load_language
from roomtone_hub.music.terms import Controls
from roomtone_hub.skills.announce.skill import Announce
from roomtone_hub.skills.lists.skill import Lists
from roomtone_hub.skills.lists.store import ListStore
from roomtone_hub.skills.memory.skill import Remembering
from roomtone_hub.skills.music.skill import Music
from roomtone_hub.skills.research.skill import Researching
from roomtone_hub.skills.routines.checks import check_routines
from roomtone_hub.skills.routines.skill import Routines
from roomtone_hub.skills.routines.triggers import Run, Trigger
from roomtone_hub.skills.sensors.skill import Sensors
from roomtone_hub.skills.thresholds.monitor import ThresholdMonitor
from roomtone_hub.skills.thresholds.skill import Thresholds
from roomtone_hub.skills.volume.music import MusicVolume
from roomtone_hub.skills.volume.skill import Volumes
from roomtone_hub.store.database import Database
from roomtone_hub.support.tasks import Tasks

if TYPE_CHECKING:
    from roomtone_hub.memory.memory import Memory


class Everyday:
    """Unless it comes from `running`, its skills can only plan and foresee."""

    def __init__(
        self,
        house: House,
        now: Callable[[], datetime],
        config: Config | None = None,
        speakers: Speakers | None = None,
        readings: Readings | None = None,
        lists: ListStore | None = None,
        lookout: ThresholdMonitor | None = None,
        music: Controls | None = None,
        memory: "Memory | None" = None,
    ) -> None:
        language, units = load_language(), config.units if config else "metric"
        self._house, self._now, self.config = house, now, config
        self.lists = lists
        self._speakers, self._readings, self._sending = speakers, readings, Tasks()
        self._thresholds = Thresholds(language, house, lookout, units)
        self._music = music
        has_music = bool(config and config.music.is_set_up(config.data_dir))
        self.routines = Routines(language, config.routine if config else ())
        self.registry = built_in_skills(config, now)
        self.researching = Researching(language, config)
        list_keeping = Lists(language, lists)
        self.belongings = memory.belongings if memory else []
        self.belongings.append(list_keeping)
        self.skills = [
            Volumes(language, house, MusicVolume(speakers, music) if speakers else None),
            Sensors(language, house, readings, units, now),
            self._thresholds,
            list_keeping,
            Announce(language, house, speakers, self._sending),
            Music(language, house, music, has_music),
            self.researching,
            Remembering(language, memory),
        ]

    @classmethod
    @asynccontextmanager
    async def running(
        cls,
        config: Config,
        house: House,
        database: Database,
        speakers: Speakers,
        readings: Readings,
        now: Callable[[], datetime],
        music: Controls | None = None,
        memory: "Memory | None" = None,
    ) -> AsyncIterator["Everyday"]:
        lists, lookout = ListStore(database), ThresholdMonitor(database, readings, speakers)
        await lists.load()
        everyday = await asyncio.to_thread(
            cls, house, now, config, speakers, readings, lists, lookout, music, memory
        )
        async with aclosing(lookout), aclosing(everyday._sending):
            await lookout.start(everyday._thresholds.announcement)
            yield everyday

    async def stop_music(self, room: str) -> None:
        """A bare "stop" is for the music only if there was nothing else to stop."""
        if self._music and self._speakers and not self._speakers.was_busy(room):
            await self._music.stop_in(room)

    @asynccontextmanager
    async def starting_routines(self, run: Run) -> AsyncIterator[None]:
        """Enter this once the house's rooms and devices are known. Raises `ConfigError`."""
        assert self.config
        assert self._speakers
        assert self._readings
        await asyncio.to_thread(check_routines, self.config, self._house, self.routines)
        async with aclosing(Tasks()) as watches:
            for routine in filter(lambda routine: routine.when, self.config.routine):
                trigger = Trigger(routine, self._readings, self._now)
                watches.start(trigger.watch(self.routines, run, self._speakers))
            yield
