"""The skills that keep appointments, put together."""

from collections.abc import Callable
from datetime import datetime

from roomtone_hub.home.house import House
from roomtone_hub.language.language import Language
from roomtone_hub.schedule.agenda import Agenda
from roomtone_hub.skills.alarms.skill import Alarms
from roomtone_hub.skills.delays.reading import DelayReading
from roomtone_hub.skills.delays.skill import Delays, Run
from roomtone_hub.skills.reminders.skill import Reminders


class Timekeeping:
    def __init__(
        self,
        language: Language,
        house: House,
        now: Callable[[], datetime],
        agenda: Agenda | None,
        run: Run,
    ) -> None:
        self.delays = Delays(language, house, now, agenda, run)
        self.reading = DelayReading(self.delays)
        self.reminders = Reminders(language, house, now, agenda)
        self.skills = (
            Alarms(language, house, now, agenda),
            self.reminders,
            self.delays,
        )
        self._agenda = agenda

    async def start(self) -> None:
        assert self._agenda
        await self._agenda.start({skill.kind: skill.keep for skill in self.skills})
