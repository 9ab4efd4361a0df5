"""Giving a mailbox its servers and its password, and checking them."""

import asyncio
from contextlib import aclosing

from roomtone_hub.config import Config
from roomtone_hub.config.mail import MailboxSettings
from roomtone_hub.home.connections import Connection, Login
from roomtone_hub.skills.mail.mailboxes import Mailbox
from roomtone_hub.skills.mail.messages import MailError
from roomtone_hub.support.health import Status


def mailbox_of(settings: MailboxSettings, config: Config, password: str = "") -> Mailbox:
    """Without a password, it has the one that is saved."""
    from roomtone_hub.connectors.mail.imap import ImapFolder
    from roomtone_hub.connectors.mail.smtp import Smtp

    login = connection_of(settings, config).login()
    password = password or (login.secret if login and login.address == _account(settings) else "")
    post = Smtp(settings, password, config.zone) if settings.smtp else None
    return Mailbox(settings, ImapFolder(settings, password), post)


async def check_mailbox(
    settings: MailboxSettings, config: Config, password: str = ""
) -> tuple[Status, bool]:
    """As `try_mailbox`, and a password that is given is saved if it works."""
    status, wants_password = await try_mailbox(settings, config, password)
    if password and status.ok:
        await asyncio.to_thread(save_password, settings, config, password)
    return status, wants_password


async def try_mailbox(
    settings: MailboxSettings, config: Config, password: str = ""
) -> tuple[Status, bool]:
    """Log in to both servers, and send nothing.

    Return how it went, and whether another password could help.
    """
    async with aclosing(await asyncio.to_thread(mailbox_of, settings, config, password)) as mailbox:
        await mailbox.look()
        if mailbox.post and not mailbox.trouble:
            try:
                await mailbox.post.log_in()
            except MailError as error:
                mailbox.trouble = error
    return mailbox.status(), bool(mailbox.trouble and mailbox.trouble.why == "login")


def save_password(settings: MailboxSettings, config: Config, password: str) -> None:
    connection_of(settings, config).save_login(Login(address=_account(settings), secret=password))


def forget_password(settings: MailboxSettings, config: Config) -> None:
    connection_of(settings, config).forget()


def connection_of(settings: MailboxSettings, config: Config) -> Connection:
    return Connection.named(config.data_dir, "mail", settings.name)


def _account(settings: MailboxSettings) -> str:
    """A password is only ever given to the servers that it was saved for."""
    return f"{settings.username or settings.address} {settings.imap} {settings.smtp}"
