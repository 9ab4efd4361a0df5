"""Telling whoever asked that a job has ended: in their room, or else in their chat."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import datetime

from roomtone_hub.home.asker import IN_TELEGRAM, Asker
from roomtone_hub.home.speakers import Speakers
from roomtone_hub.research.job import Job

LOOK_EVERY_S = 30
MOST_TRIES = 3  # someone who talks over it each time has heard enough


def can_be_told(asker: Asker) -> bool:
    return bool(asker.room) or asker.channel in IN_TELEGRAM


def is_told_when_it_writes(asker: Asker) -> bool:
    """The hub cannot call a chat of the API."""
    return asker.session is not None and not can_be_told(asker)


class Messenger:
    def __init__(
        self, speakers: Speakers, news_of: Callable[[Job], str], now: Callable[[], datetime]
    ) -> None:
        self._speakers, self.news_of, self._now = speakers, news_of, now
        self.by_telegram: Callable[[int, str], Awaitable[None]] | None = None

    def is_news(self, job: Job) -> bool:
        return job.tell_until is not None and self._now() < job.tell_until

    async def tell(self, job: Job) -> None:
        """A room that is muted, away or in its quiet hours is told later."""
        asker, tries = job.asker, 0
        while can_be_told(asker) and self.is_news(job):
            if not asker.room:
                if self.by_telegram:
                    return await self.by_telegram(int(asker.session or 0), self.news_of(job))
            elif not self._speakers.silence(asker.room):
                tries += 1
                was_heard = await self._speakers.announce(asker.room, self.news_of(job))
                if was_heard or tries == MOST_TRIES:
                    return None
            await asyncio.sleep(LOOK_EVERY_S)
        return None
