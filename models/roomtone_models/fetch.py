"""Fetching models. A model's folder either holds all of it or does not exist."""

import logging
import os
import shutil
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

import platformdirs
from filelock import FileLock

from roomtone_models.errors import ModelError as ModelError

log = logging.getLogger(__name__)

# Models load side by side, but progress bars would tangle, and converting one takes much memory.
_one_at_a_time = threading.RLock()


def models_folder() -> Path:
    # Not the cache folder: a cleaner must not leave a hub that cannot start offline.
    default = platformdirs.user_data_path("roomtone") / "models"
    return Path(os.environ.get("ROOMTONE_MODELS") or default)


def fetched(name: str, build: Callable[[Path], None]) -> Path:
    """Return the folder of the model `name`, which `build` fills on first use."""
    folder = models_folder() / name.replace("/", "--")
    if folder.is_dir():
        return folder
    unfinished = folder.with_name(f"{folder.name}.unfinished")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with _one_at_a_time, FileLock(f"{folder}.lock"):
            if not folder.is_dir():  # another process may have got there first
                log.info("Fetching %s into %s", name, folder.parent)
                shutil.rmtree(unfinished, ignore_errors=True)
                unfinished.mkdir()
                try:
                    build(unfinished)
                    _flush_to_disk(unfinished)
                    unfinished.rename(folder)
                finally:
                    shutil.rmtree(unfinished, ignore_errors=True)
    except OSError as error:
        raise ModelError(
            f"Cannot store {name} in {folder.parent}: {error}. "
            "Free some space, or set ROOMTONE_MODELS to another folder."
        ) from error
    return folder


def download(repository: str, patterns: Sequence[str], into: Path) -> None:
    """Download the matching files of a Hugging Face repository, with progress bars."""
    from huggingface_hub import snapshot_download  # slow to import, and needed only once

    try:
        snapshot_download(repository, allow_patterns=list(patterns), local_dir=into)
    except Exception as error:  # its failures have no common base
        reason = str(error).strip().partition("\n")[0].removeprefix("Got: ").rstrip(".")
        raise ModelError(
            f"Cannot download {repository} from huggingface.co: {reason}. "
            "Check the name, and that this machine is online; it needs to be only this once."
        ) from error


def _flush_to_disk(folder: Path) -> None:
    """Without this, a power cut could keep the rename and lose the contents."""
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("rb") as file:
            os.fsync(file.fileno())
