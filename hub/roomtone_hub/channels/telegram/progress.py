"""What the bot must know after a restart: how far it has read, and what it has yet to send."""

import asyncio
import logging
from pathlib import Path

from pydantic import BaseModel, ValidationError

from roomtone_hub.store.private_files import write_private

log = logging.getLogger(__name__)

# Telegram keeps an update for a day, and after a silent week it may start from a lower id.
OFFSET_LASTS_S = 2 * 24 * 3600


class Reminder(BaseModel):
    chat: int
    text: str
    room: str
    send_at: float  # Unix time
    person: str | None = None


class PollState(BaseModel):
    bot: str
    offset: int = 0
    offset_at: float = 0  # Unix time
    unanswered: set[int] = set()  # chats with a message that was taken, and has had no reply
    reminders: list[Reminder] = []

    def next_update(self, now: float) -> int | None:
        return self.offset if self.offset and now - self.offset_at < OFFSET_LASTS_S else None


class PollStateFile:
    def __init__(self, path: Path, bot: str) -> None:
        """This reads the disk."""
        self._path, self._writing = path, asyncio.Lock()
        self.kept = PollState(bot=bot)
        try:
            found = PollState.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            return
        except (OSError, ValidationError):
            log.warning("%s cannot be read, so Telegram starts afresh", path)
            return
        self.kept = found if found.bot == bot else PollState(bot=bot, reminders=found.reminders)

    async def save(self) -> None:
        """Raises `StartupError` if the disk is full."""
        async with self._writing:
            await asyncio.to_thread(write_private, self._path, self.kept.model_dump_json().encode())
