"""The latest pictures of chats, for a page that loads again. None reaches the disk."""

from datetime import datetime

from roomtone_hub.assistant.sessions import Sessions
from roomtone_hub.home.asker import Asker

MOST_BYTES = 16 * 2**20  # past it, the oldest goes


class ChatPictures:
    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions
        self._kept: dict[tuple[Asker, datetime], bytes] = {}

    def keep(self, asker: Asker, at: datetime, picture: bytes) -> None:
        self._kept[_chat_of(asker), at] = picture
        while sum(map(len, self._kept.values())) > MOST_BYTES:
            del self._kept[next(iter(self._kept))]

    def find(self, asker: Asker, at: datetime) -> bytes | None:
        return self._kept.get((_chat_of(asker), at))

    async def after_forgetting(self, _: object) -> None:
        self.prune()

    def prune(self) -> None:
        """A picture goes with its exchange."""
        for chat, at in list(self._kept):
            session = self._sessions.find(chat)
            if not session or all(one.at != at for one in session.exchanges):
                del self._kept[chat, at]


def _chat_of(asker: Asker) -> Asker:
    return Asker(None, asker.channel, asker.session, asker.person)
