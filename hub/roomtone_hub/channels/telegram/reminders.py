"""Reminders that nobody heard. Each stays on disk, here or in the agenda, until it is sent."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from datetime import datetime
from typing import NoReturn

from roomtone_hub.channels.telegram.bot import TelegramError
from roomtone_hub.channels.telegram.outgoing import Outgoing
from roomtone_hub.channels.telegram.progress import PollStateFile, Reminder
from roomtone_hub.home.asker import VOICE, Asker
from roomtone_hub.memory.pin_sweep import Hide
from roomtone_hub.store.traces import Trace, TurnOutcome
from roomtone_hub.support.errors import StartupError
from roomtone_hub.support.tasks import Tasks
from roomtone_hub.support.words import name_key

LOOK_EVERY_S = 10  # while any is waiting
FIRST_TRY_WITHIN_S = 10


class ReminderSender:
    """The agenda's `Courier`."""

    def __init__(
        self,
        outgoing: Outgoing,
        progress: PollStateFile,
        now: Callable[[], datetime],
        is_reachable: Callable[[], bool],
        pins: AsyncIterator[Hide],
        tasks: Tasks,
    ) -> None:
        self._outgoing, self._progress, self._now = outgoing, progress, now
        self.is_reachable, self._tasks = is_reachable, tasks
        self._waiting, self._changed = progress.kept.reminders, asyncio.Event()
        tasks.start(self._send_without(pins))

    async def take(
        self, text: str, room: str, person: str | None = None, after_s: float = 0
    ) -> bool:
        send_at = self._now().timestamp() + after_s
        chats = (await self._outgoing.settings()).reminded(person)
        new = [
            Reminder(chat=chat.id, text=text, room=room, send_at=send_at, person=person)
            for chat in chats
        ]
        if after_s:
            await self._keep(*new)
            return bool(new)
        # If everyone has blocked the bot, it had better ring at home.
        return any(await asyncio.gather(*map(self._send_or_keep, new)))

    async def drop(self, person: str) -> None:
        key = name_key(person)
        self._waiting[:] = [one for one in self._waiting if name_key(one.person or "") != key]
        await self._save()

    async def _send_or_keep(self, reminder: Reminder) -> bool:
        with suppress(TelegramError, TimeoutError):
            async with asyncio.timeout(FIRST_TRY_WITHIN_S):
                return await self._outgoing.send_once(reminder.chat, reminder.text)
        await self._keep(reminder)
        return True

    async def _keep(self, *reminders: Reminder) -> None:
        self._waiting += reminders
        self._changed.set()
        await self._save()

    def turn_finished(self, asker: Asker, trace: Trace) -> None:
        """Whoever speaks to the hub in a room, just after a reminder there, has heard it."""
        if asker.channel == VOICE and trace.outcome is not TurnOutcome.IGNORED:
            now = self._now().timestamp()
            heard = [one for one in self._waiting if one.room == asker.room and one.send_at > now]
            for reminder in heard:
                self._waiting.remove(reminder)
                self._tasks.start(self._save())

    async def _send_without(self, pins: AsyncIterator[Hide]) -> None:
        sending = None
        async for hide in pins:
            for reminder in [*self._waiting]:
                if (text := await asyncio.to_thread(hide, reminder.text)) != reminder.text:
                    reminder.text = text
                    if sending:
                        sending.cancel()  # it may be trying the old words again and again
                    sending = None
                    await self._save()
            sending = sending or self._tasks.start(self._keep_sending())

    async def _keep_sending(self) -> NoReturn:
        while True:
            self._changed.clear()
            now = self._now().timestamp()
            for reminder in [one for one in self._waiting if one.send_at <= now]:
                await self._outgoing.send(reminder.chat, reminder.text)
                self._waiting[:] = [one for one in self._waiting if one is not reminder]
                await self._save()
            with suppress(TimeoutError):
                async with asyncio.timeout(LOOK_EVERY_S if self._waiting else None):
                    await self._changed.wait()

    async def _save(self) -> None:
        """With a full disk they still go, unless the hub is restarted first."""
        with suppress(StartupError):
            await self._progress.save()
