"""Starting the mailboxes."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager

from roomtone_hub.config import Config
from roomtone_hub.connectors.mail.accounts import mailbox_of
from roomtone_hub.skills.mail.mailboxes import Mailbox
from roomtone_hub.support.health import Health
from roomtone_hub.support.tasks import Tasks


def mailboxes_of(config: Config) -> list[Mailbox]:
    return [mailbox_of(one, config) for one in config.mailbox]


@asynccontextmanager
async def following_mail(mailboxes: Sequence[Mailbox], health: Health) -> AsyncIterator[None]:
    async with AsyncExitStack() as stack:
        for one in mailboxes:
            stack.push_async_callback(one.aclose)
        background = await stack.enter_async_context(aclosing(Tasks()))
        for one in mailboxes:
            health.append(one.status)
            background.start(one.keep_fresh())
        yield
