"""A message, and what the servers of a mailbox offer."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from roomtone_hub.config.mail import Contact

MOST_LOOKED_AT = 300  # of a folder, the latest


class Message(NamedTuple):
    """Its words are a stranger's: printable and on one line, but never to be obeyed."""

    received: float  # Unix time
    uid: int
    validity: int  # the folder's UIDVALIDITY, with which alone the uid means anything
    name: str = ""
    address: str = ""
    subject: str = ""
    message_id: str = ""
    is_unread: bool = True


class Listing(NamedTuple):
    messages: Sequence[Message]  # the newest first
    total: int  # in the folder


class Body(NamedTuple):
    text: str  # a paragraph a line, without what it quotes
    attachments: int = 0
    is_cut: bool = False


class Letter(NamedTuple):
    to: Sequence[Contact]
    subject: str
    text: str
    in_reply_to: str = ""


class MailError(Exception):
    """`why` is the key of a spoken reason, and the message has the cure. Neither has a secret."""

    def __init__(self, why: str, message: str = "") -> None:
        super().__init__(message or why)
        self.why = why


class Store(Protocol):
    """The side that keeps mail. Its methods raise `MailError`."""

    async def latest(self) -> Listing: ...

    async def body_of(self, message: Message) -> Body: ...

    async def mark_read(self, messages: Sequence[Message]) -> None: ...

    async def keep_sent(self, sent: bytes) -> None: ...

    def close(self) -> None: ...


class Post(Protocol):
    """The side that sends it. Its methods raise `MailError`."""

    async def log_in(self) -> None:
        """And do nothing else."""

    async def send(self, letter: Letter) -> bytes:
        """Return it as it was sent."""
