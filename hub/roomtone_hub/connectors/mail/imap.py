"""A folder on an IMAP server. It is only examined and peeked at, so reading changes nothing."""

import asyncio
import logging
import socket
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

from imapclient import SEEN, IMAPClient
from imapclient.exceptions import IMAPClientAbortError, IMAPClientError, LoginError
from imapclient.imapclient import DELETED, SENT

from roomtone_hub.config.mail import MailboxSettings
from roomtone_hub.connectors.mail.parsing import headers_in, text_of
from roomtone_hub.connectors.mail.security import bad_login, no_starttls, tls_context, unreachable
from roomtone_hub.skills.mail.messages import MOST_LOOKED_AT, Body, Listing, MailError, Message

logging.getLogger("imapclient").setLevel(logging.WARNING)  # below that, it logs all that is said

Result = TypeVar("Result")

SILENT_FOR_S = 8
DONE_WITHIN_S = 60  # against a server that drips
MOST_TEXT_BYTES = 150_000
# Each has its own limit, so that an endless subject cannot push out the sender.
HEADERS = [f"BODY.PEEK[HEADER.FIELDS ({one})]<0.1000>" for one in ("FROM", "SUBJECT", "MESSAGE-ID")]
PASSING = ("[UNAVAILABLE]", "[LIMIT]", "[INUSE]")  # refusals that are not about the password


class Part(NamedTuple):
    section: str
    kind: str  # such as "text/plain"
    charset: str
    encoding: str
    size: int
    is_attached: bool


class ImapFolder:
    """Its thread is its own, as a server that hangs must hold up nothing else."""

    def __init__(self, settings: MailboxSettings, password: str) -> None:
        self._settings, self._password = settings, password
        self._thread = ThreadPoolExecutor(1, "imap")
        self._client: IMAPClient | None = None
        self._known: dict[tuple[int, int], Message] = {}
        self._is_closed = False

    async def latest(self) -> Listing:
        return await self._on_thread(self._latest)

    async def body_of(self, message: Message) -> Body:
        return await self._on_thread(lambda client: self._body_of(client, message))

    async def mark_read(self, messages: Sequence[Message]) -> None:
        def mark(client: IMAPClient) -> None:
            self._open_with(client, messages, readonly=False)
            client.add_flags([one.uid for one in messages], [SEEN], silent=True)

        await self._on_thread(mark)

    async def keep_sent(self, sent: bytes) -> None:
        def keep(client: IMAPClient) -> None:
            if folder := client.find_special_folder(SENT):
                client.select_folder(folder, readonly=True)
                # Some servers, such as Gmail's, keep a copy by themselves.
                if not client.search(["HEADER", "Message-ID", headers_in([sent]).message_id]):
                    client.append(folder, sent, [SEEN])

        await self._on_thread(keep)

    def close(self) -> None:
        self._is_closed = True
        self._interrupt()
        self._thread.submit(self._hang_up)
        self._thread.shutdown(wait=False)

    def _latest(self, client: IMAPClient) -> Listing:
        folder = self._open(client, readonly=True)
        total, validity = folder[b"EXISTS"], folder[b"UIDVALIDITY"]
        uids = client.search([f"{max(1, total - MOST_LOOKED_AT + 1)}:*".encode()]) if total else []
        new = [uid for uid in uids if (validity, uid) not in self._known]
        for uid, fetched in client.fetch(new, ["INTERNALDATE", *HEADERS]).items():
            received: datetime | None = fetched.get(b"INTERNALDATE")
            headers = headers_in(_sections(fetched))
            message = Message(received.timestamp() if received else 0, uid, validity, *headers)
            self._known[validity, uid] = message
        self._known = {key: self._known[key] for u in uids if (key := (validity, u)) in self._known}
        messages = [
            self._known[validity, uid]._replace(is_unread=SEEN not in fetched[b"FLAGS"])
            for uid, fetched in client.fetch([uid for _, uid in self._known], ["FLAGS"]).items()
            if DELETED not in fetched[b"FLAGS"]
        ]
        return Listing(sorted(messages, reverse=True), total)

    def _body_of(self, client: IMAPClient, message: Message) -> Body:
        def fetch(item: str) -> dict[bytes, Any]:
            if not (fetched := client.fetch([message.uid], [item]).get(message.uid)):
                raise MailError("gone")
            return dict(fetched)

        self._open_with(client, [message], readonly=True)
        parts = list(_parts(fetch("BODYSTRUCTURE")[b"BODYSTRUCTURE"]))
        attachments = sum(one.is_attached for one in parts)
        for kind in ("text/plain", "text/html"):
            if part := next((it for it in parts if it.kind == kind and not it.is_attached), None):
                raw = b"".join(_sections(fetch(f"BODY.PEEK[{part.section}]<0.{MOST_TEXT_BYTES}>")))
                if text := text_of(raw, part.encoding, part.charset, kind == "text/html"):
                    return Body(text, attachments, part.size > MOST_TEXT_BYTES)
        return Body("", attachments)

    def _open(self, client: IMAPClient, readonly: bool) -> dict[bytes, Any]:
        try:
            return dict(client.select_folder(self._settings.folder, readonly))
        except IMAPClientAbortError:
            raise
        except IMAPClientError:
            why = f'{self._settings.imap} cannot open the folder "{self._settings.folder}".'
            raise MailError("refused", f"{why} Check its name.") from None

    def _open_with(self, client: IMAPClient, messages: Sequence[Message], readonly: bool) -> None:
        validity = self._open(client, readonly)[b"UIDVALIDITY"]
        if any(one.validity != validity for one in messages):
            raise MailError("gone")

    async def _on_thread(self, work: Callable[[IMAPClient], Result]) -> Result:
        try:
            async with asyncio.timeout(DONE_WITHIN_S):
                return await asyncio.get_running_loop().run_in_executor(
                    self._thread, self._do, work
                )
        except TimeoutError:
            self._interrupt()
            raise unreachable(self._settings.imap, None) from None

    def _do(self, work: Callable[[IMAPClient], Result]) -> Result:
        """All work is safe to do twice, as a connection that was kept may have died."""
        server, was_kept = self._settings.imap, self._client is not None
        try:
            return work(self._client or self._connect())
        except MailError:
            raise
        except (OSError, IMAPClientAbortError) as error:
            self._hang_up()
            if was_kept and not self._is_closed:
                return self._do(work)
            raise unreachable(server, error) from None
        except Exception as error:  # the library's parser raises all kinds
            self._hang_up()
            why = f"{server} refused, or gave an answer that makes no sense"
            raise MailError("refused", f"{why} ({type(error).__name__}).") from None

    def _connect(self) -> IMAPClient:
        settings, server = self._settings, self._settings.imap
        if not self._password:
            raise bad_login(server, "")
        tls = tls_context(settings.ca_file)
        client = self._client = IMAPClient(
            server.host,
            server.port,
            ssl=server.starts_with_tls,
            ssl_context=tls,
            timeout=SILENT_FOR_S,
        )
        client.normalise_times = False
        try:
            if settings.needs_starttls(server):
                if not client.has_capability("STARTTLS"):
                    raise no_starttls(server)
                client.starttls(tls)
            self._log_in(client, settings.username or settings.address)
        except MailError:
            self._hang_up()
            raise
        return client

    def _log_in(self, client: IMAPClient, user: str) -> None:
        can_be_quoted = (both := user + self._password).isascii() and both.isprintable()
        try:
            (client.login if can_be_quoted else client.plain_login)(user, self._password)
        except LoginError as error:
            was_cut_off = isinstance(error.__context__, IMAPClientAbortError)
            if was_cut_off or any(code in str(error) for code in PASSING):
                raise unreachable(self._settings.imap, None) from None
            raise bad_login(self._settings.imap, self._password) from None

    def _interrupt(self) -> None:
        """From another thread. It goes below TLS, whose own `shutdown` would switch that off."""
        if client := self._client:
            with suppress(OSError):
                socket.socket.shutdown(client.socket(), socket.SHUT_RDWR)

    def _hang_up(self) -> None:
        client, self._client = self._client, None
        if client:
            with suppress(OSError):
                client.shutdown()


def _sections(fetched: dict[bytes, Any]) -> list[bytes]:
    """Servers differ in how they repeat a section's name."""
    return [value for key, value in fetched.items() if key.startswith(b"BODY[") and value]


def _parts(structure: Any, section: str = "") -> Iterator[Part]:
    """The leaves of a BODYSTRUCTURE (RFC 3501, 7.4.2)."""

    def word(atom: object) -> str:
        return atom.decode("ascii", "replace").lower() if isinstance(atom, bytes) else ""

    if structure.is_multipart:
        for number, inner in enumerate(structure[0], 1):
            yield from _parts(inner, f"{section}.{number}".lstrip("."))
        return
    kind, listed = f"{word(structure[0])}/{word(structure[1])}", [*map(word, structure[2] or ())]
    charset = dict(zip(listed[::2], listed[1::2], strict=False)).get("charset", "")
    # The disposition's place depends on the kind of part.
    is_attached = any(
        isinstance(one, tuple) and word(one[0]) == "attachment" for one in structure[7:] if one
    )
    is_shown_in_text = kind in ("text/plain", "text/html") or structure[3]  # by its Content-ID
    is_attached |= not is_shown_in_text
    yield Part(section or "1", kind, charset, word(structure[5]), structure[6], is_attached)
