"""The household's PIN: only its hash is stored, and guessing at it is slow."""

import asyncio
import hashlib
import hmac
import re
import secrets
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from hub.store.database import Database
from hub.store.private_files import write_private

PIN_FILE = "pin"
SHORTEST, LONGEST = 4, 12  # digits
FREE_TRIES = 3
FIRST_WAIT_S = 60  # it doubles with each further wrong PIN
LONGEST_WAIT_S = 24 * 3600
_SALT_BYTES = 16


def store_pin(data_dir: Path, digits: str) -> None:
    if not re.fullmatch(f"[0-9]{{{SHORTEST},{LONGEST}}}", digits):
        raise ValueError(f"A PIN is {SHORTEST} to {LONGEST} digits.")
    salt = secrets.token_bytes(_SALT_BYTES)
    write_private(data_dir / PIN_FILE, salt + _hashed(digits, salt))


class Pin:
    """The file is read at each use, so a new PIN needs no restart."""

    def __init__(self, database: Database, now: Callable[[], datetime]) -> None:
        self._file, self._database, self._now = database.folder / PIN_FILE, database, now
        self._one_try = asyncio.Lock()  # or tries from many rooms would all beat the count

    @property
    def is_set(self) -> bool:
        return self._file.exists()

    async def wait_s(self) -> float:
        """How long until the next try is allowed. Setting a new PIN forgives earlier ones."""
        ((count, last),) = await self._database.execute(
            "SELECT count(*), max(at) FROM wrong_pins WHERE salt = ?", [self._stored()[0]]
        )
        if count < FREE_TRIES:
            return 0
        wait_s = min(FIRST_WAIT_S << (count - FREE_TRIES), LONGEST_WAIT_S)
        return float(min(max(last + wait_s - self._now().timestamp(), 0), wait_s))

    async def accepts(self, digits: str) -> bool:
        async with self._one_try:
            if await self.wait_s():
                return False
            salt, expected = self._stored()
            # Counted first, so that a full disk or a power cut gives no free try.
            await self._database.execute(
                "INSERT INTO wrong_pins VALUES (?, ?)", [salt, self._now().timestamp()]
            )
            if not hmac.compare_digest(await asyncio.to_thread(_hashed, digits, salt), expected):
                return False
            await self._database.execute("DELETE FROM wrong_pins")
            return True

    def _stored(self) -> tuple[bytes, bytes]:
        content = self._file.read_bytes()
        return content[:_SALT_BYTES], content[_SALT_BYTES:]


def _hashed(digits: str, salt: bytes) -> bytes:
    return hashlib.scrypt(digits.encode(), salt=salt, n=2**14, r=8, p=1)
