"""What happens when a trigger fires: the routine's steps are taken, or its alert is told."""

import asyncio
import logging
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import cast

from roomtone_hub.config import Config, Routine
from roomtone_hub.home.asker import ROUTINE
from roomtone_hub.home.languages import SpeakersIn, language_of
from roomtone_hub.home.speakers import Speakers
from roomtone_hub.schedule.agenda import Agenda
from roomtone_hub.skills.routines.checks import written_automations
from roomtone_hub.skills.routines.monitor import Chain, Performer
from roomtone_hub.skills.routines.skill import Routines
from roomtone_hub.skills.routines.store import Automation
from roomtone_hub.skills.routines.triggers import SensorLimit, Watched

log = logging.getLogger(__name__)

TRY_AGAIN_AFTER_S = 10
MOST_TRIES = 3


@asynccontextmanager
async def watching_for_routines(
    config: Config, each: Sequence[Routines], speakers: Speakers, agenda: Agenda
) -> AsyncIterator[None]:
    """Enter this once the house's rooms and devices are known. Raises `ConfigError`.

    `each` has the skill in each language.
    """
    written, performers = [], {}
    for routines in each:
        written += await asyncio.to_thread(written_automations, config, routines)
        ours = cast(Speakers, SpeakersIn(speakers, routines.language.code))
        performers[routines.language.code] = _Performer(routines, ours, agenda)
    async with each[0].monitor.watching(written, _InTheirLanguage(config, performers)):
        yield


@dataclass
class _InTheirLanguage:
    config: Config
    performers: Mapping[str, Performer]

    async def perform(self, automation: Automation, chain: Chain) -> None:
        await self.performers[language_of(self.config, automation.asker)].perform(automation, chain)

    async def report_missed(self, automation: Automation) -> None:
        await self.performers[language_of(self.config, automation.asker)].report_missed(automation)


@dataclass
class _Performer:
    routines: Routines
    speakers: Speakers
    agenda: Agenda

    async def perform(self, automation: Automation, chain: Chain) -> None:
        if automation.is_alert:
            await self._alert(automation)
            return
        routine = automation.written or Routine(do=automation.command.splitlines())
        outcome = await self.routines.run_unattended(routine, automation.asker, chain)
        if outcome.failed:
            log.warning("A routine failed: %s", outcome.text)
        else:
            log.info("A routine ran")
        if outcome.text:
            await self._tell(automation, outcome.text)

    async def report_missed(self, automation: Automation) -> None:
        text = self.routines.wording.say("missed", routine=self.routines.label(automation))
        scheduler, room = self.agenda.scheduler, automation.asker.room or ""
        await scheduler.insist(lambda _: self._tell(automation, text), room, "missed routine")

    async def _alert(self, alert: Automation) -> None:
        """Wait until a room can hear it. One who keeps cutting it short has heard enough."""
        monitor, trigger, tries = self.routines.monitor, alert.trigger, 0
        assert isinstance(trigger, Watched)
        while tries < MOST_TRIES:
            value = trigger.reading(monitor.readings) if isinstance(trigger, SensorLimit) else None
            form = "now" if monitor.holds(trigger) else "earlier"
            if await self._tell(alert, self.routines.trigger_words.described(trigger, form, value)):
                return
            tries += bool(self._audience(alert))
            await asyncio.sleep(TRY_AGAIN_AFTER_S)
        log.warning("An alert was cut short %d times, and is dropped", tries)

    async def _tell(self, automation: Automation, text: str) -> bool:
        asker, courier = automation.asker, self.agenda.courier
        is_from_a_chat = asker.channel != ROUTINE
        if is_from_a_chat and courier and await courier.take(text, asker.room or "", asker.person):
            return True
        room = self._audience(automation)
        return room is not None and await self.speakers.announce(room, text)

    def _audience(self, automation: Automation) -> str | None:
        """Where it was asked for, unless people are known to be elsewhere."""
        occupied, own = self.speakers.occupied_rooms(), automation.asker.room
        if own and (automation.written or own in occupied):
            rooms = [own] if automation.written else [own, *occupied]
        else:
            rooms = [*occupied, *([own] if own else self.routines.house.rooms)]
        return next((room for room in rooms if not self.speakers.silence(room)), None)
