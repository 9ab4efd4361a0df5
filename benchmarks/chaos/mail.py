"""The house's mailbox: real servers, with one message to read and one contact to write to."""

import contextlib
import email
import logging
import time
from collections.abc import Iterator
from dataclasses import dataclass

from benchmarks.mail_servers import PASSWORD, PostOffice, running_dovecot, running_post_office
from roomtone_hub.config import Config
from roomtone_hub.connectors.mail.accounts import save_password

SUBJECT = "Sports day"
MESSAGE = f"From: School <school@example.org>\r\nSubject: {SUBJECT}\r\n\r\nBring a hat.\r\n"


@dataclass
class Mail:
    settings: str  # for the config file
    _office: PostOffice

    def log_in(self, config: Config) -> None:
        save_password(config.mailbox[0], config, PASSWORD)

    def sent(self) -> list[str]:
        """Return the text of each message that the hub has sent."""
        letters = (
            email.message_from_bytes(one.original_content or b"") for one in self._office.received
        )
        return [str(one.get_payload()) for one in letters]


@contextlib.contextmanager
def running_mail() -> Iterator[Mail]:
    logging.getLogger("mail.log").setLevel(logging.ERROR)  # aiosmtpd warns of its own old names
    with running_dovecot() as dovecot, running_post_office() as office:
        dovecot.deliver(account := dovecot.new_account(), MESSAGE.encode(), time.time())
        lines = (
            f'[[mailbox]]\nname = "family"\naddress = "{account}"',
            f'imap = "imap://127.0.0.1:{dovecot.port}"\nsmtp = "smtp://127.0.0.1:{office.port}"',
            '[[contact]]\nname = "Gran"\naddress = "gran@example.org"',
        )
        yield Mail("\n".join(lines), office)
