"""A board's settings wait here from its erasing until they are back on it, so none are lost."""

import json
from pathlib import Path

import platformdirs

from roomtone.firmware.settings import Settings
from roomtone_hub.store.private_files import write_private


def keep(mac: bytes, settings: Settings) -> None:
    write_private(_file(mac), json.dumps(settings).encode())


def kept(mac: bytes) -> Settings:
    if not _file(mac).exists():
        return {}
    print("Using this board's settings from a flashing that did not finish. --erase drops them.")
    settings: Settings = json.loads(_file(mac).read_bytes())
    return settings


def drop(mac: bytes) -> None:
    _file(mac).unlink(missing_ok=True)


def _file(mac: bytes) -> Path:
    return platformdirs.user_state_path("roomtone") / f"board-{mac.hex()}.json"
