"""The skills for a home's rooms, lists and habits, put together with what each of them needs."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from datetime import datetime
from typing import TYPE_CHECKING

from hub.assistant.skills.built_in import built_in_skills
from hub.config import Config
from hub.house import House
from hub.music.terms import Controls
from hub.readings import Readings
from hub.skills.announce import Announce
from hub.skills.lists import Lists
from hub.skills.lookout import Lookout
from hub.skills.memory import Remembering
from hub.skills.music import Music
from hub.skills.music_volume import MusicVolume
from hub.skills.research import Researching
from hub.skills.routine_checks import check_routines
from hub.skills.routine_triggers import Run, Trigger
from hub.skills.routines import Routines
from hub.skills.sensors import Sensors
from hub.skills.speakers import Speakers
from hub.skills.thresholds import Thresholds
from hub.skills.volume import Volumes
from hub.store.database import Database
from hub.store.lists import ListStore
from hub.tasks import Tasks
from hub.understanding.language import load_language

if TYPE_CHECKING:
    from hub.assistant.memory.memory import Memory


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
        lookout: Lookout | None = None,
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
        lists, lookout = ListStore(database), Lookout(database, readings, speakers)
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
