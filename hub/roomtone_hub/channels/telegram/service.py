"""The bot at work: it polls Telegram, and hands each update to its chat.

An update is marked as read on disk before anything is done about it, so no restart repeats it.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from datetime import datetime

from roomtone_hub.actions.approval import Approvals
from roomtone_hub.assistant.sessions import Sessions
from roomtone_hub.channels.telegram.admission import admit, polling_lock
from roomtone_hub.channels.telegram.bot import Bot, TelegramError
from roomtone_hub.channels.telegram.buttons import Buttons
from roomtone_hub.channels.telegram.chats import TelegramChats
from roomtone_hub.channels.telegram.outgoing import Outgoing, backing_off
from roomtone_hub.channels.telegram.progress import PollStateFile
from roomtone_hub.channels.telegram.reminders import ReminderSender
from roomtone_hub.channels.telegram.settings import SettingsFile, TelegramSettings
from roomtone_hub.channels.telegram.updates import Update
from roomtone_hub.language.language import Language
from roomtone_hub.memory.pin_sweep import for_each_pin
from roomtone_hub.research.messenger import Messenger
from roomtone_hub.schedule.agenda import Agenda
from roomtone_hub.support.errors import StartupError
from roomtone_hub.support.health import Health, Status
from roomtone_hub.support.tasks import Tasks
from roomtone_hub.turn.responder import Responder
from roomtone_hub.turn.turn import TurnContext

log = logging.getLogger(__name__)

POLL_FOR_S = 50
POLL_AT_MOST_EVERY_S = 1  # while nothing comes, in case a proxy answers at once


@asynccontextmanager
async def serving_telegram(
    file: SettingsFile,
    responder: Responder,
    approvals: Approvals,
    sessions: Sessions,
    turns: TurnContext,
    agenda: Agenda,
    messenger: Messenger,
    health: Health,
    now: Callable[[], datetime],
    language: Language,
) -> AsyncIterator[None]:
    try:
        settings = await asyncio.to_thread(file.load)
    except StartupError as error:  # the house goes on without it
        log.error("%s", error)
        damaged, settings = Status("Telegram", False, str(error)), None
        health.append(lambda: damaged)
    if not settings:
        yield
        return
    bot = await asyncio.to_thread(Bot, settings.server, settings.token)
    progress = await asyncio.to_thread(PollStateFile, file.progress_path, settings.username)
    async with aclosing(bot), aclosing(Tasks()) as tasks:
        outgoing = Outgoing(bot, file)
        buttons = Buttons(responder, outgoing, tasks)
        chats = TelegramChats(
            responder, approvals, sessions, turns, outgoing, buttons, progress, tasks
        )
        poller = _Poller(bot, file, settings.token, progress, now, outgoing, buttons, chats)
        pins = for_each_pin(file.data_dir, language)
        reminders = ReminderSender(outgoing, progress, now, poller.is_connected, pins, tasks)
        agenda.courier, messenger.by_telegram = reminders, outgoing.send
        responder.after_turn.append(reminders.turn_finished)
        health.append(poller.status)
        tasks.start(poller.poll())
        yield


@dataclass
class _Poller:
    _bot: Bot
    _file: SettingsFile
    _token: str
    _progress: PollStateFile
    _now: Callable[[], datetime]
    _outgoing: Outgoing
    _buttons: Buttons
    _chats: TelegramChats
    _trouble: str | None = None

    def is_connected(self) -> bool:
        return not self._trouble

    def status(self) -> Status:
        for chat, why in () if self._trouble else self._outgoing.refusals.items():
            cure = "Unblock the bot and write to it there, or remove the chat"
            return Status("Telegram", False, f"The chat {chat} takes no messages ({why}). {cure}.")
        return Status("Telegram", not self._trouble, f"{self._trouble or 'Connected'}.")

    async def poll(self) -> None:
        with await asyncio.to_thread(polling_lock(self._file).acquire):
            self._chats.own_up_to_unanswered()
            waits = backing_off()
            while True:
                try:
                    await self._poll_once()
                    waits = backing_off()
                    self._note(None)
                except (TelegramError, StartupError) as error:
                    self._note(str(error).removesuffix("."))
                    asked_s = error.retry_after_s if isinstance(error, TelegramError) else 0
                    await asyncio.sleep(max(asked_s, next(waits)))

    async def _poll_once(self) -> None:
        settings, refusals = await self._settings(), self._outgoing.refusals
        self._outgoing.refusals = {chat: refusals[chat] for chat in refusals if settings.chat(chat)}
        kept, clock = self._progress.kept, asyncio.get_running_loop().time
        began, offset = clock(), kept.next_update(self._now().timestamp())
        updates, their_time = await self._bot.updates(offset, 0 if self._trouble else POLL_FOR_S)
        if not updates:
            await asyncio.sleep(began + POLL_AT_MOST_EVERY_S - clock())
            return
        settings, now = await self._settings(), self._now().timestamp()
        for update in updates:
            if update.message:
                await admit(update.message, settings, self._file)
        allowed = [update for update in updates if _is_allowed(update, settings)]
        earlier = kept.offset, kept.offset_at
        kept.offset, kept.offset_at = updates[-1].update_id + 1, now
        kept.unanswered |= {one.message.chat.id for one in allowed if one.message}
        try:
            await self._progress.save()
        except StartupError:
            kept.offset, kept.offset_at = earlier  # so that they come again
            raise
        for update in allowed:
            if message := update.message:
                self._chats.take(message, age_s=(their_time or now) - message.date)
            elif update.callback_query:
                self._buttons.take(update.callback_query)

    async def _settings(self) -> TelegramSettings:
        """From disk each time, so that a chat that the owner removes is out at once."""
        settings = await asyncio.to_thread(self._file.load)
        if not settings or settings.token != self._token:
            raise StartupError("Telegram's connection was changed or removed; restart the hub")
        return settings

    def _note(self, trouble: str | None) -> None:
        if trouble and not self._trouble:
            log.warning("%s.", trouble)
        elif self._trouble and not trouble:
            log.info("Telegram is back")
        self._trouble = trouble


def _is_allowed(update: Update, settings: TelegramSettings) -> bool:
    """Strangers get no answer, not even a refusal."""
    if press := update.callback_query:
        return settings.allows(press.message.chat.id, press.sender.id)
    message = update.message
    return bool(
        message
        and settings.allows(message.chat.id, message.sender.id)
        and (message.chat.id == message.sender.id or message.is_addressed_to(settings.username))
    )
