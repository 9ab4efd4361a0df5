"""The household's PIN: only its hash is stored, and guessing at it is slow."""

import asyncio
import hashlib
import hmac
import logging
import re
import secrets
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from roomtone_hub.store.database import Database
from roomtone_hub.store.private_files import write_private
from roomtone_hub.support.errors import StartupError

log = logging.getLogger(__name__)

PIN_FILE = "pin"
SHORTEST, LONGEST = 4, 12  # digits
FREE_TRIES = 3
FIRST_WAIT_S = 60  # it doubles with each further wrong PIN
LONGEST_WAIT_S = 24 * 3600
_SALT_BYTES, _HASH_BYTES = 16, 64
_EXPOSED = b"!"


def check_form(digits: str) -> str:
    if not re.fullmatch(f"[0-9]{{{SHORTEST},{LONGEST}}}", digits):
        raise ValueError(f"A PIN is {SHORTEST} to {LONGEST} digits.")
    return digits


def store_pin(data_dir: Path, digits: str) -> None:
    check_form(digits)
    salt = secrets.token_bytes(_SALT_BYTES)
    write_private(data_dir / PIN_FILE, salt + _hashed(digits, salt) + _tag(digits, salt))


@dataclass(frozen=True)
class StoredPin:
    salt: bytes
    hashed: bytes
    tag: bytes  # one quick byte, which spares most numbers the slow hash; 0.2.0 wrote none
    is_exposed: bool

    def matches(self, digits: str) -> bool:
        return self.tag in (b"", _tag(digits, self.salt)) and _is_hash_of(
            digits, self.salt, self.hashed
        )


class PinFile:
    """It is read at each use, so a new PIN needs no restart."""

    def __init__(self, data_dir: Path) -> None:
        self._path = data_dir / PIN_FILE
        self._unsaved: StoredPin | None = None

    def read(self) -> StoredPin | None:
        try:
            content = self._path.read_bytes()
        except FileNotFoundError:
            return None
        salt, end = content[:_SALT_BYTES], _SALT_BYTES + _HASH_BYTES
        if self._unsaved and self._unsaved.salt == salt:
            return self._unsaved
        hashed, tag = content[_SALT_BYTES:end], content[end : end + 1]
        return StoredPin(salt, hashed, tag, content[end + 1 :] == _EXPOSED)

    def update(self, stored: StoredPin, pin: str, is_exposed: bool = False) -> None:
        """Once the PIN has been seen, the file can be given its tag."""
        new = replace(
            stored, tag=_tag(pin, stored.salt), is_exposed=stored.is_exposed or is_exposed
        )
        if new == stored or not (now := self.read()) or now.salt != stored.salt or now.is_exposed:
            return
        try:
            write_private(self._path, new.salt + new.hashed + new.tag + _EXPOSED * new.is_exposed)
        except StartupError as error:
            log.error("%s", error)
            self._unsaved = new


class Pin:
    """Tries at the PIN, and the wait that wrong ones bring."""

    def __init__(self, database: Database, now: Callable[[], datetime]) -> None:
        self.file, self._database, self._now = PinFile(database.folder), database, now
        self._one_try = asyncio.Lock()  # or tries from many rooms would all beat the count

    async def wait_s(self) -> float:
        """How long until the next try is allowed. Setting a new PIN forgives earlier ones."""
        ((count, last),) = await self._database.execute(
            "SELECT count(*), max(at) FROM wrong_pins WHERE salt = ?", [self._salt()]
        )
        if count < FREE_TRIES:
            return 0
        wait_s = min(FIRST_WAIT_S << (count - FREE_TRIES), LONGEST_WAIT_S)
        return float(min(max(last + wait_s - self._now().timestamp(), 0), wait_s))

    async def accepts(self, digits: str) -> bool:
        async with self._one_try:
            if await self.wait_s() or not (stored := self.file.read()):
                return False
            # Counted first, so that a full disk or a power cut gives no free try.
            await self._database.execute(
                "INSERT INTO wrong_pins VALUES (?, ?)", [stored.salt, self._now().timestamp()]
            )
            # Always the slow way, or the time taken would give the tag away.
            hashed = await asyncio.to_thread(_hashed, digits, stored.salt)
            if not hmac.compare_digest(hashed, stored.hashed):
                return False
            await asyncio.to_thread(self.file.update, stored, digits)
            await self._database.execute("DELETE FROM wrong_pins")
            return True

    def _salt(self) -> bytes:
        return stored.salt if (stored := self.file.read()) else b""


def _tag(digits: str, salt: bytes) -> bytes:
    return hmac.digest(salt, digits.encode(), "sha256")[:1]


@lru_cache(maxsize=1024)  # the words of one turn are planned several times
def _is_hash_of(digits: str, salt: bytes, hashed: bytes) -> bool:
    return hmac.compare_digest(_hashed(digits, salt), hashed)


def _hashed(digits: str, salt: bytes) -> bytes:
    return hashlib.scrypt(digits.encode(), salt=salt, n=2**14, r=8, p=1)
