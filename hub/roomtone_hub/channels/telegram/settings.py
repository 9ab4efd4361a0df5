"""What `roomtone connect telegram` saved: the bot, and the chats that may use it."""

import hashlib
import secrets
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from roomtone_hub.actions.permission import ActionKind, allows
from roomtone_hub.home.asker import TELEGRAM, TELEGRAM_GUEST, Asker
from roomtone_hub.store.private_files import lasting_secret, write_private
from roomtone_hub.store.revoked import Revoked, hash_of
from roomtone_hub.support.errors import StartupError
from roomtone_hub.support.words import name_key

SERVER = "https://api.telegram.org"
CODE_LASTS_S = 600


class AllowedChat(BaseModel):
    id: int
    title: str
    user: int  # who sent the code
    person: str | None = None
    chat_only: bool = False  # it has a guest's rights, and gets no reminders

    @property
    def is_group(self) -> bool:
        return self.id != self.user

    @property
    def grant(self) -> str:
        """With its rights, so that a restore does not give back those that it has lost."""
        return hash_of((self.id, self.user, self.person, self.chat_only))

    @property
    def asker(self) -> Asker:
        return Asker(
            None, TELEGRAM_GUEST if self.chat_only else TELEGRAM, str(self.id), self.person
        )


class ChatInvitation(BaseModel):
    code_hash: str
    expires: float  # Unix time
    person: str | None
    chat_only: bool


class TelegramSettings(BaseModel):
    token: str = Field(repr=False)
    username: str
    server: str = SERVER
    chats: list[AllowedChat] = []
    invitation: ChatInvitation | None = None

    def chat(self, chat_id: int) -> AllowedChat | None:
        return next((chat for chat in self.chats if chat.id == chat_id), None)

    def allows(self, chat_id: int, user: int) -> bool:
        """Anyone can be added to a group, so the sender must have sent a code too."""
        return bool(self.chat(chat_id)) and any(chat.user == user for chat in self.chats)

    def trusted(self) -> list[AllowedChat]:
        return [chat for chat in self.chats if allows(chat.asker, ActionKind.APPROVE)]

    def reminded(self, person: str | None) -> list[AllowedChat]:
        """The chats that get a person's reminders, or with None the household's."""
        chats = [chat for chat in self.chats if not chat.chat_only]
        return [
            chat for chat in chats if not person or name_key(chat.person or "") == name_key(person)
        ]

    def invite(self, person: str | None, chat_only: bool, now: float) -> str:
        """Return a code that is too long to guess, in place of any earlier one."""
        code = secrets.token_hex(10)
        self.invitation = ChatInvitation(
            code_hash=_hashed(code), expires=now + CODE_LASTS_S, person=person, chat_only=chat_only
        )
        return code

    def admit(self, code: str, chat_id: int, title: str, user: int, now: float) -> bool:
        """Allow the chat if this is the code, which is then used up."""
        invited = self.invitation
        if not invited or now > invited.expires or _hashed(code) != invited.code_hash:
            return False
        chat = AllowedChat(id=chat_id, title=title, user=user, chat_only=True)
        if not chat.is_group:  # others read along in a group, so it is nobody's own
            chat.person, chat.chat_only = invited.person, invited.chat_only
        self.chats = [*(other for other in self.chats if other.id != chat_id), chat]
        self.invitation = None
        return True


class SettingsFile:
    """Its calls touch the disk."""

    def __init__(self, data_dir: Path) -> None:
        self.data_dir = data_dir
        self.path = data_dir / "connections" / "telegram.json"
        self.progress_path = self.path.with_suffix(".progress.json")
        self.lock_path = data_dir / "telegram.lock"  # held by the hub while it polls
        self._revoked = Revoked(data_dir)

    def load(self) -> TelegramSettings | None:
        if not self.path.exists():
            return None
        try:
            settings = TelegramSettings.model_validate_json(lasting_secret(self.path, bytes))
        except ValidationError:
            cure = "Run `roomtone connect telegram --forget`, and connect again."
            raise StartupError(f"{self.path} is damaged. {cure}") from None
        settings.chats = [chat for chat in settings.chats if chat.grant not in self._revoked]
        return settings

    def save(self, settings: TelegramSettings) -> None:
        self._revoke_all_but(settings.chats)
        write_private(self.path, settings.model_dump_json().encode())
        for chat in settings.chats:
            self._revoked.discard(chat.grant)

    def forget(self) -> None:
        self._revoke_all_but([])
        self.path.unlink(missing_ok=True)
        self.progress_path.unlink(missing_ok=True)

    def _revoke_all_but(self, chats: list[AllowedChat]) -> None:
        with suppress(StartupError):  # a damaged file must still be replaced
            if earlier := self.load():
                for grant in {one.grant for one in earlier.chats} - {one.grant for one in chats}:
                    self._revoked.add(grant)


def _hashed(code: str) -> str:
    return hashlib.sha256(code.strip().lower().encode(errors="replace")).hexdigest()
