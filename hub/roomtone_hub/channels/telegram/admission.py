"""How a chat comes to be allowed: it sends the one-time code that the owner was shown.

Only one program may poll a bot. So a hub that is polling takes the code, and otherwise
`roomtone connect telegram` looks for it.
"""

import asyncio
import time

import filelock

from roomtone_hub.channels.telegram.bot import Bot
from roomtone_hub.channels.telegram.settings import SettingsFile, TelegramSettings
from roomtone_hub.channels.telegram.updates import TelegramMessage


async def admit(message: TelegramMessage, settings: TelegramSettings, file: SettingsFile) -> bool:
    """Allow the message's chat, if it has the code or is an allowed group that has a new id."""
    command, code = message.command(settings.username)
    title = message.chat.title or message.chat.first_name
    if message.migrate_to_chat_id and (group := settings.chat(message.chat.id)):
        group.id = message.migrate_to_chat_id
    elif command != "start" or not settings.admit(
        code, message.chat.id, title, message.sender.id, time.time()
    ):
        return False
    await asyncio.to_thread(file.save, settings)
    return True


def polling_lock(file: SettingsFile) -> filelock.BaseFileLock:
    return filelock.FileLock(file.lock_path, thread_local=False)


def hub_is_polling(file: SettingsFile) -> bool:
    try:
        with polling_lock(file).acquire(blocking=False):
            return False
    except filelock.Timeout:
        return True


async def look_for_code(bot: Bot, file: SettingsFile) -> None:
    """What allowed chats have sent is left with Telegram, for the hub to read."""
    updates, _ = await bot.updates(None, wait_s=0)
    if not (settings := await asyncio.to_thread(file.load)):
        return
    read_to, only_strangers = None, True
    for update in updates:
        if update.message and await admit(update.message, settings, file):
            break
        only_strangers &= not (update.message and settings.chat(update.message.chat.id))
        if only_strangers:
            read_to = update.update_id + 1
    if read_to:  # or a hundred strangers' messages would hide the code for good
        await bot.updates(read_to, wait_s=0)
