"""The files that settings are in: the config, and what `roomtone connect` saves."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from roomtone_hub.config.music import SPOTIFY_LOGIN
from roomtone_hub.settings.refusals import Outdated, Refused
from roomtone_hub.store.private_files import write_private

Contents = Mapping[Path, bytes | None]  # None, for one that is not there

_LOGINS = ("hue.json", "home-assistant.json", "llm.json", "spotify.json", "calendar-*", "mail-*")


def read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise Refused(f"Cannot read {path}: {error.strerror}. Check who owns it.") from None


def contents(paths: Iterable[Path]) -> Contents:
    return {path: read(path) for path in paths}


def put(files: Contents) -> None:
    for path, content in files.items():
        if content is None:
            path.unlink(missing_ok=True)
        else:
            write_private(path, content)


def replace_config(file: Path, expected: bytes | None, content: bytes | None) -> None:
    """Only if it is still as it was read, so that no edit by hand is lost."""
    if read(file) != expected:
        raise Outdated(f"{file} was edited meanwhile, so nothing was saved. Try again.")
    if expected is not None and not os.access(file, os.W_OK):
        raise Refused(f"{file} is read-only. Make it writable, or edit it where it comes from.")
    put({file.resolve(): content})  # a link to it stays a link


def logins(data_dir: Path) -> Contents:
    folder = data_dir / SPOTIFY_LOGIN.parent
    return as_settings(contents(path for pattern in _LOGINS for path in folder.glob(pattern)))


def as_settings(files: Contents) -> Contents:
    """Without what the hub rewrites by itself: its lists of devices, and Spotify's tokens."""
    return {
        path: b"" if path.name == SPOTIFY_LOGIN.name else content
        for path, content in files.items()
        if content is not None and len(path.suffixes) < 2
    }
