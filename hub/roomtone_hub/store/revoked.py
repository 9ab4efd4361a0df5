"""The hashes of whatever was revoked, so that no backup or snapshot brings one back.

Each is the name of an empty file, which fits even on a full disk. A restore leaves them in place.
"""

import hashlib
import logging
from pathlib import Path

log = logging.getLogger(__name__)

REVOKED = "revoked"


def hash_of(grant: object) -> str:
    """For what has no key, such as a chat or an address."""
    return hashlib.sha256(str(grant).encode()).hexdigest()


class Revoked:
    """Its calls touch the disk."""

    def __init__(self, data_dir: Path) -> None:
        self._folder = data_dir / REVOKED

    def __contains__(self, key_hash: str) -> bool:
        return (self._folder / key_hash).exists()

    def add(self, key_hash: str) -> None:
        """The revoking itself must go ahead, so this does not raise."""
        try:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            (self._folder / key_hash).touch(mode=0o600)
        except OSError as error:
            log.warning("Restoring an earlier backup would undo this revoking: %s", error)

    def discard(self, key_hash: str) -> None:
        (self._folder / key_hash).unlink(missing_ok=True)
