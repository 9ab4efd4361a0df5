"""The folder that holds everything a hub knows."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from roomtone_hub.store.snapshots import how_to_restore
from roomtone_hub.support.errors import StartupError

DATABASE_FILE = "roomtone.db"
KEPT_AUDIO = "kept-audio"
LOCK_FILE = "hub.lock"
CERTIFICATE_FILE = "hub-certificate.pem"  # a hub makes it just after its database


def lost_database(file: Path) -> str | None:
    """Why a hub must not start as a new one, where one has run before."""
    identity = file.with_name(CERTIFICATE_FILE)
    if (
        file.name != DATABASE_FILE
        or not identity.exists()
        or (file.exists() and file.stat().st_size)
    ):
        return None
    return (
        f"{file} is {'empty' if file.exists() else 'missing'}, but a hub has run here. "
        f"{how_to_restore(file.parent)} To start with nothing instead, delete {identity}."
    )


@contextmanager
def owning_data_folder(folder: Path) -> Iterator[None]:
    """Two hubs on one database would ring every timer twice."""
    import filelock  # only a hub has it, and every command imports this module

    lock = filelock.FileLock(folder / LOCK_FILE, blocking=False)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise StartupError(
            f"Another hub is running on {folder}. Stop it, or give this one its own data_dir."
        ) from None
    except OSError as error:
        raise StartupError(
            f"Cannot write to {folder}: {error.strerror}. Set data_dir to a folder of your own."
        ) from error
    try:
        yield
    finally:
        lock.release()
