"""The files of Roomtone's own Mosquitto: its certificate, passwords and ACL.

The password file is the only list of logins, and the ACL is made from it. The hub and the command
line both change it, so every change holds a lock. Everything here blocks.
"""

import base64
import hashlib
import secrets
import ssl
from collections.abc import Iterator, Set
from contextlib import contextmanager
from pathlib import Path

import filelock

from roomtone_hub.satellites.own.certificate import load_identity
from roomtone_hub.store.private_files import lasting_secret, write_private
from roomtone_hub.support.errors import StartupError
from roomtone_protocols import mqtt_topics as topics
from roomtone_protocols.wire import broker

HUB_LOGIN = "hub"
PASSWORDS_FILE, ACL_FILE = "passwords", "acl"
KEY_FILE, CERTIFICATE_FILE = "broker-key.pem", "broker.crt"
DISCOVERY_PREFIX = "homeassistant"

_SALT_BYTES = 12
_ITERATIONS = 101  # as mosquitto_passwd; every password here is long and random


class BrokerFiles:
    """Making one creates whatever is missing."""

    def __init__(self, data_dir: Path) -> None:
        self.folder = data_dir / "broker"
        self.certificate = self.folder / CERTIFICATE_FILE
        with self._changing() as logins:
            # Not the hub's own certificate, or the broker could pose as the hub to any satellite.
            identity = load_identity(self.folder, KEY_FILE)
            write_private(self.certificate, identity.certificate)
            self.fingerprint = identity.fingerprint
            password = lasting_secret(
                self.folder / "hub-password", lambda: _new_password().encode()
            )
            self.hub_password = password.decode(errors="replace").strip()
            if not _is_hash_of(self.hub_password, logins.get(HUB_LOGIN, "")):
                logins[HUB_LOGIN] = _hashed(self.hub_password)

    def client_tls(self) -> ssl.SSLContext:
        """Trusts this one certificate, at whatever address."""
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        tls.check_hostname = False
        tls.load_verify_locations(self.certificate)
        return tls

    def add_satellite(self, credential: str) -> None:
        with self._changing() as logins:
            logins[broker.login_for(credential)] = _hashed(credential)

    def keep_satellites(self, hashes: Set[str]) -> None:
        """Remove the logins of all other keys and secrets."""
        kept = set(map(broker.login_for_hash, hashes))
        with self._changing() as logins:
            for login in set(filter(_is_satellite, logins)) - kept:
                del logins[login]

    def programs(self) -> list[str]:
        return sorted(filter(is_program, self._read()))

    def add_program(self, name: str) -> str:
        """Return its password, which replaces any that it had."""
        with self._changing() as logins:
            logins[name] = _hashed(password := _new_password())
        return password

    def remove_program(self, name: str) -> None:
        with self._changing() as logins:
            logins.pop(name, None)

    def _read(self) -> dict[str, str]:
        file = self.folder / PASSWORDS_FILE
        lines = file.read_text("utf-8-sig", "replace").splitlines() if file.exists() else []
        entries = (line.strip().partition(":") for line in lines if not line.startswith("#"))
        return {login: hashed for login, _, hashed in entries if hashed}

    @contextmanager
    def _changing(self) -> Iterator[dict[str, str]]:
        try:
            for folder in (self.folder.parent, self.folder):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with filelock.FileLock(self.folder / "lock", mode=0o600):
                yield (logins := self._read())
                # The ACL first: the broker is reloaded when the passwords change.
                self._write(ACL_FILE, [rule for login in logins for rule in _rules(login)])
                self._write(PASSWORDS_FILE, [":".join(entry) for entry in logins.items()])
        except OSError as error:
            raise StartupError(
                f"Cannot use {self.folder}: {error.strerror}. Run this as the hub's user."
            ) from error

    def _write(self, name: str, lines: list[str]) -> None:
        write_private(self.folder / name, "".join(f"{line}\n" for line in lines).encode())


def is_program(login: str) -> bool:
    return login != HUB_LOGIN and not _is_satellite(login)


def _is_satellite(login: str) -> bool:
    return login.startswith(broker.LOGIN_PREFIX)


def _rules(login: str) -> list[str]:
    """Mosquitto denies whatever is not listed."""
    birth = f"{DISCOVERY_PREFIX}/status"
    if login == HUB_LOGIN:
        reads = writes = ["roomtone/#", f"{DISCOVERY_PREFIX}/#"]
    elif _is_satellite(login):
        reads, writes = [broker.STATUS, broker.from_hub(login)], [broker.to_hub(login)]
    else:
        reads = [broker.STATUS, topics.ABOUT_SATELLITES, topics.ANY_TRANSCRIPT, topics.ANY_DEVICE]
        reads.append(f"{DISCOVERY_PREFIX}/#")
        writes = [topics.SAY_EVERYWHERE, topics.SAY_IN_ANY_ROOM, birth]
    return [
        f"user {login}",
        *(f"topic read {topic}" for topic in reads),
        *(f"topic write {topic}" for topic in writes),
        "",
    ]


def _new_password() -> str:
    return secrets.token_hex(16)


def _is_hash_of(password: str, hashed: str) -> bool:
    try:
        return hashed == _hashed(password, base64.b64decode(hashed.split("$")[3]))
    except (IndexError, ValueError):
        return False


def _hashed(password: str, salt: bytes = b"") -> str:
    salt = salt or secrets.token_bytes(_SALT_BYTES)
    digest = hashlib.pbkdf2_hmac("sha512", password.encode(), salt, _ITERATIONS)
    return f"$7${_ITERATIONS}${base64.b64encode(salt).decode()}${base64.b64encode(digest).decode()}"
