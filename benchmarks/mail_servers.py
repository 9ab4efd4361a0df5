"""Real mail servers on loopback: Dovecot 2.3 for IMAP, unprivileged, and aiosmtpd for SMTP."""

import contextlib
import grp
import ipaddress
import itertools
import os
import pwd
import shutil
import ssl
import subprocess
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult, Envelope
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from benchmarks.scratch_house import STARTS_WITHIN_S, free_port, wait_for_port
from roomtone.errors import Failure

PASSWORD = 'open "sesame" \\ 1'
_CONFIG = """
base_dir = {folder}/run
state_dir = {folder}/run
log_path = {folder}/log
protocols = imap
listen = 127.0.0.1
default_internal_user = {user}
default_internal_group = {group}
default_login_user = {user}
first_valid_uid = 1
ssl_cert = <{folder}/certificate.pem
ssl_key = <{folder}/key.pem
auth_failure_delay = 0
mail_fsync = never
mail_location = maildir:{folder}/%n
namespace inbox {{
  inbox = yes
  mailbox Sent {{
    auto = create
    special_use = \\Sent
  }}
}}
passdb {{
  driver = passwd-file
  args = {folder}/passwords
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={folder}/%n
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
"""


class Dovecot:
    """It knows user0@example.org, user1@example.org and so on. The first has its own password."""

    OTHER_PASSWORD = "Grüße"

    def __init__(self, folder: Path) -> None:
        self.folder, self.port, self.tls_port = folder, free_port(), free_port()
        self.ca_file = folder / "certificate.pem"
        # Dovecot gives root no mail.
        self.user = pwd.getpwuid(os.getuid()) if os.getuid() else pwd.getpwnam("nobody")
        self._numbers, self._accounts = itertools.count(), itertools.count(1)

    def new_account(self) -> str:
        name = f"user{next(self._accounts)}"
        for part in ("", "cur", "new", "tmp"):
            (self.folder / name / part).mkdir()
            self.give(self.folder / name / part)
        return f"{name}@example.org"

    def deliver(self, account: str, message: bytes, at: float, is_read: bool = False) -> Path:
        name = f"{int(at)}.M{next(self._numbers):06}.test"
        (file := self.home(account) / "tmp" / name).write_bytes(message)
        os.utime(file, (at, at))
        self.give(file)
        return file.rename(self.home(account) / (f"cur/{name}:2,S" if is_read else f"new/{name}"))

    def messages(self, account: str, folder: str = "") -> list[Path]:
        """A file's place and name have the message's flags."""
        home = self.home(account) / folder
        return sorted([*home.glob("new/*"), *home.glob("cur/*")], key=lambda one: one.name)

    def home(self, account: str) -> Path:
        return self.folder / account.partition("@")[0]

    def give(self, path: Path) -> None:
        os.chown(path, self.user.pw_uid, self.user.pw_gid)


@contextlib.contextmanager
def running_dovecot() -> Iterator[Dovecot]:
    if not (program := shutil.which("dovecot") or shutil.which("dovecot", path="/usr/sbin")):
        raise Failure("This needs Dovecot. Install it with `apt install dovecot-imapd`.")
    with tempfile.TemporaryDirectory() as made:
        server = Dovecot(folder := Path(made))
        user, ports = server.user, {"port": server.port, "tls_port": server.tls_port}
        names = {"user": user.pw_name, "group": grp.getgrgid(user.pw_gid).gr_name}
        (folder / "config").write_text(_CONFIG.format(folder=folder, **names, **ports))
        passwords = [Dovecot.OTHER_PASSWORD, *[PASSWORD] * 200]
        lines = (f"user{n}@example.org:{{PLAIN}}{one}\n" for n, one in enumerate(passwords))
        (folder / "passwords").write_text("".join(lines), "utf-8")
        _write_certificate(folder)
        for path in (folder, *folder.iterdir()):
            server.give(path)
        as_user: dict[str, Any] = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
        command = [program, "-F", "-c", str(folder / "config")]
        with subprocess.Popen(command, cwd=folder, **({} if os.getuid() else as_user)) as process:
            try:
                wait_for_port(server.port, process)
                yield server
            finally:
                process.terminate()


def _write_certificate(folder: Path) -> None:
    """For 127.0.0.1 alone."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=mail")
    address = x509.IPAddress(ipaddress.ip_address("127.0.0.1"))
    certificate = (
        x509.CertificateBuilder(
            name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1)
        )
        .add_extension(x509.SubjectAlternativeName([address]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    (folder / "certificate.pem").write_bytes(certificate.public_bytes(pem))
    (folder / "key.pem").write_bytes(key.private_bytes(pem, form, serialization.NoEncryption()))


class PostOffice:
    """It takes mail for anyone but "nobody"."""

    def __init__(self) -> None:
        self.port = free_port()
        self.received: list[Envelope] = []
        self.passwords: list[str] = []  # all that it was given
        self.hangs_up = False  # in place of confirming

    def check(
        self, server: object, session: object, envelope: object, mechanism: str, login: Any
    ) -> AuthResult:
        self.passwords.append(login.password.decode())
        return AuthResult(success=self.passwords[-1] == PASSWORD, handled=False)

    async def handle_RCPT(  # noqa: N802
        self, server: object, session: object, envelope: Envelope, address: str, options: object
    ) -> str:
        if address.startswith("nobody@"):
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server: Any, session: object, envelope: Envelope) -> str:  # noqa: N802
        self.received.append(envelope)
        if self.hangs_up:
            server.transport.close()
        return "250 OK"


@contextlib.contextmanager
def running_post_office(keys: Path | None = None, starttls: bool = True) -> Iterator[PostOffice]:
    """With the folder of a `Dovecot`, it has TLS with that one's certificate."""
    office, tls = PostOffice(), None
    if keys:
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(keys / "certificate.pem", keys / "key.pem")
    controller = Controller(
        office,
        "127.0.0.1",
        office.port,
        ready_timeout=STARTS_WITHIN_S,
        server_hostname="localhost",
        ssl_context=None if starttls else tls,
        tls_context=tls if starttls else None,
        authenticator=office.check,
        auth_required=bool(tls and starttls),
        auth_require_tls=bool(tls and starttls),
    )
    controller.start()
    try:
        yield office
    finally:
        controller.stop()
