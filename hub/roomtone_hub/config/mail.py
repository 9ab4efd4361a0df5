"""The mailboxes, and the people who may be written to."""

import ipaddress
import re
from dataclasses import dataclass
from functools import partial
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, PlainValidator

from roomtone_hub.config.fields import Address, Folder, Name, Section, bracketed

USUAL_PORTS = {"imap": 143, "imaps": 993, "smtp": 587, "smtps": 465}
_ADDRESS = re.compile(r"[\w!#$%&'*+/=?^`{|}~-]+(\.[\w!#$%&'*+/=?^`{|}~-]+)*@[\w-]+(\.[\w-]+)*")


@dataclass(frozen=True)
class Server:
    host: str
    port: int
    scheme: str

    def __str__(self) -> str:
        return f"{self.scheme}://{bracketed(self.host)}:{self.port}"

    @property
    def starts_with_tls(self) -> bool:
        return self.scheme.endswith("s")

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"


def _server(plain: str, usual: str, written: object) -> Server:
    """With no scheme, a port that is usual for one chooses it."""
    if isinstance(written, Server):
        return written
    schemes, text = (plain, f"{plain}s"), str(written).strip()
    try:
        url = urlsplit(text if "://" in text else f"//{text}")
        scheme = url.scheme or next((one for one in schemes if USUAL_PORTS[one] == url.port), usual)
        if scheme in schemes and "@" not in url.netloc and not (url.path.strip("/") or url.query):
            port = USUAL_PORTS[scheme] if url.port is None else url.port
            return Server(
                Address.parse(f"{bracketed(url.hostname or '')}:{port}").host, port, scheme
            )
    except ValueError:
        pass
    like = f'"{plain}.example.org" or "{plain}s://example.org:{USUAL_PORTS[schemes[1]]}"'
    raise ValueError(f"is not a server; write it like {like}, with no user or password")


def _address(written: str) -> str:
    if not _ADDRESS.fullmatch(written):
        raise ValueError('is not a mail address; write it like "ann@example.org"')
    local, _, domain = written.partition("@")
    return f"{local}@{domain.encode('idna').decode()}"


def _one_line(written: str) -> str:
    if not written.isprintable():
        raise ValueError("must be one line of printable characters")
    return written


MailAddress = Annotated[str, AfterValidator(_address)]
Line = Annotated[str, Field(min_length=1), AfterValidator(_one_line)]


class MailboxSettings(Section):
    name: Name
    address: MailAddress
    imap: Annotated[Server, PlainValidator(partial(_server, "imap", "imaps"))]
    smtp: Annotated[Server, PlainValidator(partial(_server, "smtp", "smtp"))] | None = None
    username: Line | None = None  # if it is not the address
    person: Name | None = None  # without one, it is the household's
    folder: Line = "INBOX"
    ca_file: Folder | None = None

    def needs_starttls(self, server: Server) -> bool:
        """Only what never leaves this computer goes in the clear."""
        return not server.starts_with_tls and (not server.is_loopback or bool(self.ca_file))


class Contact(Section):
    name: Name
    address: MailAddress
    aliases: tuple[Name, ...] = ()
    person: Name | None = None  # without one, everyone may write to them
