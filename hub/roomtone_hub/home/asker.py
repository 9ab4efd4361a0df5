"""Who is asking, and from where."""

from dataclasses import dataclass, field
from enum import StrEnum

VOICE, TYPED = IN_A_ROOM = ("voice", "typed")  # typed words count as if they were said there
CHAT, MCP, MQTT, API, DASHBOARD = "chat", "mcp", "mqtt", "api", "dashboard"
ROUTINE, DELAYED = "routine", "delayed"  # of steps that nobody is asking for just now
TELEGRAM, TELEGRAM_GUEST = IN_TELEGRAM = ("telegram", "telegram-guest")


class Recognition(StrEnum):
    """What was made of a voice, in a house where someone has enrolled."""

    UNKNOWN = "unknown"
    KNOWN = "known"
    CHILD = "child"


@dataclass(frozen=True)
class Asker:
    room: str | None = None  # a chat need not have one
    channel: str = VOICE  # or such as "chat", "telegram" and "mcp"
    session: str | None = None  # which of the channel's chats
    person: str | None = None  # a token or a chat's id proves it, and a voice only suggests it
    recognition: Recognition | None = field(default=None, compare=False)  # if told by voice
    # What the owner has chosen for a recognised child: rows of the table of permissions, by name.
    may: tuple[str, ...] = field(default=(), compare=False)
    may_not: tuple[str, ...] = field(default=(), compare=False)

    @property
    def is_in_a_room(self) -> bool:
        return self.room is not None and self.channel in IN_A_ROOM and self.session is None

    @property
    def place(self) -> str:
        """Open questions, approvals and "it" belong to one place: a room, or a single chat.

        No room's name has a tab in it, so a chat is never taken for one.
        """
        if self.room and self.is_in_a_room:
            return self.room
        return "\t".join([self.channel, self.person or "", self.session or ""])
