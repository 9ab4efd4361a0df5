"""The browsers that are signed in, and the single-use codes that let one in.

A sign-in is two secrets. Browsers send a cookie to every port of a host, so any other web server
there could read it. The page's key is in local storage, which is kept apart by port.
"""

import asyncio
import hmac
import logging
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ValidationError

from roomtone_hub.store.private_files import lasting_secret, write_private
from roomtone_hub.store.revoked import Revoked

log = logging.getLogger(__name__)

SIGN_INS_FILE = "sign-ins.json"
CODE_LASTS_S = 900
MAX_CODES = MAX_SIGN_INS = 100  # beyond these, the oldest ends


class SignIn(BaseModel, frozen=True):
    id: str
    browser: str
    since: datetime
    key_hash: str


class Secrets(NamedTuple):
    cookie: str
    key: str


class _Saved(BaseModel):
    token_hash: str = ""
    by_cookie_hash: dict[str, SignIn] = {}


class SignIns:
    """Making one reads a file. Hashes depend on the token, so a new token ends every sign-in."""

    def __init__(self, data_dir: Path, token: bytes) -> None:
        self._path, self._token = data_dir / SIGN_INS_FILE, token
        self._revoked = Revoked(data_dir)
        self._codes: dict[str, float] = {}  # when each expires, by its hash
        self._open: dict[asyncio.Timeout, SignIn] = {}
        self._writing = asyncio.Lock()
        self._signed_in = self._read() if self._path.exists() else {}

    def new_code(self) -> str:
        code = secrets.token_urlsafe(16)
        self._codes[self._hash(code)] = asyncio.get_running_loop().time() + CODE_LASTS_S
        self._codes = dict(list(self._codes.items())[-MAX_CODES:])
        return code

    async def redeem(self, code: str, browser: str) -> Secrets | None:
        expires_at = self._codes.pop(self._hash(code), None)
        if expires_at is None or expires_at < asyncio.get_running_loop().time():
            return None
        given = Secrets(secrets.token_urlsafe(32), secrets.token_urlsafe(32))
        since = datetime.now(UTC).replace(microsecond=0)
        sign_in = SignIn(
            id=secrets.token_hex(4), browser=browser, since=since, key_hash=self._hash(given.key)
        )
        async with self._writing:
            every = [*self._signed_in.items(), (self._hash(given.cookie), sign_in)]
            await self._keep(dict(every[-MAX_SIGN_INS:]))
        return given

    def with_cookie(self, cookie: str) -> SignIn | None:
        return self._signed_in.get(self._hash(cookie))

    def has_key(self, sign_in: SignIn, key: str) -> bool:
        return hmac.compare_digest(sign_in.key_hash, self._hash(key))

    def all(self) -> list[SignIn]:
        return list(self._signed_in.values())

    async def end(self, id: str | None) -> int:
        """End one sign-in, or with None all of them and every unused code. Return how many."""
        if id is None:
            self._codes.clear()
        async with self._writing:
            ended = [at for at, each in self._signed_in.items() if id in (None, each.id)]
            for cookie_hash in ended:
                await asyncio.to_thread(self._revoked.add, cookie_hash)
            await self._keep({at: each for at, each in self._signed_in.items() if at not in ended})
            return len(ended)

    @asynccontextmanager
    async def until_ended(self, sign_in: SignIn) -> AsyncIterator[asyncio.Timeout]:
        """Cancel the block if the sign-in ends, which the yielded object's `expired` then says."""
        deadline = asyncio.timeout(None)
        with suppress(TimeoutError):
            async with deadline:
                self._open[deadline] = sign_in
                try:
                    yield deadline
                finally:
                    self._open.pop(deadline, None)

    async def _keep(self, signed_in: dict[str, SignIn]) -> None:
        saved = _Saved(token_hash=self._hash(""), by_cookie_hash=signed_in)
        await asyncio.to_thread(write_private, self._path, saved.model_dump_json().encode())
        self._signed_in = signed_in
        for deadline, sign_in in list(self._open.items()):
            if sign_in not in signed_in.values():
                del self._open[deadline]
                deadline.reschedule(0)

    def _read(self) -> dict[str, SignIn]:
        try:
            saved = _Saved.model_validate_json(lasting_secret(self._path, bytes))
        except ValidationError:
            log.warning("%s is damaged. Sign in again with `roomtone open`.", self._path)
            return {}
        signed_in = saved.by_cookie_hash if saved.token_hash == self._hash("") else {}
        return {at: each for at, each in signed_in.items() if at not in self._revoked}

    def _hash(self, secret: str) -> str:
        return hmac.new(self._token, secret.encode(errors="replace"), "sha256").hexdigest()
