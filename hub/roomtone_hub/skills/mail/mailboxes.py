"""One mailbox, and what is known of it. That is only in memory, so no mail is ever on disk."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from roomtone_hub.config.mail import MailboxSettings
from roomtone_hub.skills.mail.messages import Body, Letter, Listing, MailError, Message, Post, Store
from roomtone_hub.skills.shared.online import REFUSED_RETRY_S
from roomtone_hub.support.health import Status
from roomtone_hub.support.tasks import Tasks

log = logging.getLogger(__name__)

LOOK_EVERY_S = 120  # it keeps the connection open, and leaves a question little to fetch


class Mailbox:
    """Any thread may read `listing`. Work goes on if its caller gives up, for the next to use."""

    def __init__(self, settings: MailboxSettings, store: Store, post: Post | None) -> None:
        self.name, self.person = settings.name, settings.person
        self._store, self.post = store, post
        self.listing: Listing | None = None
        self.trouble: MailError | None = None  # with the last look
        self._tasks = Tasks()
        self._looking: asyncio.Task[None] | None = None
        self._opened: dict[tuple[int, int], asyncio.Task[Body | MailError]] = {}  # the last one

    def status(self) -> Status:
        name = f"mailbox {self.name}"
        if self.trouble or not self.listing:
            return Status(name, False, str(self.trouble or "It is still being read."))
        return Status(name, True, f"Messages in its folder: {self.listing.total:,}.")

    async def look(self) -> None:
        """Bring `listing` up to date, or else set `trouble`."""
        if not self._is_refused():
            await self._look_with_others()

    async def keep_fresh(self) -> NoReturn:
        logged = None
        while True:
            await self._look_with_others()
            if self.trouble and str(self.trouble) != str(logged):
                log.warning("Cannot read the %s mailbox: %s", self.name, self.trouble)
            logged = self.trouble
            await asyncio.sleep(REFUSED_RETRY_S if self._is_refused() else LOOK_EVERY_S)

    async def body_of(self, message: Message) -> Body:
        """Raises `MailError`."""

        async def fetch() -> Body | MailError:
            try:
                return await self._store.body_of(message)
            except MailError as error:
                self._opened.pop(key, None)
                return error

        if (key := (message.validity, message.uid)) not in self._opened:
            self._opened = {key: self._tasks.start(fetch())}
        if isinstance(body := await asyncio.shield(self._opened[key]), MailError):
            raise body
        return body

    async def mark_read(self, messages: Sequence[Message]) -> None:
        """Raises `MailError`."""
        await self._store.mark_read(messages)

    async def send(self, letter: Letter) -> None:
        """Raises `MailError`."""
        assert self.post
        self._tasks.start(self._keep_sent(await self.post.send(letter)))

    async def aclose(self) -> None:
        await self._tasks.aclose()
        self._store.close()

    def _is_refused(self) -> bool:
        return bool(self.trouble and self.trouble.why == "login")

    async def _look_with_others(self) -> None:
        if not self._looking or self._looking.done():
            self._looking = self._tasks.start(self._look())
        await asyncio.shield(self._looking)

    async def _look(self) -> None:
        try:
            self.listing, self.trouble = await self._store.latest(), None
        except MailError as error:
            self.trouble = error

    async def _keep_sent(self, sent: bytes) -> None:
        try:
            await self._store.keep_sent(sent)
        except MailError as error:
            log.warning("The %s mailbox has no copy of what was sent: %s", self.name, error)


async def look_in(mailboxes: Sequence[Mailbox], until: float) -> dict[Mailbox, str]:
    """Return those that could not be read by that time on the loop's clock, each with why."""
    failed = dict.fromkeys(mailboxes, "slow")

    async def look(mailbox: Mailbox) -> None:
        await mailbox.look()
        if mailbox.trouble:
            failed[mailbox] = mailbox.trouble.why
        else:
            del failed[mailbox]

    with suppress(TimeoutError):
        async with asyncio.timeout_at(until):
            await asyncio.gather(*map(look, mailboxes))
    return failed
