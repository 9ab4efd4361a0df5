"""Small files in the data folder that only the hub's user may read."""

import errno
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from roomtone_hub.store.reserve import PORTION_BYTES, spend_reserve
from roomtone_hub.support.errors import StartupError


def write_private(path: Path, content: bytes) -> None:
    """Write all of it or none of it, with mode 600 from the first byte.

    A file that is right already is left alone, and a small one may draw on the data folder's
    reserve, so that on a full disk a hub can restart, and a sign-in or a chat can be revoked.
    """
    try:
        if path.is_file() and not path.stat().st_mode & 0o077 and path.read_bytes() == content:
            return
        try:
            _replace(path, content)
        except OSError as error:
            may_fit = error.errno == errno.ENOSPC and len(content) < PORTION_BYTES
            if not (may_fit and any(map(spend_reserve, path.parents[:2]))):
                raise
            _replace(path, content)
    except OSError as error:
        raise _unusable(path, error) from error


def lasting_secret(path: Path, make: Callable[[], bytes]) -> bytes:
    """Return the secret in `path`, which `make` supplies on the first run."""
    try:
        if not path.exists():
            write_private(path, make())
        path.chmod(0o600)  # a restored copy may have lost its mode
        return path.read_bytes()
    except OSError as error:
        raise _unusable(path, error) from error


def _replace(path: Path, content: bytes) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=path.name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
    _sync_folder(path.parent)


def _sync_folder(folder: Path) -> None:
    """Until then, a power cut could bring back the old file: a revoked token, or the last PIN."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _unusable(path: Path, error: OSError) -> StartupError:
    return StartupError(
        f"Cannot use {path}: {error.strerror}. "
        "Check that the disk has room and that this user owns the folder."
    )
