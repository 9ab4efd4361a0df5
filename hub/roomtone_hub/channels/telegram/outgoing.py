"""Sending to chats: in order, as plain text, and patiently while Telegram is busy or away."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, repeat

from roomtone_hub.channels.telegram.bot import Bot, TelegramError, in_messages
from roomtone_hub.channels.telegram.settings import SettingsFile, TelegramSettings
from roomtone_hub.support.errors import StartupError

log = logging.getLogger(__name__)


def backing_off() -> Iterator[float]:
    """The seconds to wait after each failure in a row."""
    return chain((1, 2, 4, 8, 16), repeat(30))


class Outgoing:
    def __init__(self, bot: Bot, file: SettingsFile) -> None:
        self.bot, self._file = bot, file
        self.refusals: dict[int, str] = {}  # by chat, until it takes a message again
        self._one_at_a_time: defaultdict[int, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def settings(self) -> TelegramSettings:
        """As they are now. If the file is gone or damaged, no chat is allowed."""
        with suppress(StartupError):
            if settings := await asyncio.to_thread(self._file.load):
                return settings
        return TelegramSettings(token="", username="")

    async def send(self, chat: int, text: str, **with_the_last: object) -> None:
        """Return once Telegram has taken all of it, or has refused it for good."""
        messages = list(in_messages(text))
        async with self._one_at_a_time[chat]:
            for number, message in enumerate(messages, start=1):
                more = with_the_last if number == len(messages) else {}
                await self._insist(chat, message, **more)

    async def send_once(self, chat: int, message: str, **more: object) -> bool:
        """False if it is refused for good. Raises `TelegramError` if another try may do."""
        # A preview would have Telegram fetch whatever address an LLM wrote.
        more |= {"link_preview_options": {"is_disabled": True}}
        try:
            await self.bot.call("sendMessage", chat_id=chat, text=message, **more)
        except TelegramError as error:
            if not error.is_final:
                raise
            log.warning("The Telegram chat %d did not take a message. %s", chat, error)
            self.refusals[chat] = str(error)
            return False
        self.refusals.pop(chat, None)
        return True

    async def try_once(self, method: str, **fields: object) -> None:
        """For a courtesy, which is of no use later."""
        with suppress(TelegramError):
            await self.bot.call(method, **fields)

    async def _insist(self, chat: int, message: str, **more: object) -> None:
        waits = backing_off()
        while (await self.settings()).chat(chat):
            try:
                await self.send_once(chat, message, **more)
                return
            except TelegramError as error:
                await asyncio.sleep(max(error.retry_after_s, next(waits)))
