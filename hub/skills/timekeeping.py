"""The skills that keep appointments, put together."""

from collections.abc import Callable
from datetime import datetime

from hub.house import House
from hub.skills.agenda import Agenda
from hub.skills.alarms import Alarms
from hub.skills.delay_reading import DelayReading
from hub.skills.delays import Delays, Run
from hub.skills.reminders import Reminders
from hub.understanding.language import Language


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
