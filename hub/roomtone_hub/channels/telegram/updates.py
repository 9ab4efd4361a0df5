"""The parts of Telegram's updates that the hub reads (core.telegram.org/bots/api)."""

import re
from typing import Any

from pydantic import BaseModel, Field, ValidationError

_COMMAND = re.compile(r"/(\w+)(?:@(\w+))?\s*(.*)", re.DOTALL)


class User(BaseModel):
    id: int
    username: str = ""


class Chat(BaseModel):
    id: int
    title: str = ""
    first_name: str = ""


class File(BaseModel):
    file_id: str
    file_size: int = 0


class TelegramMessage(BaseModel):
    message_id: int
    date: int  # Unix time
    chat: Chat
    sender: User = Field(User(id=0), alias="from")
    text: str = ""
    caption: str = ""
    voice: File | None = None
    photo: list[File] = []  # one picture in several sizes, the smallest first
    document: File | None = None
    forward_origin: dict[str, Any] | None = None
    reply_to_message: "TelegramMessage | None" = None
    migrate_to_chat_id: int | None = None

    def command(self, bot: str) -> tuple[str, str]:
        """Such as ("start", "CODE"). Both are empty unless it is a command for this bot."""
        match = _COMMAND.fullmatch(self.text.strip())
        if not match or (match[2] or bot).lower() != bot.lower():
            return "", ""
        return match[1].lower(), match[3]

    def is_addressed_to(self, bot: str) -> bool:
        """In a group, people mostly talk to each other."""
        replied_to = self.reply_to_message and self.reply_to_message.sender.username
        is_named = _mention(bot).search(self.text or self.caption)
        return bool(is_named or self.command(bot)[0] or replied_to == bot)

    def words(self, bot: str) -> str:
        return _mention(bot).sub("", self.text or self.caption).strip()


def _mention(bot: str) -> re.Pattern[str]:
    return re.compile(rf"@{re.escape(bot)}\b[,:]?", re.IGNORECASE)


class Press(BaseModel):
    id: str
    sender: User = Field(alias="from")
    message: TelegramMessage
    data: str = ""


class Update(BaseModel):
    update_id: int
    message: TelegramMessage | None = None
    callback_query: Press | None = None


def read_update(raw: dict[str, Any]) -> Update:
    """One that is of no known shape keeps its id, so that it cannot hold up the rest."""
    try:
        return Update.model_validate(raw)
    except ValidationError:
        return Update(update_id=raw["update_id"])
