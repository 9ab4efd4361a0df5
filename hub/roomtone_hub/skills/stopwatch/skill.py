"""Start, stop and read a stopwatch."""

import logging
from collections.abc import Callable
from datetime import datetime
from functools import partial

from roomtone_hub.actions.skill import Outcome, Skill
from roomtone_hub.language.language import Language
from roomtone_hub.schedule.stopwatches import Stopwatch, Stopwatches
from roomtone_hub.store.database import StoreError
from roomtone_hub.understanding.plan import Step

log = logging.getLogger(__name__)


class StopwatchSkill(Skill):
    id = "stopwatch"

    def __init__(
        self, language: Language, watches: Stopwatches, now: Callable[[], datetime]
    ) -> None:
        super().__init__(language)
        self._watches, self._now = watches, now

    async def load(self) -> None:
        await self._watches.load()

    def foresee(self, step: Step, room: str) -> Outcome:
        return Outcome(self._decide(step, self._place(step, room))[0])

    async def carry_out(self, step: Step, room: str) -> Outcome:
        place = self._place(step, room)
        old, (text, new) = self._watches.by_place.get(place), self._decide(step, place)
        if new == old:
            return Outcome(text)
        if not await self._put(place, new):
            return Outcome(self.language.wording.say("failed"), failed=True)
        return Outcome(text, undo=partial(self._put, place, old))

    async def _put(self, place: str, watch: Stopwatch | None) -> bool:
        try:
            await self._watches.put(place, watch)
        except StoreError as error:
            log.error("%s", error)
            return False
        return True

    def _place(self, step: Step, room: str) -> str:
        """The only one that is running can be read and stopped from any other room."""
        own, watches = step.place(room), self._watches.by_place
        running = [place for place, one in watches.items() if one.since is not None]
        is_own = own in watches or step.intent == "stopwatch.start" or len(running) != 1
        return own if is_own else running[0]

    def _decide(self, step: Step, place: str) -> tuple[str, Stopwatch | None]:
        """The reply, and the stopwatch as it is to be."""
        say, now = self.wording.say, self._now().timestamp()
        watch = self._watches.by_place.get(place)
        if step.intent == "stopwatch.restart" or (watch is None and step.intent.endswith("start")):
            return say("started"), Stopwatch(since=now)
        if watch is None:
            return say("none"), None
        time = self.language.duration(max(1, round(watch.shows(now))))
        match step.intent.partition(".")[2], watch.since is not None:
            case "start", False:
                return say("started"), Stopwatch(since=now)
            case "start" | "resume", True:
                return say("already", time=time), watch
            case "resume", False:
                return say("resumed", time=time), watch._replace(since=now)
            case "stop", _:
                return say("stopped", time=time), Stopwatch(watch.shows(now))
            case "cancel", _:
                return say("cleared", time=time), None
            case _, is_running:
                return say("running" if is_running else "stopped", time=time), watch
