"""Sending through an SMTP server. Nothing is tried twice, as it might then arrive twice."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import datetime, tzinfo
from email import policy
from email.headerregistry import Address
from email.message import EmailMessage
from email.utils import make_msgid

from aiosmtplib import SMTP, SMTPAuthenticationError, SMTPException, SMTPResponseException

from roomtone_hub.config.mail import MailboxSettings
from roomtone_hub.connectors.mail.security import bad_login, no_starttls, tls_context, unreachable
from roomtone_hub.skills.mail.messages import Letter, MailError

SILENT_FOR_S = 20
GOODBYE_WITHIN_S = 0.2
OWN_NAME = "[127.0.0.1]"  # in place of this computer's, which the recipient would see


class Smtp:
    def __init__(self, settings: MailboxSettings, password: str, zone: tzinfo) -> None:
        assert settings.smtp
        self._settings, self._server = settings, settings.smtp
        self._password, self._zone = password, zone

    async def log_in(self) -> None:
        async with self._session():
            pass

    async def send(self, letter: Letter) -> bytes:
        sender, recipients = self._settings.address, [one.address for one in letter.to]
        is_ascii = all(one.isascii() for one in (sender, *recipients))
        sent = self._message(letter).as_bytes(policy=policy.SMTP if is_ascii else policy.SMTPUTF8)
        encoding = "ascii" if is_ascii else "utf-8"
        async with self._session() as smtp:
            await smtp.mail(sender, options=[] if is_ascii else ["SMTPUTF8"], encoding=encoding)
            for one in recipients:  # it goes to all of them, or to none
                await smtp.rcpt(one, encoding=encoding)
            try:
                await smtp.data(sent)
            except OSError:
                raise MailError("unsure", f"{self._server} did not confirm a message.") from None
        return sent

    def _message(self, letter: Letter) -> EmailMessage:
        def address(name: str, written: str) -> Address:
            return Address(name, *written.split("@"))

        settings, message = self._settings, EmailMessage(policy.SMTP.clone(cte_type="7bit"))
        message["From"] = address(settings.person or settings.name, settings.address)
        message["To"] = [address(one.name, one.address) for one in letter.to]
        # The library decodes an encoded word, and one may hide a line break.
        message["Subject"] = " ".join(letter.subject.replace("=?", "= ?").split())
        message["Date"] = datetime.now(self._zone)
        message["Message-ID"] = make_msgid(domain=settings.address.partition("@")[2])
        if letter.in_reply_to and "=?" not in letter.in_reply_to:
            message["In-Reply-To"] = message["References"] = letter.in_reply_to
        message.set_content(letter.text)
        return message

    @asynccontextmanager
    async def _session(self) -> AsyncIterator[SMTP]:
        settings, server = self._settings, self._server
        if not self._password:
            raise bad_login(server, "")
        smtp = SMTP(
            hostname=server.host,
            port=server.port,
            local_hostname=OWN_NAME,
            timeout=SILENT_FOR_S,
            use_tls=server.starts_with_tls,
            start_tls=False,
            tls_context=await asyncio.to_thread(tls_context, settings.ca_file),
        )
        try:
            await smtp.connect()
            await smtp.ehlo()
            if settings.needs_starttls(server):
                if not smtp.supports_extension("starttls"):
                    raise no_starttls(server)
                await smtp.starttls()
                await smtp.ehlo()
            if smtp.supports_extension("auth"):  # a relay at home may want none
                await smtp.login(settings.username or settings.address, self._password)
            yield smtp
            with suppress(OSError, SMTPException):
                await smtp.quit(timeout=GOODBYE_WITHIN_S)
        except OSError as error:
            raise unreachable(server, error) from None
        except SMTPException as error:
            code = error.code if isinstance(error, SMTPResponseException) else 0
            if isinstance(error, SMTPAuthenticationError) and code >= 500:
                raise bad_login(server, self._password) from None
            raise MailError(
                "refused", f"{server} refused ({code or type(error).__name__})."
            ) from None
        finally:
            smtp.close()
