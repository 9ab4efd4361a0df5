"""People's tokens for the API (docs/reference/api.md). Only their hashes are kept.

Each is a file named by its hash, so the command line needs no hub, and a running hub sees a new
or a revoked token at once.
"""

import hashlib
import secrets
from datetime import UTC, datetime
from pathlib import Path

from pydantic import BaseModel, ValidationError

from roomtone_hub.store.private_files import write_private
from roomtone_hub.store.revoked import Revoked
from roomtone_hub.support.words import name_key

PREFIX = "rt_"


class TokenHolder(BaseModel):
    person: str
    added_at: datetime


class PersonTokens:
    """Its calls touch the disk."""

    def __init__(self, data_dir: Path) -> None:
        self._folder = data_dir / "tokens"
        self._revoked = Revoked(data_dir)

    def add(self, person: str) -> str:
        """Return the new token, which cannot be had again. A person keeps one spelling."""
        person = next((holder.person for holder in self._of(person).values()), person)
        token = PREFIX + secrets.token_urlsafe(32)
        holder = TokenHolder(person=person, added_at=datetime.now(UTC))
        write_private(self._path(token), holder.model_dump_json().encode())
        return token

    def person_of(self, token: str) -> str | None:
        holder = self._read(self._path(token)) if token.startswith(PREFIX) else None
        return holder.person if holder else None

    def holders(self) -> list[TokenHolder]:
        return sorted(self._by_file().values(), key=lambda one: (one.person, one.added_at))

    def revoke(self, person: str) -> int:
        """Return how many tokens the person had."""
        files = self._of(person)
        for path in files:
            self._revoked.add(path.stem)
            path.unlink(missing_ok=True)
        return len(files)

    def _of(self, person: str) -> dict[Path, TokenHolder]:
        holders = self._by_file().items()
        return {path: one for path, one in holders if name_key(one.person) == name_key(person)}

    def _by_file(self) -> dict[Path, TokenHolder]:
        return {
            path: holder for path in self._folder.glob("*.json") if (holder := self._read(path))
        }

    def _path(self, token: str) -> Path:
        # 256 random bits need no slow hash: there is no likelier one to try first.
        return self._folder / f"{hashlib.sha256(token.encode(errors='replace')).hexdigest()}.json"

    def _read(self, path: Path) -> TokenHolder | None:
        try:
            holder = TokenHolder.model_validate_json(path.read_bytes())
            return None if path.stem in self._revoked else holder
        except (OSError, ValidationError):
            return None
