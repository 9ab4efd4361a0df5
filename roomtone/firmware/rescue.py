"""A board's settings wait here from its erasing until they are back on it, so none are lost."""

import json
from pathlib import Path

import platformdirs

from roomtone.firmware.settings import Settings
from roomtone_hub.store.private_files import write_private


def keep(settings: Settings) -> None:
    write_private(_file(), json.dumps(settings).encode())


def kept() -> Settings:
    if not _file().exists():
        return {}
    print("Using the settings of the board whose flashing did not finish. --erase drops them.")
    settings: Settings = json.loads(_file().read_bytes())
    return settings


def drop() -> None:
    _file().unlink(missing_ok=True)


def _file() -> Path:
    return platformdirs.user_state_path("roomtone") / "board-settings.json"
